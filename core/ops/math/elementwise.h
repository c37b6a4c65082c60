#pragma once

#include "core/kernels/binary.h"
#include "core/ops/activation.h"
#include "core/ops/math/unary.h"

namespace graphstep {

using kernels::BinaryFunction;

enum class Broadcasting {
    Mutual,     ///< NumPy's: any operand may be repeated.
    None,       ///< All operands have the same shape.
    OntoFirst,  ///< The second is repeated to fit the first. Its axes start at `axis`, or else end at the last.
    /// The second is a list with an element for each position along `axis` (or one for all), and is inferred as such
    /// if nothing else gives its shape. One with more axes is aligned from the last.
    AlongAxis,
};

/// Combines one or more operands element by element, from left to right.
struct Elementwise {
    static constexpr std::string_view family = "Elementwise";

    BinaryFunction function = BinaryFunction::Add;
    Broadcasting broadcasting = Broadcasting::Mutual;
    std::optional<Axis> axis;
    /// A number that is the second operand, or the first if `scalarFirst`, in the type of the one input.
    std::optional<double> scalar;
    bool scalarFirst = false;
    /// Comparisons and logic give 1 and 0 in the operands' type, instead of booleans.
    bool numericTruth = false;
    /// Divides the result by the number of operands.
    bool average = false;
    FusedActivation activation;
    /// An `axis` that a change of layout makes the last one is spelled -1, whatever the rank.
    bool lastAxisFromEnd = false;
    /// The count of a shift is clamped to 0 and to one less than the type's bits.
    bool clampsShift = false;
    /// An integer input is converted to float64, instead of `scalar` to an integer.
    bool promotesIntegers = false;
    /// Floats are combined in float64, and the result is rounded to their type.
    bool computesInFloat64 = false;
    /// An integer to a negative power is an error, instead of being truncated.
    bool refusesNegativeExponents = false;

    Category category() const;
    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const Elementwise&) const = default;
};

/// Takes each element from input 1 where input 0 is not zero, and from input 2 elsewhere.
struct Where {
    static constexpr std::string_view family = "Where";
    static constexpr Category category = Category::Arithmetic;

    /// The choices have one shape, and the condition has it too, is a scalar, or is a list that picks along the first
    /// axis. Otherwise all three broadcast.
    bool picksRows = false;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    bool operator==(const Where&) const = default;
};

}  // namespace graphstep
