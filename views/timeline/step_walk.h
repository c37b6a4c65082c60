#pragma once

#include "views/state/node_group.h"
#include "views/state/steps.h"

#include <functional>

namespace graphstep {

/// Finds where a debugger's steps lead in one stage: over a closed group, into it and out of an open one.
class StepWalk {
public:
    using GroupsAround = std::function<std::vector<ShownGroup>(NodeId)>;

    /// One step or, with a group, that group's steps from `first` to `last`.
    struct Stop {
        StepId last;
        NodeGroupPtr group;
        StepId first;
    };

    /// `isBreak` picks the steps that are never skipped or stepped over.
    StepWalk(Steps steps, GroupsAround groupsAround, std::function<bool(StepId)> isBreak, bool takesEveryStep);

    /// These two end at the stage's last step and at step 0.
    Stop after(StepId step) const;
    Stop before(StepId step) const;
    /// The first stop inside a group, from `step` on and around to it. None if the group has no step.
    std::optional<Stop> into(const NodeGroup& group, StepId step) const;
    /// The end of the innermost open group that the step is in, and that is not inside `closed`.
    std::optional<Stop> outOf(StepId step, const NodeGroup* closed) const;

private:
    /// None if there is no such step.
    StepId nextMajor(StepId step, int direction) const;
    /// The outermost closed group around a step's node that lies inside `opened`, or anywhere if that is null.
    NodeGroupPtr closedAround(StepId step, const NodeGroup* opened = nullptr) const;
    /// How far the steps from `step` on stay in the group.
    StepId endOfRun(const NodeGroup& group, StepId step, int direction) const;
    Stop stopFrom(StepId step, NodeGroupPtr closed) const;

    Steps m_steps;
    GroupsAround m_groupsAround;
    std::function<bool(StepId)> m_isBreak;
    bool m_takesEveryStep;
};

}  // namespace graphstep
