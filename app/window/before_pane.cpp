#include "app/window/before_pane.h"

#include "views/canvas/canvas.h"
#include "views/common/controls.h"

#include <QBoxLayout>
#include <QLabel>
#include <QScopedValueRollback>

namespace graphstep {

BeforePane::BeforePane(const Workspace& workspace, QWidget* parent)
    : QWidget(parent), m_canvas(new Canvas(m_document, m_cursor)) {
    m_canvas->setAccessibleName(tr("Graph before CorrectLayout"));
    for (QAction* action : m_canvas->actions())
        action->setShortcuts(QList<QKeySequence>());  // The main canvas has them.
    QLabel* title = headingLabel(tr("Before CorrectLayout"));
    title->setContentsMargins(12, 6, 12, 6);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(title);
    column->addWidget(m_canvas, 1);

    // The end of InferShape is the graph as written, and it is placed just as the main canvas is.
    const auto copy = [this, workspace](bool another) { m_document.publish(workspace.document.analysis(), another); };
    connect(&workspace.document, &Document::analysisChanged, this, copy);
    m_cursor.select(workspace.cursor.selection());
    copy(true);
    link(workspace.cursor, m_cursor);
    link(m_cursor, workspace.cursor);
    connect(&workspace.cursor, &Cursor::moved, this, [this, workspace] {
        const QScopedValueRollback linking(m_linking, true);
        const NodeId current = workspace.document.currentNode(workspace.cursor);
        if (current && workspace.cursor.selection().empty() && workspace.cursor.step())
            m_cursor.reveal({.node = current});
    });
}

BeforePane::~BeforePane() {
    delete m_canvas;  // Before the document that it reads.
}

void BeforePane::link(const Cursor& from, Cursor& to) {
    connect(&from, &Cursor::selectionChanged, this, [this, &from, &to] {
        if (m_linking) return;
        const QScopedValueRollback linking(m_linking, true);
        Selection counterpart = from.selection();
        // What was inserted stands for the tensor that it re-lays-out.
        const Revision before(m_document.analysis().shapes);
        const Revision after(m_document.analysis().layouts);
        if (!before.has(counterpart.node) && after.has(counterpart.node))
            counterpart = {.value = after.node(counterpart.node).outputs.front()};
        if (!before.has(counterpart.value) && after.has(counterpart.value))
            counterpart = {.value = after.value(counterpart.value).origin};
        to.reveal(counterpart);
    });
}

}  // namespace graphstep
