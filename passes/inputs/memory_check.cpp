#include "passes/inputs/memory_check.h"

#include "core/ir/error.h"
#include "core/ir/topology.h"
#include "core/ops/control/switch_merge.h"
#include "passes/analysis/lookup.h"

namespace graphstep {
namespace {

/// The nodes that `wanted` needs, in the order of a run.
std::vector<NodeId> neededNodes(const Graph& graph, const Topology& topology, std::span<const ValueId> wanted) {
    std::vector<bool> isNeeded(graph.nodeCount());
    const auto need = [&](ValueId id) {
        if (id && graph.value(id).producer) isNeeded[graph.value(id).producer.index()] = true;
    };
    std::ranges::for_each(wanted, need);
    std::vector<NodeId> nodes = topology.order();
    for (std::size_t place = nodes.size(); place-- > 0;)
        if (isNeeded[nodes[place].index()]) std::ranges::for_each(graph.node(nodes[place]).inputs, need);
    // A node behind a Switch may not run.
    const std::vector<bool> isGated = gatedNodes(graph, topology);
    std::erase_if(nodes, [&](NodeId id) { return !isNeeded[id.index()] || (!isGated.empty() && isGated[id.index()]); });
    return nodes;
}

/// A lower bound on the bytes in use. A result of the same size as an operand may be a view of it or overwrite it, so
/// the two count once.
class LiveBytes {
public:
    LiveBytes(const Revision& inferred, const ExampleSizes& sizes)
        : m_inferred(inferred), m_sizes(sizes), m_buffers(inferred.history().valueCount()),
          m_readers(m_buffers.size()) {}

    void addReader(ValueId id) {
        if (id) ++m_readers[id.index()];
    }

    void create(ValueId id, std::span<const ValueId> operands) {
        const auto extents = id && !m_inferred.value(id).weight ? m_sizes.extents(m_inferred.fact(id)) : std::nullopt;
        if (!extents) return;
        double bytes = byteSize(m_inferred.fact(id).dtype);
        for (const std::int64_t extent : *extents) bytes *= static_cast<double>(extent);
        const auto shared = std::ranges::find_if(operands, [&](ValueId operand) {
            return operand && m_buffers[operand.index()] && *m_buffers[operand.index()] == bytes;
        });
        if (shared == operands.end()) m_total += bytes;
        m_buffers[id.index()] = shared == operands.end() ? std::make_shared<double>(bytes) : m_buffers[shared->index()];
    }

    void release(ValueId id) {
        if (!id || --m_readers[id.index()] > 0) return;
        if (const auto buffer = std::exchange(m_buffers[id.index()], nullptr); buffer.use_count() == 1)
            m_total -= *buffer;
    }

    double total() const { return m_total; }

private:
    const Revision& m_inferred;
    const ExampleSizes& m_sizes;
    std::vector<std::shared_ptr<double>> m_buffers;  ///< By value index: the bytes of its buffer.
    std::vector<int> m_readers;
    double m_total = 0;
};

}  // namespace

void requireRunFits(const Revision& inferred, const ExampleSizes& sizes, std::span<const ValueId> wanted,
                    std::int64_t limit) {
    const GraphPtr graph = inferred.graph();
    if (wanted.empty()) wanted = graph->outputs;
    const std::vector<NodeId> nodes = neededNodes(*graph, Topology(*graph), wanted);
    LiveBytes live(inferred, sizes);
    for (const NodeId id : nodes)
        for (const auto* ports : {&graph->node(id).inputs, &graph->node(id).outputs})
            for (const ValueId port : *ports) live.addReader(port);
    for (const ValueId input : graph->inputs) {
        live.addReader(input);
        live.create(input, {});
    }
    for (const NodeId id : nodes) {
        const Node& node = graph->node(id);
        for (const ValueId output : node.outputs) live.create(output, node.inputs);
        if (live.total() > static_cast<double>(limit))
            throw Error("the run needs at least {:.1f} GiB at {}, and the limit for all tensors together is {:.1f} "
                        "GiB; choose smaller input sizes",
                        live.total() / 0x1p30, nodeTitle(*graph, id), limit / 0x1p30);
        for (const auto* ports : {&node.inputs, &node.outputs})
            for (const ValueId port : *ports) live.release(port);
    }
}

}  // namespace graphstep
