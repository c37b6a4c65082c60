#include "passes/export/reshape_edits.h"

#include "core/ir/topology.h"
#include "core/ops/inference.h"
#include "core/ops/shape/reshape.h"
#include "passes/infer_shape.h"

namespace graphstep {
namespace {

/// The target with the frozen number replaced, if the symbol enters a Reshape in its first axis and does not leave it
/// there.
std::optional<Ints> followingTarget(const Reshape& op, const Fact& input, const FrozenSymbol& symbol) {
    if (!op.shape.literal() || op.fromEnd || input.rank().value_or(0) == 0) return std::nullopt;
    Ints target = op.shape.literal().integers();
    const Dim& leading = input.shape->front();
    if (target.empty() || target[0] < 1 || std::ranges::count(leading.symbols(), symbol.name) == 0) return std::nullopt;
    const Dim leadingWhenFrozen = symbol.substitutedIn(leading);
    if (op.codes != Reshape::Codes::Plain && leadingWhenFrozen == Dim(target[0])) {
        target[0] = 0;
        return target;
    }
    if (const auto open = std::ranges::find(target, -1); open != target.end()) {
        // Only one entry can be left open, so this one needs its number.
        Dim rest = symbol.substitutedIn(input.count());
        for (const std::int64_t size : target)
            if (size != -1) rest = size > 0 ? floorDiv(rest, size) : Dim();
        if (rest.constant().value_or(0) < 1 || leadingWhenFrozen != Dim(target[0])) return std::nullopt;
        *open = *rest.constant();
    }
    target[0] = -1;
    return target;
}

/// Lets rules follow small tensors' elements and enter subgraphs. A size that depends on data stays unknown.
class FreeingHost final : public InferenceHost {
public:
    explicit FreeingHost(const Progress& progress) : m_progress{progress.stop} {}

    Dim freshSymbol(std::string_view, std::int64_t) override { return {}; }

    RegionResult inferRegion(const GraphPtr& region, std::vector<Fact> inputs, std::vector<Fact> captures) override {
        RegionResult result{std::vector<Fact>(region->outputs.size())};
        m_visitsLeft -= static_cast<std::int64_t>(region->nodeCount()) + 1;
        if (m_visitsLeft < 0) return result;
        auto graph = std::make_shared<Graph>(*region);
        inputs.resize(graph->inputs.size());
        captures.resize(graph->captures.size());
        std::ranges::move(captures, std::back_inserter(inputs));
        std::ranges::copy(std::exchange(graph->captures, {}), std::back_inserter(graph->inputs));
        for (std::size_t index = 0; index < inputs.size(); ++index) {
            if (!graph->inputs[index]) continue;
            graph->value(graph->inputs[index]).kind = Value::Kind::Input;
            graph->value(graph->inputs[index]).stored = std::move(inputs[index]);
        }
        std::erase(graph->inputs, ValueId());
        const Revision inner(inferShape(graph, {}, m_progress));
        std::ranges::transform(graph->outputs, result.outputs.begin(), [&](ValueId id) { return inner.fact(id); });
        return result;
    }

private:
    Progress m_progress;
    std::int64_t m_visitsLeft = 200'000;  ///< Loops enter their bodies many times.
};

}  // namespace

Dim FrozenSymbol::substitutedIn(const Dim& dim) const {
    return dim.substituted(
        [&](const std::string& other) { return other == name ? std::optional(Dim(size)) : std::nullopt; });
}

std::vector<ReshapeEdit> reshapeEditsFor(const Revision& inferred, const FrozenSymbol& symbol,
                                         const Progress& progress) {
    const Graph& graph = *inferred.history().base();
    const Topology topology(graph);
    FreeingHost host(progress);
    std::unordered_map<ValueId, Fact> changed;
    const auto factOf = [&](ValueId id) {
        return !id ? Fact() : changed.contains(id) ? changed[id] : inferred.fact(id);
    };

    std::vector<ReshapeEdit> edits;
    for (const NodeId id : topology.order()) {
        progress.checkpoint();
        const Node& node = graph.node(id);
        OperatorPtr op = node.meaning.op;
        if (const auto* reshape = node.meaning.status == Meaning::Status::Whole ? op->as<Reshape>() : nullptr) {
            const Fact data = factOf(node.inputs[node.meaning.dataInputs[0]]);
            if (const auto target = followingTarget(*reshape, data, symbol)) {
                const Dim first = reshape->shape.literal().integers().front();
                edits.push_back({id, *target, symbol.substitutedIn(data.shape->front()) == first});
                op = makeOperator(Reshape{Operand(*target), reshape->codes});
            }
        }
        const auto isChanged = [&](ValueId input) { return changed.contains(input); };
        if (!op || (op == node.meaning.op && std::ranges::none_of(node.inputs, isChanged))) continue;

        std::vector<Inference::Entry> inputs;
        std::vector<Inference::Entry> outputs;
        for (const ValueId input : node.inputs) inputs.push_back({input, factOf(input)});
        for (const ValueId output : node.outputs) outputs.push_back({output});
        Inference facts(std::move(inputs), node.meaning.dataInputs, node.captureCount, std::move(outputs), &host);
        facts.apply(*op);
        for (const auto& [output, fact] : facts.outputEntries())
            if (output && fact != inferred.fact(output)) changed[output] = fact;
    }
    return edits;
}

}  // namespace graphstep
