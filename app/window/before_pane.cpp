#include "app/window/before_pane.h"

#include "views/canvas/canvas.h"
#include "views/common/controls.h"

#include <QBoxLayout>
#include <QLabel>
#include <QScopedValueRollback>

namespace graphstep {

BeforePane::BeforePane(const Workspace& workspace, Canvas& after, QWidget* parent)
    : QWidget(parent), m_canvas(new Canvas(m_document, m_cursor)) {
    m_canvas->setAccessibleName(tr("Graph before CorrectLayout"));
    for (QAction* action : m_canvas->actions())
        action->setShortcuts(QList<QKeySequence>());  // The main canvas has them.
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addWidget(m_canvas);
    // The caption overlays the canvas, so that a node is at the same height on both sides.
    auto* corner = new QVBoxLayout(m_canvas);
    QLabel* caption = headingLabel(tr("Before CorrectLayout"));
    caption->setObjectName("caption");
    corner->addWidget(caption, 0, Qt::AlignBottom | Qt::AlignRight);
    connect(
        m_canvas, &Canvas::settled, this,
        [this, &after] {
            linkCamera(after, *m_canvas);
            linkCamera(*m_canvas, after);
            emit after.camera().moved();
        },
        Qt::SingleShotConnection);

    // The end of InferShape is the graph as written, and it is placed just as the main canvas is.
    const auto copy = [this, workspace, caption](bool another) {
        const Analysis& analysis = workspace.document.analysis();
        caption->setText(analysis.options.simplify.enabled ? tr("Before Simplify") : tr("Before CorrectLayout"));
        m_document.publish(analysis, another);
    };
    connect(&workspace.document, &Document::analysisChanged, this, copy);
    copy(true);
    m_cursor.reveal(workspace.cursor.subgraph(), workspace.cursor.selection());
    link(workspace.cursor, m_cursor);
    link(m_cursor, workspace.cursor);
    connect(&workspace.cursor, &Cursor::moved, this, [this, workspace] {
        const QScopedValueRollback linking(m_linking, true);
        const NodeId current = workspace.document.currentNode(workspace.cursor);
        if (!current || !workspace.cursor.step()) return;
        // A group that was stepped over stays closed here too.
        const Selection counterpart = counterpartOf({.node = current}, workspace.cursor);
        m_cursor.reveal(workspace.cursor.subgraph(), {});
        workspace.cursor.group() ? m_cursor.select(counterpart) : m_cursor.reveal(counterpart);
    });
}

BeforePane::~BeforePane() {
    delete m_canvas;  // Before the document that it reads.
}

void BeforePane::linkCamera(Canvas& from, Canvas& to) {
    connect(&from.camera(), &canvas::Camera::moved, this, [this, &from, &to] {
        // Scenes that are folded differently have no common coordinates.
        if (m_panning || !from.scene() || !to.scene() || from.scene()->bounds() != to.scene()->bounds()) return;
        const QScopedValueRollback panning(m_panning, true);
        to.camera().jumpTo(from.camera().centre(), from.camera().zoom());
    });
}

void BeforePane::link(const Cursor& from, Cursor& to) {
    connect(&from, &Cursor::selectionChanged, this, [this, &from, &to] {
        if (m_linking) return;
        const QScopedValueRollback linking(m_linking, true);
        to.reveal(from.subgraph(), counterpartOf(from.selection(), from));
    });
}

Selection BeforePane::counterpartOf(Selection counterpart, const Cursor& from) const {
    // An inserted node or tensor maps to the original tensor whose layout it changes.
    const Revision before = m_document.analysisAt(from).inferred();
    const Revision after = m_document.analysisAt(from).end();
    if (!before.has(counterpart.node) && after.has(counterpart.node) && !after.node(counterpart.node).outputs.empty())
        counterpart = {.value = after.node(counterpart.node).outputs.front()};
    if (!before.has(counterpart.value) && after.has(counterpart.value))
        counterpart = {.value = after.value(counterpart.value).origin};
    return counterpart;
}

}  // namespace graphstep
