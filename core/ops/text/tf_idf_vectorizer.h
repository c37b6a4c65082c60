#pragma once

#include "core/ir/attribute.h"
#include "core/ops/operator.h"

namespace graphstep {

/// Counts the known n-grams in each row of tokens, which are integers or strings.
struct TfIdfVectorizer {
    static constexpr std::string_view family = "TfIdfVectorizer";
    static constexpr Category category = Category::Other;

    enum class Weighting { Count, Presence, WeightedCount };

    /// The tokens of all known n-grams, shortest first, in one of the two.
    Ints integerPool;
    Strings stringPool;
    /// Where in the pool those of length 1, 2… start.
    Ints starts;
    /// Each n-gram's column in the result.
    Ints columns;
    std::int64_t minLength = 1;
    std::int64_t maxLength = 1;
    /// An n-gram's tokens may stand evenly apart, with up to this many between them.
    std::int64_t maxSkip = 0;
    Weighting weighting = Weighting::Count;
    Reals weights;  ///< In the order of the pool.

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const TfIdfVectorizer&) const = default;
};

}  // namespace graphstep
