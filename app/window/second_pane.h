#pragma once

#include "views/compare/comparison_sheets.h"
#include "views/state/latest_job.h"
#include "views/state/workspace.h"

#include <QWidget>

namespace graphstep {

class Canvas;

/// A canvas that holds the model which the open one is compared with. Selecting on either side reveals the counterpart.
class SecondPane final : public QWidget {
public:
    SecondPane(const Workspace& workspace, ComparisonPtr comparison, QWidget* parent = nullptr);
    ~SecondPane() override;

    const Cursor& cursor() const { return m_cursor; }

private:
    void follow(const Cursor& from, Cursor& to);

    ComparisonPtr m_comparison;
    Document m_document;
    Cursor m_cursor;
    LatestJob m_job;
    Canvas* m_canvas;
    bool m_linking = false;
};

}  // namespace graphstep
