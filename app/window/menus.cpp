#include "app/window/menus.h"

#include "app/session/remembered_state.h"
#include "app/session/session.h"
#include "app/window/appearance.h"
#include "app/window/central_area.h"
#include "app/window/comparing.h"
#include "app/window/debugging.h"
#include "app/window/docks.h"
#include "app/window/file_commands.h"
#include "app/window/manual.h"
#include "app/window/shortcuts_dialog.h"
#include "app/window/stage_bar.h"
#include "app/window/trail.h"
#include "app/window/window_list.h"
#include "views/canvas/canvas.h"
#include "views/common/controls.h"
#include "views/common/copying.h"
#include "views/common/format.h"
#include "views/dialogs/selection_commands.h"
#include "views/panels/overlay_source.h"
#include "views/timeline/stepper.h"

#include <QActionGroup>
#include <QApplication>
#include <QClipboard>
#include <QDockWidget>
#include <QMainWindow>
#include <QMenuBar>
#include <QMessageBox>

namespace graphstep {
namespace {

QString withoutMnemonic(QString text) {
    return text.replace("&&", "\n").remove('&').replace('\n', '&');
}

void collectCommands(const QMenu& menu, const QString& prefix, SearchBox::Commands& commands) {
    for (QAction* action : menu.actions()) {
        const QString name = prefix + " › " + withoutMnemonic(action->text());
        if (const QMenu* inner = QMenu::menuInAction(action))
            collectCommands(*inner, name, commands);
        else if (!action->isSeparator())
            commands.emplace_back(name, action);
    }
}

}  // namespace

Menus::Menus(Session& session, QMainWindow& window)
    : m_session(session), m_workspace(session.workspace()), m_window(window) {}

QMenu* Menus::addMenu(const QString& title) {
    return m_window.menuBar()->addMenu(title);
}

QAction* Menus::addModelCommand(QMenu* menu, const QString& text, const QKeySequence& keys,
                                std::function<void()> perform) {
    QAction* action = menu->addAction(text, keys, this, std::move(perform));
    action->setEnabled(false);
    m_modelCommands << action;
    return action;
}

void Menus::enableModelCommands() {
    for (QAction* command : m_modelCommands) command->setEnabled(true);
}

void Menus::addFileMenu(FileCommands& files, Comparing& comparing) {
    QMenu* menu = addMenu(tr("&File"));
    menu->addAction(tr("&New Window"), Qt::CTRL | Qt::Key_N, this, [&files] { emit files.newWindowRequested({}); });
    m_open = menu->addAction(tr("&Open…"), Qt::CTRL | Qt::Key_O, &files, &FileCommands::browse);
    menu->addAction(tr("Open &in New Window…"), Qt::CTRL | Qt::SHIFT | Qt::Key_O, &files,
                    &FileCommands::browseInNewWindow);
    QMenu* recent = menu->addMenu(tr("Open &Recent"));
    connect(menu, &QMenu::aboutToShow, this, [&files, recent] {
        recent->clear();
        for (const QString& path : recentFiles())
            recent->addAction(QString(path).replace('&', "&&"), &files, [&files, path] { files.open(path); })
                ->setProperty("opensModel", true);
        recent->setEnabled(!recent->isEmpty());
    });
    QMenu* examples = menu->addMenu(tr("Open E&xample"));
    for (const Example& example : bundledExamples())
        examples->addAction(example.title, this, [&files, example] { files.openExample(example); })
            ->setProperty("opensModel", true);
    addModelCommand(menu, tr("Re&load"), Qt::CTRL | Qt::SHIFT | Qt::Key_R,
                    [this] { m_session.reload(m_session.draft()); });
    addModelCommand(menu, tr("Load &Weights…"), {}, [&files] {
        files.reloadWith(&LoadOptions::weights, tr("Load weights"), tr("Weights (*.params *.safetensors *.npz)"));
    });
    addModelCommand(menu, tr("Load &Shape Rules…"), {},
                    [&files] { files.reloadWith(&LoadOptions::rules, tr("Load shape rules"), tr("Rules (*.json)")); });
    addModelCommand(menu, tr("&Compare With…"), Qt::CTRL | Qt::Key_D, [&comparing] { comparing.chooseFile(); });
    menu->addSeparator();
    m_export = addModelCommand(menu, tr("&Export…"), Qt::CTRL | Qt::Key_E, [&files] { files.exportModel(); });
    addModelCommand(menu, tr("Export &Picture of the Graph…"), Qt::CTRL | Qt::SHIFT | Qt::Key_E,
                    [&files] { files.exportPicture(true); });
    addModelCommand(menu, tr("Export Picture of the &View…"), {}, [&files] { files.exportPicture(false); });
    menu->addSeparator();
    menu->addAction(tr("Close Win&dow"), Qt::CTRL | Qt::Key_W, &m_window, &QWidget::close);
    menu->addAction(tr("&Quit"), Qt::CTRL | Qt::Key_Q, this, [] { WindowList::quit(); });
    m_open->setIconText(tr("Open…"));
    m_export->setIconText(tr("Export…"));
}

void Menus::addEditMenu(const SelectionCommands& selection, SearchBox& search) {
    QMenu* menu = addMenu(tr("&Edit"));
    QAction* undo = m_session.undoStack().createUndoAction(&m_window);
    QAction* redo = m_session.undoStack().createRedoAction(&m_window);
    undo->setShortcut(Qt::CTRL | Qt::Key_Z);
    redo->setShortcuts({Qt::CTRL | Qt::SHIFT | Qt::Key_Z, Qt::CTRL | Qt::Key_Y});
    m_copy = makeCommand(this, tr("Cop&y"), QKeySequence::Copy, [this] { copy(); });
    for (const QList<QAction*>& section : {QList{undo, redo, m_copy}, selection.edits(), selection.cuts()}) {
        menu->addActions(section);
        menu->addSeparator();
    }
    QAction* find = menu->addAction(tr("&Search"), this, [&search] {
        search.setFocus();
        search.selectAll();
    });
    find->setShortcuts({Qt::CTRL | Qt::Key_K, Qt::CTRL | Qt::Key_F});
    addModelCommand(menu, tr("Find Ne&xt"), Qt::Key_F3, [&search] { search.findNext(1); });
    addModelCommand(menu, tr("Find &Previous"), Qt::SHIFT | Qt::Key_F3, [&search] { search.findNext(-1); });
}

/// From the table or text that has the keys, or else the name of what the inspector shows.
void Menus::copy() const {
    QString text = textToCopyFrom(m_window.focusWidget());
    if (const Revision shown = m_workspace.revision(); text.isNull() && shown) {
        const Selection subject = m_workspace.subject();
        if (shown.has(subject.node)) text = qtText(shown.link(subject.node).text);
        if (shown.has(subject.value)) text = qtText(shown.value(subject.value).name);
        if (m_workspace.cursor.group()) text = m_workspace.cursor.group()->title;
    }
    if (!text.isEmpty()) QApplication::clipboard()->setText(text);
}

void Menus::addViewMenu(const Trail& trail, CentralArea& centre, const OverlaySource& overlay, Docks& docks,
                        QAction* largeValues) {
    QMenu* menu = addMenu(tr("&View"));
    menu->addActions({trail.back, trail.forward});
    menu->addSeparator();
    menu->addActions(centre.canvas().actions());
    menu->addSeparator();
    QAction* before = addModelCommand(menu, tr("&Before and After"), Qt::CTRL | Qt::Key_B, [] {});
    before->setCheckable(true);
    connect(before, &QAction::toggled, &centre, &CentralArea::setBeforeShown);
    menu->addAction(largeValues);
    menu->addMenu(tr("&Colour By"))->addActions(overlay.choices());
    QMenu* lists = menu->addMenu(tr("&Lists"));
    const QStringList titles = docks.listTitles();
    for (int tab = 0; tab < titles.size(); ++tab)
        addModelCommand(lists, titles[tab], Qt::ALT | Qt::Key(Qt::Key_1 + tab), [&docks, tab] { docks.goToList(tab); });
    QMenu* destinations = menu->addMenu(tr("&Go To"));
    for (int index = 0; index < docks.destinations().size(); ++index)
        addModelCommand(destinations, docks.destinations()[index]->windowTitle(),
                        Qt::ALT | Qt::Key(Qt::Key_0 + (titles.size() + index + 1) % 10),
                        [&docks, index] { docks.goTo(docks.destinations()[index]); });
    QMenu* panels = menu->addMenu(tr("&Panels"));
    for (QDockWidget* dock : docks.all()) panels->addAction(dock->toggleViewAction());
    panels->addAction(docks.listsAction());
    panels->addAction(tr("&Reset Panels"), &docks, &Docks::reset);
    // The start page has no panels. Disabling the menu itself would outlast enabling its action.
    m_modelCommands << panels->actions();
    for (QAction* action : panels->actions()) action->setEnabled(false);

    QMenu* appearances = menu->addMenu(tr("&Appearance"));
    auto* group = new QActionGroup(appearances);
    for (const auto& [appearance, name] : {std::pair{Appearance::System, tr("As the &System")},
                                           {Appearance::Light, tr("&Light")},
                                           {Appearance::Dark, tr("&Dark")}}) {
        QAction* choice =
            group->addAction(appearances->addAction(name, this, [chosen = appearance] { chooseAppearance(chosen); }));
        choice->setCheckable(true);
        connect(appearances, &QMenu::aboutToShow, choice,
                [choice, shown = appearance] { choice->setChecked(shown == chosenAppearance()); });
    }
}

void Menus::addPassesMenu(StageBar& stageBar, const SelectionCommands& selection, const Stepper& stepper,
                          const Debugging& debugging) {
    QMenu* menu = addMenu(tr("&Passes"));
    menu->addActions(stageBar.stages());
    menu->addSeparator();
    menu->addMenu(tr("&Layout"))->addActions(stageBar.layoutChoices());
    menu->addMenu(tr("&Planner"))->addActions(stageBar.plannerChoices());
    menu->addActions(selection.pins());
    menu->addSeparator();
    menu->addActions({stepper.forward, debugging.enter, debugging.leave, stepper.back, stepper.nextChange,
                      stepper.previousChange, stepper.first, stepper.last, stepper.play, stepper.everyStep});
}

void Menus::addRunMenu(FileCommands& files, const Debugging& debugging, const Stepper& stepper) {
    QMenu* menu = addMenu(tr("&Run"));
    addModelCommand(menu, tr("&Run the Model"), Qt::CTRL | Qt::Key_R, [this] { m_session.run(); });
    addModelCommand(menu, tr("Load &Inputs…"), Qt::CTRL | Qt::Key_I, [&files] { files.chooseInputs(); });
    menu->addAction(debugging.setInputs);
    addModelCommand(menu, tr("Use &Seeded Inputs"), {}, [this] { m_session.runOn({}); });
    addModelCommand(menu, tr("Load Class &Labels…"), {}, [&files] { files.chooseLabels(); });
    menu->addSeparator();
    menu->addActions(
        {stepper.resume, stepper.runToSelection, debugging.setIteration, stepper.breakpoint, debugging.breakOn});
    addModelCommand(menu, tr("Clear &Breakpoints"), Qt::CTRL | Qt::SHIFT | Qt::Key_F9, [this] {
        for (const NodeAddress& node : std::set(m_workspace.cursor.breakpoints()))
            m_workspace.cursor.toggleBreakpoint(node);
    });
    menu->addSeparator();
    menu->addActions(
        {debugging.overrideTensor, debugging.overrideFromFile, debugging.clearOverrides, debugging.setMemory});
    menu->addSeparator();
    QAction* cancel = menu->addAction(tr("&Cancel the Job"), Qt::SHIFT | Qt::Key_F5, &m_session, &Session::cancel);
    cancel->setEnabled(!m_session.activity().text.isEmpty());
    connect(&m_session, &Session::activityChanged, this,
            [this, cancel] { cancel->setEnabled(!m_session.activity().text.isEmpty()); });
}

void Menus::addWindowMenu(WindowList& windows) {
    windows.fillMenu(addMenu(tr("&Window")));
}

void Menus::addHelpMenu() {
    QMenu* menu = addMenu(tr("&Help"));
    menu->addAction(tr("&Manual"), Qt::Key_F1, this, [this] { showManual(&m_window); });
    menu->addAction(tr("&Shortcuts"), Qt::SHIFT | Qt::Key_F1, this,
                    [this] { showShortcuts(&m_window, m_workspace.cursor, commands()); });
    menu->addAction(tr("&About graphstep"), this, [this] {
        QMessageBox::about(&m_window, tr("About graphstep"),
                           tr("graphstep %1\nA debugger for neural-network graphs.").arg(GRAPHSTEP_VERSION));
    });
}

SearchBox::Commands Menus::commands() const {
    SearchBox::Commands all;
    for (QAction* title : m_window.menuBar()->actions())
        collectCommands(*QMenu::menuInAction(title), withoutMnemonic(title->text()), all);
    return all;
}

void Menus::addContextMenu(QWidget& canvas, const SelectionCommands& selection, const Debugging& debugging,
                           const Stepper& stepper) {
    m_contextSections = {{m_copy},
                         selection.edits(),
                         selection.cuts(),
                         selection.pins(),
                         {stepper.breakpoint, stepper.runToSelection, debugging.enter, debugging.overrideTensor,
                          debugging.overrideFromFile}};
    canvas.setContextMenuPolicy(Qt::CustomContextMenu);
    connect(&canvas, &QWidget::customContextMenuRequested, this,
            [this, &canvas](QPoint position) { showContextMenu(canvas, canvas.mapToGlobal(position)); });
    connect(&m_workspace.requests, &Requests::showCommands, this,
            [this, &canvas] { showContextMenu(canvas, QCursor::pos()); });
}

void Menus::showContextMenu(const QWidget& canvas, QPoint globalPosition) {
    auto* menu = new QMenu(&m_window);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    QList<QAction*> canvasActions = canvas.actions();
    // With a selection, only the canvas's commands that act on it are listed.
    if (!m_workspace.cursor.selection().empty())
        canvasActions.removeIf([](const QAction* action) {
            return action->shortcutContext() != Qt::WidgetShortcut || action->isCheckable();
        });
    QList<QList<QAction*>> sections = m_contextSections;
    sections.push_back(canvasActions);
    for (const QList<QAction*>& section : sections) {
        for (QAction* action : section)
            if (action->isEnabled()) menu->addAction(action);
        menu->addSeparator();
    }
    menu->popup(globalPosition);
}

}  // namespace graphstep
