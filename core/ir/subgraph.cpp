#include "core/ir/subgraph.h"

#include "core/ir/input_default.h"

#include <fmt/format.h>

namespace graphstep {
namespace {

using SubgraphVisitor = std::function<void(const Graph&, const SubgraphPath&, const std::string&)>;

void visitSubgraphs(const Graph& graph, const SubgraphPath& path, const std::string& prefix,
                    const SubgraphVisitor& visit) {
    for (const SubgraphSite site : subgraphSites(graph)) {
        const GraphPtr inner = regionOf(graph.node(site.owner), site.index).graph;
        const SubgraphPath innerPath = extended(path, site);
        const std::string innerPrefix = prefix + subgraphPrefix(graph, site);
        visit(*inner, innerPath, innerPrefix);
        visitSubgraphs(*inner, innerPath, innerPrefix, visit);
    }
}

/// `original` is the region that `graph` was detached from.
Region attachedRegion(Graph graph, const Region& original) {
    const Graph& before = *original.graph;
    graph.inputs = before.inputs;
    graph.captures.clear();
    Region region;
    for (std::size_t index = 0; index < before.captures.size(); ++index) {
        const ValueId id = before.captures[index];
        if (graph.value(id).removed) continue;
        graph.value(id) = before.value(id);
        graph.captures.push_back(id);
        region.captures.push_back(original.captures[index]);
    }
    // The callers decide what the inputs hold.
    for (const ValueId id : graph.inputs) graph.value(id).stored = before.value(id).stored;
    region.graph = std::make_shared<const Graph>(std::move(graph));
    return region;
}

void dropUnusedCaptures(Node& owner, std::vector<std::pair<std::string, Region>>& regions) {
    std::vector<int> newPlaces(owner.captureCount, -1);
    std::vector<ValueId> inputs(owner.inputs.begin(), owner.inputs.begin() + owner.portCount());
    int count = 0;
    for (auto& [name, region] : regions)
        for (int& capture : region.captures) {
            if (newPlaces[capture] < 0) {
                newPlaces[capture] = count++;
                inputs.push_back(owner.inputs[owner.portCount() + capture]);
            }
            capture = newPlaces[capture];
        }
    owner.inputs = std::move(inputs);
    owner.captureCount = count;
}

}  // namespace

SubgraphPath extended(SubgraphPath path, SubgraphSite site) {
    path.push_back(site);
    return path;
}

std::vector<SubgraphSite> subgraphSites(const Graph& graph) {
    std::vector<SubgraphSite> sites;
    for (const NodeId id : graph.nodes())
        for (int index = 0, count = static_cast<int>(graph.node(id).source->regions().size()); index < count; ++index)
            sites.push_back({id, index});
    return sites;
}

std::string subgraphName(const Node& owner, int index) {
    return owner.source->regions().at(index).first;
}

Region regionOf(const Node& owner, int index) {
    return owner.source->regions().at(index).second;
}

std::string subgraphPrefix(const Graph& outer, SubgraphSite site) {
    const Node& owner = outer.node(site.owner);
    const bool byOutput = owner.name.empty() && !owner.outputs.empty() && owner.outputs.front();
    return fmt::format("{}/{}/", byOutput ? outer.value(owner.outputs.front()).name : owner.label(),
                       subgraphName(owner, site.index));
}

std::string subgraphPrefix(const Graph& main, const SubgraphPath& path) {
    std::string prefix;
    const Graph* graph = &main;
    for (const SubgraphSite site : path) {
        prefix += subgraphPrefix(*graph, site);
        graph = regionOf(graph->node(site.owner), site.index).graph.get();
    }
    return prefix;
}

void forEachSubgraph(const Graph& main, const SubgraphVisitor& visit) {
    visitSubgraphs(main, {}, {}, visit);
}

std::vector<ValueId> ownValues(const Graph& graph) {
    std::vector<bool> isCaptured(graph.valueCount());
    for (const ValueId id : graph.captures) isCaptured[id.index()] = true;
    std::vector<ValueId> values = graph.values();
    std::erase_if(values, [&](ValueId id) { return bool(isCaptured[id.index()]); });
    return values;
}

ValueId outerValueOf(const Node& owner, int index, ValueId inner) {
    const Region region = regionOf(owner, index);
    const auto placeIn = [&](const std::vector<ValueId>& ids) { return std::ranges::find(ids, inner) - ids.begin(); };
    if (const auto place = placeIn(region.graph->captures); place < std::ssize(region.captures))
        return owner.inputs[owner.portCount() + region.captures[place]];
    const auto place = placeIn(region.graph->inputs);
    const bool isArgument = owner.source->body == region && place < std::ssize(region.graph->inputs);
    return isArgument && place < owner.portCount() ? owner.inputs[place] : ValueId();
}

GraphPtr detachedSubgraph(const Graph& outer, SubgraphSite site) {
    const Node& owner = outer.node(site.owner);
    const Region region = regionOf(owner, site.index);
    if (region.captures.empty()) return region.graph;
    auto graph = std::make_shared<Graph>(*region.graph);
    for (std::size_t index = 0; index < region.captures.size(); ++index) {
        const ValueId id = graph->captures[index];
        const Value& captured = outer.value(owner.inputs[owner.portCount() + region.captures[index]]);
        Value& value = graph->value(id);
        value.weight = isInputDefault(captured) ? nullptr : captured.weight;
        value.kind = value.weight ? Value::Kind::Weight : Value::Kind::Input;
        if (!value.weight) graph->inputs.push_back(id);
    }
    return graph;
}

Node withSubgraphs(Node owner, const std::vector<std::pair<int, Graph>>& detached) {
    auto regions = owner.source->regions();
    auto source = std::make_shared<Source>(*owner.source);
    for (const auto& [index, graph] : detached) regions[index].second = attachedRegion(graph, regions[index].second);
    dropUnusedCaptures(owner, regions);
    auto next = regions.begin();
    if (source->body) {
        // With its record, a writer would take the function for the one in the file.
        Graph function = *next->second.graph;
        function.record = {};
        source->body = Region{std::make_shared<const Graph>(std::move(function)), (next++)->second.captures};
    }
    for (Attribute& attribute : source->attributes)
        if (auto* region = std::get_if<Region>(&attribute.value)) {
            if (region->graph != next->second.graph) attribute.record = {};
            *region = (next++)->second;
        }
    owner.source = std::move(source);
    return owner;
}

}  // namespace graphstep
