#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Replaces a run of input 0's axes with a run of input 1's. The bounds are those of a Python slice.
struct ReshapePartLike {
    static constexpr std::string_view family = "ReshapePartLike";
    static constexpr Category category = Category::Shape;

    std::optional<std::int64_t> begin;
    std::optional<std::int64_t> end;
    std::optional<std::int64_t> likeBegin;
    std::optional<std::int64_t> likeEnd;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const ReshapePartLike&) const = default;
};

}  // namespace graphstep
