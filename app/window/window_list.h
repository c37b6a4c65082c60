#pragma once

#include <QList>
#include <QObject>

class QMenu;

namespace graphstep {

class Document;
class UnsavedEdits;

/// Lists a window among those of the application while this object lives, and has the commands that concern them all.
class WindowList final : public QObject {
public:
    WindowList(QWidget& window, const Document& document, UnsavedEdits& edits);
    ~WindowList() override;

    /// The oldest comes first.
    static QList<QWidget*> visibleWindows();
    /// Closes no window until the edits of all are exported or discarded.
    static void quit() { confirmAndQuit({}); }

    void fillMenu(QMenu* menu);

private:
    static QList<WindowList*> visibleEntries();
    static void confirmAndQuit(const QList<WindowList*>& confirmed);
    void activateNeighbour(int offset);

    static inline QList<WindowList*> entries;

    QWidget& m_window;
    const Document& m_document;
    UnsavedEdits& m_edits;
};

}  // namespace graphstep
