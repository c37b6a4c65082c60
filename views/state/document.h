#pragma once

#include "core/formats/model.h"
#include "core/ir/history.h"
#include "core/runtime/executor.h"
#include "passes/correct_layout.h"
#include "passes/infer_shape.h"
#include "views/state/cursor.h"

#include <QObject>

#include "passes/inputs/example_sizes.h"
#include <memory>

namespace graphstep {

/// What the user has asked of the two passes.
struct PassOptions {
    InferOptions infer;
    LayoutOptions layout;
};

/// A model with what both passes made of it. Ids are shared: the layout history starts from the end of the other, so
/// its nodes and values at all steps are the union that the canvas places once.
struct Analysis {
    std::shared_ptr<const Model> model;
    HistoryPtr shapes;
    HistoryPtr layouts;
    PassOptions options;
    ExampleSizes sizes;
};

/// A run of the graph at the end of CorrectLayout, under the same ids.
struct RunResult {
    std::shared_ptr<Executor> executor;
    RunRecord record;
    std::vector<std::string> seededInputs;  ///< Those that the user did not supply.
    std::string seededNote;                 ///< See CompletedInputs::note.
};

/// Whether the graph at the end of CorrectLayout computes what the original does.
struct Verdict {
    enum class State { NothingChanged, Pending, Equal, Mismatch, Unverified };

    State state = State::NothingChanged;
    std::string message;  ///< A whole sentence.
    StepId step;          ///< For a mismatch, the first step that caused it.
    /// By value index, the largest difference from the original graph's tensor, if the two were compared.
    std::vector<std::optional<double>> differences;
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
    const Verdict& verdict() const { return m_verdict; }

    /// `another` says that this is not the open model with other options or an edit, so views start afresh.
    void publish(Analysis analysis, bool another);
    void publish(std::shared_ptr<const RunResult> run);
    void publish(Verdict verdict);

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
    void verdictChanged();

private:
    Analysis m_analysis;
    std::shared_ptr<const RunResult> m_run;
    Verdict m_verdict;
    std::vector<StepId> m_runSteps;  ///< By node index.
};

}  // namespace graphstep
