#include "core/ops/shape/layout_transform.h"

#include "core/ops/layers.h"
#include "core/ops/rules.h"
#include "core/ops/shape/transpose.h"

namespace graphstep {
namespace {

/// An axis's size with its block joined back in; 1 if the layout lacks it.
Size wholeAxis(const Port& port, const Layout& layout, char primal) {
    const auto axis = layout.find(primal);
    return axis ? port[*axis] * std::max(layout.blockOf(primal), 1) : Size(1);
}

void stateBlockSizes(Inference& facts, const Port& port, const Layout& layout) {
    facts.setRank(port, layout.rank(), fmt::format("the layout is {}", layout.text()));
    for (int axis = 0; axis < layout.rank(); ++axis)
        if (const Layout::Entry& entry = layout.entries()[axis]; entry.isBlock())
            facts.equate(port[axis], entry.factor, "the layout gives the size of a block");
}

}  // namespace

void LayoutTransform::infer(Inference& facts) const {
    const Port data = facts.input(0);
    const Port result = facts.output();
    facts.sameType({data, result});
    if (!change.changes()) return facts.sameShape({data, result}, "the layout stays as it is");
    if (!change.from.defined() || !change.to.defined() || change.from.without(change.to.primals()).defined())
        throw Error("{} cannot be converted to {}", change.from.text(), change.to.text());
    stateBlockSizes(facts, data, change.from);
    stateBlockSizes(facts, result, change.to);
    for (const char primal : change.to.primals()) {
        const bool blocked = change.from.blockOf(primal) != 0 || change.to.blockOf(primal) != 0;
        facts.equate(wholeAxis(data, change.from, primal), wholeAxis(result, change.to, primal),
                     fmt::format(fmt::runtime(blocked ? "{} is made of whole blocks" : "{} keeps its size"), primal));
    }
}

LayoutAnswer LayoutTransform::under(const LayoutQuestion& question) const {
    if (question.change.from != change.from)
        return LayoutAnswer::refusal(fmt::format("converts from {}", change.from.text()));
    return {makeOperator(LayoutTransform{{question.change.to, change.to}}),
            {question.change},
            {{change.to, change.to}},
            "converts from whichever layout arrives"};
}

OperatorPtr LayoutTransform::canonical(const PortFacts&) const {
    const auto order = change.permutation();
    return order ? makeOperator(Transpose{order->integers()}) : nullptr;
}

void LayoutTransform::run(Execution& io) const {
    io.setOutput(0, relaid(io.input(0), change));
}

std::string LayoutTransform::summary(const PortFacts&) const {
    return change.text();
}

}  // namespace graphstep
