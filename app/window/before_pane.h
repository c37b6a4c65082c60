#pragma once

#include "views/state/workspace.h"

#include <QWidget>

namespace graphstep {

class Canvas;

/// A second canvas that holds the graph before CorrectLayout. It shares its selection and its view with `after`.
class BeforePane final : public QWidget {
public:
    BeforePane(const Workspace& workspace, Canvas& after, QWidget* parent = nullptr);
    ~BeforePane() override;

private:
    void link(const Cursor& from, Cursor& to);
    Selection counterpartOf(Selection counterpart, const Cursor& from) const;
    void linkCamera(Canvas& from, Canvas& to);

    Document m_document;
    Cursor m_cursor;
    Canvas* m_canvas;
    bool m_panning = false;
    bool m_linking = false;
};

}  // namespace graphstep
