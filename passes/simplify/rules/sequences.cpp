#include "core/ops/control/sequence.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/split.h"
#include "core/ops/shape/squeeze.h"
#include "passes/simplify/rules.h"

namespace graphstep::simplifying {
namespace {

/// Where an access reads, adds or drops, in a sequence of this length. Throws Error if that is not known.
std::size_t placeOfAccess(const WorkingGraph& graph, NodeId id, std::size_t length) {
    const SequenceAccess& access = *graph.as<SequenceAccess>(id);
    const auto places = static_cast<std::int64_t>(length) + (access.action == SequenceAccess::Action::Insert ? 1 : 0);
    const auto position = access.position.present() ? graph.ports(id).integers(access.position) : Ints{places - 1};
    if (!position || position->size() != 1) throw Error("the position is not known");
    const std::int64_t place = position->front() + (position->front() < 0 ? static_cast<std::int64_t>(length) : 0);
    if (place < 0 || place >= places) throw Error("the sequence has no such position");
    return place;
}

/// The tensors in a sequence that was built from them. Nothing for any other.
std::optional<std::vector<ValueId>> itemsOf(const WorkingGraph& graph, ValueId sequence) {
    std::vector<NodeId> changes;
    NodeId maker = graph.producer(sequence);
    for (; graph.as<SequenceAccess>(maker); maker = graph.producer(graph.input(maker))) changes.push_back(maker);
    if (!graph.as<SequenceConstruct>(maker)) return std::nullopt;
    std::vector<ValueId> items = graph.node(maker).inputs;
    for (auto change = changes.rbegin(); change != changes.rend(); ++change) {
        const auto place = items.begin() + static_cast<std::ptrdiff_t>(placeOfAccess(graph, *change, items.size()));
        if (graph.as<SequenceAccess>(*change)->action == SequenceAccess::Action::Insert)
            items.insert(place, graph.input(*change, 1));
        else
            items.erase(place);
    }
    return items;
}

bool readsOneItem(const WorkingGraph& graph, NodeId id) {
    const auto* access = graph.as<SequenceAccess>(id);
    return access && access->action == SequenceAccess::Action::Read;
}

void readItemDirectly(RuleContext& context, NodeId id) {
    WorkingGraph& graph = context.graph;
    const auto items = itemsOf(graph, graph.input(id));
    if (!items) return;
    const ValueId item = (*items)[placeOfAccess(graph, id, items->size())];
    Patch patch(graph.edits());
    patch.replace(graph.output(id), item, Patch::Shapes::Trusted);
    context.commit(patch, id, Gain::NoMoreNodes,
                   Sentence() << "Bypassed the sequence that " << context.link(id) << " reads",
                   Sentence() << "The item at that position is always " << context.link(item) << ".");
}

void concatItemsDirectly(RuleContext& context, NodeId id) {
    WorkingGraph& graph = context.graph;
    const ConcatFromSequence concat = *graph.as<ConcatFromSequence>(id);
    auto items = itemsOf(graph, graph.input(id));
    if (!items || items->empty()) return;
    Patch patch(graph.edits());
    if (concat.newAxis)
        for (ValueId& item : *items)
            item = patch.add(graph.nameOf(id) + "_item", makeOperator(Unsqueeze{Operand(Ints{concat.axis.value()})}),
                             {item});
    patch.replace(graph.output(id), patch.add(graph.nameOf(id), makeOperator(Concat{concat.axis}), *items),
                  Patch::Shapes::Trusted);
    context.commit(patch, id, Gain::NoMoreNodes, Sentence() << context.link(id) << " became a Concat",
                   Sentence() << "The sequence always holds the same tensors, so they can be joined directly.");
}

void splitDirectly(RuleContext& context, NodeId id) {
    WorkingGraph& graph = context.graph;
    const SplitToSequence split = *graph.as<SplitToSequence>(id);
    const auto& sequence = graph.fact(graph.output(id)).sequence;
    const std::optional<int> rank = graph.fact(graph.input(id)).rank();
    const std::vector<Use> readers = graph.edits().uses(graph.output(id));
    if (!sequence || !rank || sequence->items.empty() ||
        !std::ranges::all_of(readers, [&](const Use& use) { return readsOneItem(graph, use.node); }))
        return;
    const bool dropsAxis = !split.sizes.present() && !split.keepAxis;
    Ints sizes;
    for (const Fact& item : sequence->items) {
        const Dim size = dropsAxis ? Dim(1) : item.shape ? (*item.shape)[split.axis.resolve(*rank)] : Dim();
        if (!size.constant()) return;
        sizes.push_back(*size.constant());
    }
    Patch patch(graph.edits());
    const std::vector<ValueId> parts = patch.add(
        graph.nameOf(id),
        {makeOperator(Split{split.axis, Operand(sizes)}), {graph.input(id)}, {0}, std::vector(sizes.size(), true)});
    for (const Use& use : readers) {
        ValueId part = parts[placeOfAccess(graph, use.node, parts.size())];
        if (dropsAxis)
            part = patch.add(graph.nameOf(use.node), makeOperator(Squeeze{Operand(Ints{split.axis.value()})}), {part});
        patch.replace(graph.output(use.node), part);
    }
    context.commit(patch, id, Gain::NoMoreNodes, Sentence() << context.link(id) << " became a Split",
                   Sentence() << "The sizes of its parts are known, and each part is read at a fixed position.");
}

}  // namespace

void bypassSequence(RuleContext& context, NodeId id) {
    const WorkingGraph& graph = context.graph;
    if (readsOneItem(graph, id))
        readItemDirectly(context, id);
    else if (graph.as<ConcatFromSequence>(id))
        concatItemsDirectly(context, id);
    else if (graph.as<SplitToSequence>(id) && !graph.edits().isOutput(graph.output(id)))
        splitDirectly(context, id);
}

}  // namespace graphstep::simplifying
