#pragma once

#include "core/ir/ids.h"

#include <QObject>
#include <QString>

#include <array>
#include <set>
#include <vector>

namespace graphstep {

enum class Stage { Model, InferShape, CorrectLayout, Run };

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

/// A lit path, such as the derivation of a dim.
struct Highlight {
    std::vector<NodeId> nodes;
    std::vector<ValueId> values;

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
class Cursor final : public QObject {
    Q_OBJECT
public:
    using QObject::QObject;

    Stage stage() const { return m_stage; }
    /// Each stage remembers its own step. One past the stage's end, as at first, stands for the end.
    StepId step() const { return m_steps[static_cast<int>(m_stage)]; }
    const Selection& selection() const { return m_selection; }
    const Highlight& highlight() const { return m_highlight; }
    const Overlay& overlay() const { return m_overlay; }
    /// The dim whose derivation is shown.
    const DimChoice& question() const { return m_question; }
    const std::set<NodeId>& breakpoints() const { return m_breakpoints; }
    const CutMarks& cut() const { return m_cut; }

    void setStage(Stage stage);
    void setStep(StepId step);
    void select(Selection selection);
    /// Selects, and asks the canvas to bring it into view.
    void reveal(Selection selection);
    void setHighlight(Highlight highlight);
    void setOverlay(Overlay overlay);
    void ask(DimChoice question);
    void toggleBreakpoint(NodeId node);
    void setCut(CutMarks cut);
    /// For new histories, in which the old step numbers mean nothing.
    void moveToEnds();
    /// For a new model: every stage at its end, and nothing selected or marked.
    void reset();

signals:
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
    Stage m_stage = Stage::InferShape;
    std::array<StepId, 4> m_steps;
    Selection m_selection;
    Highlight m_highlight;
    Overlay m_overlay;
    DimChoice m_question;
    std::set<NodeId> m_breakpoints;
    CutMarks m_cut;
};

}  // namespace graphstep
