#pragma once

#include "core/base/progress.h"
#include "core/ir/history.h"

#include <set>

namespace graphstep {

struct SimplifyOptions {
    bool enabled = false;
    /// Each is a rule's id, one rewrite as Rewrite::key() names it, or the number that a step has when no step is
    /// skipped by number.
    std::set<std::string> skipped;
    /// Functions are a part of a model's structure, so they are inlined only for a conversion.
    bool inlinesCalls = false;
    /// Stops after this many rewrites, to find the one at fault.
    std::size_t maxRewrites = SIZE_MAX;

    bool operator==(const SimplifyOptions&) const = default;
};

/// Simplify: removes and merges nodes, one rewrite a step, until no rule applies. The graph is whole after each step,
/// and computes the same at every input size that it took before. Throws Error only for a `skipped` that names nothing.
HistoryPtr simplify(const Revision& inferred, const SimplifyOptions& options, const Progress& progress = {});

}  // namespace graphstep
