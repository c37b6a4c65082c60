#include "core/ops/shape/concat.h"

#include "core/kernels/copy.h"
#include "core/ops/lowering.h"
#include "core/ops/movement.h"

namespace graphstep {

void Concat::infer(Inference& facts) const {
    if (facts.inputs().empty()) throw Error("there is nothing to join");
    if (facts.inputs().size() != facts.inputCount()) throw Error("one of the tensors to join is missing");
    const Ports ports = facts.ports();
    facts.sameType(ports);
    const auto rank = facts.commonRank(ports, "joining keeps the rank");
    if (!rank) return;
    const int joined = axis.resolve(*rank);
    const auto along = [](const Ports& some, int index) {
        Sizes sizes;
        for (const Port& port : some) sizes.push_back(port[index]);
        return sizes;
    };
    for (int other = 0; other < *rank; ++other)
        if (other != joined) facts.equateAll(along(ports, other), "the other axes must have the same sizes");
    facts.equate(facts.output()[joined], sum(along(facts.inputs(), joined)), "sizes along the joined axis add up");
    if (!activation) facts.movesContents();
}

LayoutAnswer Concat::under(const LayoutQuestion& question) const {
    // Whole blocks can be joined as they are; whether each part is whole blocks shows in its own change.
    const char letter = question.letter(axis);
    const bool inBlocks = question.change.to.blockOf(letter) != question.change.from.blockOf(letter);
    const Axis moved = inBlocks ? Axis(*question.change.to.find(letter)) : question.moved(axis);
    return question.allPortsFollow(makeOperator(Concat{moved, activation}),
                                   fmt::format("joins along {}, wherever that is", letter));
}

OperatorPtr Concat::canonical(const PortFacts& ports) const {
    const auto rank = ports.input(0).rank();
    return rank ? makeOperator(Concat{Axis(axis.resolve(*rank)), activation}) : nullptr;
}

void Concat::lower(Lowering& lowering) const {
    if (lowering.separatesActivation(*this) || activation) return;
    if (lowering.ports().inputCount() == 1) lowering.setOutput(0, lowering.input(0));
}

void Concat::run(Execution& io) const {
    const int joined = axis.resolve(static_cast<int>(io.outputExtents().size()));
    moveElements(io, [&](std::span<const kernels::View> inputs, const kernels::Target& output) {
        kernels::concat(inputs, joined, output);
    });
    if (activation) io.setOutput(0, activated(io.output(), activation));
}

std::string Concat::summary(const PortFacts&) const {
    return fmt::format("axis {}", axis.value());
}

}  // namespace graphstep
