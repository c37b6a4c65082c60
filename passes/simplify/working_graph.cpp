#include "passes/simplify/working_graph.h"

#include "core/ir/dialect.h"
#include "core/ir/input_default.h"
#include "core/ir/state_variable.h"
#include "core/ops/control/check.h"
#include "core/ops/control/switch_merge.h"
#include "core/ops/generate/fill.h"
#include "core/ops/nn/stateful_layers.h"
#include "core/ops/shape/expand.h"
#include "core/ops/shape/identity.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/slice.h"
#include "core/ops/shape/squeeze.h"
#include "core/ops/shape/transpose.h"

#include <cstring>

namespace graphstep::simplifying {
namespace {

/// Whether the node does something besides giving its outputs, or may.
bool hasEffect(const Node& node) {
    if (node.meaning.status != Meaning::Status::Whole || node.outputs.empty() || holdsCheck(node)) return true;
    const Operator& op = *node.meaning.op;
    if (op.as<DefaultedInput>() || op.as<VariableHandle>() || op.as<TensorArray>() || op.as<CheckedShape>() ||
        (op.as<Identity>() && op.as<Identity>()->hasEffect))
        return true;
    for (const auto& [name, region] : node.source->regions())
        for (const NodeId id : region.graph->nodes())
            if (hasEffect(region.graph->node(id))) return true;
    return false;
}

std::optional<double> uniformNumber(const Tensor& tensor) {
    if (!tensor || tensor.count() == 0 ||
        !(isFloat(tensor.dtype()) || isInteger(tensor.dtype()) || tensor.dtype() == DType::Bool))
        return std::nullopt;
    const std::span<const std::byte> bytes = tensor.bytes();
    const std::size_t width = byteSize(tensor.dtype());
    if (std::memcmp(bytes.data(), bytes.data() + width, bytes.size() - width) != 0) return std::nullopt;
    Tensor first = Tensor::allocate(tensor.dtype(), {});
    std::ranges::copy(bytes.first(width), first.writableBytes().begin());
    return first.reals().front();
}

}  // namespace

WorkingGraph::WorkingGraph(const Revision& start, std::vector<Fact> given, const Progress& progress)
    : m_edits(start), m_given(std::move(given)), m_progress(progress) {
    for (const ValueId id : m_edits.base().values())
        if (const WeightPtr& weight = m_edits.base().value(id).weight)
            m_weightBytes += Fact::of(weight->dtype, weight->extents).byteCount().constant().value_or(0);
    inferAgain();
}

bool WorkingGraph::inferAgain() {
    if (m_inferredAt == now().step()) return false;
    const GraphPtr graph = now().graph();
    m_facts.emplace(*graph, m_given, m_progress);
    m_inferredAt = now().step();
    m_edits.relyOn(m_facts->all());
    findUntouchableNodes(*graph);
    // What a rewrite added without knowing its shape gets one now.
    for (std::size_t index = m_edits.base().valueCount(); index < graph->valueCount(); ++index)
        if (const ValueId id(index); now().has(id) && !now().fact(id).shapeKnown() && !now().fact(id).sequence)
            m_edits.history().setFact(id, m_facts->inferred().fact(id));
    return true;
}

void WorkingGraph::findUntouchableNodes(const Graph& graph) {
    const Topology topology(graph);
    m_isUntouchable = gatedNodes(graph, topology);
    m_isUntouchable.resize(graph.nodeCount(), false);
    // A cycle has no order in which rules could go. Gated nodes account for those of TensorFlow's loops.
    if (topology.cycle()) m_isUntouchable.assign(graph.nodeCount(), true);
    for (const Problem& problem : m_facts->inferred().history().problems())
        if (problem.kind == Problem::Kind::Conflict && problem.node) m_isUntouchable[problem.node.index()] = true;
    // The operator of a node that reads a default may hold that default, and one that reads a variable changes it.
    for (const ValueId id : graph.values())
        if (isInputDefault(graph.value(id)) || isStateVariable(graph.value(id)))
            for (const Use& use : topology.uses(id)) m_isUntouchable[use.node.index()] = true;
}

const std::vector<NodeId>& WorkingGraph::order() {
    if (m_orderedAt == now().step()) return m_order;
    m_orderedAt = now().step();
    m_order.clear();
    std::vector<bool> seen(now().history().nodeCount());
    std::vector<std::pair<NodeId, std::size_t>> path;  // Each node with the next of its inputs to visit.
    const auto enter = [&](NodeId id) {
        if (!id || seen[id.index()] || !now().has(id)) return;
        seen[id.index()] = true;
        path.emplace_back(id, 0);
    };
    for (std::size_t root = 0; root < seen.size(); ++root)
        for (enter(NodeId(root)); !path.empty();) {
            const auto [id, next] = path.back();
            if (next < node(id).inputs.size()) {
                ++path.back().second;
                enter(producer(node(id).inputs[next]));
            } else {
                m_order.push_back(id);
                path.pop_back();
            }
        }
    return m_order;
}

const Operator* WorkingGraph::op(NodeId id) const {
    if (!id || (id.index() < m_isUntouchable.size() && m_isUntouchable[id.index()])) return nullptr;
    const Node& found = node(id);
    const bool isFree = !found.removed && found.meaning.status == Meaning::Status::Whole && !found.source->wrapping &&
                        found.controlInputs.empty() && !m_edits.isAwaited(id);
    return isFree ? found.meaning.op.get() : nullptr;
}

OperatorPtr WorkingGraph::canonical(NodeId id) const {
    return op(id) ? canonicalForm(node(id).meaning.op, ports(id)) : nullptr;
}

bool WorkingGraph::isRemovable(NodeId id) const {
    return op(id) && !hasEffect(node(id));
}

bool WorkingGraph::isPure(NodeId id) const {
    return isRemovable(id) && op(id)->deterministic() && op(id)->hasKernel() && node(id).source->regions().empty();
}

ValueId WorkingGraph::input(NodeId id, int index) const {
    const std::vector<int>& positions = node(id).meaning.dataInputs;
    return index < positions.size() && positions[index] >= 0 ? node(id).inputs[positions[index]] : ValueId();
}

ValueId WorkingGraph::output(NodeId id, int index) const {
    return index < node(id).outputs.size() ? node(id).outputs[index] : ValueId();
}

bool WorkingGraph::isRead(ValueId id) const {
    return id && (m_edits.isOutput(id) || !m_edits.uses(id).empty());
}

NodeId WorkingGraph::soleReader(ValueId id) const {
    if (!id || m_edits.isOutput(id)) return {};
    const std::vector<Use> uses = m_edits.uses(id);
    const bool isOne = !uses.empty() && std::ranges::count(uses, uses.front().node, &Use::node) == std::ssize(uses);
    return isOne ? uses.front().node : NodeId();
}

WeightPtr WorkingGraph::constant(ValueId id) const {
    if (!id) return nullptr;
    const Value& found = value(id);
    const bool isFixed = found.weight && found.weight->available() && !isInputDefault(found) &&
                         !isStateVariable(found) && (!found.producer || op(found.producer));
    return isFixed ? found.weight : nullptr;
}

std::optional<double> WorkingGraph::uniformValue(ValueId id) const {
    constexpr int maxMoves = 8;
    const auto onlyMoves = [&](NodeId node) {
        return as<Expand>(node) || as<Slice>(node) || as<Reshape>(node) || as<Squeeze>(node) || as<Unsqueeze>(node) ||
               as<Transpose>(node) || as<Tile>(node);
    };
    for (int moves = 0; moves < maxMoves && onlyMoves(producer(id)); ++moves) id = input(producer(id));
    if (!id || value(id).quantization) return std::nullopt;
    if (const WeightPtr weight = constant(id)) return uniformNumber(weight->load());
    const Fill* fill = as<Fill>(producer(id));
    if (!fill || fact(id).dtype == DType::Unknown) return std::nullopt;
    if (!fill->value.present()) return 0.0;
    const Tensor filler = ports(producer(id)).value(fill->value);
    return filler ? uniformNumber(filler.cast(fact(id).dtype)) : std::nullopt;
}

bool WorkingGraph::computesSizes(NodeId id) const {
    if (!op(id)) return false;
    bool isSymbolic = false;
    for (const ValueId output : node(id).outputs) {
        if (!output) continue;
        const auto& contents = fact(output).contents;
        if (!contents || !std::ranges::all_of(contents->symbolic, &Element::known)) return false;
        isSymbolic = isSymbolic || !contents->exact;
    }
    return isSymbolic && isPure(id);
}

void WorkingGraph::setSubgraphs(NodeId owner, const std::vector<std::pair<int, Graph>>& subgraphs,
                                std::shared_ptr<const Explanation> explanation) {
    const std::vector<ValueId> before = node(owner).inputs;
    m_edits.history().beginStep({Step::Kind::Changed, owner, std::move(explanation)});
    Node edited = withSubgraphs(node(owner), subgraphs);
    m_edits.bindAgain(edited);
    m_edits.setNode(owner, std::move(edited));
    for (const ValueId id : before)
        if (constant(id) && !producer(id) && now().has(id) && !isRead(id)) m_edits.erase(id);
}

void WorkingGraph::dropUnreadCaptures() {
    if (now().step() == StepId(0)) return;
    for (const ValueId id : m_edits.base().captures)
        if (now().has(id) && !isRead(id)) m_edits.erase(id);
}

bool areEqual(const Dim& a, const Dim& b) {
    return a.known() && b.known() && (a == b || compare(a, b) == Comparison::Equal);
}

bool haveSameShape(const Fact& a, const Fact& b) {
    return a.shape && b.shape && std::ranges::equal(*a.shape, *b.shape, areEqual);
}

std::optional<Shape> sizesIn(const Fact& fact) {
    if (!fact.contents || !isInteger(fact.dtype)) return std::nullopt;
    Shape sizes;
    for (const Element& element : fact.contents->elements())
        if (!sizes.emplace_back(element.integer()).known()) return std::nullopt;
    return sizes;
}

std::string listText(const Shape& sizes) {
    Strings texts;
    for (const Dim& size : sizes) texts.push_back(size.display());
    return fmt::format("[{}]", fmt::join(texts, ", "));
}

}  // namespace graphstep::simplifying
