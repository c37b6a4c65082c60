#include "views/timeline/stepper.h"
#include "views/common/controls.h"

#include <QAction>

namespace graphstep {

Stepper::Stepper(const Workspace& workspace, QObject* parent)
    : QObject(parent), first(makeCommand(this, tr("First Step"), Qt::CTRL | Qt::Key_Home,
                                         [this] { m_workspace.cursor.setStep(StepId(0)); })),
      back(makeCommand(this, tr("Step Back"), Qt::SHIFT | Qt::Key_F10, [this] { stepBack(); })),
      play(makeCommand(this, tr("Play"), Qt::Key_F6, [this] { setPlaying(!m_clock.isActive()); })),
      forward(makeCommand(this, tr("Step Over"), Qt::Key_F10, [this] { stepForward(); })),
      previousChange(makeCommand(this, tr("Previous Change"), Qt::SHIFT | Qt::Key_F8, [this] { seekChange(-1); })),
      nextChange(makeCommand(this, tr("Next Change"), Qt::Key_F8, [this] { seekChange(1); })),
      last(makeCommand(this, tr("Last Step"), Qt::CTRL | Qt::Key_End, [this] { m_workspace.cursor.setStep({}); })),
      resume(makeCommand(this, tr("Continue"), Qt::Key_F5, [this] { continueToBreak(); })),
      runToSelection(
          makeCommand(this, tr("Run to the Selection"), Qt::CTRL | Qt::Key_F10, [this] { continueToSelection(); })),
      breakpoint(makeCommand(
          this, tr("Toggle Breakpoint"), Qt::Key_F9,
          [this] { m_workspace.cursor.toggleBreakpoint({m_workspace.cursor.subgraph(), selectedNode()}); })),
      everyStep(makeCommand(this, tr("Stop at Constants and Unchanged Nodes"), {}, [] {})), m_workspace(workspace) {
    everyStep->setCheckable(true);
    play->setCheckable(true);
    m_clock.setInterval(450);
    connect(&m_clock, &QTimer::timeout, this, [this] {
        if (position() < steps().count()) stepForward();
        const NodeId current = m_workspace.document.currentNode(m_workspace.cursor);
        if (position() == steps().count() || m_workspace.cursor.hasBreakpoint(current)) setPlaying(false);
    });
    connect(&workspace.cursor, &Cursor::moved, this, &Stepper::updateCommands);
    connect(&workspace.cursor, &Cursor::subgraphChanged, this, [this] { setPlaying(false); });
    connect(&workspace.cursor, &Cursor::selectionChanged, this, &Stepper::updateCommands);
    connect(&workspace.document, &Document::shownRunChanged, this, &Stepper::updateCommands);
    connect(&workspace.document, &Document::analysisChanged, this, [this] {
        setPlaying(false);
        updateCommands();
    });
    updateCommands();
}

NodeId Stepper::selectedNode() const {
    const Selection& selection = m_workspace.cursor.selection();
    const Revision revision = m_workspace.revision();
    if (revision && revision.has(selection.value)) return revision.value(selection.value).producer;
    return selection.empty() ? m_workspace.document.currentNode(m_workspace.cursor) : selection.node;
}

StepWalk Stepper::walk() const {
    const auto isBreak = [all = steps(), &cursor = m_workspace.cursor](StepId step) {
        return all.kind(step) == Step::Kind::Problem || cursor.hasBreakpoint(all.node(step));
    };
    return {steps(), m_groupsAround, isBreak, everyStep->isChecked()};
}

void Stepper::goTo(const StepWalk::Stop& stop) {
    m_workspace.cursor.stepOver(stop.group, stop.first, stop.last);
}

StepId Stepper::startOfNextStep() {
    if (m_workspace.cursor.stage() != Stage::model()) return StepId(position() < steps().count() ? position() : 0);
    m_workspace.cursor.setStage(shapePass());
    return StepId(0);
}

void Stepper::stepForward() {
    Cursor& cursor = m_workspace.cursor;
    if (!cursor.subgraph().empty() && cursor.step() && position() == steps().count())
        return cursor.leaveTo(cursor.subgraph().size() - 1);
    const StepId from = startOfNextStep();
    goTo(walk().after(from));
}

void Stepper::stepBack() {
    const StepId from = m_workspace.cursor.steppedFrom();
    goTo(walk().before(from ? from : StepId(position())));
}

void Stepper::stepIntoGroup() {
    NodeGroupPtr group = m_workspace.cursor.group();
    StepId from = m_workspace.cursor.steppedFrom();
    if (!from) from = startOfNextStep();
    StepWalk::Stop next = walk().after(from);
    if (!group) std::tie(group, from) = std::pair(next.group, next.first);
    goTo(group ? walk().into(*group, from).value_or(next) : next);
}

bool Stepper::isInOpenGroup() const {
    return m_workspace.cursor.step() && walk().outOf(StepId(position()), m_workspace.cursor.group().get());
}

void Stepper::stepOutOfGroup() {
    if (const auto stop = walk().outOf(StepId(position()), m_workspace.cursor.group().get())) goTo(*stop);
}

void Stepper::seek(int direction, const StepTest& test) {
    const Steps all = steps();
    const auto count = static_cast<std::ptrdiff_t>(all.count());
    auto at = static_cast<std::ptrdiff_t>(position());
    if (direction > 0 && at == count) at = 0;
    at += direction;
    while (at > 0 && at < count && !test(all, StepId(at))) at += direction;
    m_workspace.cursor.setStep(StepId(std::max<std::ptrdiff_t>(at, 0)));
}

void Stepper::seekChange(int direction) {
    // Where a pass inserts and removes nodes, those are the changes that one is looking for.
    const Steps all = steps();
    const auto edits = [](const Steps& of, StepId step) {
        return of.kind(step) > Step::Kind::Changed && !of.convertsWeight(step);
    };
    for (std::size_t step = 1; step <= all.count(); ++step)
        if (edits(all, StepId(step)) && all.kind(StepId(step)) != Step::Kind::Problem) return seek(direction, edits);
    seek(direction,
         [](const Steps& of, StepId step) { return of.kind(step) != Step::Kind::Unchanged && !of.isMinor(step); });
}

void Stepper::continueToBreak() {
    seek(1, [this](const Steps& of, StepId step) {
        return (m_breakTest && m_breakTest(of, step)) || m_workspace.cursor.hasBreakpoint(of.node(step)) ||
               m_workspace.cursor.hasBreakpointInside(of.node(step));
    });
}

void Stepper::continueToSelection() {
    const Steps all = steps();
    const NodeId wanted = selectedNode();
    const std::size_t from = position();
    for (std::size_t ahead = 0; ahead < all.count(); ++ahead)
        if (const StepId step((from + ahead) % all.count() + 1); all.node(step) == wanted)
            return m_workspace.cursor.setStep(step);
    const Revision revision = m_workspace.revision();
    if (m_workspace.cursor.stage() != Stage::run() && revision.has(wanted))
        m_workspace.cursor.setStep(revision.history().firstVisit(wanted));
}

void Stepper::setPlaying(bool playing) {
    play->setChecked(playing);
    if (!playing) return m_clock.stop();
    stepForward();
    m_clock.start();
}

void Stepper::updateCommands() {
    const std::size_t count = steps().count();
    const std::size_t at = position();
    for (QAction* action : {first, back, previousChange}) action->setEnabled(at > 0);
    for (QAction* action : {play, nextChange, resume}) action->setEnabled(count > 0);
    forward->setEnabled(count > 0 || (m_workspace.document.isOpen() && m_workspace.cursor.stage() == Stage::model()));
    last->setEnabled(at < count);
    breakpoint->setEnabled(bool(selectedNode()));
    runToSelection->setEnabled(count > 0 && !m_workspace.cursor.selection().empty() && selectedNode());
}

}  // namespace graphstep
