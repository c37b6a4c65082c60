#include "views/canvas/groups.h"

#include "core/ops/operator.h"
#include "views/canvas/repeats.h"
#include "views/canvas/scopes.h"
#include "views/canvas/structure.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <fmt/ranges.h>
#include <ranges>
#include <set>

namespace graphstep::canvas {
namespace {

constexpr int smallestGroup = 3;
constexpr int smallestLooseRun = 8;
constexpr int partSize = 100;

bool isDigit(char letter) {
    return std::isdigit(static_cast<unsigned char>(letter)) != 0;
}

/// The innermost name. A bare number gets its parent as a prefix: "features.3".
std::string titleOf(const ScopePath& path) {
    std::string title(path.back());
    for (std::size_t depth = path.size() - 1; depth > 0 && isDigit(title[0]); --depth)
        title = fmt::format("{}.{}", path[depth - 1], title);
    return title;
}

std::string withoutDigits(std::string text) {
    std::erase_if(text, isDigit);
    return text;
}

/// "layers.0–79", or else "Softmax … Reshape".
std::string titleFromTo(const std::string& first, const std::string& last) {
    const auto stemOf = [](const std::string& title) {
        return title.substr(0, title.find_last_not_of("0123456789") + 1);
    };
    const std::string stem = stemOf(first);
    const bool isNumbered = stem == stemOf(last) && stem.size() < std::min(first.size(), last.size()) && first != last;
    return isNumbered ? first + "–" + last.substr(stem.size()) : first + " … " + last;
}

/// Works on positions among the original graph's nodes, so that the groups are the same whatever a pass inserts.
class GroupFinder {
public:
    GroupFinder(const Structure& structure, const std::vector<ScopedNode>& nodes)
        : m_structure(structure), m_graph(*structure.history->base()), m_nodes(nodes),
          m_liveBefore(structure.items.size() + 1) {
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
        for (int position = 0; position < count(); ++position)
            m_types.append(std::hash<std::string>()(typeAt(position)));
    }

