#pragma once

#include "core/ir/attribute.h"
#include "core/ir/error.h"
#include "core/ops/operator.h"

#include <optional>
#include <vector>

namespace graphstep {

struct Node;

/// What a kernel call needs from the executor that makes it.
class ExecutionHost {
public:
    virtual ~ExecutionHost() = default;
    /// Throws Cancelled if the run was stopped, so a loop needs no check of its own.
    virtual std::vector<Tensor> runRegion(const GraphPtr& graph, std::vector<Tensor> inputs,
                                          std::vector<Tensor> captures) = 0;
    virtual Tensor allocate(DType dtype, Extents extents) { return Tensor::allocate(dtype, std::move(extents)); }
    /// A place that lasts between runs of the current node, for what it derives from the input at `position`, such
    /// as repacked weights. Null unless that input is a constant.
    virtual std::shared_ptr<void>* memo([[maybe_unused]] int position) { return nullptr; }
};

/// The context of a family's run(). The shape rule has already accepted these very inputs and given the outputs'
/// shapes, so run() repeats none of its checks. It throws Error for what it does not support or what only the
/// elements can reveal, such as an index out of range.
class Execution {
public:
    /// `inputs` are in the node's order, captures last. An absent output has no fact.
    Execution(std::vector<Tensor> inputs, std::vector<int> dataInputs, int captureCount,
              std::vector<std::optional<Fact>> outputs, ExecutionHost* host);

    int inputCount() const { return static_cast<int>(m_dataInputs.size()); }
    int outputCount() const { return static_cast<int>(m_expected.size()); }
    /// No tensor if absent.
    const Tensor& input(int index) const;
    const Tensor& operand(const Operand& operand) const;
    std::vector<kernels::View> inputViews() const;
    /// As the constructor takes them.
    const std::vector<Tensor>& inputsByPosition() const { return m_inputs; }
    const std::vector<int>& dataInputs() const { return m_dataInputs; }
    /// See ExecutionHost::memo.
    std::shared_ptr<void>* memo(int input) const;

    bool hasOutput(int index) const { return index < outputCount() && m_expected[index].has_value(); }
    /// What the shape rule told of an output, which must be present.
    const Fact& outputFact(int index) const { return m_expected.at(index).value(); }
    DType outputType(int index = 0) const;
    /// Throws Error if the rule left them open.
    Extents outputExtents(int index = 0) const;
    /// Allocated on first use, uninitialized, with the rule's type and shape.
    Tensor& output(int index = 0);
    /// For a result that shares an input's memory, or whose shape depends on the data. Ignored if absent.
    void setOutput(int index, Tensor tensor);

    /// The outer values that a subgraph reads.
    std::vector<Tensor> captures(const Region& region) const;
    std::vector<Tensor> runRegion(const Region& region, std::vector<Tensor> inputs) const;
    std::vector<Tensor> takeOutputs() { return std::move(m_outputs); }

private:
    std::vector<Tensor> m_inputs;
    std::vector<int> m_dataInputs;
    int m_captureCount = 0;
    std::vector<std::optional<Fact>> m_expected;
    std::vector<Tensor> m_outputs;
    ExecutionHost* m_host = nullptr;
};

/// The one way to a kernel: checks the inputs (in the node's order) with the shape rule first, and leaves the kernel
/// out if every wanted output is empty. An output that the operator does not compute, such as a training statistic, is
/// no tensor. Throws Error with the cause, without the node's name.
std::vector<Tensor> checkAndRun(const Operator& op, std::vector<Tensor> inputs, const std::vector<int>& dataInputs,
                                int captureCount, const std::vector<bool>& wanted, ExecutionHost* host);
/// The same for a node.
std::vector<Tensor> runNode(const Node& node, std::vector<Tensor> inputs, ExecutionHost* host);
/// The same for a bare operator: for tests, and for a composite family that expands privately into simpler ones.
std::vector<Tensor> evaluate(const Operator& op, std::vector<Tensor> inputs, int outputCount = 1);

template <class Family>
Tensor compute(Family family, std::vector<Tensor> inputs) {
    return evaluate(FamilyOperator<Family>(std::move(family)), std::move(inputs)).front();
}

}  // namespace graphstep
