#include "passes/accuracy/accuracy_text.h"

#include "core/ir/dim/quantity_text.h"
#include "passes/analysis/lookup.h"
#include "passes/compare/diff_text.h"

#include <cmath>

namespace graphstep {
namespace {

std::string nameOfNode(const Graph& graph, NodeId id) {
    const Node& node = graph.node(id);
    return node.name.empty() && !node.outputs.empty() && node.outputs[0] ? graph.value(node.outputs[0]).name
                                                                         : node.name;
}

}  // namespace

std::string decibelsText(double decibels) {
    if (std::isnan(decibels)) return {};
    return decibels >= exactDecibels    ? "exact"
           : decibels <= -exactDecibels ? "not finite"
                                        : fmt::format("{:.1f}", decibels);
}

std::string shareText(double share) {
    if (share > 0 && share < 1e-4) return "<0.01%";
    return share == 0 ? "" : share >= 0.1 ? fmt::format("{:.0f}%", 100 * share) : fmt::format("{:.2g}%", 100 * share);
}

Strings nodeNamesOf(const Graph& first, const PairedLayer& layer) {
    Strings names;
    for (const NodeId id : layer.computingNodes) names.push_back(nameOfNode(first, id));
    if (const NodeId producer = first.value(layer.first).producer; producer && names.empty())
        names.push_back(nameOfNode(first, producer));
    return names;
}

std::string layerTitle(const Graph& first, const PairedLayer& layer) {
    constexpr std::size_t mostTypes = 3;
    const Value& value = first.value(layer.first);
    if (layer.computingNodes.empty())
        return fmt::format("the {} {}", value.producer ? "rounding of" : "input", firstOfFused(value.name));
    Strings types;
    for (const NodeId id : layer.computingNodes) types.push_back(first.node(id).source->type);
    if (types.size() > mostTypes) types = {types[0], fmt::format("{} more", types.size() - 1)};
    const auto isLayer = [&](NodeId id) { return first.node(id).meaning.op->category() == Category::Layer; };
    const auto main = std::ranges::find_if(layer.computingNodes, isLayer);
    return fmt::format(
        "{} ({})",
        firstOfFused(nameOfNode(first, main == layer.computingNodes.end() ? layer.computingNodes[0] : *main)),
        fmt::join(types, " + "));
}

LayerId layerNamed(const Graph& first, const Accuracy& accuracy, const std::string& name) {
    const ValueId value = tensorsNamed(first, {name}).front();
    for (const LayerId id : accuracy.ranked())
        if (accuracy[id].first == value || std::ranges::count(accuracy[id].firstNodes, first.value(value).producer) > 0)
            return id;
    throw Error("'{}' belongs to no layer that both models have", name);
}

std::string topClassText(const OutputAccuracy& output) {
    if (output.compared == 0) return {};
    if (output.compared == 1) return output.changed > 0 ? "changed" : "same";
    return output.changed > 0 ? fmt::format("changed in {} of {}", output.changed, output.compared)
                              : fmt::format("same in all {}", output.compared);
}

std::string_view healthId(Accuracy::Health health) {
    return health == Accuracy::Health::Healthy       ? "healthy"
           : health == Accuracy::Health::FaultyLayer ? "faulty_layer"
                                                     : "damaged_outputs";
}

std::string healthText(const Graph& first, const Accuracy& accuracy) {
    if (accuracy.health() == Accuracy::Health::Healthy)
        return "Healthy: the outputs are close, and no layer has more error than its precision usually gives.";
    if (accuracy.health() == Accuracy::Health::DamagedOutputs)
        return accuracy.hasEveryOutput
                   ? "The outputs have a large error, but no single layer is at fault: the errors of many add up."
                   : "No layer is at fault, but an output is missing or cannot be compared.";
    const std::vector<LayerId> faulty = accuracy.faulty();
    const bool areClose =
        accuracy.hasEveryOutput &&
        std::ranges::all_of(accuracy.outputs, [&](const OutputAccuracy& output) { return accuracy.isClose(output); });
    return fmt::format(
        "The most accuracy is lost in {}{}.{}", layerTitle(first, accuracy[faulty.front()]),
        faulty.size() > 1 ? fmt::format(", the worst of {} with a large error", counted(faulty.size(), "layer")) : "",
        areClose ? " The outputs are still close." : "");
}

std::string keptText(const Graph& first, const Accuracy& accuracy, const std::vector<LayerId>& kept) {
    Strings titles;
    for (const LayerId id : kept)
        if (!accuracy[id].computingNodes.empty() || titles.empty()) titles.push_back(layerTitle(first, accuracy[id]));
    return fmt::format("With {} kept in float", abridgedList(std::move(titles)));
}

std::string unmeasuredText(const Graph& first, const Accuracy& accuracy) {
    Strings names;
    for (const NodeId id : accuracy.unmeasured) names.push_back(firstOfFused(nameOfNode(first, id)));
    return names.empty() ? ""
                         : fmt::format("No counterpart was found for the {}, so no error was measured there.",
                                       namedAs("node", names));
}

}  // namespace graphstep
