#include "app/window/auto_reload.h"

#include "app/session/session.h"
#include "app/window/notices.h"

#include <QDialog>

namespace graphstep {

AutoReload::AutoReload(Session& session, Banner& offer, Banner& banner, const QWidget& compareView,
                       const QWidget& window)
    : m_session(session), m_offer(offer), m_banner(banner), m_compareView(compareView), m_window(window) {
    connect(&session, &Session::opened, this, [this] {
        m_offer.hide();
        if (m_isEnabled)
            m_watcher =
                std::make_unique<ModelWatcher>(m_session.document().analysis().model, [this] { handleChange(); });
    });
}

bool AutoReload::wouldInterrupt() const {
    const Cursor& cursor = m_session.workspace().cursor;
    return !m_session.draft().edits.empty() || cursor.step() || !cursor.cut().empty() ||
           !m_session.setup().overrides.empty() || m_compareView.isVisible() || m_session.isOpeningOrWriting() ||
           std::ranges::any_of(m_window.findChildren<QDialog*>(), &QDialog::isVisible);
}

void AutoReload::handleChange() {
    const auto reload = [this] {
        m_session.reload(m_session.draft(),
                         [this] { m_banner.announce(tr("The file changed on disk, and was read again.")); });
    };
    m_offer.announce(tr("The file has changed on disk. This is the model from before."),
                     m_session.draft().edits.empty() ? tr("Reload") : tr("Reload with my edits"), reload);
    if (!wouldInterrupt()) reload();
}

}  // namespace graphstep
