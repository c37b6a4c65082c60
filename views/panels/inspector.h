#pragma once

#include "views/common/panel.h"
#include "views/panels/summary_pages.h"

namespace graphstep {

class TextPane;

/// The selected node, tensor or group. With nothing selected it follows the current step, and at the end of a stage it
/// shows the model.
class Inspector final : public Panel {
public:
    explicit Inspector(const Workspace& workspace, QWidget* parent = nullptr);

private:
    void refresh() override;
    /// The cursor's revision, or for a node that Simplify has removed, the last that had it.
    Revision revisionWith(NodeId node) const;
    /// Null while it is being counted.
    const ModelCost* costAt(const Revision& revision);

    void describeNode(Page& page, const TensorRows& tensors, NodeId id);
    void addHelp(Page& page, const Revision& at, NodeId id);
    void addNodeProblems(Page& page, const Revision& at, NodeId id);
    void addAttributes(Page& page, const Node& node, NodeId id);
    void addSubgraphs(Page& page, const Node& node, NodeId id);

    void describeValue(Page& page, const TensorRows& tensors, ValueId id);
    void addOuterValue(Page& page, ValueId id);

    /// With a link to the commands for what it heads.
    void addHeading(Page& page, const QString& title, Selection subject);

    TextPane* m_text;
    MetadataRows m_metadata{[this] { invalidate(); }};
    bool m_showsHelp = false;  ///< Kept from one node to the next.
    Revision m_counted;
    std::shared_ptr<const ModelCost> m_cost;
    LatestJob& m_job = addJob();
};

}  // namespace graphstep
