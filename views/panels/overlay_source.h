#pragma once

#include "views/state/latest_job.h"
#include "views/state/workspace.h"

class QAction;
class QActionGroup;

namespace graphstep {

/// Keeps the cursor's overlay up to date with the measure that the user has chosen to colour nodes by.
class OverlaySource final : public QObject {
public:
    explicit OverlaySource(const Workspace& workspace, QObject* parent = nullptr);

    /// Exclusive and checkable. The first is "nothing".
    QList<QAction*> choices() const;

private:
    void update();

    const Workspace m_workspace;
    QActionGroup* m_choices;
    LatestJob m_job{this};
};

}  // namespace graphstep
