#pragma once

#include "views/canvas/marks.h"
#include "views/canvas/scene.h"
#include "views/common/theme.h"

#include <set>

namespace graphstep {
struct Observation;
struct RunResult;
}  // namespace graphstep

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

    enum class NonFinite { None, Infinity, Nan };

    /// Takes those of a history's problems that have been found by a step.
    void addProblems(const Structure& structure, const Revision& found);
    /// Takes its failures, its sizes, and the tensors that hold NaN or infinity.
    void addRun(const Structure& structure, std::shared_ptr<const RunResult> result);
    const Layout& layoutOf(ValueId value) const;
    std::span<const ItemProblem> problemsIn(int firstItem, int lastItem) const;
    bool isLit(ValueId value) const { return value && value.index() < litValues.size() && litValues[value.index()]; }
    Mark mark() const { return markOf(litKind, *theme); }
    bool isDimmed(int box) const { return !litBoxes.empty() && !litBoxes[box] && mark().fadesRest; }
    /// What the run saw of a tensor, once the step has come to it. Otherwise null.
    const Observation* observed(ValueId value) const;
    NonFinite nonFiniteIn(ValueId value) const;
    NonFinite nonFiniteIn(int firstItem, int lastItem) const;
    bool isReached(const Scene& scene, int box) const;
    /// The step of `at`'s pass that removed the node, if one has by now.
    StepId removalOf(NodeId node) const;

    Revision at;
    Revision layoutsAt;          ///< Before CorrectLayout, its step 0: the layouts as written.
    bool showsDeclared = false;  ///< Edges have what the file says, and nothing that is inferred.
    bool fadesUnreached = true;
    bool showsRemoved = false;  ///< Nodes that earlier steps removed keep a faint outline.
    const Theme* theme = &Theme::light();
    std::vector<ItemProblem> problems;  ///< Sorted by item.
    int currentItem = -1;
    /// Nodes that are not yet reached, where the revision cannot tell, as in a run.
    std::function<bool(NodeId)> isPending;

    std::shared_ptr<const RunResult> run;
    std::vector<std::pair<int, ValueId>> nonFiniteValues;  ///< Each after its item, by which they are sorted.
    std::set<int> breakpointBoxes;
    std::set<ValueId> cutValues;

    int selectedBox = -1;
    ValueId selectedValue;
    Hit hovered;
    /// The highlight, by box and by value. Both are empty if there is none.
    Highlight::Kind litKind = Highlight::Kind::Path;
    std::vector<bool> litBoxes;
    std::vector<bool> litValues;
    std::vector<float> heat;  ///< By box, from 0 to 1, or NaN. Empty if there is no overlay.
    QString heatTitle;
    double fadeIn = 1;  ///< How far the nodes inserted by this step have faded in.
};

}  // namespace graphstep::canvas
