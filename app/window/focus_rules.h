#pragma once

#include <QObject>

namespace graphstep {

class Cursor;

/// Returns the keyboard focus to the canvas, and keeps text fields from taking the window's shortcuts.
class FocusRules final : public QObject {
public:
    FocusRules(QWidget& window, const Cursor& cursor, QWidget& canvas, const QWidget& search);

    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void followFocus(QWidget* before, QWidget* now);

    QWidget& m_window;
    QWidget& m_canvas;
    const QWidget& m_search;
};

}  // namespace graphstep
