#include "passes/layout/rewriter.h"

#include "core/ir/dialect.h"
#include "core/ir/error.h"
#include "core/ir/quantization.h"
#include "passes/export/input_defaults.h"
#include "passes/layout/step_words.h"
#include "passes/layout/transform_node.h"
#include "passes/rewrite/rewriter.h"

namespace graphstep {
namespace {

/// To be stepped back through, each change of an input records all the node's inputs.
constexpr std::size_t mostInputsRecorded = 2'000'000;

/// In the middle of CorrectLayout, the nodes still to come expect their inputs as written. A plan that asks for just
/// that gives them their transforms.
Revision withFrontierClosed(const Revision& revision) {
    const History& history = revision.history();
    const Graph& base = *history.base();
    const Revision start = revision.at(StepId(0));
    const auto written = [&](ValueId value) {
        if (!value) return Layout();
        const Value& now = revision.value(value);
        return start.layout(value).defined() || now.change == start.value(value).change ? start.layout(value)
                                                                                        : now.change.from;
    };

    std::vector<bool> waiting(history.nodeCount());
    for (std::size_t step = revision.step().index() + 1; step <= history.lastStep().index(); ++step)
        if (const NodeId node = history.step(StepId(step)).node) waiting[node.index()] = true;
    LayoutPlan plan;
    const Topology topology(base);
    for (const NodeId id : topology.order()) {
        if (!waiting[id.index()]) continue;
        NodePlan& own = plan.nodes.emplace_back(NodePlan{id});
        for (const ValueId input : base.node(id).inputs) own.inputs.push_back({written(input)});
    }
    for (const ValueId output : base.outputs) plan.outputs.push_back({written(output)});
    return Revision(rewriteLayouts(revision, plan));
}

class LayoutRewriter {
public:
    LayoutRewriter(const Revision& start, const LayoutPlan& plan)
        : m_plan(plan), m_edits(start), m_history(m_edits.sharedHistory()), m_now(m_edits.now()),
          m_graph(m_edits.base()), m_defaults(start, m_graph, m_edits.topology()) {
        m_history->finishHalfDone = withFrontierClosed;
        m_history->algorithm = plan.algorithm;
    }

    std::shared_ptr<History> run(const Progress& progress) {
        // What needs no step belongs to step 0, so it goes first.
        const auto needsStep = [&](const LayoutPlan::Given& given) {
            return given.change.changes() ||
                   (m_plan.givenLine >= 0 && m_graph.value(given.value).kind == Value::Kind::Input);
        };
        for (const auto& given : m_plan.given)
            if (!needsStep(given)) m_history->setLayout(given.value, given.layout);
        for (const ValueId input : m_plan.assumed) noteConvention(input);
        for (const auto& given : m_plan.given)
            if (needsStep(given)) supply(given);
        for (std::size_t index = 0; index < m_plan.nodes.size(); ++index) {
            progress.advance(index, m_plan.nodes.size());
            visit(m_plan.nodes[index]);
        }
        std::size_t changing = 0;
        for (std::size_t index = 0; index < m_plan.outputs.size(); ++index) changing += changeOfOutput(index) ? 1 : 0;
        m_edits.requireRoomForOutputs(changing);
        for (std::size_t index = 0; index < m_plan.outputs.size(); ++index)
            if (const auto change = changeOfOutput(index)) deliver(index, *change);
        return m_history;
    }

private:
    void begin(Step::Kind kind, NodeId node, LayoutStep words) {
        Step step{kind, node};
        if (words.value && m_settledAt.contains(words.value)) step.reliesOn.push_back(m_settledAt[words.value]);
        step.explanation = layoutStepWords(std::move(words));
        m_history->beginStep(std::move(step));
    }

    void noteConvention(ValueId input) {
        const auto given = std::ranges::find(m_plan.given, input, &LayoutPlan::Given::value);
        const Layout& written = given->change.changes() ? given->change.from : given->layout;
        m_history->addProblem(
            {Problem::Kind::Warning,
             {},
             input,
             fmt::format("no operator defines its layout, so it is taken to be written as {}, which is "
                         "the format's convention",
                         written.text())});
    }

