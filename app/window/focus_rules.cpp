#include "app/window/focus_rules.h"

#include "views/state/cursor.h"

#include <QApplication>
#include <QKeyEvent>
#include <QLineEdit>
#include <QTimer>

namespace graphstep {

FocusRules::FocusRules(QWidget& window, const Cursor& cursor, QWidget& canvas, const QWidget& search)
    : m_window(window), m_canvas(canvas), m_search(search) {
    connect(qApp, &QApplication::focusChanged, this, &FocusRules::followFocus);
    // A jump to a node focuses the canvas, unless the user is moving through a list or typing.
    connect(&cursor, &Cursor::revealRequested, this, [this] {
        const QWidget* focus = m_window.focusWidget();
        if (!focus || !(focus->inherits("QAbstractItemView") || focus->inherits("QLineEdit"))) m_canvas.setFocus();
    });
}

void FocusRules::followFocus(QWidget* before, QWidget* now) {
    if (qobject_cast<QLineEdit*>(now) && now->window() == &m_window) now->installEventFilter(this);
    if (before != &m_search || now) return;
    QTimer::singleShot(0, this, [this] {
        if (!m_window.focusWidget()) m_canvas.setFocus();
    });
}

/// On X11 a text field would take these keys for Emacs's editing commands.
bool FocusRules::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() != QEvent::ShortcutOverride) return false;
    const auto* key = static_cast<QKeyEvent*>(event);
    return key->modifiers() == Qt::ControlModifier &&
           (key->key() == Qt::Key_D || key->key() == Qt::Key_E || key->key() == Qt::Key_K);
}

}  // namespace graphstep
