#pragma once

#include "core/kernels/recurrent.h"
#include "core/ops/execution.h"
#include "core/ops/layout_question.h"

namespace graphstep {

enum class FusedActivation : std::uint8_t { None, Relu, ReluMinus1To1, Relu6, Tanh };

std::optional<kernels::Activation> activationOf(FusedActivation fused);
Tensor activate(const Tensor& tensor, FusedActivation fused);

/// Any family with an activation folded into it. The activation changes neither shape nor layout, so only the kernel
/// expands into two operators, and the user still sees one node.
template <class Family>
struct Activated : Family {
    FusedActivation fused = FusedActivation::None;

    LayoutAnswer under(const LayoutQuestion& question) const {
        LayoutAnswer answer = Family::under(question);
        if (answer) answer.op = makeOperator(Activated{*answer.op->template as<Family>(), fused});
        return answer;
    }
    void run(Execution& io) const {
        Family::run(io);
        io.setOutput(0, activate(io.output(), fused));
    }
    bool operator==(const Activated&) const = default;
};

}  // namespace graphstep
