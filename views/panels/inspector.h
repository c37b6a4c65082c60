#pragma once

#include "views/common/panel.h"

namespace graphstep {

class Page;
class TextPane;

/// The selected node or tensor. With nothing selected it shows the current node, or at the end of a stage the model.
class Inspector final : public Panel {
public:
    explicit Inspector(const Workspace& workspace, QWidget* parent = nullptr);

private:
    void refresh() override;

    void describeNode(Page& page, NodeId id);
    void addNodeProblems(Page& page, NodeId id);
    void addAttributes(Page& page, NodeId id);
    void addSubgraphs(Page& page, NodeId id);
    void addPorts(Page& page, NodeId id);
    void addPort(Page& page, const std::string& port, ValueId id, NodeId reader);

    void describeValue(Page& page, ValueId id);
    void addReaders(Page& page, ValueId id);
    void addOuterValue(Page& page, ValueId id);
    void describeModel(Page& page);
    void describeSubgraph(Page& page);
    void addOutputs(Page& page);
    /// With a link to the commands for what it heads.
    void addHeading(Page& page, const QString& title, Selection subject);
    /// A link that edits them, if they are a small constant's. With a `reader`, only that node's copy is edited.
    void addContents(Page& page, ValueId id, NodeId reader);
    /// Each dim is a link to its derivation.
    void addShape(Page& page, ValueId id);

    TextPane* m_text;
    Revision m_at;
};

}  // namespace graphstep
