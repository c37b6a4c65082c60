#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Several recurrent layers whose parameters are packed into one list, as cuDNN has them: each layer's and direction's
/// two matrices, and then their two biases. Inputs: data (steps, batch, features), that list, the first states, and an
/// LSTM's first cells. Outputs: the top layer's states at every step, then the last states and cells.
struct StackedRecurrent {
    static constexpr std::string_view family = "StackedRecurrent";
    static constexpr Category category = Category::Layer;

    enum class Cell { Relu, Tanh, Gru, Lstm };

    Cell cell = Cell::Lstm;
    std::int64_t width = 1;
    std::int64_t layers = 1;
    bool bidirectional = false;
    /// The width to which an LSTM's state is projected after each step.
    std::optional<std::int64_t> projection;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const StackedRecurrent&) const = default;
};

}  // namespace graphstep
