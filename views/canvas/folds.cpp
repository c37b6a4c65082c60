#include "views/canvas/folds.h"

#include "views/canvas/structure.h"
#include "views/common/format.h"

#include <QHash>
#include <QSet>

#include <array>
#include <queue>

namespace graphstep::canvas {
namespace {

constexpr int largestFlatModel = 200;
constexpr int fewestOpeningBoxes = 6;

// A description is kept in the user's settings, so these words must stay as they are.
constexpr std::array foldWords{"flat ", "open ", "closed "};
constexpr const char* startsFlat = "all flat";

/// By group: the titles that lead to it, with a number after a title that repeats within its parent.
QStringList groupPaths(const std::vector<Group>& groups) {
    QStringList paths;
    QHash<QString, int> uses;
    for (const Group& group : groups) {
        const QString path = paths.value(group.parent) + '/' + shortened(group.storedName(), 80);
        const int earlier = uses[path]++;
        paths << (earlier == 0 ? path : path + '#' + QString::number(earlier));
    }
    return paths;
}

}  // namespace

std::vector<Fold> initialFolds(const Structure& structure) {
    const std::vector<Group>& groups = structure.groups;
    const auto nodeCount =
        std::ranges::count_if(structure.items, [&](const Item& item) { return structure.isInModel(item.node); });
    const bool isFlat = nodeCount <= largestFlatModel && structure.history->base()->blocks.empty();
    std::vector<Fold> folds(groups.size(), isFlat ? Fold::Flat : Fold::Closed);
    if (isFlat) return folds;

    // Everything is indexed by group + 1, with the whole graph at 0.
    std::vector<std::int64_t> members{nodeCount};
    std::vector<int> parents;
    for (const Group& group : groups) {
        members.push_back(group.nodeCount);
        members[group.parent + 1] -= group.nodeCount - 1;
        parents.push_back(group.parent + 1);
    }
    const placement::Buckets subgroups(groups.size() + 1, parents);
    std::priority_queue<std::pair<int, int>> largest;
    const auto offerSubgroups = [&](int group) {
        for (const int inner : subgroups[group + 1]) largest.emplace(groups[inner].nodeCount, inner);
    };
    offerSubgroups(-1);
    for (std::int64_t shown = members[0]; !largest.empty();) {
        const auto [size, group] = largest.top();
        largest.pop();
        if (groups[group].repeats > 0) continue;
        const std::int64_t after = shown + members[group + 1] - 1;
        const bool isWorthOpening = size > screenful && (size * 2 > nodeCount || shown < fewestOpeningBoxes);
        if (shown <= 2 ? after > mostChildren : !isWorthOpening || after > screenful * 3 / 2) continue;
        // A frame around nearly the whole graph adds no information.
        folds[group] = size * 20 >= nodeCount * 19 && groups[group].block < 0 ? Fold::Flat : Fold::Open;
        shown = after;
        offerSubgroups(group);
    }
    return folds;
}

QStringList describeFolds(const Structure& structure, const std::vector<Fold>& folds) {
    std::vector<Fold> start = initialFolds(structure);
    if (folds == start) return {};
    QStringList description;
    if (std::ranges::count(folds, Fold::Flat) * 2 > std::ssize(folds)) {
        description << startsFlat;
        std::ranges::fill(start, Fold::Flat);
    }
    const QStringList paths = groupPaths(structure.groups);
    for (int group = 0; group < std::ssize(folds); ++group)
        if (folds[group] != start[group]) description << foldWords[static_cast<int>(folds[group])] + paths[group];
    return description;
}

std::vector<Fold> foldsFromDescription(const Structure& structure, const QStringList& description) {
    const QSet<QString> lines(description.begin(), description.end());
    std::vector<Fold> folds = initialFolds(structure);
    if (lines.contains(startsFlat)) std::ranges::fill(folds, Fold::Flat);
    const QStringList paths = groupPaths(structure.groups);
    for (int group = 0; group < std::ssize(folds); ++group)
        for (const Fold fold : {Fold::Flat, Fold::Open, Fold::Closed})
            if (lines.contains(foldWords[static_cast<int>(fold)] + paths[group])) folds[group] = fold;
    return folds;
}

}  // namespace graphstep::canvas
