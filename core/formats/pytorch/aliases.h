#pragma once

#include "core/formats/pytorch/graph_builder.h"

namespace graphstep::pytorch {

using TensorId = Id<struct TensorIdTag>;

/// Follows which of PyTorch's tensors share memory, and turns a write into one of them into plain dataflow: the tensor
/// that it is a view of gets a new value, from which the other views are taken again.
class Aliases {
public:
    explicit Aliases(GraphBuilder& builder) : m_builder(builder) {}

    /// A tensor with memory of its own.
    TensorId add(ValueId value);
    /// An output of a node whose first input is `parent`. It shares that tensor's memory if the operator is a view.
    TensorId addResult(NodeId node, int output, TensorId parent);

    /// What the tensor holds now.
    ValueId read(TensorId tensor);
    void write(TensorId tensor, ValueId value);
    /// The tensor that owns the memory.
    TensorId root(TensorId tensor) const { return m_tensors[tensor.index()].root; }
    /// As the file declares it, whatever was written since.
    TensorMeta meta(TensorId tensor) const { return m_builder.meta(m_tensors[tensor.index()].first); }

private:
    struct Entry {
        ValueId first;
        ValueId current;
        TensorId root;
        /// For a view.
        TensorId parent;
        NodeId node;
        int output = 0;
        /// How many writes into its memory `current` reflects.
        std::size_t writes = 0;
    };

    bool isView(const Node& node, int output) const;
    /// The value of a view's parent after `value` was written into the view.
    ValueId writtenBack(const Entry& view, ValueId value);

    GraphBuilder& m_builder;
    std::vector<Entry> m_tensors;
};

/// Whether an operator such as relu_ writes into its first operand.
bool writesInPlace(std::string_view type);

}  // namespace graphstep::pytorch
