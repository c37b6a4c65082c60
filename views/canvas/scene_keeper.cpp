#include "views/canvas/scene_keeper.h"

namespace graphstep::canvas {
namespace {

bool haveSameGroups(const Structure& a, const Structure& b) {
    return std::ranges::equal(a.groups, b.groups, [](const Group& x, const Group& y) {
        return x.title == y.title && x.nodeCount == y.nodeCount;
    });
}

}  // namespace

void SceneKeeper::show(HistoryPtr history, bool afresh) {
    m_history = std::move(history);
    if (afresh || !m_history) m_scene = nullptr;
    m_openForNow.clear();
    build([history = m_history, before = m_scene, folding = m_folding](const Progress& progress) -> ScenePtr {
        if (!history) return nullptr;
        auto structure = std::make_shared<const Structure>(history, progress);
        const bool keepsFolds = before && haveSameGroups(*before->structure, *structure);
        Folding next{keepsFolds ? folding.folds : initialFolds(*structure), folding.showsOnlyDataPath};
        return std::make_shared<const Scene>(std::move(structure), std::move(next), progress);
    });
}

void SceneKeeper::refold(Folding folding) {
    if (!isCurrent() || folding == m_folding) return;
    m_folding = std::move(folding);
    build([structure = m_scene->structure, folding = m_folding](const Progress& progress) {
        return std::make_shared<const Scene>(structure, folding, progress);
    });
}

void SceneKeeper::setFold(int group, Fold fold) {
    if (!isCurrent()) return;
    std::erase(m_openForNow, group);
    Folding folding = m_folding;
    folding.folds[group] = fold;
    refold(std::move(folding));
}

void SceneKeeper::uncover(int item, bool forNow) {
    if (!isCurrent() || item < 0) return;
    const Structure& structure = *m_scene->structure;
    Folding folding = m_folding;
    if (folding.neighbourhoodOf >= 0) {
        if (m_scene->boxOf(item) >= 0) return;
        folding.neighbourhoodOf = -1;
    }
    if (!forNow && !structure.items[item].isOnDataPath) folding.showsOnlyDataPath = false;
    if (folding.showsOnlyDataPath && !structure.items[item].isOnDataPath) return;

    const std::vector<int> around = groupsAround(structure.groups, item);
    if (std::ranges::any_of(around, [&](int group) { return folding.folds[group] == Fold::Closed; }) && forNow)
        std::erase_if(m_openForNow, [&](int group) {
            if (!structure.groups[group].holds(item)) folding.folds[group] = Fold::Closed;
            return !structure.groups[group].holds(item);
        });
    for (const int group : around) {
        if (!forNow) std::erase(m_openForNow, group);
        if (folding.folds[group] != Fold::Closed) continue;
        folding.folds[group] = Fold::Open;
        if (forNow) m_openForNow.push_back(group);
    }
    refold(std::move(folding));
}

void SceneKeeper::build(std::function<ScenePtr(const Progress&)> work) {
    m_isBusy = true;
    const auto finish = [this](ScenePtr scene, const QString& failure) {
        m_isBusy = false;
        m_failure = failure;
        if (scene) m_folding = scene->folding;
        const ScenePtr previous = std::exchange(m_scene, std::move(scene));
        emit changed(previous);
    };
    m_job.replace(
        std::move(work), [finish](ScenePtr scene) { finish(std::move(scene), {}); },
        [this, finish](const QString& message) { finish(isCurrent() ? m_scene : nullptr, message); });
}

}  // namespace graphstep::canvas
