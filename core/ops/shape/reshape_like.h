#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Gives input 0 the shape of input 1. With bounds, which are those of a Python slice, it replaces only a range of
/// input 0's axes with a range of input 1's.
struct ReshapeLike {
    static constexpr std::string_view family = "ReshapeLike";
    static constexpr Category category = Category::Shape;

    std::optional<std::int64_t> begin;
    std::optional<std::int64_t> end;
    std::optional<std::int64_t> likeBegin;
    std::optional<std::int64_t> likeEnd;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const ReshapeLike&) const = default;
};

}  // namespace graphstep
