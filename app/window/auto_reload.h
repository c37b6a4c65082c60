#pragma once

#include "app/session/model_watcher.h"

namespace graphstep {

class Banner;
class Session;

/// Reloads the model when its file changes, or offers to if a reload would interrupt the user.
class AutoReload final : public QObject {
public:
    /// `offer` shows the offer, and `banner` reports the reload.
    AutoReload(Session& session, Banner& offer, Banner& banner, const QWidget& compareView, const QWidget& window);

    /// Takes effect with the next model that is opened.
    void enable() { m_isEnabled = true; }

private:
    bool wouldInterrupt() const;
    void handleChange();

    Session& m_session;
    Banner& m_offer;
    Banner& m_banner;
    const QWidget& m_compareView;
    const QWidget& m_window;
    bool m_isEnabled = false;
    std::unique_ptr<ModelWatcher> m_watcher;
};

}  // namespace graphstep
