#include "core/kernels/recurrent.h"

#include "core/kernels/gemm.h"
#include "core/kernels/scratch.h"
#include "core/kernels/threads.h"

#include <vector>

namespace graphstep::kernels {
namespace {

/// Advances one sequence a step at a time.
template <class T>
struct RecurrentStepper {
    const RecurrentLayer& layer;
    const std::int64_t size = layer.weights.extents[1];
    std::vector<T> gates = std::vector<T>(layer.weights.extents[0]);
    std::vector<T> spare = std::vector<T>(size);

    T* gate(int index) { return gates.data() + index * size; }

    void project(const T* state, int first, int count) {
        multiply<T>({1, count * size, size}, {.left = {state, size},
                                              .right = {layer.weights.as<T>() + first * size * size, 1, size},
                                              .result = gate(first),
                                              .columnBias = layer.bias.as<T>() + first * size});
    }

    void activate(int which, const T* from, std::int64_t count, T* to) const {
        const Activation& activation = layer.activations[which];
        unary(activation.function, {dtypeOf<T>(), {&count, 1}, from}, {{dtypeOf<T>(), {&count, 1}, to}},
              activation.alpha, activation.beta);
    }

    /// Adds the data's share to some gates, then activates them.
    void open(int which, const T* input, int first, int count) {
        for (std::int64_t i = first * size; i < (first + count) * size; ++i)
            gates[i] = std::min(std::max(gates[i] + input[i], T(layer.clamp.low)), T(layer.clamp.high));
        activate(which, gate(first), count * size, gate(first));
    }

    void peep(int index, const T* cell) {
        if (!layer.peepholes.present()) return;
        for (std::int64_t i = 0; i < size; ++i) gate(index)[i] += layer.peepholes.as<T>()[index * size + i] * cell[i];
    }

    void stepPlain(const T* input, T* state) {
        project(state, 0, 1);
        open(0, input, 0, 1);
        std::ranges::copy(gates, state);
    }

    void stepGru(const T* input, T* state) {
        project(state, 0, layer.resetsAfterProduct ? 3 : 2);
        open(0, input, 0, 2);
        if (layer.resetsAfterProduct) {
            for (std::int64_t i = 0; i < size; ++i) gate(2)[i] *= gate(1)[i];
        } else {
            for (std::int64_t i = 0; i < size; ++i) spare[i] = state[i] * gate(1)[i];
            project(spare.data(), 2, 1);
        }
        open(1, input, 2, 1);
        for (std::int64_t i = 0; i < size; ++i) state[i] = (1 - gate(0)[i]) * gate(2)[i] + gate(0)[i] * state[i];
    }

    void stepLstm(const T* input, T* state, T* cell) {
        project(state, 0, 4);
        for (const int index : {0, 2}) {
            peep(index, cell);
            open(0, input, index, 1);
        }
        open(1, input, 3, 1);
        for (std::int64_t i = 0; i < size; ++i)
            cell[i] = (layer.couplesGates ? 1 - gate(0)[i] : gate(2)[i]) * cell[i] + gate(0)[i] * gate(3)[i];
        peep(1, cell);
        open(0, input, 1, 1);
        activate(2, cell, size, state);
        for (std::int64_t i = 0; i < size; ++i) state[i] *= gate(1)[i];
    }
};

}  // namespace

void recur(const View& gateInputs, const RecurrentLayer& layer, const Target& state, const Target& cell,
           const Target& output) {
    if (output.count() == 0) return;
    const std::int64_t batch = gateInputs.extents[1];
    withReal(output, [&]<class T>(T) {
        parallelFor(batch, grainFor(layer.weights.count()), [&](std::int64_t begin, std::int64_t end) {
            RecurrentStepper<T> stepper{layer};
            for (std::int64_t b = begin; b < end; ++b) {
                T* hidden = state.as<T>() + b * stepper.size;
                for (const Target& last : {state, cell})
                    if (layer.lengths[b] == 0 && last.present())
                        std::fill_n(last.as<T>() + b * stepper.size, stepper.size, T{});
                for (std::int64_t i = 0; i < layer.lengths[b]; ++i) {
                    const std::int64_t row = (layer.reverse ? layer.lengths[b] - 1 - i : i) * batch + b;
                    const T* input = gateInputs.as<T>() + row * gateInputs.extents[2];
                    switch (layer.cell) {
                    case RecurrentCell::Plain: stepper.stepPlain(input, hidden); break;
                    case RecurrentCell::Gru: stepper.stepGru(input, hidden); break;
                    case RecurrentCell::Lstm: stepper.stepLstm(input, hidden, cell.as<T>() + b * stepper.size); break;
                    }
                    std::copy_n(hidden, stepper.size, output.as<T>() + row * stepper.size);
                }
            }
        });
    });
}

}  // namespace graphstep::kernels
