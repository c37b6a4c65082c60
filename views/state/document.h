#pragma once

#include "core/formats/model.h"
#include "core/ir/history.h"
#include "core/runtime/executor.h"
#include "views/state/cursor.h"

#include <QObject>

#include <memory>

namespace graphstep {

/// A model with what both passes made of it. Ids are shared: the layout history starts from the end of the other, so
/// its nodes and values at all steps are the union that the canvas places once.
struct Analysis {
    std::shared_ptr<const Model> model;
    HistoryPtr shapes;
    HistoryPtr layouts;
};

/// A run of the graph at the end of CorrectLayout, under the same ids.
struct RunResult {
    std::shared_ptr<Executor> executor;
    RunRecord record;
};

/// The frozen results that the views show. Background jobs publish to it, on the GUI thread.
class Document final : public QObject {
    Q_OBJECT
public:
    using QObject::QObject;

    bool isOpen() const { return m_analysis.model != nullptr; }
    const Analysis& analysis() const { return m_analysis; }
    /// Null until the user runs, and again once the analysis changes.
    const std::shared_ptr<const RunResult>& run() const { return m_run; }

    /// `another` says that this is not the open model with other options or an edit, so views start afresh.
    void publish(Analysis analysis, bool another);
    void publish(std::shared_ptr<const RunResult> run);

    /// The graph, facts and layouts to show at the cursor. Null if nothing is open.
    Revision revisionAt(const Cursor& cursor) const;
    StepId lastStep(Stage stage) const;
    /// The cursor's step, within its stage. In Run, step k has executed the k-th node.
    StepId stepAt(const Cursor& cursor) const;
    NodeId currentNode(const Cursor& cursor) const;
    /// False for what the stage has yet to come to.
    bool reached(const Cursor& cursor, NodeId node) const;

signals:
    void analysisChanged(bool another);
    void runChanged();

private:
    Analysis m_analysis;
    std::shared_ptr<const RunResult> m_run;
    std::vector<StepId> m_runSteps;  ///< By node index.
};

}  // namespace graphstep