    std::vector<Group> run() {
        findScopes();
        nest();
        numberPieces();
        addWithinEachGroup(&GroupFinder::addRepeats);
        addWithinEachGroup(&GroupFinder::addLooseRuns);
        for (std::size_t before = 0; std::exchange(before, m_groups.size()) != m_groups.size();)
            addWithinEachGroup(&GroupFinder::addParts);
        for (Group& group : m_groups) {
            group.nodeCount = group.last - group.first + 1;
            countLayers(group);
            group.first = itemAt(group.first);
            group.last = itemAt(group.last);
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
    int itemAt(int position) const { return m_structure.itemOf(m_nodes[position].id); }
    const std::string& typeAt(int position) const { return m_graph.node(m_nodes[position].id).source->type; }

    void findScopes() {
        std::map<ScopePath, int> blocks;
        for (int i = 0; i < std::ssize(m_graph.blocks); ++i)
            blocks.emplace(ScopePath(m_graph.blocks[i].scope.begin(), m_graph.blocks[i].scope.end()), i);
        const ScopePath outermost;
        std::vector<int> starts;
        for (int i = 0; i <= count(); ++i) {
            const ScopePath& next = i < count() ? m_nodes[i].scope : outermost;
            ScopePath path = i > 0 ? m_nodes[i - 1].scope : outermost;
            for (const std::size_t kept = sharedDepth(path, next); path.size() > kept; path.pop_back()) {
                const auto block = blocks.find(path);
                addScope({.first = starts[path.size() - 1],
                          .last = i - 1,
                          .title = titleOf(path),
                          .block = block == blocks.end() ? -1 : block->second});
            }
            starts.resize(path.size());
            starts.resize(next.size(), i);
        }
        std::ranges::reverse(m_groups);
    }

    /// Scopes with the same nodes make one group. It takes the outer name, which distinguishes it from its neighbours,
    /// unless the inner name includes the outer one.
    void addScope(Group group) {
        const int size = group.last - group.first + 1;
        const bool repeatsInner =
            !m_groups.empty() && m_groups.back().first == group.first && m_groups.back().last == group.last;
        if (group.block >= 0 || (size >= smallestGroup && size < count() && !repeatsInner))
            m_groups.push_back(std::move(group));
        else if (repeatsInner && m_groups.back().block < 0 && !m_groups.back().title.starts_with(group.title + '_'))
            m_groups.back().title = std::move(group.title);
    }

    /// A scope that the data leaves and comes back to cannot be one box.
    void numberPieces() {
        std::map<std::pair<int, std::string>, std::vector<Group*>> scopes;
        for (Group& group : m_groups) scopes[{group.parent, group.title}].push_back(&group);
        for (const auto& [scope, pieces] : scopes)
            for (std::size_t i = 0; pieces.size() > 1 && i < pieces.size(); ++i)
                pieces[i]->title += fmt::format(" ({} of {})", i + 1, pieces.size());
    }

    void countLayers(Group& group) const {
        std::map<std::string_view, int> counts;
        for (int position = group.first; position <= group.last; ++position) {
            const auto& op = m_graph.node(m_nodes[position].id).meaning.op;
            if (!op || op->category() != Category::Layer || ++counts[typeAt(position)] <= group.layerCount) continue;
            ++group.layerCount;
            group.layerType = typeAt(position);
        }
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

    /// From the first and last informative members: groups if there are any, or else nodes that carry data.
    std::string spanName(Children run, bool isTitle) const {
        const bool hasGroups = std::ranges::any_of(run, [](const Child& child) { return child.group >= 0; });
        if (isTitle && !hasGroups) return titleByContents(run);
        const std::string* first = nullptr;
        const std::string* last = nullptr;
        for (const Child& child : run) {
            if (hasGroups ? child.group < 0 : !m_structure.items[itemAt(child.first)].isOnDataPath) continue;
            last = !hasGroups ? &typeAt(child.first)
                   : isTitle  ? &m_groups[child.group].title
                              : &m_groups[child.group].storedName();
            if (!first) first = last;
        }
        if (first != last) return titleFromTo(*first, *last);
        return hasGroups ? *first + " …" : typeAt(run.front().first) + " … " + typeAt(run.back().last);
    }
    /// "from attention_mask" or "to logits", if the nodes work on just one of the graph's inputs or outputs.
    std::string titleByEnds(Children run) const {
        std::set<ValueId> inputs;
        std::set<ValueId> outputs;
        for (const Child& child : run) {
            if (!m_structure.items[itemAt(child.first)].isOnDataPath) continue;
            const Node& node = m_graph.node(m_nodes[child.first].id);
            for (const ValueId input : node.inputs)
                if (input && m_graph.value(input).kind == Value::Kind::Input) inputs.insert(input);
            for (const ValueId output : node.outputs)
                if (std::ranges::count(m_graph.outputs, output) > 0) outputs.insert(output);
        }
        if (inputs.size() + outputs.size() != 1) return {};
        return inputs.empty() ? "to " + m_graph.value(*outputs.begin()).name
                              : "from " + m_graph.value(*inputs.begin()).name;
    }

    /// For nodes with no scope of their own: the operators that do the most of the work on data.
    std::string titleByContents(Children run) const {
        constexpr std::size_t mostNamed = 3;
        std::vector<std::pair<std::string_view, int>> weights;
        for (const Child& child : run) {
            if (!m_structure.items[itemAt(child.first)].isOnDataPath) continue;
            const OperatorPtr& op = m_graph.node(m_nodes[child.first].id).meaning.op;
            const Category category = op ? op->category() : Category::Layer;
            auto found = std::ranges::find(weights, typeAt(child.first), &std::pair<std::string_view, int>::first);
            if (found == weights.end()) found = weights.emplace(weights.end(), typeAt(child.first), 0);
            found->second += category == Category::Shape ? 1 : category <= Category::Normalization ? 64 : 8;
        }
        if (weights.empty()) return "shape arithmetic";
        const std::size_t others = weights.size() - std::min(weights.size(), mostNamed);
        while (weights.size() > mostNamed)
            weights.erase(std::ranges::min_element(weights, {}, &std::pair<std::string_view, int>::second));
        return fmt::format("{}{}", fmt::join(std::views::keys(weights), ", "),
                           others > 0 ? fmt::format(" +{}", others) : "");
    }

    Group& addGroup(Children run, std::string title, std::string key = {}) {
        return m_groups.emplace_back(Group{run.front().first, run.back().last, -1, std::move(title), std::move(key)});
    }

    Group& addSpan(Children run, const std::string& suffix = {}) {
        return addGroup(run, spanName(run, true) + suffix, spanName(run, false) + suffix);
    }

    /// A repeat followed by the start of one more copy could begin later. It looks best where fewest tensors are live.
    int bestStart(const Repeat& repeat, int limit, const SequenceHash& members, Children children) const {
        const auto liveAt = [&](int start) { return m_liveBefore[itemAt(children[start + repeat.period].first)]; };
        const int length = repeat.period * repeat.count;
        int best = repeat.start;
        for (int start = best; start + length < limit && members.of(start, 1) == members.of(start + length, 1); ++start)
            if (liveAt(start + 1) < liveAt(best)) best = start + 1;
        return best;
    }

    /// "box" and "class" may have the same operators, but are not repeats of one block.
    bool areNamedAlike(Children a, Children b) const {
        return std::ranges::equal(a, b, [&](const Child& x, const Child& y) {
            return x.group < 0 || y.group < 0 ||
                   withoutDigits(m_groups[x.group].title) == withoutDigits(m_groups[y.group].title);
        });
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
            // Short sequences of operators repeat by chance.
            const int size = unitSize * repeat.count;
            const bool isTelling = size >= partSize || (size > screenful && run.size() * 4 >= children.size());
            const bool isCrowded = std::ssize(children) > screenful;
            if (isOfGroups ? !isCrowded && repeat.count == 2 : !isCrowded || !isTelling) continue;
            if (repeat.count == 2 && !areNamedAlike(run.first(repeat.period), run.last(repeat.period))) continue;
            if (run.size() == children.size() && parent >= 0)
                m_groups[parent].repeats = repeat.count;
            else
                addSpan(run).repeats = repeat.count;
            if (repeat.period == 1 || unitSize < smallestGroup) continue;
            for (int i = 0; i < repeat.count; ++i) {
                const Children unit = run.subspan(i * repeat.period, repeat.period);
                addSpan(unit, fmt::format(" #{}", i + 1));
            }
        }
    }

    /// The nodes that lie between a crowded group's subgroups would keep it from fitting a screen.
    void addLooseRuns(int /*parent*/, Children children) {
        if (std::ssize(children) <= screenful) return;
        // If most nodes are outside subgroups, folding them would hide the main content.
        if (std::ranges::count(children, -1, &Child::group) * 2 > children.back().last - children.front().first) return;
        for (std::size_t start = 0, end = 0; start < children.size(); start = end + 1) {
            for (end = start; end < children.size() && children[end].group < 0;) ++end;
            const Children run = children.subspan(start, end - start);
            if (run.size() < smallestLooseRun || run.size() == children.size()) continue;
            Group& group = addSpan(run);
            if (std::string ends = titleByEnds(run); !ends.empty()) group.title = std::move(ends);
        }
    }

    /// The fallback for a graph with no scopes or repeats.
    void addParts(int /*parent*/, Children children) {
        if (children.size() <= mostChildren) return;
        for (std::size_t start = 0; start + 1 < children.size(); start += partSize) {
            const Children run = children.subspan(start, std::min<std::size_t>(partSize, children.size() - start));
            addGroup(run, fmt::format("nodes {}–{}", run.front().first + 1, run.back().last + 1));
        }
    }

    const Structure& m_structure;
    const Graph& m_graph;
    const std::vector<ScopedNode>& m_nodes;
    std::vector<int> m_liveBefore;  ///< By item: how many earlier items it or a later one still reads.
    SequenceHash m_types;
    std::vector<Group> m_groups;
};

}  // namespace

std::vector<Group> findGroups(const Structure& structure, const std::vector<ScopedNode>& nodes) {
    return GroupFinder(structure, nodes).run();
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
