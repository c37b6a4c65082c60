#include "core/ops/execution.h"

#include "core/ir/graph.h"
#include "core/ops/inference.h"

#include <numeric>

namespace graphstep {
namespace {

const Tensor absentTensor;

/// The outputs, if none holds an element. Their other sizes may be huge, and a kernel might count through those.
std::optional<std::vector<Tensor>> emptyOutputs(const std::vector<std::optional<Fact>>& expected) {
    const auto isEmpty = [](const std::optional<Fact>& fact) {
        return !fact || (fact->shape && std::ranges::count(*fact->shape, Dim(0)) > 0 && fact->extents() &&
                         fact->dtype != DType::Unknown);
    };
    if (expected.empty() || !std::ranges::all_of(expected, isEmpty)) return std::nullopt;
    std::vector<Tensor> outputs(expected.size());
    for (std::size_t index = 0; index < expected.size(); ++index)
        if (const std::optional<Fact>& fact = expected[index])
            outputs[index] = fact->dtype == DType::String ? Tensor::ofStrings(*fact->extents(), {})
                                                          : Tensor::allocate(fact->dtype, *fact->extents());
    return outputs;
}

/// A long sequence is described by its length alone, or a loop that builds one would take quadratic time. Kernels check
/// the items that they read.
Fact factForGuard(const Tensor& input) {
    constexpr std::int64_t mostItemsDescribed = 16;
    if (!input.isSequence() || input.count() <= mostItemsDescribed) return Fact::of(input);
    return {.dtype = input.dtype(),
            .sequence = std::make_shared<const SequenceFact>(SequenceFact{input.count(), {input.dtype()}})};
}

}  // namespace

Execution::Execution(std::vector<Tensor> inputs, std::vector<int> dataInputs, int captureCount,
                     std::vector<std::optional<Fact>> outputs, ExecutionHost* host)
    : m_inputs(std::move(inputs)), m_dataInputs(std::move(dataInputs)), m_captureCount(captureCount),
      m_expected(std::move(outputs)), m_outputs(m_expected.size()), m_host(host) {}

const Tensor& Execution::input(int index) const {
    return index < inputCount() && m_dataInputs[index] >= 0 ? m_inputs[m_dataInputs[index]] : absentTensor;
}

const Tensor& Execution::operand(const Operand& operand) const {
    return operand.input() >= 0 && operand.input() < m_inputs.size() ? m_inputs[operand.input()] : operand.literal();
}

std::vector<kernels::View> Execution::inputViews() const {
    std::vector<kernels::View> views;
    views.reserve(inputCount());
    for (int index = 0; index < inputCount(); ++index) views.push_back(input(index).view());
    return views;
}

std::shared_ptr<void>* Execution::memo(int input) const {
    return m_host && this->input(input) ? m_host->memo(m_dataInputs[input]) : nullptr;
}

DType Execution::outputType(int index) const {
    return hasOutput(index) ? m_expected[index]->dtype : DType::Unknown;
}

Extents Execution::outputExtents(int index) const {
    auto extents = hasOutput(index) ? m_expected[index]->extents() : std::nullopt;
    if (!extents) throw Error("the shape of its output {} cannot be inferred from these inputs", index);
    return std::move(*extents);
}

Tensor& Execution::output(int index) {
    if (!hasOutput(index)) throw Error("its output {} is missing", index);
    Tensor& tensor = m_outputs[index];
    if (!tensor)
        tensor = m_host ? m_host->allocate(outputType(index), outputExtents(index))
                        : Tensor::allocate(outputType(index), outputExtents(index));
    return tensor;
}

void Execution::setOutput(int index, Tensor tensor) {
    if (hasOutput(index)) m_outputs[index] = std::move(tensor);
}

std::vector<Tensor> Execution::captures(const Region& region) const {
    std::vector<Tensor> captured;
    captured.reserve(region.captures.size());
    for (const int capture : region.captures)
        captured.push_back(m_inputs.at(m_inputs.size() - m_captureCount + capture));
    return captured;
}

std::vector<Tensor> Execution::runRegion(const Region& region, std::vector<Tensor> inputs) const {
    if (!m_host) throw Error("a subgraph needs an executor");
    return m_host->runRegion(region.graph, std::move(inputs), captures(region));
}

std::vector<Tensor> checkAndRun(const Operator& op, std::vector<Tensor> inputs, const std::vector<int>& dataInputs,
                                int captureCount, const std::vector<bool>& wanted, ExecutionHost* host) {
    if (!op.hasKernel()) throw Error("there is no kernel for it");
    std::vector<Inference::Entry> given(inputs.size());
    std::vector<Inference::Entry> results(wanted.size());
    for (std::size_t index = 0; index < inputs.size(); ++index)
        if (inputs[index]) given[index] = {ValueId(index), factForGuard(inputs[index])};
    for (std::size_t index = 0; index < wanted.size(); ++index)
        if (wanted[index]) results[index].value = ValueId(inputs.size() + index);
    Inference facts(std::move(given), dataInputs, captureCount, std::move(results), nullptr);
    if (const auto findings = facts.apply(op); !findings.conflicts.empty())
        throw Error("{}", findings.conflicts[0].message);

    std::vector<std::optional<Fact>> expected(wanted.size());
    for (std::size_t index = 0; index < wanted.size(); ++index)
        if (wanted[index]) expected[index] = facts.outputEntries()[index].fact;
    // A Switch leaves one of its outputs without a tensor, however empty the other is.
    if (auto empty = op.category() == Category::Control ? std::nullopt : emptyOutputs(expected))
        return std::move(*empty);
    Execution io(std::move(inputs), dataInputs, captureCount, std::move(expected), host);
    op.run(io);
    return io.takeOutputs();
}

std::vector<Tensor> runNode(const Node& node, std::vector<Tensor> inputs, ExecutionHost* host) {
    if (node.meaning.status != Meaning::Status::Whole) throw Error("{}", node.meaning.problem);
    std::vector<bool> wanted;
    for (const ValueId output : node.outputs) wanted.push_back(static_cast<bool>(output));
    return checkAndRun(*node.meaning.op, std::move(inputs), node.meaning.dataInputs, node.captureCount, wanted, host);
}

std::vector<Tensor> evaluate(const Operator& op, std::vector<Tensor> inputs, int outputCount) {
    std::vector<int> dataInputs(inputs.size());
    std::iota(dataInputs.begin(), dataInputs.end(), 0);
    return checkAndRun(op, std::move(inputs), dataInputs, 0, std::vector(outputCount, true), nullptr);
}

}  // namespace graphstep
