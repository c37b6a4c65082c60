#pragma once

#include "passes/stage.h"
#include "views/state/node_group.h"

#include <QObject>
#include <QString>

#include <map>
#include <set>
#include <vector>

namespace graphstep {

/// At most one of the two is set.
struct Selection {
    NodeId node;
    ValueId value;

    bool empty() const { return !node && !value; }
    bool operator==(const Selection&) const = default;
};

/// An axis of a tensor as the cursor's revision has it. With no axis, its shape as a whole.
struct DimChoice {
    ValueId value;
    int axis = -1;

    bool operator==(const DimChoice&) const = default;
};

/// The tensors at which a part of the graph is to be cut out.
struct CutMarks {
    std::set<ValueId> from;
    std::set<ValueId> until;

    bool empty() const { return from.empty() && until.empty(); }
    bool operator==(const CutMarks&) const = default;
};

/// Nodes and tensors that the canvas marks, such as the derivation of a dim.
struct Highlight {
    enum class Kind { Path, Conflict, Match, Cut, Change };

    std::vector<NodeId> nodes;
    std::vector<ValueId> values;
    Kind kind = Kind::Path;

    bool empty() const { return nodes.empty() && values.empty(); }
    bool operator==(const Highlight&) const = default;
};

/// One number for each node, shown as colour.
struct Overlay {
    QString title;
    std::vector<double> byNode;  ///< By node index; NaN for none. Empty turns the overlay off.
    QString largestText;         ///< For the legend.
};

/// Where the user is. Views read it, move it and listen to it; they never call each other.
///
/// It stands in one graph: the main one or a subgraph. Its ids are that graph's, except where they come with a path.
class Cursor final : public QObject {
    Q_OBJECT
public:
    using QObject::QObject;

    Stage stage() const { return m_stage; }
    const SubgraphPath& subgraph() const { return m_subgraph; }
    /// For each entry of the path, the iteration that a run shows. It counts only in a loop.
    const Ints& iterations() const { return m_iterations; }
    /// Each stage of each graph remembers its own step. One past the stage's end, as at first, stands for the end.
    StepId step() const;
    const Selection& selection() const { return m_selection; }
    /// The closed group that is selected, or that the last step went over. Null while a node or tensor is selected.
    const NodeGroupPtr& group() const { return m_group; }
    /// If the last step went over group(), the first of the steps that it took.
    StepId steppedFrom() const { return m_steppedFrom; }
    const Highlight& highlight() const { return m_highlight; }
    const Overlay& overlay() const { return m_overlay; }
    /// The dim whose derivation is shown.
    const DimChoice& question() const { return m_question; }
    const std::set<NodeAddress>& breakpoints() const { return m_breakpoints; }
    bool hasBreakpoint(NodeId node) const { return m_breakpoints.contains({m_subgraph, node}); }
    /// Whether one of the node's subgraphs has one, at any depth.
    bool hasBreakpointInside(NodeId owner) const;
    /// In the main graph.
    const CutMarks& cut() const { return m_cut; }

    void setStage(Stage stage);
    /// Clears the selection, so that every view follows the step.
    void setStep(StepId step);
    /// The same for the steps from `first` to `last`, all in a group that is to be shown closed.
    void stepOver(NodeGroupPtr group, StepId first, StepId last);
    void select(Selection selection);
    void selectGroup(NodeGroupPtr group);
    /// Selects, and asks the canvas to bring it into view.
    void reveal(Selection selection);
    /// The same in any graph.
    void reveal(const SubgraphPath& subgraph, Selection selection);
    void enter(SubgraphSite site, std::int64_t iteration = 0);
    /// Leaves subgraphs until `depth` of them remain, and reveals the node that holds the last one left.
    void leaveTo(std::size_t depth);
    /// Shows another iteration of the innermost subgraph.
    void setIteration(std::int64_t iteration);
    void setHighlight(Highlight highlight);
    void setOverlay(Overlay overlay);
    void ask(DimChoice question);
    void toggleBreakpoint(const NodeAddress& node);
    void setCut(CutMarks cut);
    /// For new histories, in which the old step numbers mean nothing.
    void moveToEnds();
    /// For a new model: every stage at its end, and nothing selected or marked.
    void reset();

signals:
    /// The ids now mean another graph's nodes. It comes before the other signals that this causes.
    void subgraphChanged();
    void iterationChanged();
    /// The stage or the step.
    void moved();
    void selectionChanged();
    void revealRequested();
    void highlightChanged();
    void overlayChanged();
    void questionChanged();
    void breakpointsChanged();
    void cutChanged();

private:
    void setSelection(Selection selection, NodeGroupPtr group, StepId steppedFrom);
    void moveTo(SubgraphPath subgraph, Ints iterations, Selection selection);

    Stage m_stage = shapePass();
    SubgraphPath m_subgraph;
    Ints m_iterations;
    std::map<std::pair<SubgraphPath, Stage>, StepId> m_steps;
    Selection m_selection;
    NodeGroupPtr m_group;
    StepId m_steppedFrom;
    Highlight m_highlight;
    Overlay m_overlay;
    DimChoice m_question;
    std::set<NodeAddress> m_breakpoints;
    CutMarks m_cut;
};

}  // namespace graphstep