    void supply(const LayoutPlan::Given& given) {
        begin(
            Step::Kind::Changed, {},
            {.kind = LayoutStep::Kind::Given, .value = given.value, .change = given.change, .line = m_plan.givenLine});
        relay(given.value, given.layout, given.change);
    }

    /// Gives a value its layout, in place.
    void relay(ValueId id, const Layout& layout, const LayoutChange& change) {
        if (layout != m_now.layout(id)) m_history->setLayout(id, layout);
        m_settledAt[id] = m_history->lastStep();
        if (!change.changes()) return;
        Value value = m_now.value(id);
        value.change = {value.change.from.defined() ? value.change.from : change.from, change.to};
        if (!value.origin) value.origin = id;
        value.quantization = quantizationAfter(id, change);
        m_history->setValue(id, std::move(value));
        m_history->setFact(id, changedFact(m_now.fact(id), change));
    }

    /// The value that holds the same elements at the start of this pass. None for a new constant.
    ValueId baseOf(ValueId value) const {
        while (value && value.index() >= m_graph.valueCount()) {
            const NodeId producer = m_now.value(value).producer;
            value = producer && !m_now.node(producer).inputs.empty() ? m_now.node(producer).inputs.front() : ValueId();
        }
        return value;
    }

    /// Starts from the original value, since a blocked layout on the way cannot hold a scale for each channel.
    QuantizationPtr quantizationAfter(ValueId value, const LayoutChange& change) const {
        const ValueId base = baseOf(value);
        if (!base || !m_graph.value(base).quantization) return nullptr;
        const Value& original = m_graph.value(base);
        const Value& now = m_now.value(value);
        const Layout& written = original.origin ? original.change.to : now.origin ? now.change.from : change.from;
        return relaidQuantization(original.quantization, {written, change.to});
    }

    ValueId tensorOf(ValueId value) const { return m_tensorOf.contains(value) ? m_tensorOf.at(value) : value; }

    void noteCopy(ValueId copy, ValueId of) {
        m_tensorOf[copy] = tensorOf(of);
        m_copies[tensorOf(of)].push_back(copy);
    }

    /// The same tensor in another layout, if a transform or a transpose has made it already.
    ValueId copyIn(ValueId value, const Layout& layout) {
        if (!m_plan.shareTransforms) return {};
        if (m_now.layout(tensorOf(value)) == layout) return tensorOf(value);
        const auto& copies = m_copies[tensorOf(value)];
        const auto found = std::ranges::find(copies, layout, [&](ValueId copy) { return m_now.layout(copy); });
        return found == copies.end() ? ValueId() : *found;
    }

    std::vector<PortDecision> decide(const NodePlan& plan) {
        const Node& node = m_now.node(plan.node);
        std::vector<PortDecision> ports;
        for (int position = 0; position < plan.inputs.size(); ++position) {
            const ValueId input = node.inputs[position];
            if (!input) continue;
            PortDecision port{node.inputName(position), m_now.layout(input), plan.inputs[position].previous,
                              plan.inputs[position].layout, "none"};
            if (port.requested.defined() && port.arrives != port.requested)
                port.action = !port.arrives.defined() ? "label" : copyIn(input, port.requested) ? "share" : "transform";
            ports.push_back(std::move(port));
        }
        return ports;
    }

    void visit(const NodePlan& plan) {
        const LayoutStep words{
            .reason = plan.reason, .ports = decide(plan), .line = plan.line, .variables = plan.variables};
        const std::size_t changed = std::ranges::count_if(
            words.ports, [](const PortDecision& port) { return port.action == "label" || port.action == "transform"; });
        if (changed * words.ports.size() > mostInputsRecorded)
            throw Error("the node '{}' needs a change at {} of its {} inputs; the limit for their product is {}",
                        m_now.link(plan.node).text, changed, words.ports.size(), mostInputsRecorded);
        if (plan.cancelled) {
            cancel(plan, words);
            return;
        }
        std::vector<ValueId> inputs = m_now.node(plan.node).inputs;
        const auto replaced = [&](int position) {
            return plan.respelled && std::ranges::any_of(plan.respelled->constants, [&](const auto& constant) {
                       return constant.first == position;
                   });
        };
        for (int position = 0; position < plan.inputs.size(); ++position)
            if (inputs[position] && !replaced(position)) inputs[position] = provide(plan, position, words);
        settle(plan, std::move(inputs), words);
    }

