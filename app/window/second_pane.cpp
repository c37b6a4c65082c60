#include "app/window/second_pane.h"

#include "views/canvas/canvas.h"
#include "views/common/controls.h"
#include "views/common/format.h"

#include <QBoxLayout>
#include <QLabel>
#include <QScopedValueRollback>

namespace graphstep {

SecondPane::SecondPane(const Workspace& workspace, ComparisonPtr comparison, QWidget* parent)
    : QWidget(parent), m_comparison(std::move(comparison)), m_job(this), m_canvas(new Canvas(m_document, m_cursor)) {
    m_canvas->setAccessibleName(tr("Graph of the other model"));
    for (QAction* action : m_canvas->actions())
        action->setShortcuts(QList<QKeySequence>());  // The main canvas has them.
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addWidget(m_canvas);
    QLabel* caption = plainLabel(shortened(m_comparison->target->path.filename().string(), 48), "muted");
    caption->setObjectName("caption");
    (new QVBoxLayout(m_canvas))->addWidget(caption, 0, Qt::AlignBottom | Qt::AlignRight);

    connect(&workspace.cursor, &Cursor::selectionChanged, this,
            [this, workspace] { follow(workspace.cursor, m_cursor); });
    connect(&m_cursor, &Cursor::selectionChanged, this, [this, workspace] { follow(m_cursor, workspace.cursor); });
    m_job.replace(
        [target = m_comparison->target](const Progress& progress) {
            return analyze(std::make_shared<const Model>(target->model), {}, lastPass(), progress);
        },
        [this, workspace](Analysis analysis) {
            m_document.publish(std::move(analysis), true);
            m_cursor.setOverlay(secondErrorOverlay(*m_comparison));
            follow(workspace.cursor, m_cursor);
        },
        [workspace](const QString& cause) {
            emit workspace.requests.reportFailure(tr("Could not draw the other model"), cause);
        });
}

SecondPane::~SecondPane() {
    delete m_canvas;  // Before the document that it reads.
}

void SecondPane::follow(const Cursor& from, Cursor& to) {
    if (m_linking || !m_document.isOpen() || !from.subgraph().empty()) return;
    const QScopedValueRollback linking(m_linking, true);
    const Counterparts& links = m_comparison->counterparts;
    to.reveal({}, &to == &m_cursor ? links.inSecond(from.selection()) : links.inFirst(from.selection()));
}

}  // namespace graphstep
