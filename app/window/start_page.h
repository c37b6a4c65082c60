#pragma once

#include "app/window/examples.h"

#include <QFrame>

namespace graphstep {

class Cursor;
class TextPane;

/// What the window shows while no model is open: Open, the recent files and the examples.
class StartPage final : public QFrame {
    Q_OBJECT
public:
    explicit StartPage(Cursor& cursor, QWidget* parent = nullptr);

signals:
    void browseChosen();
    void fileChosen(const QString& path);
    void exampleChosen(const graphstep::Example& example);

protected:
    bool event(QEvent* event) override;

private:
    void listChoices();

    TextPane* m_choices;
};

}  // namespace graphstep
