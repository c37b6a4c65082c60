#pragma once

#include "views/state/workspace.h"

#include <QWidget>

class QMainWindow;
class QSplitter;
class QStackedWidget;

namespace graphstep {

class Banner;
class Canvas;
class StartPage;
struct ShownComparison;

/// The middle of the window: the start page or the canvas, with the banners below.
class CentralArea final : public QWidget {
public:
    /// Becomes the window's central widget.
    CentralArea(const Workspace& workspace, QMainWindow& window);

    Canvas& canvas() const { return *m_canvas; }
    StartPage& startPage() const { return *m_startPage; }
    Banner& banner() const { return *m_banner; }
    /// For a changed file. It is separate because it stays until the file is read again.
    Banner& fileBanner() const { return *m_fileBanner; }

    bool showsStartPage() const;
    void showCanvas();
    /// Shows the graph before CorrectLayout beside the canvas.
    void setBeforeShown(bool shown);
    /// Shows the graph of a compared model beside the canvas, or with null hides it.
    void setSecondShown(const std::shared_ptr<const ShownComparison>& comparison);

private:
    const Workspace m_workspace;
    Canvas* m_canvas;
    StartPage* m_startPage;
    Banner* m_banner;
    Banner* m_fileBanner;
    QStackedWidget* m_pages;
    QSplitter* m_canvases;
    QWidget* m_before = nullptr;
    QWidget* m_second = nullptr;
};

}  // namespace graphstep
