#pragma once

#include "core/ops/activation.h"
#include "core/ops/operator.h"

namespace graphstep {

/// NumPy's product: matrices on the last two axes, with the other axes broadcast. A vector counts as one row on the
/// left and as one column on the right.
struct MatMul {
    static constexpr std::string_view family = "MatMul";
    static constexpr Category category = Category::Layer;

    bool transposeLeft = false;
    bool transposeRight = false;
    double scale = 1;
    /// The operand's first axis is moved to the last but one, before any transposing.
    bool leftRowsLead = false;
    bool rightRowsLead = false;

    void infer(Inference& facts) const;
    /// The shapes alone, of inputs 0 and 1 and the output.
    void relate(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    bool operator==(const MatMul&) const = default;
};

/// Throws Error if input 0 or 1 is known to be a vector.
void requireMatrices(const PortFacts& ports);

/// alpha * A * B + beta * C on matrices, where C is optional and is broadcast.
struct Gemm {
    static constexpr std::string_view family = "Gemm";
    static constexpr Category category = Category::Layer;

    bool transposeLeft = false;
    bool transposeRight = false;
    double alpha = 1;
    double beta = 1;
    FusedActivation activation;
    /// Whether the left side may be a vector, or have leading axes that the result keeps.
    bool leftOfAnyRank = false;

    void infer(Inference& facts) const;
    /// The shapes alone.
    void relate(Inference& facts) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    bool operator==(const Gemm&) const = default;
};

/// A fully connected layer. Inputs: data, weights (units, features) and an optional bias.
struct Dense {
    static constexpr std::string_view family = "Dense";
    static constexpr Category category = Category::Layer;

    std::optional<std::int64_t> units;
    /// Whether the features are all axes after the first, which gives a matrix, or only the last axis.
    bool flattens = false;
    FusedActivation activation;
    /// Data of any shape is read as a matrix whose rows are as long as the weights'.
    bool cutsIntoRows = false;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const Dense&) const = default;
};

/// Contracts the left operand's last axis with the right one's first, and keeps all others. Two vectors give a vector
/// of one element.
struct Dot {
    static constexpr std::string_view family = "Dot";
    static constexpr Category category = Category::Layer;

    /// Contracts the operand's axis at the other end instead.
    bool transposeLeft = false;
    bool transposeRight = false;
    /// Whether transposing also reverses the axes that are kept.
    bool reversesAxes = false;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    Dim operations(const PortFacts& ports) const;
    bool operator==(const Dot&) const = default;
};

}  // namespace graphstep
