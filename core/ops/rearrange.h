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
    void run(Execution& io) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    bool operator==(const Repeat&) const = default;
};

/// Joins tensors of one shape along a new axis.
struct Stack {
    static constexpr std::string_view family = "Stack";
    static constexpr Category category = Category::Shape;

    Axis axis;

    void infer(Inference& facts) const;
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
    void run(Execution& io) const;
    bool operator==(const StretchAxes&) const = default;
};

/// Takes one element from each line of input 0 along an axis, at the index that input 1 holds for the line.
struct Pick {
    static constexpr std::string_view family = "Pick";
    static constexpr Category category = Category::Shape;

    Axis axis{-1};
    bool keepsAxis = false;
    /// Otherwise an index that is out of range is clipped.
    bool wraps = false;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Pick&) const = default;
};

/// Picks slices of input 0 at the coordinates along the first axis of input 1.
struct GatherColumns {
    static constexpr std::string_view family = "GatherColumns";
    static constexpr Category category = Category::Shape;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const GatherColumns&) const = default;
};

/// Sorts along an axis and keeps the first few.
struct Sort {
    static constexpr std::string_view family = "Sort";
    static constexpr Category category = Category::Arithmetic;

    enum class Result { Values, Indices, Both };

    Axis axis{-1};
    /// Not positive means all.
    std::int64_t count = 0;
    bool ascending = true;
    Result result = Result::Values;
    DType indexType = DType::Float32;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Sort&) const = default;
};

/// Counts along one axis of its input, or through all its elements, whose values are not read.
struct RangeLike {
    static constexpr std::string_view family = "RangeLike";
    static constexpr Category category = Category::Constant;

    double start = 0;
    double step = 1;
    std::optional<Axis> axis;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const RangeLike&) const = default;
};

/// Works on a batch of sequences, whose steps and items are the first two axes. Input 1 holds their lengths; without it
/// they are all whole.
struct SequenceSteps {
    static constexpr std::string_view family = "SequenceSteps";
    static constexpr Category category = Category::Shape;

    enum class Action { Mask, TakeLast, Reverse };

    Action action = Action::Mask;
    Axis stepAxis;
    /// What Mask puts past a sequence's end.
    double filler = 0;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const SequenceSteps&) const = default;
};

}  // namespace graphstep