    /// The value that the input must read to get the layout that it requests.
    ValueId provide(const NodePlan& plan, int position, const LayoutStep& ofNode) {
        const ValueId input = m_now.node(plan.node).inputs[position];
        const LayoutChange change{m_now.layout(input), plan.inputs[position].layout};
        if (!change.to.defined() || !change.changes()) return input;
        if (const ValueId copy = change.from.defined() ? copyIn(input, change.to) : ValueId()) return copy;
        LayoutStep words = ofNode;
        words.value = input;
        words.change = change;
        if (!change.from.defined()) {
            words.kind = LayoutStep::Kind::Labelled;
            words.line = m_plan.labelLine;
            begin(Step::Kind::Changed, plan.node, words);
            relay(input, words.change.to, {});
            return input;
        }
        const ValueId result = insertTransform(plan.node, std::move(words));
        Node reader = m_now.node(plan.node);
        reader.inputs[position] = result;
        m_edits.setNode(plan.node, std::move(reader));
        return result;
    }

    ValueId insertTransform(NodeId reader, LayoutStep words) {
        const ValueId input = words.value;
        const LayoutChange change = words.change;
        const Value arriving = m_now.value(input);
        words.kind = LayoutStep::Kind::Inserted;
        words.transform = NodeId(m_history->nodeCount());
        const ValueId base = baseOf(input);
        words.constant = !base || m_defaults.isFixed(base);
        words.line = m_plan.insertLine;
        begin(Step::Kind::Inserted, reader, std::move(words));

        // NNVM names a transform after the producing node, whichever output it reads, and lets names repeat.
        const bool asNnvm = !m_plan.shareTransforms && traitsOf(m_graph.dialect).hasLayoutRules;
        const std::string stem = asNnvm && arriving.producer ? m_now.node(arriving.producer).name : arriving.name;
        const std::string wanted = fmt::format("{}_{}", stem, change.to.text());
        const Fact fact = base && m_defaults.sizesMayVary(base) ? Fact() : m_now.fact(input);
        Respelled transform = transformNode(m_graph, input, fact, change);
        transform.node.transform = change;
        const ValueId result = append(std::move(transform), input, asNnvm ? wanted : m_edits.freshName(wanted), change);
        noteCopy(result, input);
        return result;
    }

    /// Adds a node whose one output is `input` after `change`.
    ValueId append(Respelled added, ValueId input, const std::string& name, const LayoutChange& change) {
        const Value arriving = m_now.value(input);
        const Fact fact = changedFact(m_now.fact(input), change);
        added.node.name = name;
        if (arriving.producer) added.node.scope = m_now.node(arriving.producer).scope;
        Value output{.name = name,
                     .quantization = quantizationAfter(input, change),
                     .origin = arriving.origin ? arriving.origin : input,
                     .change = {arriving.change.from.defined() ? arriving.change.from : change.from, change.to}};
        const ValueId result = m_edits.addNode(std::move(added), std::move(output), fact, change.to);
        relay(result, change.to, {});
        return result;
    }

