#pragma once

#include <QStringList>

#include <vector>

namespace graphstep::canvas {

struct Structure;

enum class Fold : char {
    Flat,  ///< Its members are drawn as if there were no group.
    Open,
    Closed,
};

/// By group. A small model is flat. A large one is folded to about a screenful.
std::vector<Fold> initialFolds(const Structure& structure);

/// How some folds differ from the initial ones. Groups are named by title, so it survives a change to the model.
QStringList describeFolds(const Structure& structure, const std::vector<Fold>& folds);
/// The reverse. Groups that the structure lacks are ignored.
std::vector<Fold> foldsFromDescription(const Structure& structure, const QStringList& description);

}  // namespace graphstep::canvas
