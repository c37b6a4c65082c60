#pragma once

#include "core/runtime/diagnosis.h"
#include "views/common/panel.h"
#include "views/state/steps.h"

class QAction;

namespace graphstep {

class Page;
class TextPane;

/// Says why a run stops at the current node and where its NaN and infinities come from. Holds the break conditions.
class DebugView final : public Panel {
public:
    explicit DebugView(const Workspace& workspace, QWidget* parent = nullptr);

    const BreakConditions& conditions() const { return m_conditions; }
    void setConditions(BreakConditions conditions);
    /// Whether Continue stops at this step of the cursor's stage, breakpoints on nodes aside.
    bool stopsAt(const Steps& steps, StepId step) const;
    /// The tensors that the run does not compute itself.
    void setOverridden(std::vector<ValueId> values);
    /// These are offered as links in the Run stage, while they are enabled.
    void offer(const QList<QAction*>& commands);

private:
    /// For an operator that does not work element by element: a tensor's first element that is not finite.
    struct Landmark {
        ValueId tensor;
        QString index;
        QString number;
    };
    struct Faults {
        std::vector<FaultyElement> elements;
        std::vector<Landmark> landmarks;
    };

    static Faults findFaults(const RunResult& run, NodeId node, const Progress& progress);
    void refresh() override;
    /// Follows "Stops here: ". Empty if nothing asks for a stop.
    QString reasonToStop(NodeId node) const;
    bool isOverridden(ValueId value) const;
    void addOrigins(Page& page, NodeId node);
    void addFaultyElements(Page& page, NodeId node);

    TextPane* m_text;
    LatestJob& m_job;
    BreakConditions m_conditions;
    std::vector<ValueId> m_overridden;
    QList<QAction*> m_commands;
    std::shared_ptr<const RunResult> m_run;  ///< What `m_diagnosis` reads.
    std::optional<Diagnosis> m_diagnosis;
    NodeId m_sampled;
    Faults m_faults;  ///< Those of `m_sampled`.
};

}  // namespace graphstep