    void settle(const NodePlan& plan, std::vector<ValueId> inputs, LayoutStep words) {
        const Node before = m_now.node(plan.node);
        bool changed = inputs != m_graph.node(plan.node).inputs || plan.respelled || plan.readerWeights;
        for (std::size_t port = 0; port < plan.outputs.size(); ++port)
            changed = changed || (before.outputs[port] && plan.outputs[port] != m_now.layout(before.outputs[port]));
        if (const auto moved = std::ranges::find_if(plan.outputChanges, &LayoutChange::changes);
            moved != plan.outputChanges.end())
            words.change = *moved;
        // A node whose result stays as it was, such as a reduction, still runs in its data's new layout.
        for (const Request& request : plan.inputs)
            if (!words.change.changes() && (plan.respelled || plan.readerWeights) && request.previous.defined())
                words.change = {request.previous, request.layout};
        words.problem = plan.problem;
        begin(!plan.problem.empty() ? Step::Kind::Problem
              : changed             ? Step::Kind::Changed
                                    : Step::Kind::Unchanged,
              plan.node, std::move(words));
        if (!plan.problem.empty())
            m_history->addProblem({plan.problemIsConflict ? Problem::Kind::Conflict : Problem::Kind::Warning,
                                   plan.node,
                                   {},
                                   plan.problem});

        if (plan.respelled || inputs != before.inputs) {
            Respelled result = plan.respelled.value_or(Respelled{before});
            result.node.name = before.name;
            for (std::size_t position = 0; position < inputs.size(); ++position)
                if (result.node.inputs[position]) result.node.inputs[position] = inputs[position];
            m_edits.setNode(plan.node, std::move(result));
        }
        for (std::size_t port = 0; port < plan.outputs.size(); ++port)
            if (before.outputs[port])
                relay(before.outputs[port], plan.outputs[port],
                      port < plan.outputChanges.size() ? plan.outputChanges[port] : LayoutChange());
        if (plan.reorders) noteCopy(before.outputs[0], inputs[before.meaning.dataInputs[0]]);
        if (plan.readerWeights)
            reorderFeatures(*plan.readerWeights, inputs[before.meaning.dataInputs[0]], before.outputs[0]);
        if (plan.infersAgain) m_edits.inferAgain(plan.node);
    }

    /// The rows hold the elements of the tensor that was flattened, in its new order.
    void reorderFeatures(const ReorderedWeights& weights, ValueId flattened, ValueId rows) {
        const Value source = m_now.value(flattened);
        Value value = m_now.value(rows);
        value.origin = source.origin ? source.origin : flattened;
        const Layout& layout = m_now.layout(flattened);
        value.change = source.change.from.defined() ? source.change : LayoutChange{layout, layout};
        m_history->setValue(rows, std::move(value));

        Node layer = m_now.node(weights.layer);
        const ValueId old = layer.inputs[weights.position];
        const std::string name = fmt::format("{}_{}", m_now.value(old).name, m_now.layout(flattened).text());
        layer.inputs[weights.position] = m_edits.addConstant(name, weights.weight);
        m_history->setLayout(layer.inputs[weights.position], m_now.layout(old));
        m_edits.setNode(weights.layer, std::move(layer));
    }

    void cancel(const NodePlan& plan, LayoutStep words) {
        const Node node = m_now.node(plan.node);
        const ValueId input = words.value = node.inputs[node.meaning.dataInputs[0]];
        const ValueId output = node.outputs[0];
        words.kind = LayoutStep::Kind::Cancelled;
        words.change = {plan.inputs[node.meaning.dataInputs[0]].previous, m_now.layout(output)};
        begin(Step::Kind::Removed, plan.node, std::move(words));
        m_edits.replaceUses(output, input, m_edits.uses(output));
        m_edits.erase(plan.node);
    }

    std::optional<LayoutChange> changeOfOutput(std::size_t index) const {
        LayoutChange change{m_now.layout(m_now.outputs()[index]), m_plan.outputs[index].layout};
        if (!change.from.defined() || !change.to.defined() || !change.changes()) return std::nullopt;
        return change;
    }

    void deliver(std::size_t index, const LayoutChange& change) {
        const ValueId output = m_now.outputs()[index];
        ValueId result = copyIn(output, change.to);
        if (result)
            begin(Step::Kind::Changed, {}, {.kind = LayoutStep::Kind::Delivered, .value = result});
        else
            result = insertTransform({}, {.value = output, .change = change});
        m_edits.setOutput(index, result);
    }

    const LayoutPlan& m_plan;
    Rewriter m_edits;
    std::shared_ptr<History> m_history;
    const Revision& m_now;
    const Graph& m_graph;
    InputDefaults m_defaults;
    std::unordered_map<ValueId, ValueId>
        m_tensorOf;  ///< For a copy in another layout, the first value with its elements.
    std::unordered_map<ValueId, std::vector<ValueId>> m_copies;
    std::unordered_map<ValueId, StepId> m_settledAt;
};

}  // namespace

std::shared_ptr<History> rewriteLayouts(const Revision& start, const LayoutPlan& plan, const Progress& progress) {
    return LayoutRewriter(start, plan).run(progress);
}

}  // namespace graphstep
