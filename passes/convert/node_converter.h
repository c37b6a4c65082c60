#pragma once

#include "passes/convert/conversion.h"
#include "passes/convert/quantizer.h"
#include "passes/convert/real_form.h"
#include "passes/simplify/working_graph.h"

namespace graphstep::converting {

/// Converts the nodes that have no subgraphs, each after those that it reads.
class NodeConverter {
public:
    explicit NodeConverter(simplifying::WorkingGraph& graph);

    /// One step. A node on constants takes none: its readers get its result as a weight. Throws Error with the reason,
    /// and changes nothing then.
    void convert(NodeId id);
    /// For such a node on constants, once its readers are converted.
    void storeIfStillRead(NodeId id);

private:
    /// A constant, and the quantized constants that it was computed from.
    struct Constant {
        WeightPtr weight;
        std::vector<StoredQuantized> origins;
    };
    /// What an operator is applied to, once its quantized inputs are taken as reals.
    struct RealInputs {
        PortFacts ports;
        std::vector<WeightPtr> constants;
        std::vector<StoredQuantized> origins;
    };

    bool isInTarget(const Node& node) const;
    Constant constantAt(ValueId id) const;
    RealInputs inputsOf(const Node& node, const RealForm& form) const;
    /// Swaps an operator for one that the target's runtimes do faster.
    void prefer(RealForm& form, RealInputs& inputs) const;
    RealForm formOf(const Node& node) const;
    /// Gives a quantized input of the graph its scale, where the target keeps that with the tensor.
    void annotateInputs();
    void commit(Patch& patch, NodeId id, std::vector<ValueId> results, std::shared_ptr<Conversion> step);

    simplifying::WorkingGraph& m_graph;
    bool m_keepsScalesWithTensors;
    /// By the output of a node on constants.
    std::map<ValueId, Constant> m_computed;
};

/// A node whose result is `value`, for an output that needs a tensor of its own.
ValueId copyOf(Patch& patch, const Rewriter& graph, const std::string& name, ValueId value);

}  // namespace graphstep::converting
