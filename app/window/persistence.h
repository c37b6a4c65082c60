#pragma once

#include "app/session/session.h"

class QMainWindow;

namespace graphstep {

class Banner;
class Canvas;

/// Saves and restores what a window remembers between launches: its geometry, its docks, the recent files, and the
/// state in which each model was left. It does nothing until it is enabled.
class Persistence final : public QObject {
public:
    Persistence(Session& session, Canvas& canvas, Banner& banner, QMainWindow& window);

    /// Restores the geometry at once.
    void enable();
    bool isEnabled() const { return m_isEnabled; }
    /// For when the first model opens, since the start page has no docks. Empty if none are remembered.
    const QByteArray& dockState() const { return m_dockState; }
    void save() const;

private:
    void addRecentFile() const;
    void saveModelState() const;
    void restoreModelState(Session::Arrival arrival);

    Session& m_session;
    const Workspace m_workspace;
    Canvas& m_canvas;
    Banner& m_banner;
    QMainWindow& m_window;
    bool m_isEnabled = false;
    QByteArray m_dockState;
};

}  // namespace graphstep
