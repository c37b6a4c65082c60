#include "views/canvas/groups.h"

#include "views/canvas/repeats.h"
#include "views/canvas/structure.h"

#include <fmt/format.h>

#include <algorithm>
#include <queue>

namespace graphstep::canvas {
namespace {

constexpr std::size_t deepestScope = 16;
constexpr int smallestGroup = 3;
constexpr int screenful = 20;
constexpr int largestFlatModel = 200;
constexpr int smallestLooseRun = 8;
constexpr int mostChildren = 300;
constexpr int partSize = 100;

using ScopePath = std::vector<std::string_view>;

ScopePath scopeOf(const Node& node) {
    ScopePath path(node.scope.begin(), node.scope.end());
    // PyTorch's way of saying that a node belongs to no module.
    if (!path.empty() && path.front().starts_with("_empty_nn_module_stack")) return {};
    if (path.empty()) {
        const std::string_view name = node.name;
        const bool usesUnderscores = node.source->dialect == "mxnet" || node.source->dialect == "nnvm";
        const char separator = usesUnderscores && name.find('/') == std::string_view::npos ? '_' : '/';
        for (std::size_t start = 0, end = 0; (end = name.find(separator, start)) != std::string_view::npos;
             start = end + 1)
            if (end > start) path.push_back(separator == '_' ? name.substr(0, end) : name.substr(start, end - start));
    }
    if (path.size() > deepestScope) path.resize(deepestScope);
    return path;
}

std::size_t sharedDepth(const ScopePath& a, const ScopePath& b) {
    return std::ranges::mismatch(a, b).in1 - a.begin();
}

/// Works on positions among the original graph's nodes, so that the groups are the same whatever a pass inserts.
class GroupFinder {
public:
    explicit GroupFinder(const Structure& structure)
        : m_graph(*structure.history->base()), m_liveBefore(structure.items.size() + 1) {
        for (int item = 0; item < std::ssize(structure.items); ++item) {
            int lastReader = item;
            for (const int index : structure.wiresOutOf[item])
                if (const int reader = structure.wires[index].to; !structure.items[reader].isTransient)
                    lastReader = std::max(lastReader, reader);
            if (structure.items[item].isTransient) continue;
            ++m_liveBefore[item + 1];
            --m_liveBefore[lastReader + 1];
        }
        std::partial_sum(m_liveBefore.begin(), m_liveBefore.end(), m_liveBefore.begin());
        for (int item = 0; item < std::ssize(structure.items); ++item) {
            const NodeId id = structure.items[item].node;
            if (!id || id.index() >= m_graph.nodeCount()) continue;
            m_items.push_back(item);
            m_nodes.push_back(&m_graph.node(id));
            m_types.append(std::hash<std::string>()(m_nodes.back()->source->type));
        }
    }

    std::vector<Group> run() {
        findScopes();
        nest();
        addWithinEachGroup(&GroupFinder::addRepeats);
        addWithinEachGroup(&GroupFinder::addLooseRuns);
        for (std::size_t before = 0; std::exchange(before, m_groups.size()) != m_groups.size();)
            addWithinEachGroup(&GroupFinder::addParts);
        for (Group& group : m_groups) {
            group.nodeCount = group.last - group.first + 1;
            group.first = m_items[group.first];
            group.last = m_items[group.last];
        }
        return std::move(m_groups);
    }

private:
    /// A group's direct member: one node, or a group.
    struct Child {
        int first = 0;
        int last = 0;
        int group = -1;
    };
    using Children = std::span<const Child>;

    int count() const { return static_cast<int>(m_nodes.size()); }

    /// Exporters leave some nodes unnamed. One of those belongs wherever the nodes on both sides of it do.
    std::vector<ScopePath> scopePaths() const {
        std::vector<ScopePath> paths;
        paths.reserve(m_nodes.size());
        for (const Node* node : m_nodes) paths.push_back(scopeOf(*node));
        int named = -1;
        for (int i = 0; i < count(); ++i) {
            // MXNet makes up a name such as _plus2 for the sum that ends a block.
            if (i > 0 && paths[i].empty() && m_nodes[i]->name.starts_with('_')) paths[i] = paths[i - 1];
            const bool isPlaced = !paths[i].empty() || m_nodes[i]->name.starts_with('/') || !m_graph.blocks.empty();
            if (!isPlaced) continue;
            for (int between = named + 1; named >= 0 && between < i; ++between)
                paths[between].assign(paths[i].begin(), paths[i].begin() + sharedDepth(paths[named], paths[i]));
            named = i;
        }
        return paths;
    }

