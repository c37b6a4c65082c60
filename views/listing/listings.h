#pragma once

#include "views/common/panel.h"

class QLabel;
class QPlainTextEdit;

namespace graphstep {

class SheetView;

/// The graph of the current stage and step as text.
class GraphText final : public Panel {
public:
    explicit GraphText(const Workspace& workspace, QWidget* parent = nullptr);

private:
    void refresh() override;
    void appendSome();

    QPlainTextEdit* m_text;
    Revision m_shown;
    QString m_all;  ///< Put in a part at a time, since a large graph's text would freeze the window.
    qsizetype m_appended = 0;
    QTimer m_appending;
    LatestJob& m_job = addJob();
};

/// The graph's variables: its arguments, and apart from them its auxiliary states.
class VariableLists final : public Panel {
public:
    explicit VariableLists(const Workspace& workspace, QWidget* parent = nullptr);

private:
    void refresh() override;
    void list(SheetView& view, const QString& title, std::vector<ValueId> values);

    SheetView* m_arguments;
    SheetView* m_states;
    QLabel* m_failure;
    LatestJob& m_job = addJob();
};

}  // namespace graphstep
