#pragma once

#include "core/formats/model.h"

namespace graphstep {

/// A copy of a model's graph while one edit changes it.
class ModelDraft {
public:
    explicit ModelDraft(const Model& original) : model(original), graph(*original.graph) {}

    /// These throw Error for an id that the graph does not have, such as that of an inserted transform.
    Node& node(NodeId id);
    Value& value(ValueId id);

    /// Binds the nodes again, and drops the stored shapes of all that follows from them.
    void changed(const std::vector<NodeId>& nodes);
    std::vector<NodeId> readersOf(ValueId value) const;

    struct NewConstant {
        NodeId node;
        int position = 0;
        Tensor tensor;
    };
    /// Gives inputs of nodes new constants. An old one that nothing reads any more hands on its name, and stays an
    /// input if it was one.
    void replaceConstants(const std::vector<NewConstant>& constants);

    Model finish();

    Model model;
    Graph graph;
};

}  // namespace graphstep
