#include "app/session/remembered_state.h"
#include "app/session/session.h"
#include "app/window/appearance.h"
#include "app/window/debugging.h"
#include "app/window/main_window.h"
#include "app/window/stage_bar.h"
#include "app/window/trail.h"
#include "views/canvas/canvas.h"
#include "views/common/controls.h"
#include "views/common/text_pane.h"
#include "views/dialogs/selection_commands.h"
#include "views/panels/overlay_source.h"
#include "views/timeline/stepper.h"

#include <QActionGroup>
#include <QDialog>
#include <QDockWidget>
#include <QFileInfo>
#include <QMenuBar>
#include <QMessageBox>
#include <QScrollArea>
#include <QTabWidget>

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

void MainWindow::buildMenus() {
    buildFileMenu(menuBar()->addMenu(tr("&File")));
    buildEditMenu(menuBar()->addMenu(tr("&Edit")));
    buildViewMenu(menuBar()->addMenu(tr("&View")));
    buildPassesMenu(menuBar()->addMenu(tr("&Passes")));
    buildRunMenu(menuBar()->addMenu(tr("&Run")));
    buildWindowMenu(menuBar()->addMenu(tr("&Window")));

    QMenu* help = menuBar()->addMenu(tr("&Help"));
    help->addAction(tr("&Shortcuts"), Qt::Key_F1, this, &MainWindow::showShortcuts);
    help->addAction(tr("&About graphstep"), this, [this] {
        QMessageBox::about(this, tr("About graphstep"),
                           tr("graphstep %1\nA debugger for neural-network graphs.").arg(GRAPHSTEP_VERSION));
    });
}

QAction* MainWindow::addModelCommand(QMenu* menu, const QString& text, const QKeySequence& keys,
                                     std::function<void()> perform) {
    QAction* action = menu->addAction(text, keys, this, std::move(perform));
    action->setEnabled(false);
    m_modelCommands << action;
    return action;
}

void MainWindow::buildFileMenu(QMenu* menu) {
    menu->addAction(tr("&New Window"), Qt::CTRL | Qt::Key_N, this, [this] { newWindow(); });
    m_open = menu->addAction(tr("&Open…"), Qt::CTRL | Qt::Key_O, this, &MainWindow::browse);
    menu->addAction(tr("Open &in New Window…"), Qt::CTRL | Qt::SHIFT | Qt::Key_O, this, &MainWindow::browseInNewWindow);
    QMenu* recent = menu->addMenu(tr("Open &Recent"));
    connect(menu, &QMenu::aboutToShow, this, [this, recent] {
        recent->clear();
        for (const QString& path : recentFiles())
            recent->addAction(QString(path).replace('&', "&&"), this, [this, path] { openFile(path); });
        recent->setEnabled(!recent->isEmpty());
    });
    QMenu* examples = menu->addMenu(tr("Open E&xample"));
    for (const Example& example : bundledExamples())
        examples->addAction(example.title, this, [this, example] { openExample(example); });
    addModelCommand(menu, tr("Re&load"), Qt::CTRL | Qt::SHIFT | Qt::Key_R,
                    [this] { m_session.reload(m_session.draft()); });
    addModelCommand(menu, tr("Load &Weights…"), {}, [this] {
        reloadWith(&LoadOptions::weights, tr("Load weights"), tr("Weights (*.params *.safetensors *.npz)"));
    });
    addModelCommand(menu, tr("Load &Shape Rules…"), {},
                    [this] { reloadWith(&LoadOptions::rules, tr("Load shape rules"), tr("Rules (*.json)")); });
    addModelCommand(menu, tr("&Compare With…"), Qt::CTRL | Qt::Key_D, [this] { chooseComparison(); });
    menu->addSeparator();
    m_export = addModelCommand(menu, tr("&Export…"), Qt::CTRL | Qt::Key_E, [this] { exportModel(); });
    addModelCommand(menu, tr("Export &Picture of the Graph…"), Qt::CTRL | Qt::SHIFT | Qt::Key_E,
                    [this] { exportPicture(true); });
    addModelCommand(menu, tr("Export Picture of the &View…"), {}, [this] { exportPicture(false); });
    menu->addSeparator();
    menu->addAction(tr("Close Win&dow"), Qt::CTRL | Qt::Key_W, this, &MainWindow::close);
    menu->addAction(tr("&Quit"), Qt::CTRL | Qt::Key_Q, this, [] { quit(); });
    m_open->setIconText(tr("Open…"));
    m_export->setIconText(tr("Export…"));
}

