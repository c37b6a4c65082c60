#pragma once

#include "views/state/document.h"

namespace graphstep {

/// Plain text for a tensor that only the run's own `graph` has.
Sentence::Part linkInRun(const Revision& end, const Graph& graph, ValueId value);

/// The steps of one stage, whether they come from a pass or a run. Frozen and cheap to copy.
class Steps {
public:
    Steps() = default;
    /// Those of the cursor's stage and graph.
    Steps(const Document& document, const Cursor& cursor);

    std::size_t count() const;
    /// These take a step from 1 to count().
    Step::Kind kind(StepId step) const;
    NodeId node(StepId step) const;
    /// It changes nothing, or only gives a constant. In an algorithm that is shown line by line, no step is minor.
    bool isMinor(StepId step) const;
    bool convertsWeight(StepId step) const;
    /// Also takes step 0, for which it says what the stage is about to do.
    StepText text(StepId step) const;
    /// The pass as a few lines; empty for a run.
    const std::vector<std::string>& algorithm() const;

    bool operator==(const Steps& other) const {
        return m_stage == other.m_stage && m_history == other.m_history && m_run == other.m_run;
    }

private:
    StepText introduction() const;
    StepText runText(NodeId id) const;
    bool makesNan(NodeId id) const;

    Stage m_stage = Stage::model();
    HistoryPtr m_history;
    std::shared_ptr<const Notation> m_notation;
    std::shared_ptr<const RunResult> m_run;
};

}  // namespace graphstep
