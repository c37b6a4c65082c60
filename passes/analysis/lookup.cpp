#include "passes/analysis/lookup.h"

#include "core/ir/error.h"

#include <fmt/format.h>

#include <strings.h>

namespace graphstep {
namespace {

std::string similarTensors(const Graph& graph, const std::string& name) {
    constexpr std::size_t mostOffered = 6;
    Strings similar;
    for (const ValueId id : graph.values())
        if (similar.size() < mostOffered && strcasestr(graph.value(id).name.c_str(), name.c_str()))
            similar.push_back(graph.value(id).name);
    return similar.empty() ? "`graphstep shapes` lists them" : fmt::format("there is {}", fmt::join(similar, ", "));
}

}  // namespace

std::vector<ValueId> tensorsNamed(const Graph& graph, const std::vector<std::string>& names) {
    std::vector<ValueId> found;
    for (const std::string& name : names) {
        ValueId value = graph.findValue(name);
        if (!value && graph.dialect == "tensorflow" && name.ends_with(":0"))
            value = graph.findValue(name.substr(0, name.size() - 2));
        if (const NodeId node = value ? NodeId() : graph.findNode(name); node && !graph.node(node).outputs.empty())
            value = graph.node(node).outputs.front();
        if (!value) throw Error("the model has no tensor '{}'; {}", name, similarTensors(graph, name));
        found.push_back(value);
    }
    return found;
}

std::string nodeTitle(const Graph& graph, NodeId node) {
    const Node& named = graph.node(node);
    const bool byOutput = named.name.empty() && !named.outputs.empty() && named.outputs.front();
    return fmt::format("{} ({})", byOutput ? graph.value(named.outputs.front()).name : named.name, named.source->type);
}

}  // namespace graphstep