    void findScopes() {
        std::map<ScopePath, int> blocks;
        for (int i = 0; i < std::ssize(m_graph.blocks); ++i)
            blocks.emplace(ScopePath(m_graph.blocks[i].scope.begin(), m_graph.blocks[i].scope.end()), i);
        std::vector<ScopePath> paths = scopePaths();
        paths.emplace_back();
        std::vector<int> starts;
        for (int i = 0; i <= count(); ++i) {
            const std::size_t kept = i == 0 ? 0 : sharedDepth(paths[i - 1], paths[i]);
            for (; starts.size() > kept; starts.pop_back()) {
                const ScopePath path(paths[i - 1].begin(), paths[i - 1].begin() + std::ssize(starts));
                const auto block = blocks.find(path);
                Group group{.first = starts.back(), .last = i - 1, .title = std::string(path.back())};
                const int size = i - group.first;
                const bool repeatsInner =
                    !m_groups.empty() && m_groups.back().first == group.first && m_groups.back().last == group.last;
                if (block != blocks.end()) group.block = block->second;
                if (group.block >= 0 || (size >= smallestGroup && size < count() && !repeatsInner))
                    m_groups.push_back(std::move(group));
            }
            starts.resize(paths[i].size(), i);
        }
        std::ranges::reverse(m_groups);
    }

    void nest() {
        std::ranges::stable_sort(m_groups, {}, [](const Group& group) { return std::pair(group.first, -group.last); });
        for (int i = 0; i < std::ssize(m_groups); ++i) {
            int parent = i - 1;
            while (parent >= 0 && !m_groups[parent].holds(m_groups[i].last)) parent = m_groups[parent].parent;
            m_groups[i].parent = parent;
        }
    }

    /// Calls `add` with the members of each group and of the whole graph (-1).
    void addWithinEachGroup(void (GroupFinder::*add)(int, Children)) {
        const int known = static_cast<int>(m_groups.size());
        std::vector<int> parents;
        parents.reserve(known);
        for (const Group& group : m_groups) parents.push_back(group.parent + 1);
        const placement::Buckets subgroups(known + 1, parents);
        for (int parent = -1; parent < known; ++parent) {
            std::vector<Child> children;
            int next = parent < 0 ? 0 : m_groups[parent].first;
            for (const int group : subgroups[parent + 1]) {
                for (; next < m_groups[group].first; ++next) children.push_back({next, next});
                children.push_back({next, m_groups[group].last, group});
                next = m_groups[group].last + 1;
            }
            for (const int end = parent < 0 ? count() : m_groups[parent].last + 1; next < end; ++next)
                children.push_back({next, next});
            (this->*add)(parent, children);
        }
        nest();
    }

    const std::string& nameOf(const Child& child) const {
        return child.group < 0 ? m_nodes[child.first]->source->type : m_groups[child.group].title;
    }
    std::string spanTitle(Children run) const {
        return fmt::format("{} … {}", nameOf(run.front()), nameOf(run.back()));
    }
    Group& addGroup(Children run, std::string title) {
        return m_groups.emplace_back(
            Group{.first = run.front().first, .last = run.back().last, .title = std::move(title)});
    }

    /// A repeat followed by the start of one more copy could begin later. It looks best where fewest tensors are live.
    int bestStart(const Repeat& repeat, int limit, const SequenceHash& members, Children children) const {
        const auto liveAt = [&](int start) { return m_liveBefore[m_items[children[start + repeat.period].first]]; };
        const int length = repeat.period * repeat.count;
        int best = repeat.start;
        for (int start = best; start + length < limit && members.of(start, 1) == members.of(start + length, 1); ++start)
            if (liveAt(start + 1) < liveAt(best)) best = start + 1;
        return best;
    }

