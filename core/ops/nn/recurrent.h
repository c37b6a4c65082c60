#pragma once

#include "core/kernels/recurrent.h"
#include "core/ops/operator.h"

namespace graphstep {

enum class RecurrentDirection : std::uint8_t { Forward, Reverse, Both };

/// One recurrent layer, with its gates in the order that kernels::RecurrentCell gives.
///
/// Inputs: data (steps, batch, features), weights (directions, gates, features), state weights (directions, gates,
/// state); then, optionally, both biases side by side, the sequences' lengths, the first state, the first cell and
/// peepholes. Outputs: all states (steps, directions, batch, state), the last state and the last cell.
struct Recurrent {
    static constexpr std::string_view family = "Recurrent";
    static constexpr Category category = Category::Layer;

    kernels::RecurrentCell cell = kernels::RecurrentCell::Plain;
    std::optional<std::int64_t> stateSize;
    RecurrentDirection direction = RecurrentDirection::Forward;
    /// Whether the batch is the first axis of the data and of every state.
    bool batchFirst = false;
    /// For one direction after the other. Empty is the sigmoid for gates and tanh elsewhere.
    std::vector<kernels::Activation> activations;
    std::optional<double> clip;
    bool couplesGates = false;
    bool resetsAfterProduct = false;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const Recurrent&) const = default;
};

}  // namespace graphstep