void MainWindow::buildEditMenu(QMenu* menu) {
    QAction* undo = m_session.undoStack().createUndoAction(this);
    QAction* redo = m_session.undoStack().createRedoAction(this);
    undo->setShortcut(Qt::CTRL | Qt::Key_Z);
    redo->setShortcuts({Qt::CTRL | Qt::SHIFT | Qt::Key_Z, Qt::CTRL | Qt::Key_Y});
    for (const QList<QAction*>& section :
         {QList{undo, redo}, m_selectionCommands->edits(), m_selectionCommands->cuts()}) {
        menu->addActions(section);
        menu->addSeparator();
    }
    QAction* search = menu->addAction(tr("&Search"), this, [this] {
        m_search->setFocus();
        m_search->selectAll();
    });
    search->setShortcuts({Qt::CTRL | Qt::Key_K, Qt::CTRL | Qt::Key_F});
}

void MainWindow::buildViewMenu(QMenu* menu) {
    menu->addActions({m_trail->back, m_trail->forward});
    menu->addSeparator();
    menu->addActions(m_canvas->actions());
    menu->addSeparator();
    QAction* before = addModelCommand(menu, tr("&Before and After"), Qt::CTRL | Qt::Key_B, [] {});
    before->setCheckable(true);
    connect(before, &QAction::toggled, this, &MainWindow::showBefore);
    menu->addMenu(tr("&Colour By"))->addActions(m_overlay->choices());
    QMenu* lists = menu->addMenu(tr("&Lists"));
    for (int tab = 0; tab < m_lists->count(); ++tab)
        addModelCommand(lists, m_lists->tabText(tab), Qt::ALT | Qt::Key(Qt::Key_1 + tab), [this, tab] {
            m_lists->setCurrentIndex(tab);
            goTo(m_lists->currentWidget());
        });
    QMenu* destinations = menu->addMenu(tr("&Go To"));
    for (int index = 0; index < m_destinations.size(); ++index)
        addModelCommand(destinations, m_destinations[index]->windowTitle(),
                        Qt::ALT | Qt::Key(Qt::Key_0 + (m_lists->count() + index + 1) % 10),
                        [this, index] { goTo(m_destinations[index]); });
    QMenu* panels = menu->addMenu(tr("&Panels"));
    for (QDockWidget* dock : m_docks) panels->addAction(dock->toggleViewAction());
    panels->addAction(tr("&Reset Panels"), this, &MainWindow::resetDocks);
    panels->setEnabled(false);
    m_modelCommands << panels->menuAction();

    QMenu* looks = menu->addMenu(tr("&Appearance"));
    auto* group = new QActionGroup(this);
    for (const auto& [appearance, name] : {std::pair{Appearance::System, tr("As the &System")},
                                           {Appearance::Light, tr("&Light")},
                                           {Appearance::Dark, tr("&Dark")}}) {
        QAction* choice =
            group->addAction(looks->addAction(name, this, [chosen = appearance] { chooseAppearance(chosen); }));
        choice->setCheckable(true);
        connect(looks, &QMenu::aboutToShow, choice,
                [choice, shown = appearance] { choice->setChecked(shown == chosenAppearance()); });
    }
}

void MainWindow::buildPassesMenu(QMenu* menu) {
    menu->addActions(m_stageBar->stages());
    menu->addSeparator();
    menu->addMenu(tr("Convert &To"))->addActions(m_stageBar->layoutChoices());
    menu->addMenu(tr("&Planner"))->addActions(m_stageBar->plannerChoices());
    menu->addActions(m_selectionCommands->pins());
    menu->addSeparator();
    menu->addActions({m_stepper->forward, m_stepper->back, m_stepper->nextChange, m_stepper->previousChange,
                      m_stepper->first, m_stepper->last, m_stepper->play});
}

