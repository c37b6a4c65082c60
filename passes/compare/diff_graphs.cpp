#include "core/ops/operator.h"
#include "passes/compare/diff.h"

#include <fmt/format.h>

#include "core/ir/quantization.h"
#include <unordered_map>

namespace graphstep {
namespace {

std::string firstOutputName(const Graph& graph, NodeId id) {
    const Node& node = graph.node(id);
    return !node.outputs.empty() && node.outputs[0] ? graph.value(node.outputs[0]).name : std::string();
}

std::string ownNodeName(const Graph& graph, NodeId id) {
    return graph.node(id).name;
}

/// By the first graph's node index.
std::vector<NodeId> pairNodes(const Graph& first, const Graph& second) {
    std::vector<NodeId> partners(first.nodeCount());
    std::vector<bool> taken(second.nodeCount());
    for (const auto keyOf : {firstOutputName, ownNodeName}) {
        std::unordered_map<std::string, std::vector<NodeId>> waiting;
        const std::vector<NodeId> candidates = second.nodes();
        for (auto id = candidates.rbegin(); id != candidates.rend(); ++id)
            if (!taken[id->index()]) waiting[keyOf(second, *id)].push_back(*id);
        waiting.erase("");
        for (const NodeId id : first.nodes()) {
            const auto found = partners[id.index()] ? waiting.end() : waiting.find(keyOf(first, id));
            if (found == waiting.end() || found->second.empty()) continue;
            partners[id.index()] = found->second.back();
            taken[found->second.back().index()] = true;
            found->second.pop_back();
        }
    }
    return partners;
}

/// Empty if they are the same, or if either has no data to tell by.
std::string weightChange(const WeightPtr& before, const WeightPtr& after) {
    if (!before || !after) return {};
    if (before->dtype != after->dtype || before->extents != after->extents)
        return fmt::format("{} → {}", textOf(before), textOf(after));
    if (!before->available() || !after->available()) return {};
    const Tensor was = before->load();
    const Tensor now = after->load();
    return was == now ? std::string() : compareTensors(now, was, {0, 0}).problem;
}

std::string attributeChange(const AttributeValue* before, const AttributeValue* after, const Progress& progress) {
    if (before && after && before->index() == after->index()) {
        if (const auto* weight = std::get_if<WeightPtr>(before))
            return weightChange(*weight, std::get<WeightPtr>(*after));
        if (const auto* region = std::get_if<Region>(before)) {
            const auto inside = diffGraphs(*region->graph, *std::get<Region>(*after).graph, progress);
            return inside.empty() ? "" : fmt::format("{} changed inside, first {}", inside.size(), inside.front().name);
        }
    }
    const auto textOrAbsent = [](const AttributeValue* value) { return value ? textOf(*value) : "absent"; };
    if (textOrAbsent(before) == textOrAbsent(after)) return {};
    return fmt::format("{} → {}", textOrAbsent(before), textOrAbsent(after));
}

Strings recordChanges(const Source& before, const Source& after, const Progress& progress) {
    Strings changes;
    const auto note = [&](std::string_view what, const std::string& change) {
        if (!change.empty()) changes.push_back(fmt::format("{}: {}", what, change));
    };
    if (before.qualifiedType() != after.qualifiedType())
        note("operator", fmt::format("{} → {}", before.qualifiedType(), after.qualifiedType()));
    if (before.wrapping != after.wrapping)
        note("runs in", after.wrapping ? after.wrapping->change.to.text() : "the layout it was written for");
    if (before.body && after.body) {
        const AttributeValue was = *before.body;
        const AttributeValue now = *after.body;
        note("function", attributeChange(&was, &now, progress));
    }
    for (const Attribute& attribute : before.attributes)
        note(attribute.name, attributeChange(&attribute.value, after.find(attribute.name), progress));
    for (const Attribute& attribute : after.attributes)
        if (!before.find(attribute.name)) note(attribute.name, attributeChange(nullptr, &attribute.value, progress));
    return changes;
}

/// Empty if they are the same.
std::string quantizationChange(const Value& before, const Value& after) {
    if (sameQuantization(before.quantization, after.quantization)) return {};
    const auto describe = [](const QuantizationPtr& quantization) {
        constexpr std::size_t mostShown = 3;
        if (!quantization) return std::string("not quantized");
        return fmt::format("scale {} and zero point {}", scaleText(*quantization, mostShown),
                           zeroPointText(*quantization, mostShown));
    };
    const std::string was = describe(before.quantization);
    const std::string now = describe(after.quantization);
    return was == now ? "another scale, zero point or quantized axis" : fmt::format("{} → {}", was, now);
}

Strings nodeChanges(const Graph& first, const Node& before, const Graph& second, const Node& after,
                    const Progress& progress) {
    Strings changes = recordChanges(*before.source, *after.source, progress);
    const auto inputOf = [](const Graph& graph, const Node& node, int position) {
        return position < node.inputs.size() && node.inputs[position] ? &graph.value(node.inputs[position]) : nullptr;
    };
    for (int position = 0; position < std::max(before.inputs.size(), after.inputs.size()); ++position) {
        const Value* was = inputOf(first, before, position);
        const Value* now = inputOf(second, after, position);
        std::string change = was && now ? weightChange(was->weight, now->weight) : "";
        const bool sameData =
            was && now && was->weight && now->weight && was->weight->available() && now->weight->available();
        if (change.empty() && !sameData && (was ? was->name : "") != (now ? now->name : ""))
            change = fmt::format("{} → {}", was ? was->name : "absent", now ? now->name : "absent");
        if (change.empty() && was && now && !was->producer) change = quantizationChange(*was, *now);
        if (!change.empty())
            changes.push_back(fmt::format("input {}: {}", (was ? before : after).inputName(position), change));
    }
    for (std::size_t port = 0; port < std::min(before.outputs.size(), after.outputs.size()); ++port) {
        if (!before.outputs[port] || !after.outputs[port]) continue;
        const Value& was = first.value(before.outputs[port]);
        const Value& now = second.value(after.outputs[port]);
        if (const std::string change = quantizationChange(was, now); !change.empty())
            changes.push_back(fmt::format("output {}: {}", port, change));
    }
    if (changes.empty() && before.source->version != after.source->version && before.meaning.op && after.meaning.op &&
        before.source->regions().empty() && !before.inputs.empty() && !before.meaning.op->equals(*after.meaning.op))
        changes.push_back(fmt::format("operator set: {} → {}", before.source->version, after.source->version));
    return changes;
}

void diffEnds(std::vector<GraphChange>& changes, const char* role, const Graph& first,
              const std::vector<ValueId>& before, const Graph& second, const std::vector<ValueId>& after) {
    std::unordered_map<std::string_view, const Fact*> unmatched;
    for (const ValueId id : after) unmatched[second.value(id).name] = &second.value(id).stored;
    const auto declared = [](const Fact& fact) {
        return fmt::format("{} {}", nameOf(fact.dtype), fact.displayShape());
    };
    for (const ValueId id : before) {
        const Value& value = first.value(id);
        const auto found = unmatched.find(value.name);
        if (found == unmatched.end()) {
            changes.push_back({GraphChange::Kind::Removed, value.name, role});
            continue;
        }
        const Fact* other = std::exchange(found->second, nullptr);
        if (other && value.kind == Value::Kind::Input && declared(*other) != declared(value.stored))
            changes.push_back({GraphChange::Kind::Changed, value.name,
                               fmt::format("{}: {} → {}", role, declared(value.stored), declared(*other))});
    }
    for (const ValueId id : after)
        if (std::exchange(unmatched[second.value(id).name], nullptr))
            changes.push_back({GraphChange::Kind::Added, second.value(id).name, role});
}

/// What diffEnds() does not see: the order of the outputs, and the data of those that are weights.
void diffOutputs(std::vector<GraphChange>& changes, const Graph& first, const Graph& second) {
    const auto namesIn = [](const Graph& graph) {
        Strings names;
        for (const ValueId id : graph.outputs) names.push_back(graph.value(id).name);
        return names;
    };
    Strings before = namesIn(first);
    Strings after = namesIn(second);
    if (before == after) {
        for (std::size_t index = 0; index < before.size(); ++index) {
            const Value& was = first.value(first.outputs[index]);
            if (was.producer) continue;
            if (const std::string change = weightChange(was.weight, second.value(second.outputs[index]).weight);
                !change.empty())
                changes.push_back({GraphChange::Kind::Changed, was.name, "output: " + change});
        }
        return;
    }
    std::ranges::sort(before);
    std::ranges::sort(after);
    if (before == after) changes.push_back({GraphChange::Kind::Changed, "outputs", "listed in another order"});
}

}  // namespace

bool hasUnreadWeights(const Graph& graph) {
    for (const ValueId id : graph.values())
        if (const Value& value = graph.value(id);
            value.weight ? !value.weight->available() : value.kind == Value::Kind::Weight)
            return true;
    for (const NodeId id : graph.nodes())
        for (const auto& [name, region] : graph.node(id).source->regions())
            if (hasUnreadWeights(*region.graph)) return true;
    return false;
}

std::vector<GraphChange> diffGraphs(const Graph& first, const Graph& second, const Progress& progress) {
    if (first.dialect != second.dialect)
        return {{GraphChange::Kind::Changed, "format",
                 fmt::format("{} → {}, so the nodes are not compared", first.dialect, second.dialect)}};
    const auto shownName = [](const Graph& graph, NodeId id) {
        return graph.node(id).name.empty() ? firstOutputName(graph, id) : graph.node(id).name;
    };
    std::vector<GraphChange> changes;
    diffEnds(changes, "input", first, first.inputs, second, second.inputs);
    const std::vector<NodeId> partners = pairNodes(first, second);
    std::vector<bool> paired(second.nodeCount());
    for (const NodeId id : first.nodes()) {
        progress.checkpoint();
        const NodeId partner = partners[id.index()];
        if (!partner) {
            changes.push_back({GraphChange::Kind::Removed, shownName(first, id), first.node(id).source->type, id});
            continue;
        }
        paired[partner.index()] = true;
        if (const Strings details = nodeChanges(first, first.node(id), second, second.node(partner), progress);
            !details.empty())
            changes.push_back({GraphChange::Kind::Changed, shownName(first, id),
                               fmt::format("{}", fmt::join(details, "; ")), id, partner});
    }
    for (const NodeId id : second.nodes())
        if (!paired[id.index()])
            changes.push_back({GraphChange::Kind::Added, shownName(second, id), second.node(id).source->type, {}, id});
    diffEnds(changes, "output", first, first.outputs, second, second.outputs);
    diffOutputs(changes, first, second);
    return changes;
}

}  // namespace graphstep
