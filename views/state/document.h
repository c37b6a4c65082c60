#pragma once

#include "core/formats/labels.h"
#include "passes/jobs/analyze.h"
#include "passes/jobs/run.h"
#include "views/state/cursor.h"

#include <QObject>

#include <memory>

namespace graphstep {

/// Whether the graph after the last pass computes what the original does.
struct Verdict {
    enum class State { NothingChanged, Pending, Equal, Mismatch, Unverified };

    State state = State::NothingChanged;
    std::string message;  ///< A whole sentence.
    /// For a mismatch, the step that caused it.
    PassId pass;
    SubgraphPath path;
    StepId step;
    std::string rewrite;  ///< If that step is a rewrite of Simplify, the name by which it is skipped.
    /// By value index, the largest difference from the original graph's tensor, if the two were compared.
    std::vector<std::optional<double>> differences;
};

/// One entry into the subgraph at the cursor.
struct SubgraphRun {
    SubgraphPath path;
    std::shared_ptr<const RunResult> run;
    QString whyNone;  ///< Set if the run does not get there.
};

/// The frozen results that the views show. Background jobs publish to it, on the GUI thread.
class Document final : public QObject {
    Q_OBJECT
public:
    using QObject::QObject;

    bool isOpen() const { return m_analysis.model != nullptr; }
    /// Of the main graph.
    const Analysis& analysis() const { return m_analysis; }
    /// Of the graph after the last pass. Null until the user runs, and again once the analysis changes.
    const std::shared_ptr<const RunResult>& run() const { return m_run.result; }
    const Verdict& verdict() const { return m_verdict; }
    const ClassLabels& labels() const { return m_labels; }

    /// `another` says that this is not the open model with other options or an edit, so views start afresh.
    void publish(Analysis analysis, bool another);
    void publish(std::shared_ptr<const RunResult> run);
    void publish(Verdict verdict);
    void setLabels(ClassLabels labels);
    void publish(SubgraphRun inside);

    /// These are about the graph that the cursor stands in.
    const Analysis& analysisAt(const Cursor& cursor) const;
    const std::shared_ptr<const RunResult>& runAt(const Cursor& cursor) const { return steppedRunAt(cursor).result; }
    /// Why the run does not enter that subgraph. Empty if it does, or may yet.
    QString whyNotRunAt(const Cursor& cursor) const;
    /// The subgraph of a node that is most worth entering: the branch that is taken, or a loop's body. Nothing if it
    /// has none.
    std::optional<SubgraphSite> subgraphToEnter(const Cursor& cursor, NodeId owner) const;
    /// The graph, facts and layouts to show at the cursor. Null if nothing is open.
    Revision revisionAt(const Cursor& cursor) const;
    StepId lastStep(const Cursor& cursor) const;
    /// The cursor's step, within its stage. In Run, step k has executed the k-th node.
    StepId stepAt(const Cursor& cursor) const;
    NodeId currentNode(const Cursor& cursor) const;
    /// False for what the stage has yet to come to.
    bool reached(const Cursor& cursor, NodeId node) const;

signals:
    void analysisChanged(bool another);
    void runChanged();
    /// Follows runChanged(), and also tells of the run inside a subgraph.
    void shownRunChanged();
    void verdictChanged();
    void labelsChanged();

private:
    struct SteppedRun {
        SteppedRun() = default;
        explicit SteppedRun(std::shared_ptr<const RunResult> run);

        std::shared_ptr<const RunResult> result;
        std::vector<StepId> steps;  ///< By node index.
    };

    const SteppedRun& steppedRunAt(const Cursor& cursor) const;

    Analysis m_analysis;
    mutable std::map<SubgraphPath, Analysis> m_subgraphs;  ///< Filled as they are entered.
    SteppedRun m_run;
    SubgraphRun m_inside;
    SteppedRun m_insideRun;
    Verdict m_verdict;
    ClassLabels m_labels;
};

}  // namespace graphstep
