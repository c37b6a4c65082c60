#pragma once

#include "views/state/workspace.h"

#include <QWidget>

namespace graphstep {

/// A second canvas that holds the graph before CorrectLayout. Its selection and the workspace's follow each other.
class BeforePane final : public QWidget {
public:
    explicit BeforePane(const Workspace& workspace, QWidget* parent = nullptr);
    ~BeforePane() override;

private:
    void link(const Cursor& from, Cursor& to);

    Document m_document;
    Cursor m_cursor;
    QWidget* m_canvas;
    bool m_linking = false;
};

}  // namespace graphstep
