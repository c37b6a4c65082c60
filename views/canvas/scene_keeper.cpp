#include "views/canvas/scene_keeper.h"

namespace graphstep::canvas {
namespace {

bool haveSameGroups(const Structure& a, const Structure& b) {
    return std::ranges::equal(a.groups, b.groups, [](const Group& x, const Group& y) {
        return x.title == y.title && x.nodeCount == y.nodeCount;
    });
}

}  // namespace

std::vector<Fold> SceneKeeper::permanentFolds() const {
    std::vector<Fold> folds = m_folding.folds;
    for (const int group : m_temporarilyOpen)
        if (folds[group] == Fold::Open) folds[group] = Fold::Closed;
    return folds;
}

void SceneKeeper::show(HistoryPtr history, Revision inferred, Notation notation, bool afresh) {
    m_isStale = true;
    if (afresh) m_scene = nullptr;
    m_temporarilyOpen.clear();
    build([history = std::move(history), inferred = std::move(inferred), before = m_scene, folding = m_folding,
           notation = std::move(notation), isSideways = m_isSideways](const Progress& progress) -> ScenePtr {
        if (!history) return nullptr;
        auto structure = std::make_shared<const Structure>(history, progress, inferred, notation);
        const bool keepsFolds = before && haveSameGroups(*before->structure, *structure);
        Folding next{keepsFolds ? folding.folds : initialFolds(*structure), folding.showsOnlyDataPath, -1, isSideways};
        return std::make_shared<const Scene>(std::move(structure), std::move(next), progress);
    });
}

void SceneKeeper::setSideways(bool isSideways) {
    m_isSideways = isSideways;
    refold(m_folding);
}

void SceneKeeper::refold(Folding folding) {
    folding.isSideways = m_isSideways;
    if (!isCurrent() || folding == m_folding) return;
    m_folding = std::move(folding);
    build([structure = m_scene->structure, folding = m_folding](const Progress& progress) {
        return std::make_shared<const Scene>(structure, folding, progress);
    });
}

void SceneKeeper::setFold(int group, Fold fold) {
    if (!isCurrent()) return;
    std::erase(m_temporarilyOpen, group);
    Folding folding = m_folding;
    folding.folds[group] = fold;
    refold(std::move(folding));
}

void SceneKeeper::uncover(int item, bool temporarily, int closed) {
    if (!isCurrent() || item < 0) return;
    const Structure& structure = *m_scene->structure;
    Folding folding = m_folding;
    if (folding.neighbourhoodOf >= 0) {
        if (m_scene->boxOf(item) >= 0) return;
        folding.neighbourhoodOf = -1;
    }
    if (!temporarily && !structure.items[item].isOnDataPath) folding.showsOnlyDataPath = false;
    if (folding.showsOnlyDataPath && !structure.items[item].isOnDataPath) return;

    const std::vector<int> around = groupsAround(structure.groups, item);
    if (std::ranges::any_of(around, [&](int group) { return folding.folds[group] == Fold::Closed; }) && temporarily)
        std::erase_if(m_temporarilyOpen, [&](int group) {
            if (structure.groups[group].holds(item)) return false;
            if (folding.folds[group] == Fold::Open) folding.folds[group] = Fold::Closed;
            return true;
        });
    for (const int group : around) {
        if (group == closed) {
            std::erase(m_temporarilyOpen, group);
            folding.folds[group] = Fold::Closed;
            break;
        }
        if (!temporarily) std::erase(m_temporarilyOpen, group);
        if (folding.folds[group] != Fold::Closed) continue;
        folding.folds[group] = Fold::Open;
        if (temporarily) m_temporarilyOpen.push_back(group);
    }
    refold(std::move(folding));
}

void SceneKeeper::build(std::function<ScenePtr(const Progress&)> work) {
    m_isBusy = true;
    const auto finish = [this](ScenePtr scene, const QString& failure) {
        m_isBusy = m_isStale = false;
        m_failure = failure;
        if (scene) m_folding = scene->folding;
        const ScenePtr previous = std::exchange(m_scene, std::move(scene));
        emit changed(previous);
        if (failure.isEmpty()) refold(m_folding);  // The direction may have changed in the meantime.
    };
    m_job.replace(
        std::move(work), [finish](ScenePtr scene) { finish(std::move(scene), {}); },
        [this, finish](const QString& message) { finish(isCurrent() ? m_scene : nullptr, message); });
    emit started();
}

}  // namespace graphstep::canvas
