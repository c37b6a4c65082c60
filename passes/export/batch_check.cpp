#include "passes/export/batch_check.h"

#include "core/ir/error.h"
#include "core/ir/topology.h"
#include "core/ops/execution.h"
#include "core/ops/shape/slice.h"
#include "core/runtime/compare.h"
#include "core/runtime/inputs.h"
#include "passes/compare/running.h"
#include "passes/inputs/complete_inputs.h"

namespace graphstep {
namespace {

/// Part `index` of a tensor, cut along each axis on which it is `parts` times as long as `extents` says.
Tensor partOfBatch(Tensor tensor, const Shape& extents, int index, int parts) {
    for (int axis = 0; axis < std::min<int>(tensor.rank(), std::ssize(extents)); ++axis) {
        const std::int64_t length = extents[axis].constant().value_or(0);
        if (length == 0 || tensor.extents()[axis] != length * parts) continue;
        tensor = compute(Slice{Operand(Ints{index * length}), Operand(Ints{(index + 1) * length}), Operand(Ints{axis})},
                         {tensor});
    }
    return tensor;
}

class BatchCheck {
public:
    BatchCheck(const Revision& original, const Revision& freed, int parts, const Progress& progress)
        : m_graph(graphTakingInferredInputs(original)), m_parts(parts), m_progress(progress) {
        const RunOptions options{.cacheBytes = std::int64_t{128} << 20};
        const GraphPtr batched = graphTakingInferredInputs(freed);
        const std::vector<NamedTensor> batch = completeInputs(batched, {}, {}, progress).tensors;
        const std::vector<ValueId> ids = findInputs(*m_graph, batch);
        m_together = std::make_unique<Executor>(batched, batch, options);
        for (int part = 0; part < parts; ++part) {
            std::vector<NamedTensor> inputs = batch;
            for (std::size_t index = 0; index < inputs.size(); ++index)
                inputs[index].tensor =
                    partOfBatch(inputs[index].tensor, original.fact(ids[index]).shape.value_or(Shape()), part, parts);
            m_apart.push_back(std::make_unique<Executor>(m_graph, std::move(inputs), options));
        }
    }

    std::optional<std::string> difference() {
        const std::vector<bool> constant = constantValues(*m_graph, Topology(*m_graph));
        std::vector<ValueId> pending = m_graph->outputs;
        std::vector<bool> seen(m_graph->valueCount());
        for (const ValueId output : pending) seen[output.index()] = true;
        for (std::size_t next = 0; next < pending.size(); ++next) {
            const ValueId id = pending[next];
            std::vector<Tensor> apart;
            for (const auto& executor : m_apart) apart.push_back(executor->tensor(id, m_progress));
            const auto isLikeFirst = [&](const Tensor& other) { return compareTensors(other, apart[0]).agrees(); };
            const bool isOutput = next < m_graph->outputs.size();
            if (isOutput) requireFinite(id, apart);
            const bool tellsApart = !std::ranges::all_of(apart, isLikeFirst);
            if (isOutput || tellsApart)
                if (auto found = differenceAt(id, apart)) return found;
            // What is the same for all samples, such as a class, could hide a mix-up. Its operands are compared too.
            const NodeId producer = m_graph->value(id).producer;
            if (tellsApart || !producer) continue;
            for (const ValueId input : m_graph->node(producer).inputs) {
                if (!input || seen[input.index()] || constant[input.index()]) continue;
                seen[input.index()] = true;
                pending.push_back(input);
            }
        }
        return std::nullopt;
    }

private:
    void requireFinite(ValueId id, const std::vector<Tensor>& results) const {
        const auto isAllNan = [](const Tensor& tensor) {
            return tensor.count() > 0 && observe(tensor).statistics.nans == tensor.count();
        };
        if (std::ranges::any_of(results, isAllNan))
            throw Error("'{}' is NaN on random inputs", m_graph->value(id).name);
    }

    std::optional<std::string> differenceAt(ValueId id, const std::vector<Tensor>& apart) {
        const Tensor together = m_together->tensor(id, m_progress);
        for (int part = 0; part < m_parts; ++part) {
            const Extents& extents = apart[part].extents();
            const Tensor own = together.isSequence()
                                   ? together
                                   : partOfBatch(together, Shape(extents.begin(), extents.end()), part, m_parts);
            if (const TensorComparison comparison = compareTensors(own, apart[part]); !comparison.agrees())
                return fmt::format("'{}' differs from what the original gives for that sample alone: {}",
                                   m_graph->value(id).name, comparison.problem);
        }
        return std::nullopt;
    }

    GraphPtr m_graph;
    int m_parts;
    const Progress& m_progress;
    std::unique_ptr<Executor> m_together;
    std::vector<std::unique_ptr<Executor>> m_apart;
};

}  // namespace

std::optional<std::string> batchDifference(const Revision& original, const Revision& freed, int parts,
                                           const Progress& progress) {
    return BatchCheck(original, freed, parts, progress).difference();
}

}  // namespace graphstep
