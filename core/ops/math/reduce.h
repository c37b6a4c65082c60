#pragma once

#include "core/kernels/reduce.h"
#include "core/ops/operator.h"

namespace graphstep {

using kernels::Reduction;

/// Folds some axes into one element each.
struct Reduce {
    static constexpr std::string_view family = "Reduce";
    static constexpr Category category = Category::Pooling;

    Reduction reduction = Reduction::Sum;
    /// Absent or empty means all of them, unless `emptyMeansNone`.
    Operand axes;
    bool keepDims = true;
    bool emptyMeansNone = false;
    /// Reduces the axes that are not listed.
    bool exclude = false;
    /// A result with no axes left is a list of one element.
    bool neverScalar = false;
    /// Max and Min start from the far end of the type's finite range, and skip NaN.
    bool startsFinite = false;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const Reduce&) const = default;
};

/// The position of the largest or smallest element along an axis.
struct ArgReduce {
    static constexpr std::string_view family = "ArgReduce";
    static constexpr Category category = Category::Pooling;

    bool largest = true;
    /// None searches all elements in row-major order.
    std::optional<Axis> axis;
    bool keepDims = true;
    bool preferLast = false;
    /// Unknown is the input's type.
    DType resultType = DType::Int64;
    bool neverScalar = false;
    /// NaN loses to every number. Otherwise it wins.
    bool skipsNan = false;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const ArgReduce&) const = default;
};

/// Running sums or products along an axis.
struct Cumulative {
    static constexpr std::string_view family = "Cumulative";
    static constexpr Category category = Category::Arithmetic;

    bool product = false;
    Operand axis;
    bool exclusive = false;
    bool reverse = false;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    bool operator==(const Cumulative&) const = default;
};

}  // namespace graphstep
