#include "passes/rewrite/patch.h"

#include "core/ir/error.h"
#include "core/ir/quantization.h"
#include "core/ops/generate/constant.h"
#include "core/ops/inference.h"

namespace graphstep {
namespace {

class PatchWords final : public Explanation {
public:
    explicit PatchWords(StepText text) : m_text(std::move(text)) {}
    StepText describe(const Revision& /*after*/) const override { return m_text; }

private:
    StepText m_text;
};

/// Where both are known, they must be equal at every input size.
bool sameShapes(const Fact& a, const Fact& b) {
    const auto same = [](const Dim& x, const Dim& y) {
        return !x.known() || !y.known() || compare(x, y) == Comparison::Equal;
    };
    return !a.shape || !b.shape || std::ranges::equal(*a.shape, *b.shape, same);
}

}  // namespace

Patch::Patch(Rewriter& graph) : m_graph(graph), m_firstNewValue(graph.history().valueCount()) {}

ValueId Patch::stage(Addition addition) {
    m_additions.push_back(std::move(addition));
    return ValueId(m_firstNewValue + m_additions.size() - 1);
}

Patch::Addition* Patch::additionOf(ValueId id) {
    return id && id.index() >= m_firstNewValue ? &m_additions.at(id.index() - m_firstNewValue) : nullptr;
}

const Fact& Patch::factOf(ValueId id) {
    const Addition* added = additionOf(id);
    return added ? added->fact : m_graph.now().fact(id);
}

ValueId Patch::constant(std::string name, const Tensor& tensor) {
    const WeightPtr weight = Weight::holding(tensor);
    return stage({{.name = std::move(name), .weight = weight}, factOfWeight(*weight)});
}

ValueId Patch::add(std::string name, const OperatorPtr& op, const std::vector<ValueId>& inputs) {
    std::optional<Respelled> spelled = spell(m_graph.base(), op, inputs);
    if (!spelled) throw Error("{} has no operator for this {}", m_graph.base().dialect, op->family());
    Node& node = spelled->node;
    for (const auto& [position, tensor] : std::exchange(spelled->constants, {}))
        node.inputs[position] = constant(fmt::format("{}_{}", name, node.inputName(position)), tensor);

    std::vector<Inference::Entry> operands;
    operands.reserve(node.inputs.size());
    for (const ValueId input : node.inputs) operands.push_back({input, factOf(input)});
    const ValueId result(m_firstNewValue + m_additions.size());
    Inference facts(std::move(operands), node.meaning.dataInputs, 0, {{result, {}}}, nullptr);
    if (const auto conflicts = facts.apply(*node.meaning.op).conflicts; !conflicts.empty())
        throw Error("the new node '{}': {}", name, conflicts.front().message);
    return stage({{.name = std::move(name)}, facts.factOf(result), {}, std::move(spelled)});
}

void Patch::replace(ValueId old, ValueId by) {
    const Revision& now = m_graph.now();
    const Value& replaced = now.value(old);
    const Fact& was = now.fact(old);
    const Fact& is = factOf(by);
    if (!sameShapes(was, is) || (was.dtype != is.dtype && was.dtype != DType::Unknown && is.dtype != DType::Unknown))
        throw Error("'{}' is {} {}, but its replacement is {} {}", replaced.name, nameOf(was.dtype), was.shapeText(),
                    nameOf(is.dtype), is.shapeText());
    if (Addition* added = additionOf(by)) {
        // Verification compares the new tensor with the one that it stands for.
        added->value.origin = replaced.origin ? replaced.origin : old;
        added->value.change = replaced.change;
        added->value.quantization = replaced.quantization;
        added->layout = now.layout(old);
    } else if (now.layout(old).defined() && now.layout(by).defined() && now.layout(old) != now.layout(by)) {
        throw Error("'{}' is {}, but its replacement is {}", replaced.name, now.layout(old).text(),
                    now.layout(by).text());
    } else if (const QuantizationPtr& other = now.value(by).quantization;
               replaced.quantization && other ? *replaced.quantization != *other : replaced.quantization != other) {
        throw Error("'{}' and its replacement are quantized differently", replaced.name);
    }
    m_replacements.emplace_back(old, by);
}

void Patch::erase(NodeId node) {
    m_erased.push_back(node);
}

void Patch::requireErasable(NodeId id) const {
    const Revision& now = m_graph.now();
    const auto survives = [&](const Use& use) { return std::ranges::count(m_erased, use.node) == 0; };
    for (const ValueId output : now.node(id).outputs) {
        if (!output) continue;
        const auto readsIt = [&](const Addition& added) {
            return added.node && std::ranges::count(added.node->node.inputs, output) > 0;
        };
        const bool isReplaced = std::ranges::count(m_replacements, output, &std::pair<ValueId, ValueId>::first) > 0;
        if (std::ranges::any_of(m_additions, readsIt) ||
            std::ranges::count(m_replacements, output, &std::pair<ValueId, ValueId>::second) > 0 ||
            (!isReplaced && (m_graph.isOutput(output) || std::ranges::any_of(m_graph.uses(output), survives))))
            throw Error("{} cannot be removed, since '{}' is still needed", now.link(id).text, now.value(output).name);
    }
    if (m_graph.isAwaited(id)) throw Error("{} cannot be removed, since another node waits for it", now.link(id).text);
}

void Patch::commit(NodeId about, Sentence title, Sentence reason) {
    for (const NodeId id : m_erased) requireErasable(id);
    // The new nodes may read a value that they replace, so its readers are taken first.
    std::vector<std::vector<Use>> readers;
    readers.reserve(m_replacements.size());
    for (const auto& [old, by] : m_replacements) readers.push_back(m_graph.uses(old));

    const auto added = std::ranges::count_if(m_additions, [](const Addition& each) { return each.node.has_value(); });
    const Step::Kind kind = added > std::ssize(m_erased)   ? Step::Kind::Inserted
                            : added < std::ssize(m_erased) ? Step::Kind::Removed
                                                           : Step::Kind::Changed;
    m_graph.history().beginStep(
        {kind, about, std::make_shared<PatchWords>(StepText{std::move(title), std::move(reason)})});
    for (Addition& each : m_additions) {
        if (!each.node) {
            m_graph.addConstant(each.value.name, each.value.weight);
            continue;
        }
        each.node->node.name = each.value.name = m_graph.freshName(each.value.name);
        if (about) each.node->node.scope = m_graph.now().node(about).scope;
        m_graph.addNode(std::move(*each.node), std::move(each.value), std::move(each.fact), each.layout);
    }
    for (std::size_t index = 0; index < readers.size(); ++index)
        m_graph.replaceUses(m_replacements[index].first, m_replacements[index].second, readers[index]);
    for (const NodeId id : m_erased) m_graph.erase(id);
}

}  // namespace graphstep
