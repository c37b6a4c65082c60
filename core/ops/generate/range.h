#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Counts from `start` up to `limit`, which is excluded.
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
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const Range&) const = default;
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
