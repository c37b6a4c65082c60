#include "core/ops/execution.h"
#include "core/ops/math/cast.h"
#include "core/ops/quantization/quantized_operator.h"
#include "core/ops/shape/identity.h"
#include "core/ops/shape/shape_of.h"
#include "passes/simplify/rules.h"

namespace graphstep::simplifying {
namespace {

/// No fold holds a larger tensor on the way, unless its weights are as large.
constexpr std::int64_t maxIntermediateBytes = 64 << 20;
constexpr std::int64_t maxFoldedOperations = 4'000'000'000;
/// A narrow constant with more elements than this is a weight that was stored small on purpose.
constexpr std::int64_t maxWidenedElements = 16;

/// Tells which values are the same in every run, and computes them.
class ConstantValues {
public:
    enum class Origin : char {
        Data,
        Quantized,  ///< Follows from a dequantized or widened weight, and must stay that way.
        Stored,
        Sizes,     ///< InferShape has worked it out from sizes.
        Computed,  ///< Follows from the two kinds above.
    };

    explicit ConstantValues(WorkingGraph& graph) : m_graph(graph), m_origins(graph.now().history().valueCount()) {
        for (const NodeId id : graph.order())
            for (const ValueId output : graph.node(id).outputs)
                if (output) m_origins[output.index()] = originAt(id, output);
    }

    Origin origin(ValueId id) const {
        if (m_graph.constant(id)) return Origin::Stored;
        return id.index() < m_origins.size() ? m_origins[id.index()] : Origin::Data;
    }

    /// Whether no larger computation of constants holds the node.
    bool endsComputation(NodeId id) const {
        if (origin(m_graph.output(id)) == Origin::Data || origin(m_graph.output(id)) == Origin::Stored) return false;
        const auto readsData = [&](const Use& use) {
            const ValueId result = m_graph.output(use.node);
            return !result || origin(result) == Origin::Data || origin(result) == Origin::Quantized;
        };
        return std::ranges::any_of(m_graph.node(id).outputs, [&](ValueId output) {
            return output &&
                   (m_graph.edits().isOutput(output) || std::ranges::any_of(m_graph.edits().uses(output), readsData));
        });
    }

    /// Throws Error if that fails or takes too much. `allowedGrowth` rules out a result before any work is done.
    std::vector<Tensor> outputsOf(NodeId root, std::int64_t allowedGrowth) const {
        const std::vector<NodeId> cone = coneOf(root);
        std::int64_t stored = 0;
        for (const NodeId id : cone)
            for (const ValueId input : m_graph.node(id).inputs)
                if (m_graph.constant(input)) stored += bytesOf(input) / std::ssize(m_graph.edits().uses(input));
        for (const NodeId id : cone) {
            if (m_graph.op(id)->operations(m_graph.ports(id)).constant() > maxFoldedOperations) throw Error("too slow");
            for (const ValueId output : m_graph.node(id).outputs)
                if (output && bytesOf(output) >
                                  (id == root ? stored + allowedGrowth : std::max(4 * stored, maxIntermediateBytes)))
                    throw Error("too large");
        }
        std::map<ValueId, Tensor> computed;
        std::vector<Tensor> results;
        for (const NodeId id : cone) {
            const Node& node = m_graph.node(id);
            std::vector<Tensor> inputs;
            for (const ValueId input : node.inputs)
                inputs.push_back(computed.contains(input) ? computed[input] : leaf(input));
            results = runNode(node, std::move(inputs), nullptr);
            for (std::size_t port = 0; port < node.outputs.size(); ++port)
                if (node.outputs[port]) computed[node.outputs[port]] = results[port];
        }
        return results;
    }

private:
    std::int64_t bytesOf(ValueId id) const { return m_graph.fact(id).byteCount().constant().value_or(0); }

    Tensor leaf(ValueId id) const {
        if (!id) return {};
        const WeightPtr weight = m_graph.constant(id);
        return weight ? weight->load() : *m_graph.fact(id).exact();
    }

    /// The nodes that must run for `root`, in an order in which they can.
    std::vector<NodeId> coneOf(NodeId root) const {
        std::vector<NodeId> cone;
        std::set<NodeId> seen{root};
        for (std::vector<std::pair<NodeId, std::size_t>> path{{root, 0}}; !path.empty();) {
            const auto [id, next] = path.back();
            ++path.back().second;
            if (next == m_graph.node(id).inputs.size()) {
                cone.push_back(id);
                path.pop_back();
            } else if (const ValueId input = m_graph.node(id).inputs[next];
                       input && origin(input) == Origin::Computed && seen.insert(m_graph.producer(input)).second) {
                path.emplace_back(m_graph.producer(input), 0);
            }
        }
        return cone;
    }

