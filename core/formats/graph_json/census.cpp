#include "core/formats/graph_json/census.h"

#include "core/base/limits.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace graphstep::graph_json {
namespace {

/// Of a block, function or graph with all that it uses written out.
struct ExpandedSize {
    std::size_t nodes = 0;
    std::size_t bytes = 0;
    int levels = 0;
};

class Census {
public:
    explicit Census(const Json& root) : m_root(root) {}

    ExpandedSize ofBlock(const Json& block, int depth) {
        if (!m_sizes.contains(&block)) block.allowOnly("nodes, outputs");
        ExpandedSize size = ofBody(block, depth);
        size.bytes += block.length();
        return size;
    }

    /// The bytes are only those that it adds to its own text.
    ExpandedSize ofBody(const Json& body, int depth) {
        const auto known = m_sizes.find(&body);
        if (depth + (known == m_sizes.end() ? 0 : known->second.levels) > maxNesting)
            throw body.error(fmt::format("graphs, blocks and functions are nested more than {} deep", maxNesting));
        if (known != m_sizes.end()) return known->second;
        m_open.insert(&body);
        ExpandedSize size;
        for (const Json& node : body["nodes"].items()) {
            if (depth > 0) ++size.nodes;
            countOutputs(node);
            addUses(size, node, body, depth + 1);
            if (size.nodes > maxExpandedNodes)
                throw node.error(fmt::format("blocks and functions expand to more than {} nodes", maxExpandedNodes));
            if (const std::size_t limit = maxExpandedBytes(m_root.length()); size.bytes > limit)
                throw node.error(fmt::format("blocks expand to more than {} MiB", limit >> 20));
        }
        m_open.erase(&body);
        return m_sizes[&body] = size;
    }

private:
    /// The reader counts again, with those that an attribute implies, but only as it builds them.
    void countOutputs(const Json& node) {
        const Json* outputs = node.find("outputs");
        if (!outputs || !outputs->is(Json::Kind::Integer)) return;
        const auto count = std::clamp<std::int64_t>(outputs->integer(), 0, maxPorts);
        node.blamed([&] { countUnnamedOutputs(m_unnamedOutputs, count, node.textAt("name")); });
    }

    void addUses(ExpandedSize& size, const Json& node, const Json& user, int depth) {
        const auto add = [&](const ExpandedSize& inner) {
            size = {size.nodes + inner.nodes, size.bytes + inner.bytes, std::max(size.levels, inner.levels + 1)};
        };
        if (const Json* name = node.find("block")) {
            const Json& block = definitionOf(m_root, "blocks", *name);
            if (m_open.contains(&block))
                throw name->error(fmt::format("the block '{}' uses itself{}", block.key(),
                                              &block == &user ? "" : fmt::format(", through '{}'", user.key())));
            const ExpandedSize inner = ofBlock(block, depth);
            add(inner);
            // Every node inside bears the instance's name.
            size.bytes += inner.nodes * (node.textAt("name").size() + sizeof(std::string));
        }
        if (const Json* name = node.find("function")) {
            const Json& function = definitionOf(m_root, "functions", *name);
            if (m_open.contains(&function))
                throw name->error(fmt::format("the function '{}' calls itself", function.key()));
            add(ofBody(function, depth));
            m_sizes[&function].bytes = 0;  // Later calls share the body.
        }
        for (const Json& attribute : node.membersAt("attrs"))
            if (attribute.is(Json::Kind::Object) && attribute.find("graph")) add(ofBody(attribute["graph"], depth));
    }

    const Json& m_root;
    std::map<const Json*, ExpandedSize> m_sizes;
    std::set<const Json*> m_open;
    std::size_t m_unnamedOutputs = 0;
};

}  // namespace

const Json& definitionOf(const Json& root, const char* section, const Json& name) {
    const Json* all = root.find(section);
    if (const Json* found = all ? all->find(name.text()) : nullptr) return *found;
    std::vector<std::string_view> defined;
    for (const Json& member : root.membersAt(section)) defined.push_back(member.key());
    throw name.error(fmt::format("'{}' is not among the {}{}{}", name.text(), section,
                                 defined.empty() ? "" : ", which are ", fmt::join(defined, ", ")));
}

void requireModestExpansion(const Json& root) {
    Census census(root);
    census.ofBody(root, 0);
    for (const Json& block : root.membersAt("blocks")) census.ofBlock(block, 1);
}

}  // namespace graphstep::graph_json
