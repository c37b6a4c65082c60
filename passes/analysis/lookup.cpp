#include "passes/analysis/lookup.h"

#include "core/ir/error.h"

#include <fmt/format.h>

#include "core/ir/dialect.h"
#include <strings.h>

namespace graphstep {
namespace {

constexpr std::size_t mostNamesOffered = 6;

Error noSuchTensor(const Graph& graph, const std::string& name, bool searchesSubgraphs) {
    Strings similar;
    const auto collect = [&](const Graph& each, const SubgraphPath&, const std::string& prefix) {
        for (const ValueId id : each.values())
            if (const Value& value = each.value(id); similar.size() < mostNamesOffered &&
                                                     value.kind != Value::Kind::Captured &&
                                                     strcasestr(value.name.c_str(), name.c_str()))
                similar.push_back(prefix + value.name);
    };
    collect(graph, {}, {});
    if (searchesSubgraphs) forEachSubgraph(graph, collect);
    return Error("the model has no tensor '{}'; {}", name,
                 similar.empty() ? "`graphstep shapes` lists them"
                                 : fmt::format("there is {}", fmt::join(similar, ", ")));
}

ValueId ownTensor(const Graph& graph, const std::string& name) {
    ValueId value = graph.findValue(name);
    if (!value && traitsOf(graph.dialect).numbersFirstOutputs && name.ends_with(":0"))
        value = graph.findValue(name.substr(0, name.size() - 2));
    if (const NodeId node = value ? NodeId() : graph.findNode(name); node && !graph.node(node).outputs.empty())
        value = graph.node(node).outputs.front();
    return value;
}

/// `find` gets a graph, a name in it, and whether the user gave the full name.
template <class IdType, class Find>
Address<IdType> findAtAnyDepth(const Graph& main, const std::string& name, const Find& find) {
    Address<IdType> full{{}, find(main, name, true)};
    if (full) return full;
    Address<IdType> plain;
    Strings candidates;
    forEachSubgraph(main, [&](const Graph& graph, const SubgraphPath& path, const std::string& prefix) {
        if (!full && name.starts_with(prefix)) full = {path, find(graph, name.substr(prefix.size()), true)};
        const IdType id = find(graph, name, false);
        if (id) plain = {path, id};
        if (id && candidates.size() < mostNamesOffered) candidates.push_back(prefix + name);
    });
    if (!full && candidates.size() > 1)
        throw Error("several subgraphs have '{}'; give its full name, such as {}", name, fmt::join(candidates, " or "));
    return full ? full : plain;
}

}  // namespace

std::vector<ValueId> tensorsNamed(const Graph& graph, const std::vector<std::string>& names) {
    std::vector<ValueId> found;
    for (const std::string& name : names) {
        found.push_back(ownTensor(graph, name));
        if (!found.back()) throw noSuchTensor(graph, name, false);
    }
    return found;
}

ValueAddress tensorNamed(const Graph& main, const std::string& name) {
    ValueAddress found =
        findAtAnyDepth<ValueId>(main, name, [](const Graph& graph, const std::string& own, bool isFull) {
            const ValueId id = ownTensor(graph, own);
            return id && (isFull || graph.value(id).kind != Value::Kind::Captured) ? id : ValueId();
        });
    if (!found) throw noSuchTensor(main, name, true);
    return found;
}

NodeAddress nodeNamed(const Graph& main, const std::string& name) {
    return findAtAnyDepth<NodeId>(main, name,
                                  [](const Graph& graph, const std::string& own, bool) { return graph.findNode(own); });
}

std::string nodeTitle(const Graph& graph, NodeId node) {
    const Node& named = graph.node(node);
    const bool byOutput = named.name.empty() && !named.outputs.empty() && named.outputs.front();
    return fmt::format("{} ({})", byOutput ? graph.value(named.outputs.front()).name : named.name, named.source->type);
}

}  // namespace graphstep
