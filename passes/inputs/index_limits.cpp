#include "passes/inputs/index_limits.h"

#include "core/ir/topology.h"
#include "core/ops/control/call.h"
#include "core/ops/generate/one_hot.h"
#include "core/ops/index/gather.h"
#include "core/ops/math/cast.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/unary.h"
#include "core/ops/nn/fused_normalization.h"
#include "core/ops/quantization/quantized_operator.h"
#include "core/ops/shape/identity.h"
#include "core/ops/shape/shape_of.h"

namespace graphstep {
namespace {

constexpr std::int64_t noLimit = INT64_MAX;

/// Carries the rows of each table back to the values that index it.
class IndexTracer {
public:
    using FactOf = std::function<Fact(ValueId)>;

    IndexTracer(const Graph& graph, FactOf factOf, std::size_t& nodesLeft)
        : m_graph(graph), m_factOf(std::move(factOf)), m_limits(graph.valueCount(), noLimit), m_nodesLeft(nodesLeft) {
        const Topology topology(graph);
        for (std::size_t place = topology.order().size(); place-- > 0 && m_nodesLeft > 0;) {
            --m_nodesLeft;
            if (const Node& node = graph.node(topology.order()[place]); node.meaning.op) visit(node);
        }
    }

    std::int64_t limit(ValueId id) const { return id ? m_limits[id.index()] : noLimit; }

private:
    static ValueId dataInput(const Node& node, std::size_t index) {
        const std::vector<int>& positions = node.meaning.dataInputs;
        return index < positions.size() && positions[index] >= 0 && positions[index] < std::ssize(node.inputs)
                   ? node.inputs[positions[index]]
                   : ValueId();
    }

    void narrow(ValueId id, std::int64_t rows) {
        if (id && rows > 0) m_limits[id.index()] = std::min(m_limits[id.index()], rows);
    }

    std::int64_t rowsOf(ValueId table, Axis axis) const {
        const std::optional<Shape> shape = table ? m_factOf(table).shape : std::nullopt;
        const int rank = shape ? static_cast<int>(shape->size()) : 0;
        if (axis.value() >= rank || axis.value() < -rank) return noLimit;
        return (*shape)[axis.resolve(rank)].constant().value_or(noLimit);
    }

    std::optional<std::int64_t> scalarAt(ValueId id) const {
        const Tensor tensor = id && m_graph.value(id).weight ? m_graph.value(id).weight->loadIfSmall(1) : Tensor();
        return tensor && tensor.count() == 1 && isInteger(tensor.dtype()) ? std::optional(tensor.integers()[0])
                                                                          : std::nullopt;
    }

    void visit(const Node& node) {
        const Operator& op = withoutQuantization(*node.meaning.op);
        const auto data = [&](std::size_t index) { return dataInput(node, index); };
        if (const auto* gather = op.as<Gather>()) narrow(data(1), rowsOf(data(0), gather->axis));
        if (const auto* gather = op.as<GatherElements>()) narrow(data(1), rowsOf(data(0), gather->axis));
        if (const auto* oneHot = op.as<OneHot>())
            return narrow(data(0), node.outputs.empty() ? noLimit : rowsOf(node.outputs[0], oneHot->axis));
        if (op.as<EmbeddingNormalization>()) {
            narrow(data(0), rowsOf(data(2), Axis(0)));
            narrow(data(1), rowsOf(data(4), Axis(0)));
            return narrow(data(8), rowsOf(data(3), Axis(0)));
        }
        for (const auto& [name, region] : node.source->regions()) enter(node, region);
        passBack(node, op);
    }

    /// Through the operators that give their inputs' elements, or those elements plus a constant.
    void passBack(const Node& node, const Operator& op) {
        std::int64_t rows = noLimit;
        for (const ValueId output : node.outputs) rows = std::min(rows, limit(output));
        if (rows == noLimit || op.as<ShapeOf>() || op.as<SizeOf>() || op.as<RankOf>()) return;
        const auto data = [&](std::size_t index) { return dataInput(node, index); };
        if (op.as<Where>()) {
            narrow(data(1), rows);
            narrow(data(2), rows);
        } else if (const auto* sum = op.as<Elementwise>(); sum && sum->function == BinaryFunction::Add) {
            for (const std::size_t side : {0, 1})
                if (const auto offset = scalarAt(data(1 - side)); offset && *offset >= 0)
                    narrow(data(side), rows - *offset);
        } else if (op.category() == Category::Shape || op.as<Cast>() || op.as<Identity>() || op.as<Clip>()) {
            narrow(data(0), rows);
        }
    }

    void enter(const Node& node, const Region& region) {
        const Graph& body = *region.graph;
        std::unordered_map<ValueId, ValueId> outerOf;
        for (std::size_t index = 0; index < std::min(body.captures.size(), region.captures.size()); ++index)
            outerOf[body.captures[index]] = node.inputs[node.portCount() + region.captures[index]];
        if (node.meaning.op->as<Call>())
            for (std::size_t index = 0; index < body.inputs.size(); ++index)
                outerOf[body.inputs[index]] = dataInput(node, index);
        const auto factOf = [&](ValueId id) {
            // A quantized table has the shape of its stored values.
            if (const NodeId producer = body.value(id).producer;
                producer && body.node(producer).meaning.op &&
                body.node(producer).meaning.op->category() == Category::Quantization &&
                dataInput(body.node(producer), 0))
                id = dataInput(body.node(producer), 0);
            if (const WeightPtr& weight = body.value(id).weight) return Fact::of(weight->dtype, weight->extents);
            const auto outer = outerOf.find(id);
            return outer != outerOf.end() && outer->second ? m_factOf(outer->second) : body.value(id).stored;
        };
        const IndexTracer inner(body, factOf, m_nodesLeft);
        for (const auto& [own, outer] : outerOf) narrow(outer, inner.limit(own));
    }

    const Graph& m_graph;
    FactOf m_factOf;
    std::vector<std::int64_t> m_limits;  ///< By value index.
    std::size_t& m_nodesLeft;
};

}  // namespace

std::unordered_map<ValueId, std::int64_t> indexLimits(const Revision& inferred) {
    const GraphPtr graph = inferred.graph();
    // Functions that call each other could be entered exponentially often.
    std::size_t nodesLeft = graph->nodeCount() + 1'000'000;
    const IndexTracer tracer(*graph, [&](ValueId id) { return inferred.fact(id); }, nodesLeft);
    std::unordered_map<ValueId, std::int64_t> limits;
    for (const ValueId input : graph->inputs)
        if (tracer.limit(input) != noLimit) limits[input] = tracer.limit(input);
    return limits;
}

}  // namespace graphstep