    void addRepeats(int parent, Children children) {
        SequenceHash members;
        for (const Child& child : children) members.append(m_types.of(child.first, child.last - child.first + 1));
        const std::vector<Repeat> repeats = findRepeats(members);
        for (std::size_t index = 0; index < repeats.size(); ++index) {
            const Repeat& repeat = repeats[index];
            const int limit = index + 1 < repeats.size() ? repeats[index + 1].start : members.size();
            const Children run =
                children.subspan(bestStart(repeat, limit, members, children), repeat.period * repeat.count);
            const int unitSize = run[repeat.period - 1].last - run.front().first + 1;
            const bool isOfGroups = repeat.period == 1 && run.front().group >= 0;
            // A few operators repeat by chance anywhere.
            const int size = unitSize * repeat.count;
            const bool isTelling = size >= partSize || (size > screenful && run.size() * 4 >= children.size());
            const bool isCrowded = std::ssize(children) > screenful;
            if (isOfGroups ? !isCrowded && repeat.count == 2 : !isCrowded || !isTelling) continue;
            if (run.size() == children.size() && parent >= 0)
                m_groups[parent].repeats = repeat.count;
            else
                addGroup(run, spanTitle(run)).repeats = repeat.count;
            if (repeat.period == 1 || unitSize < smallestGroup) continue;
            for (int i = 0; i < repeat.count; ++i) {
                const Children unit = run.subspan(i * repeat.period, repeat.period);
                addGroup(unit, fmt::format("{} #{}", spanTitle(unit), i + 1));
            }
        }
    }

    /// The nodes that lie between a crowded group's subgroups would keep it from fitting a screen.
    void addLooseRuns(int /*parent*/, Children children) {
        if (std::ssize(children) <= screenful) return;
        // Where most nodes are loose, they are the group's substance.
        if (std::ranges::count(children, -1, &Child::group) * 2 > children.back().last - children.front().first) return;
        for (std::size_t start = 0, end = 0; start < children.size(); start = end + 1) {
            for (end = start; end < children.size() && children[end].group < 0;) ++end;
            const Children run = children.subspan(start, end - start);
            if (run.size() >= smallestLooseRun && run.size() < children.size()) addGroup(run, spanTitle(run));
        }
    }

    /// The last resort for a graph with no structure to go by.
    void addParts(int /*parent*/, Children children) {
        if (children.size() <= mostChildren) return;
        for (std::size_t start = 0; start + 1 < children.size(); start += partSize) {
            const Children run = children.subspan(start, std::min<std::size_t>(partSize, children.size() - start));
            addGroup(run, fmt::format("nodes {}–{}", run.front().first + 1, run.back().last + 1));
        }
    }

    const Graph& m_graph;
    std::vector<int> m_liveBefore;  ///< By item: how many earlier items it or a later one still reads.
    std::vector<int> m_items;
    std::vector<const Node*> m_nodes;
    SequenceHash m_types;
    std::vector<Group> m_groups;
};

}  // namespace

std::vector<Group> findGroups(const Structure& structure) {
    return GroupFinder(structure).run();
}

std::vector<Fold> initialFolds(const Structure& structure) {
    const std::vector<Group>& groups = structure.groups;
    const Graph& graph = *structure.history->base();
    const auto nodeCount = std::ranges::count_if(
        structure.items, [&](const Item& item) { return item.node && item.node.index() < graph.nodeCount(); });
    const bool isSmall = nodeCount <= largestFlatModel;
    std::vector<Fold> folds(groups.size(), isSmall && graph.blocks.empty() ? Fold::Flat : Fold::Closed);
    if (isSmall && graph.blocks.empty()) return folds;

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
        const std::int64_t after = shown + members[group + 1] - 1;
        const bool isAlone = shown <= 2 && groups[group].repeats == 0;
        const bool dominates = size > screenful && size * 3 > nodeCount && groups[group].repeats == 0;
        if (isAlone ? after > mostChildren : !dominates || after > screenful * 3 / 2) continue;
        folds[group] = Fold::Open;
        shown = after;
        offerSubgroups(group);
    }
    return folds;
}

std::vector<int> groupsAround(const std::vector<Group>& groups, int item) {
    std::vector<int> path;
    int group = static_cast<int>(std::ranges::upper_bound(groups, item, {}, &Group::first) - groups.begin()) - 1;
    for (; group >= 0; group = groups[group].parent)
        if (groups[group].holds(item)) path.push_back(group);
    std::ranges::reverse(path);
    return path;
}

}  // namespace graphstep::canvas