    bool undoesQuantization(NodeId id) const {
        const Operator& op = *m_graph.node(id).meaning.op;
        if (op.category() == Category::Quantization || op.as<Quantized>()) return true;
        if (!op.as<Cast>()) return false;
        const Fact& from = m_graph.fact(m_graph.input(id));
        const DType to = m_graph.fact(m_graph.output(id)).dtype;
        return isFloat(to) && from.dtype != DType::Bool && byteSize(from.dtype) < std::min(4, byteSize(to)) &&
               from.count().constant() > maxWidenedElements;
    }

    Origin originAt(NodeId id, ValueId output) const {
        const Node& node = m_graph.node(id);
        if (!node.meaning.op) return Origin::Data;
        bool allConstant = true;
        bool isQuantized = undoesQuantization(id);
        for (const ValueId input : node.inputs) {
            const Origin from = input ? origin(input) : Origin::Stored;
            allConstant = allConstant && from != Origin::Data && from != Origin::Quantized;
            isQuantized = isQuantized || from == Origin::Quantized;
        }
        const bool readsShape = node.meaning.op->as<ShapeOf>() || node.meaning.op->as<SizeOf>();
        const Fact& fact = m_graph.fact(output);
        if (isQuantized && !readsShape) return fact.exact() ? Origin::Quantized : Origin::Data;
        if (!m_graph.op(id) || fact.sequence) return Origin::Data;
        const bool followsSizes =
            std::ranges::any_of(node.inputs, [&](ValueId input) { return input && origin(input) == Origin::Sizes; });
        if (fact.exact() && (!allConstant || followsSizes) && m_graph.isRemovable(id)) return Origin::Sizes;
        return allConstant && m_graph.isPure(id) ? Origin::Computed : Origin::Data;
    }

    const WorkingGraph& m_graph;
    std::vector<Origin> m_origins;
};

/// A constant that stands for an output of the graph needs a node of its own, which is not to be folded again.
bool gainsFromConstant(const WorkingGraph& graph, ValueId value) {
    const NodeId producer = graph.producer(value);
    const bool copiesWeight = graph.node(producer).inputs.size() == 1 &&
                              graph.constant(graph.node(producer).inputs[0]) && graph.as<Identity>(producer);
    return graph.isRead(value) && !(copiesWeight && graph.edits().isOutput(value));
}

/// A whole computation is folded at its end. Where that is refused, its operands are tried next.
void foldWholeComputations(RuleContext& context, const ConstantValues& constants,
                           const std::function<void(NodeId)>& fold) {
    std::set<NodeId> tried;
    context.forEachNode([&](NodeId id) {
        if (!constants.endsComputation(id)) return;
        tried.insert(id);
        fold(id);
    });
    context.forEachNode(
        [&](NodeId id) {
            if (!tried.contains(id)) fold(id);
        },
        RuleContext::Direction::Backward);
}

}  // namespace

void foldKnownSizes(RuleContext& context) {
    WorkingGraph& graph = context.graph;
    const ConstantValues constants(graph);
    const auto fold = [&](NodeId id) {
        Patch patch(graph.edits());
        ValueId first;
        for (const ValueId output : graph.node(id).outputs) {
            if (!output || constants.origin(output) != ConstantValues::Origin::Sizes ||
                !gainsFromConstant(graph, output))
                continue;
            patch.replace(output, patch.constant(graph.value(output).name, *graph.fact(output).exact()));
            if (!first) first = output;
        }
        if (first)
            context.commit(patch, id, Gain::Any, Sentence() << context.link(id) << " became a constant",
                           Sentence() << "InferShape proved that " << context.link(first) << " is "
                                      << graph.fact(first).contents->text() << " at every input size.");
    };
    foldWholeComputations(context, constants, fold);
}

void foldConstants(RuleContext& context) {
    WorkingGraph& graph = context.graph;
    const ConstantValues constants(graph);
    const auto fold = [&](NodeId id) {
        const std::vector<ValueId> outputs = graph.node(id).outputs;
        if (constants.origin(outputs.front()) != ConstantValues::Origin::Computed) return;
        Patch patch(graph.edits());
        const bool onlyCopies = graph.as<Identity>(id) && graph.constant(graph.input(id));
        if (onlyCopies && graph.edits().isOutput(outputs.front())) return;
        if (onlyCopies) {
            patch.replace(outputs.front(), graph.input(id));
        } else {
            const std::vector<Tensor> results = constants.outputsOf(id, context.allowedGrowth());
            for (std::size_t port = 0; port < outputs.size(); ++port) {
                if (!graph.isRead(outputs[port])) continue;
                if (!results[port] || results[port].isSequence()) return;
                patch.replace(outputs[port], patch.constant(graph.value(outputs[port]).name, results[port]),
                              Patch::Shapes::Trusted);
            }
        }
        context.commit(patch, id, Gain::NoMoreNodes, Sentence() << "Folded " << context.link(id) << " into a constant",
                       Sentence() << "It depends on constants alone, so its result is the same in every run.");
    };
    foldWholeComputations(context, constants, fold);
}

}  // namespace graphstep::simplifying
