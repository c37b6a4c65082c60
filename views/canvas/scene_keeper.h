#pragma once

#include "views/canvas/scene.h"
#include "views/state/latest_job.h"

#include <QObject>

namespace graphstep::canvas {

/// Holds the current scene and what is folded in it, and builds the next one in the background.
class SceneKeeper final : public QObject {
    Q_OBJECT
public:
    /// Null until the first is ready.
    const ScenePtr& scene() const { return m_scene; }
    /// What the next scene will show, which is what the present one does unless a change is under way.
    const Folding& folding() const { return m_folding; }
    /// Its folds, with temporarily open groups closed.
    std::vector<Fold> permanentFolds() const;
    bool isBusy() const { return m_isBusy; }
    /// False while the scene is still that of an earlier history.
    bool isCurrent() const { return m_scene && !m_isStale; }
    const QString& failure() const { return m_failure; }

    /// Unless `afresh`, the present scene stays until the next is ready, and its folds carry over.
    void show(HistoryPtr history, Revision inferred, Notation notation, bool afresh);
    void setSideways(bool isSideways);
    /// These need a current scene.
    void refold(Folding folding);
    void setFold(int group, Fold fold);
    /// Opens whatever hides an item. Groups opened `temporarily` close when the next item is outside them.
    /// The group `closed`, if one is given, is closed around the item instead.
    void uncover(int item, bool temporarily, int closed = -1);

signals:
    /// A new scene is being built.
    void started();
    /// `previous` is null for a fresh start. Also emitted, with the scene unchanged, if building one failed.
    void changed(const graphstep::canvas::ScenePtr& previous);

private:
    void build(std::function<ScenePtr(const Progress&)> work);

    bool m_isStale = false;
    bool m_isSideways = false;
    ScenePtr m_scene;
    Folding m_folding;
    std::vector<int> m_temporarilyOpen;
    bool m_isBusy = false;
    QString m_failure;
    LatestJob m_job{this};
};

}  // namespace graphstep::canvas
