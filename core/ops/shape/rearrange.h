#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Repeats each slice along an axis, in place: a b becomes a a b b.
struct Repeat {
    static constexpr std::string_view family = "Repeat";
    static constexpr Category category = Category::Shape;

    std::int64_t times = 1;
    /// Absent flattens the input first.
    std::optional<Axis> axis;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    bool operator==(const Repeat&) const = default;
};

/// Joins tensors of one shape along a new axis.
struct Stack {
    static constexpr std::string_view family = "Stack";
    static constexpr Category category = Category::Shape;

    Axis axis;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const Stack&) const = default;
};

/// Stretches axes of size 1, to `sizes` or else to the sizes that input 1 has on `likeAxes`.
struct StretchAxes {
    static constexpr std::string_view family = "StretchAxes";
    static constexpr Category category = Category::Shape;

    Ints axes;
    Ints sizes;
    Ints likeAxes;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    bool operator==(const StretchAxes&) const = default;
};

}  // namespace graphstep
