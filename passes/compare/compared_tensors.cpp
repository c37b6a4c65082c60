#include "passes/compare/compared_tensors.h"

#include "core/base/memory.h"
#include "core/ops/layers.h"
#include "core/ops/quantization/quantize_linear.h"
#include "core/runtime/quantization.h"
#include "passes/compare/running.h"
#include "passes/compare/same_inputs.h"

namespace graphstep {
namespace {

Tensor realsInRun(Executor& run, ValueId id, const Progress& progress) {
    const Tensor stored = run.tensor(id, progress);
    const auto quantization =
        isInteger(stored.dtype()) ? quantizationOf(*run.graph(), Topology(*run.graph()), id) : std::nullopt;
    return quantization ? dequantizedValues(stored, *quantization) : stored.cast(DType::Float32);
}

/// The two runs share the budget of one.
RunOptions halfTheCache() {
    return {usableMemory() / 8};
}

}  // namespace

Tensor ComparedTensors::secondTensor(const std::string& name, const Progress& progress) {
    if (const auto saved = std::ranges::find(m_target->saved, name, &NamedTensor::name); saved != m_target->saved.end())
        return saved->tensor.cast(DType::Float32);
    const ValueId id = m_target->graph ? m_target->graph->findValue(name) : ValueId();
    if (!id) throw Error("the other side has no tensor '{}'", name);
    if (!m_second)
        m_second.emplace(m_target->graph, sameInputsFor(m_target->graph, m_first.value(), progress).tensors,
                         halfTheCache());
    return realsInRun(*m_second, id, progress);
}

TensorPair ComparedTensors::pair(ValueId value, const std::string& counterpart, const LayoutChange& change,
                                 const Progress& progress) {
    const std::scoped_lock lock(m_mutex);
    if (!m_first) m_first.emplace(m_graph, m_inputs, halfTheCache());
    if (m_layouts.empty()) m_layouts = layoutsAsWritten(m_graph, progress);
    const Tensor first = realsInRun(*m_first, value, progress);
    Tensor second = secondTensor(counterpart, progress);
    if (second.count() != first.count())
        throw Error("their shapes are {} and {}", extentsText(first.extents()), extentsText(second.extents()));
    if (change.changes()) {
        const Shape changed = change.apply(Shape(first.extents().begin(), first.extents().end()));
        second = relaid(second.reshaped(Fact{.shape = changed}.extents().value()), change.inverse());
    }
    return {first, second.reshaped(first.extents()), m_layouts[value.index()]};
}

}  // namespace graphstep
