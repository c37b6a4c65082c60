#pragma once

#include "core/kernels/view.h"

// The parts of attention that are not matrix products. All arrays are float32 or float64.

namespace graphstep::kernels {

/// The keys [first, end) that a query may see.
struct KeyRange {
    std::int64_t first = 0;
    std::int64_t end = 0;
};

/// Sets the hidden scores of (batch, heads, queries, keys) to -inf. `visible` is (batch, queries).
void hideScores(std::span<const KeyRange> visible, const Target& scores);

/// A softmax along the keys of (batch, heads, queries, keys), in place. A query that sees no key gets zeros.
void softmaxOfVisible(const Target& scores);

/// Rotates pairs among the leading features of (batch, heads, steps, features), by the angles in row
/// `rows[batch, step]` of `cosines` and `sines`, which are (rows, pairs).
void rotatePairs(const View& input, const View& cosines, const View& sines, std::span<const std::int64_t> rows,
                 bool interleaved, const Target& output);

/// Each is (batch, heads, steps, features). `decay`, a logarithm, has one feature or the keys'; `rate` has one.
/// Those two may be absent, and query heads may be a multiple of the others.
struct LinearAttentionInputs {
    View query;
    View key;
    View value;
    View decay;
    View rate;
};

/// Updates `state`, (batch, heads, key features, value features), at each step and reads it with the queries.
/// `history`, if present, gets the state after each step: (batch, steps, heads, key features, value features).
void attendLinearly(const LinearAttentionInputs& inputs, double scale, const Target& state, const Target& output,
                    const Target& history = {});

}  // namespace graphstep::kernels
