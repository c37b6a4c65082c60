#include "core/ops/shape/transpose.h"

#include "core/ops/movement.h"

#include <fmt/format.h>

namespace graphstep {

Permutation Transpose::permutation(int rank) const {
    if (swapped) {
        Ints axes = firstIntegers(rank);
        std::swap(axes[swapped->first.resolve(rank)], axes[swapped->second.resolve(rank)]);
        return Permutation(axes);
    }
    if (order.empty()) return Permutation::reversal(rank);
    if (order.size() != rank) throw Error("the order names {} axes, but the tensor has {}", order.size(), rank);
    return Permutation(order);
}

void Transpose::infer(Inference& facts) const {
    const Port data = facts.input(0);
    const Port result = facts.output();
    facts.sameType({data, result});
    if (!order.empty()) facts.setRank(data, static_cast<int>(order.size()), "the order names every axis");
    const auto rank = facts.commonRank({data, result}, "transposing keeps the rank");
    if (!rank) return;
    facts.setShape(result, permutation(*rank).apply(data.dims()), "an axis keeps its size when it moves");
    facts.movesContents({0});
}

LayoutAnswer Transpose::under(const LayoutQuestion& question) const {
    const Permutation written = permutation(question.rank());
    const Layout result = question.change.from.permuted(written);
    Transpose absorbed = *this;
    if (question.change.changes()) absorbed = {question.permutation().inverse().then(written).integers()};
    return {makeOperator(std::move(absorbed)),
            {question.change},
            {{result, result}},
            "absorbs the change into its own permutation"};
}

OperatorPtr Transpose::canonical(const PortFacts& ports) const {
    const auto rank = ports.input(0).rank();
    return rank ? makeOperator(Transpose{permutation(*rank).integers()}) : nullptr;
}

void Transpose::run(Execution& io) const {
    const Tensor& data = io.input(0);
    const Permutation moves = permutation(data.rank());
    if (moves.isIdentity())
        io.setOutput(0, data);
    else
        moveBox(io, io.outputExtents(), 0, moves.apply(stridesOf(data.extents())));
}

std::string Transpose::summary(const PortFacts&) const {
    return fmt::format("{}", fmt::join(order, ","));
}

}  // namespace graphstep
