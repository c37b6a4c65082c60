#pragma once

#include "core/formats/pytorch/arguments.h"
#include "core/formats/pytorch/graph_builder.h"
#include "core/formats/pytorch/operator_table.h"

namespace graphstep::pytorch {

/// Makes the node for one call of an operator. An argument that has a port becomes an input, even if it is a literal,
/// and any other an attribute. Conversions that PyTorch makes implicitly become nodes before it.
class OperatorCall {
public:
    OperatorCall(GraphBuilder& builder, Source source);

    /// Null for an unknown operator.
    const PortList* outputPorts() const { return m_schema ? &m_schema->outputs : nullptr; }
    void add(Argument argument) { m_arguments.push_back(std::move(argument)); }
    /// For the few operators that see how their first operand lies in memory. `owner` is the tensor that is passed.
    void describeStorage(const TensorMeta& operand, const TensorMeta& owner);
    NodeId finish(const std::string& name, std::vector<ValueId> outputs);

private:
    /// The type in which the operator computes.
    DType promotedType(const std::vector<ValueId>& outputs) const;
    ValueId converted(const ArgumentItem& item, const std::string& port, DType dtype);
    ValueId sizeList(const Argument& argument);
    std::vector<ValueId> inputsFor(const Argument& argument, const PortSpec& port, DType promoted);
    void setAttribute(const Argument& argument);
    NodeId addWithBatchAxis(Node node);

    GraphBuilder& m_builder;
    Source m_source;
    const OperatorSchema* m_schema = nullptr;
    std::vector<Argument> m_arguments;
    std::string m_name;
};

}  // namespace graphstep::pytorch
