#pragma once

#include <string>
#include <vector>

namespace graphstep::canvas {

struct ScopedNode;
struct Structure;

/// About as many boxes as a user can read at once.
constexpr int screenful = 20;
/// A group with more direct members than this is split into subgroups.
constexpr int mostChildren = 300;

/// A run of consecutive items that can be folded into one box. Being a run in a topological order, it can be closed
/// without making a cycle. In a list of groups, each comes before those that it holds.
struct Group {
    int first = 0;
    int last = 0;
    int parent = -1;
    std::string title;
    /// Names it in remembered folds, where that is not its title. Earlier releases stored these, so they must stay.
    std::string key;
    int nodeCount = 0;
    int repeats = 0;        ///< If not 0, it consists of this many runs of the same operators.
    int block = -1;         ///< If it is an instance of a block, which of the graph's.
    std::string layerType;  ///< The commonest operator of those that make layers, such as Conv.
    int layerCount = 0;

    const std::string& storedName() const { return key.empty() ? title : key; }
    bool holds(int item) const { return item >= first && item <= last; }
};

/// From scopes, names and blocks, and from repetition. `nodes` are the model's own among the items, in their order.
std::vector<Group> findGroups(const Structure& structure, const std::vector<ScopedNode>& nodes);

/// The groups that hold an item, outermost first.
std::vector<int> groupsAround(const std::vector<Group>& groups, int item);

}  // namespace graphstep::canvas
