#pragma once

#include "app/session/recovery.h"

#include <QObject>

namespace graphstep {

class Banner;
class Session;

/// Protects a window's edits until they are exported: it asks before they are lost, and keeps a recovery file.
class UnsavedEdits final : public QObject {
    Q_OBJECT
public:
    UnsavedEdits(Session& session, Banner& banner, QWidget& window);

    bool exist() const;
    /// Calls `proceed` at once if there are none, and otherwise once the user has exported or discarded them.
    void confirmDiscard(const std::function<void()>& proceed);
    /// Whether the window may close now. If not, this asks the user, and closes the window if they agree.
    bool confirmClose();
    /// The user has already agreed, so confirmClose() will not ask.
    void allowClose() { m_mayClose = true; }

    /// From now on, edits are written to a recovery file, and those that a crash left are offered.
    void enableRecovery() { m_recovers = true; }
    void removeRecoveryFile();

signals:
    /// `then` is to follow an export that holds all the edits.
    void exportRequested(const std::function<void()>& then);

private:
    void followDraft();
    void offerRecovery();
    void askAboutFailedEdits(const QStringList& failedEdits, const std::function<void()>& goOn);

    Session& m_session;
    Banner& m_banner;
    QWidget& m_window;
    bool m_recovers = false;
    bool m_mayClose = false;
    std::unique_ptr<RecoveryFile> m_recovery;  ///< Null while no edits are unsaved.
};

}  // namespace graphstep
