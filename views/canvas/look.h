#pragma once

#include "views/canvas/scene.h"
#include "views/common/theme.h"

#include <set>

namespace graphstep {
struct RunRecord;
}

namespace graphstep::canvas {

/// Everything that changes how a scene is painted without moving anything in it.
struct Look {
    struct ItemProblem {
        int item = 0;
        Problem::Kind kind = Problem::Kind::Conflict;
        std::string message;

        QColor colour(const Theme& theme) const {
            return kind == Problem::Kind::Conflict ? theme.problem : theme.inserted;
        }
    };

    /// Takes those of a history's problems that have been found by a step.
    void addProblems(const Structure& structure, const Revision& found);
    void addFailures(const Structure& structure, const RunRecord& run);
    const Layout& layoutOf(ValueId value) const;
    std::span<const ItemProblem> problemsIn(int firstItem, int lastItem) const;
    bool isLit(ValueId value) const { return value && value.index() < litValues.size() && litValues[value.index()]; }
    bool isReached(const Scene& scene, int box) const;
    /// The step of `at`'s pass that removed the node, if one has by now.
    StepId removalOf(NodeId node) const;

    Revision at;
    Revision layoutsAt;  ///< Before CorrectLayout, its step 0: the layouts as written.
    bool fadesUnreached = true;
    bool showsRemoved = false;  ///< Nodes that earlier steps removed keep a faint outline.
    const Theme* theme = &Theme::light();
    std::vector<ItemProblem> problems;  ///< Sorted by item.
    int currentItem = -1;
    /// Nodes that are not yet reached, where the revision cannot tell, as in a run.
    std::function<bool(NodeId)> isPending;

    std::set<int> breakpointBoxes;
    std::set<ValueId> cutValues;

    int selectedBox = -1;
    ValueId selectedValue;
    Hit hovered;
    /// A lit path, by box and by value. Both are empty if there is none; otherwise the rest is dimmed.
    std::vector<bool> litBoxes;
    std::vector<bool> litValues;
    std::vector<float> heat;  ///< By box, from 0 to 1, or NaN. Empty if there is no overlay.
    QString heatTitle;
    double fadeIn = 1;  ///< How far the nodes inserted by this step have faded in.
};

}  // namespace graphstep::canvas