void MainWindow::buildRunMenu(QMenu* menu) {
    addModelCommand(menu, tr("&Run the Model"), Qt::CTRL | Qt::Key_R, [this] { m_session.run(); });
    addModelCommand(menu, tr("Load &Inputs…"), Qt::CTRL | Qt::Key_I, [this] { chooseInputs(); });
    menu->addAction(m_debugging->setInputs);
    addModelCommand(menu, tr("Use &Seeded Inputs"), {}, [this] { m_session.runOn({}); });
    menu->addSeparator();
    menu->addActions({m_stepper->resume, m_stepper->runToSelection, m_debugging->enter, m_stepper->breakpoint,
                      m_debugging->breakOn});
    addModelCommand(menu, tr("Clear &Breakpoints"), Qt::CTRL | Qt::SHIFT | Qt::Key_F9, [this] {
        for (const NodeId node : std::set(m_workspace.cursor.breakpoints())) m_workspace.cursor.toggleBreakpoint(node);
    });
    menu->addSeparator();
    menu->addActions({m_debugging->overrideTensor, m_debugging->overrideFromFile, m_debugging->clearOverrides,
                      m_debugging->setMemory});
    menu->addSeparator();
    QAction* cancel = menu->addAction(tr("&Cancel the Job"), Qt::SHIFT | Qt::Key_F5, &m_session, &Session::cancel);
    cancel->setEnabled(!m_session.activity().text.isEmpty());
    connect(&m_session, &Session::activityChanged, cancel,
            [this, cancel] { cancel->setEnabled(!m_session.activity().text.isEmpty()); });
}

SearchBox::Commands MainWindow::commands() const {
    SearchBox::Commands all;
    for (QAction* title : menuBar()->actions())
        collectCommands(*QMenu::menuInAction(title), withoutMnemonic(title->text()), all);
    return all;
}

void MainWindow::showSelectionMenu(QPoint globalPosition) {
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    QList<QAction*> looking = m_canvas->actions();
    if (!m_workspace.cursor.selection().empty())
        looking.removeIf([](const QAction* action) {
            return action->shortcutContext() != Qt::WidgetShortcut || action->isCheckable();
        });
    for (const QList<QAction*>& section :
         {m_selectionCommands->edits(), m_selectionCommands->cuts(), m_selectionCommands->pins(),
          QList{m_stepper->breakpoint, m_stepper->runToSelection, m_debugging->enter, m_debugging->overrideTensor,
                m_debugging->overrideFromFile},
          looking}) {
        for (QAction* action : section)
            if (action->isEnabled()) menu->addAction(action);
        menu->addSeparator();
    }
    menu->popup(globalPosition);
}

void MainWindow::showShortcuts() {
    Page page;
    QString section;
    for (const auto& [name, action] : commands()) {
        if (action->shortcut().isEmpty()) continue;
        if (const QString menu = name.section(" › ", 0, 0); std::exchange(section, menu) != menu)
            page.row().row().text(menu, Tone::Strong);
        page.row()
            .text(name.section(" › ", 1))
            .cell()
            .text(action->shortcut().toString(QKeySequence::NativeText), Tone::Muted);
    }
    page.row().row().text(tr("Canvas"), Tone::Strong);
    page.row().text(tr("Walk along the edges")).cell().text(tr("Arrows"), Tone::Muted);
    page.row().text(tr("Come back to it from a panel")).cell().text(tr("Esc"), Tone::Muted);
    page.row().text(tr("Clear the selection")).cell().text(tr("Esc"), Tone::Muted);

    auto* dialog = new QDialog(this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(tr("Shortcuts"));
    auto* list = new TextPane(m_workspace.cursor, tr("Shortcuts"));
    auto* area = new QScrollArea;
    area->setFrameShape(QFrame::NoFrame);
    area->setWidgetResizable(true);
    area->setWidget(list);
    list->setPage(page);
    auto* column = new QVBoxLayout(dialog);
    column->setContentsMargins(20, 4, 4, 10);
    column->addWidget(area);
    dialog->resize(440, 600);
    dialog->show();
}

}  // namespace graphstep
