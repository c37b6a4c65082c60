#include "app/window/stage_bar.h"

#include "views/common/controls.h"

#include "views/common/format.h"
#include <QActionGroup>
#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>

namespace graphstep {
namespace {

/// A tick, or how many conflicts a pass met.
QString outcomeMark(const HistoryPtr& history, const char* ifNone) {
    const auto conflicts = std::ranges::count(history->problems(), Problem::Kind::Conflict, &Problem::kind);
    return conflicts > 0 ? QString(" ✕ %1").arg(conflicts) : history->problems().empty() ? ifNone : "";
}

}  // namespace

StageBar::StageBar(const Workspace& workspace, QWidget* parent)
    : QWidget(parent), m_workspace(workspace),
      m_layout(
          layoutBox(tr("Layout"), tr("as written"), 4,
                    [this](const Layout& to) { requestLayouts([&](LayoutOptions& options) { options.to = to; }); })),
      m_planner(new QComboBox) {
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(10, 0, 0, 0);
    row->setSpacing(4);
    auto* group = new QActionGroup(this);
    for (const Stage each : Stage::all()) {
        const int index = static_cast<int>(m_stages.size());
        QAction* stage = m_stages.emplace_back(group->addAction(qtText(each.title())));
        stage->setCheckable(true);
        stage->setShortcut(Qt::CTRL | Qt::Key(Qt::Key_1 + index));
        stage->setToolTip(QString("%1 (%2)").arg(stage->text(), stage->shortcut().toString(QKeySequence::NativeText)));
        connect(stage, &QAction::triggered, this, [this, each] { m_workspace.cursor.setStage(each); });
        if (index > 0) row->addWidget(plainLabel("›", "muted"));
        row->addWidget(actionButton(stage));
    }
    m_planner->setAccessibleName(tr("Planner"));
    m_planner->addItems({tr("fewest bytes"), tr("classic")});
    m_planner->setToolTip(tr("Fewest bytes finds a minimum cut. Classic is NNVM's single sweep."));
    m_layout->setToolTip(tr("The layout in which every operator that has one is to run"));
    connect(m_planner, &QComboBox::activated, this, [this](int index) {
        requestLayouts([index](LayoutOptions& options) {
            options.planner = index == 0 ? Planner::FewestBytes : Planner::Classic;
        });
    });
    for (const auto& [name, box] : {std::pair{tr("to"), m_layout}, {tr("planner"), m_planner}}) {
        row->addSpacing(8);
        row->addWidget(plainLabel(name, "muted"));
        row->addWidget(box);
    }
    connect(&workspace.cursor, &Cursor::moved, this,
            [this] { actionOf(m_workspace.cursor.stage())->setChecked(true); });
    connect(&workspace.document, &Document::analysisChanged, this, &StageBar::showState);
    connect(&workspace.requests, &Requests::withdrawn, this, &StageBar::showState);
    showState();
}

QList<QAction*> StageBar::choicesOf(QComboBox* box) {
    QList<QAction*> choices;
    for (int index = 0; index < box->count(); ++index) {
        const QString text = box->itemText(index);
        choices << new QAction(text, box);
        connect(choices.back(), &QAction::triggered, box, [box, text] { emit box->activated(box->findText(text)); });
    }
    return choices;
}

void StageBar::requestLayouts(const std::function<void(LayoutOptions&)>& change) {
    emit m_workspace.requests.changeOptions([&](PassOptions& options) { change(options.layout); });
    if (m_workspace.cursor.stage() != Stage::run()) m_workspace.cursor.setStage(layoutPass());
}

QAction* StageBar::actionOf(Stage stage) const {
    const std::vector<Stage> all = Stage::all();
    return m_stages[std::ranges::find(all, stage) - all.begin()];
}

void StageBar::showState() {
    const Analysis& analysis = m_workspace.document.analysis();
    const bool isOpen = m_workspace.document.isOpen();
    setEnabled(isOpen);
    for (QAction* stage : m_stages) stage->setEnabled(isOpen);
    actionOf(m_workspace.cursor.stage())->setChecked(true);
    for (std::size_t index = 0; index < analysis.histories.size(); ++index) {
        QAction* stage = actionOf(PassId(index));
        stage->setIconText(stage->text() +
                           outcomeMark(analysis.histories[index], PassId(index) == shapePass() ? " ✓" : ""));
    }
    showLayout(*m_layout, analysis.options.layout.to);
    m_planner->setCurrentIndex(analysis.options.layout.planner == Planner::FewestBytes ? 0 : 1);
}

}  // namespace graphstep
