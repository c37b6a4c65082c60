#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// A tensor with one value everywhere. Without `shape`, it has that of input 0.
struct Fill {
    static constexpr std::string_view family = "Fill";
    static constexpr Category category = Category::Constant;

    Operand shape;
    /// Absent means 0.
    Operand value;
    /// Unknown means that of input 0 if there is one, else that of `value`, else float32.
    DType dtype = DType::Unknown;
    /// A 0 in `shape` is a size for the consumers to settle.
    bool zeroIsOpen = false;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void run(Execution& io) const;
    bool operator==(const Fill&) const = default;
};

/// Counts from `start` up to, and without, `limit`.
struct Range {
    static constexpr std::string_view family = "Range";
    static constexpr Category category = Category::Constant;

    /// How the elements are computed. All but the first round each operation to the result's type.
    enum class Stepping : std::uint8_t {
        Exact,
        Multiplied,   ///< start + index × delta
        Accumulated,  ///< The element before + delta
    };

    Operand start;
    Operand limit;
    Operand delta;
    /// Unknown means that of the operands.
    DType dtype = DType::Unknown;
    Stepping stepping = Stepping::Exact;
    /// The quotient that gives the length is rounded to the operands' type, like the distance.
    bool roundsQuotient = false;
    /// A step that leads away from the limit is an error, instead of giving an empty list.
    bool refusesWrongDirection = false;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Range&) const = default;
};

/// Adds an axis of `depth` entries, of which the one at each index in input 0 is on.
struct OneHot {
    static constexpr std::string_view family = "OneHot";
    static constexpr Category category = Category::Shape;

    Operand depth;
    /// Off, then on. Its type is the result's.
    Operand values;
    Axis axis{-1};
    /// Otherwise a negative index turns nothing on.
    bool negativeCountsFromEnd = true;
    /// In place of `values`.
    Operand on;
    Operand off;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const OneHot&) const = default;
};

/// Counts along one axis of its input, or through all its elements, whose values are not read.
struct RangeLike {
    static constexpr std::string_view family = "RangeLike";
    static constexpr Category category = Category::Constant;

    double start = 0;
    double step = 1;
    std::optional<Axis> axis;
    Range::Stepping stepping = Range::Stepping::Exact;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const RangeLike&) const = default;
};

}  // namespace graphstep
