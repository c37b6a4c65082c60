#include "core/ir/symbol_node.h"

#include "core/ir/dialect.h"

#include <unordered_set>

namespace graphstep {

SymbolNode::~SymbolNode() {
    std::vector<SymbolNodePtr> pending;
    const auto takeFrom = [&](SymbolNode& owner) {
        for (Symbol::Entry& input : std::exchange(owner.inputs, {})) pending.push_back(std::move(input.node));
        for (SymbolNodePtr& awaited : std::exchange(owner.controlInputs, {})) pending.push_back(std::move(awaited));
    };
    takeFrom(*this);
    while (!pending.empty()) {
        const SymbolNodePtr next = std::move(pending.back());
        pending.pop_back();
        if (next.use_count() == 1) takeFrom(*next);
    }
}

const PortSpec* SymbolNode::inputPort(int position) const {
    const int count = static_cast<int>(inputs.size()) - node.captureCount;
    return node.meaning.signature && position < count ? node.meaning.signature->inputs.at(position, count) : nullptr;
}

bool SymbolNode::shows(int output) const {
    const auto& signature = node.meaning.signature;
    const PortSpec* port = signature ? signature->outputs.at(output, static_cast<int>(outputs.size())) : nullptr;
    return outputs[output].present && (!port || port->role != PortSpec::Role::Hidden);
}

Node SymbolNode::asNode() const {
    Node plain = node;
    for (const Symbol::Entry& input : inputs) plain.inputs.push_back(input.node ? ValueId(0) : ValueId());
    for (const Output& output : outputs) plain.outputs.push_back(output.present ? ValueId(0) : ValueId());
    return plain;
}

std::vector<WeightPtr> SymbolNode::constants() const {
    std::vector<WeightPtr> weights;
    weights.reserve(inputs.size());
    for (const Symbol::Entry& input : inputs)
        weights.push_back(input.node ? input.node->outputs[input.index].value.weight : nullptr);
    return weights;
}

void SymbolNode::bind() {
    if (kind != Kind::Operator && kind != Kind::Functor) return;
    PortValues values;
    for (const Symbol::Entry& input : inputs)
        values.inputs.push_back(input.node ? &input.node->outputs[input.index].value : nullptr);
    for (const Output& output : outputs) values.outputs.push_back(output.present ? &output.value : nullptr);
    Meaning meaning = meaningOf(asNode(), constants(), std::move(values), rules.get());
    // A node that was bound with rules that we were not given keeps its meaning.
    if (meaning.status != Meaning::Status::Unknown || !node.meaning.op) node.meaning = std::move(meaning);
    if (WeightPtr constant = constantOf(node.meaning); constant && !outputs.empty())
        outputs.front().value.weight = std::move(constant);
}

std::vector<SymbolNodePtr> depthFirst(const std::vector<SymbolNodePtr>& roots) {
    std::vector<SymbolNodePtr> order;
    std::unordered_set<const SymbolNode*> seen;
    std::vector<std::pair<SymbolNodePtr, std::size_t>> path;  // Each node with the next of its predecessors to visit.
    const auto enter = [&](const SymbolNodePtr& node) {
        if (node && seen.insert(node.get()).second) path.emplace_back(node, 0);
    };
    for (const SymbolNodePtr& root : roots) {
        enter(root);
        while (!path.empty()) {
            const SymbolNode& node = *path.back().first;
            const std::size_t next = path.back().second++;
            if (next < node.inputs.size()) {
                enter(node.inputs[next].node);
            } else if (next < node.inputs.size() + node.controlInputs.size()) {
                enter(node.controlInputs[next - node.inputs.size()]);
            } else {
                order.push_back(std::move(path.back().first));
                path.pop_back();
            }
        }
    }
    return order;
}

}  // namespace graphstep
