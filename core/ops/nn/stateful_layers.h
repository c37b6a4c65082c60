#pragma once

#include "core/ops/activation.h"
#include "core/ops/operator.h"
#include "core/ops/quantization/dynamic_range.h"

// Layers whose first state is an input that a runtime updates in place, so that they give no last state.

namespace graphstep {

/// What such layers share. The data is (batch, steps, features), or (batch, features) for one step.
struct SteppedLayer {
    static constexpr Category category = Category::Layer;

    FusedActivation activation = kernels::Activation{kernels::UnaryFunction::Tanh};
    /// The steps are the first axis.
    bool timeMajor = false;
    /// Applies to whatever is multiplied with a weight matrix.
    DynamicRange dataRange = DynamicRange::None;

    bool operator==(const SteppedLayer&) const = default;
};

/// An LSTM with a tensor for each gate. After the data come the inputs of one direction, in the order of Lstm::Input,
/// and then perhaps those of a second that runs backward. Without the input gate's weights, it is one minus the forget
/// gate.
struct Lstm : SteppedLayer {
    static constexpr std::string_view family = "Lstm";

    /// Each run of four is the input, forget, cell and output gate; the cell has no peephole.
    enum Input : std::uint8_t {
        Weights = 1,
        StateWeights = 5,
        Peepholes = 9,
        Biases = 12,
        Projection = 16,
        ProjectionBias,
        State,
        Cell,
        NormalizationScales,
        InputsOfDirection = 23
    };

    /// Bounds the size of the cell, and of the projected state, if positive.
    double cellClip = 0;
    double projectionClip = 0;
    bool bidirectional = false;
    /// Both directions' states are one output, side by side.
    bool joinsOutputs = false;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    bool operator==(const Lstm&) const = default;
};

/// Inputs: data, weights (units, features), state weights (units, units), bias and state.
struct PlainRecurrence : SteppedLayer {
    static constexpr std::string_view family = "PlainRecurrence";

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    bool operator==(const PlainRecurrence&) const = default;
};

/// A layer over the last few steps whose weights are factored into features and time. Inputs: one step's data, feature
/// weights (filters, features), time weights (filters, memory), an optional bias, and the state (batch, filters ×
/// memory).
struct Svdf : SteppedLayer {
    static constexpr std::string_view family = "Svdf";

    /// The filters that are summed into each unit.
    std::int64_t rank = 1;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    bool operator==(const Svdf&) const = default;
};

/// Names a variable for the nodes that read and assign it. Its one element means nothing.
struct VariableHandle {
    static constexpr std::string_view family = "VariableHandle";
    static constexpr Category category = Category::Other;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const VariableHandle&) const = default;
};

}  // namespace graphstep
