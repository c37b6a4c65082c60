#pragma once

#include <string>
#include <vector>

namespace graphstep::canvas {

struct Structure;

/// A run of consecutive items that can be folded into one box. Being a run in a topological order, it can be closed
/// without making a cycle. In a list of groups, each comes before those that it holds.
struct Group {
    int first = 0;
    int last = 0;
    int parent = -1;
    std::string title;
    int nodeCount = 0;
    int repeats = 0;  ///< If not 0, it consists of this many runs of the same operators.
    int block = -1;   ///< If it is an instance of a block, which of the graph's.

    bool holds(int item) const { return item >= first && item <= last; }
};

/// From scopes, names and blocks, and from repetition.
std::vector<Group> findGroups(const Structure& structure);

enum class Fold : char {
    Flat,  ///< Its members are drawn as if there were no group.
    Open,
    Closed,
};

/// A small model is flat. A large one is folded to about a screenful.
std::vector<Fold> initialFolds(const Structure& structure);

/// The groups that hold an item, outermost first.
std::vector<int> groupsAround(const std::vector<Group>& groups, int item);

}  // namespace graphstep::canvas
