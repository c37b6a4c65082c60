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
      m_layout(layoutBox(tr("Layout"), tr("unchanged"), 4, [this](const Layout& to) {
          requestLayouts([&](LayoutOptions& options) { options.to = to; });
      })) {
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
    m_layout->setToolTip(tr("The layout that CorrectLayout converts the model to"));
    row->addSpacing(8);
    row->addWidget(plainLabel(tr("Layout"), "muted"));
    row->addWidget(m_layout);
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

QList<QAction*> StageBar::plannerChoices() {
    QList<QAction*> choices;
    for (const auto& [name, planner] :
         {std::pair{tr("fewest bytes"), Planner::FewestBytes}, {tr("classic"), Planner::Classic}}) {
        choices << new QAction(name, this);
        connect(choices.back(), &QAction::triggered, this, [this, chosen = planner] {
            requestLayouts([&](LayoutOptions& options) { options.planner = chosen; });
        });
    }
    return choices;
}

void StageBar::requestLayouts(const std::function<void(LayoutOptions&)>& change) {
    emit m_workspace.requests.changeOptions([&](PassOptions& options) {
        const Layout before = options.layout.to;
        change(options.layout);
        // A conversion needs its target's layout.
        if (options.layout.to != before) options.convert = {};
    });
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
        const Pass& pass = pipeline()[index];
        const bool isTicked = PassId(index) == shapePass() || (pass.choose && pass.isRequested(analysis.options));
        stage->setIconText(stage->text() + outcomeMark(analysis.histories[index], isTicked ? " ✓" : ""));
    }
    showLayout(*m_layout, analysis.options.layout.to);
}

}  // namespace graphstep
