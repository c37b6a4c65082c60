#pragma once

#include "views/common/panel.h"

class QPlainTextEdit;

namespace graphstep {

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

}  // namespace graphstep
