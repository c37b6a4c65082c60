#include "core/ops/layout_question.h"

#include "core/ir/error.h"

namespace graphstep {

Permutation LayoutQuestion::permutation() const {
    const auto order = change.permutation();
    if (!order) throw Error("cannot work on the blocks of {}", (change.to.blocked() ? change.to : change.from).text());
    return *order;
}

char LayoutQuestion::letter(Axis axis) const {
    return change.from.entries()[axis.resolve(rank())].letter;
}

Axis LayoutQuestion::moved(Axis axis) const {
    const Layout::Entry& entry = change.from.entries()[axis.resolve(rank())];
    const auto place = change.to.find(entry.letter);
    if (!place || change.from.blockOf(entry.primal()) != change.to.blockOf(entry.primal()))
        throw Error("works along {}, which {} splits into other blocks", entry.primal(), change.to.text());
    return *place == axis.resolve(rank()) && change.to.rank() == rank() ? axis : Axis(*place);
}

Ints LayoutQuestion::moved(const Ints& axes) const {
    Ints result;
    for (const std::int64_t axis : axes) result.push_back(moved(Axis(axis)).value());
    return result;
}

LayoutChange LayoutQuestion::broadcast(const Fact& operand) const {
    if (!operand.shape) throw Error("has an operand of unknown rank");
    const int missing = rank() - *operand.rank();
    if (missing < 0) throw Error("has an operand with more axes than {}", change.from.text());
    if (missing > 0 && operand.count() == Dim(1)) return {};
    std::string lacking;
    for (int axis = 0; axis < missing; ++axis) lacking += change.from.entries()[axis].primal();
    const Layout from = change.from.without(lacking);
    if (from.rank() != *operand.rank()) throw Error("has an operand that holds only a part of a blocked axis");

    // Axes that it lacks may be left out only while they lead; later ones must be there, with size 1.
    std::string leading;
    for (const Layout::Entry& entry : change.to.entries()) {
        if (lacking.find(entry.letter) == std::string::npos || change.to.blockOf(entry.primal()) != 0) break;
        leading += entry.letter;
    }
    return {from, change.to.without(leading)};
}

LayoutAnswer LayoutQuestion::allPortsFollow(OperatorPtr op, std::string reason) const {
    return {std::move(op), std::vector(inputCount(), change), std::vector(outputCount(), change), std::move(reason)};
}

LayoutAnswer LayoutQuestion::dataFollows(OperatorPtr op, std::string reason) const {
    return {std::move(op), {change}, {change}, std::move(reason)};
}

LayoutAnswer ask(const Operator& op, const LayoutQuestion& question) {
    try {
        LayoutAnswer answer = op.under(question);
        answer.inputs.resize(question.inputCount());
        answer.outputs.resize(question.outputCount());
        return answer;
    } catch (const Error& error) {
        return LayoutAnswer::refusal(error.what());
    }
}

}  // namespace graphstep
