#pragma once

#include "core/kernels/matmul.h"
#include "core/kernels/unary.h"

namespace graphstep::kernels {

/// A function of each element with its parameters, as `unary` takes them.
struct Activation {
    UnaryFunction function = UnaryFunction::Relu;
    double alpha = 0;
    double beta = 0;

    bool operator==(const Activation&) const = default;
};

enum class RecurrentCell : std::uint8_t {
    Plain,  ///< One gate and one activation
    Gru,    ///< Gates update, reset, candidate; activations for the gates and the candidate
    Lstm,   ///< Gates input, output, forget, candidate; activations for the gates, the candidate and the output
};

/// One direction of one layer, in float32 or float64. Gates lie side by side, each as wide as the state.
struct RecurrentLayer {
    RecurrentCell cell = RecurrentCell::Plain;
    std::span<const Activation> activations;
    bool reverse = false;
    /// Bounds what goes into the gates' activations.
    Clamp clamp;
    /// LSTM: the forget gate is one minus the input gate.
    bool couplesGates = false;
    /// GRU: the reset gate scales the state after its product with the weights, not before.
    bool resetsAfterProduct = false;
    /// (gates, state), applied to the previous state.
    View weights;
    /// (gates), added to that product.
    View bias;
    /// LSTM, optional: the cell's weights in the input, output and forget gates.
    View peepholes;
    /// Each sequence's number of steps, at most the input's. An empty sequence ends in a state of zeros.
    std::span<const std::int64_t> lengths;
};

/// `gateInputs` is (steps, batch, gates): the data times its own weights, plus their bias. `state` and an LSTM's `cell`
/// are (batch, state), and are updated in place. Steps of `output`, (steps, batch, state), past a length are left
/// alone.
void recur(const View& gateInputs, const RecurrentLayer& layer, const Target& state, const Target& cell,
           const Target& output);

}  // namespace graphstep::kernels
