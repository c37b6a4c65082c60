#include "views/timeline/step_walk.h"

#include <ranges>

namespace graphstep {

StepWalk::StepWalk(Steps steps, GroupsAround groupsAround, std::function<bool(StepId)> isBreak, bool takesEveryStep)
    : m_steps(std::move(steps)), m_groupsAround(std::move(groupsAround)), m_isBreak(std::move(isBreak)),
      m_takesEveryStep(takesEveryStep) {}

StepId StepWalk::nextMajor(StepId step, int direction) const {
    for (std::size_t index = step.index() + direction; index >= 1 && index <= m_steps.count(); index += direction)
        if (m_takesEveryStep || !m_steps.isMinor(StepId(index)) || m_isBreak(StepId(index))) return StepId(index);
    return {};
}

NodeGroupPtr StepWalk::closedAround(StepId step, const NodeGroup* opened) const {
    for (const auto& [group, isOpen] : m_groupsAround(m_steps.node(step)))
        if (!isOpen && (!opened || group->index > opened->index)) return group;
    return nullptr;
}

StepId StepWalk::endOfRun(const NodeGroup& group, StepId step, int direction) const {
    for (StepId next = nextMajor(step, direction); next && group.holds(m_steps.node(next));
         next = nextMajor(next, direction))
        step = next;
    return step;
}

StepWalk::Stop StepWalk::stopFrom(StepId step, NodeGroupPtr closed) const {
    if (!closed) return {step};
    const StepId last = endOfRun(*closed, step, 1);
    for (StepId each = step; each && each <= last; each = nextMajor(each, 1))
        if (m_isBreak(each)) return {each};
    return {last, std::move(closed), step};
}

StepWalk::Stop StepWalk::after(StepId step) const {
    const StepId next = nextMajor(step, 1);
    return next ? stopFrom(next, closedAround(next)) : Stop{StepId(m_steps.count())};
}

StepWalk::Stop StepWalk::before(StepId step) const {
    const StepId previous = nextMajor(step, -1);
    if (!previous) return {StepId(0)};
    NodeGroupPtr closed = closedAround(previous);
    const StepId first = closed ? endOfRun(*closed, previous, -1) : StepId();
    return {previous, std::move(closed), first};
}

std::optional<StepWalk::Stop> StepWalk::into(const NodeGroup& group, StepId step) const {
    for (const StepId start : {StepId(std::max<std::size_t>(step.index(), 1) - 1), StepId(0)})
        for (StepId each = nextMajor(start, 1); each; each = nextMajor(each, 1))
            if (group.holds(m_steps.node(each))) return stopFrom(each, closedAround(each, &group));
    return std::nullopt;
}

std::optional<StepWalk::Stop> StepWalk::outOf(StepId step, const NodeGroup* closed) const {
    if (step == StepId(0)) return std::nullopt;
    NodeGroupPtr innermost;
    for (const auto& [group, isOpen] : m_groupsAround(m_steps.node(step))) {
        if (!isOpen || (closed && group->index == closed->index)) break;
        innermost = group;
    }
    if (!innermost) return std::nullopt;
    return Stop{endOfRun(*innermost, step, 1), innermost, endOfRun(*innermost, step, -1)};
}

}  // namespace graphstep
