#include "passes/layout/classic_planner.h"

#include "core/ir/error.h"
#include "core/ops/layout_question.h"
#include "core/ops/nn/softmax.h"
#include "core/ops/shape/identity.h"
#include "passes/layout/candidates.h"
#include "passes/layout/classic_rules.h"
#include "passes/layout/relayout.h"

#include <fmt/format.h>

#include "core/ir/dialect.h"
#include <array>

namespace graphstep {
namespace {

constexpr std::array classicAlgorithm{
    "give each variable the caller's layout, or else the previous run's",
    "for each node, producers first:",
    "    arriving = the layouts that its inputs have now",
    "    previous = the layouts that they had after the previous run",
    "    requested, outputs = rule(arriving, previous)",
    "    for each input:",
    "        if arriving is undefined: label the producer with requested",
    "        else if arriving is not requested: insert a transform",
    "    if the rule would change the result, or cannot be met: report it",
    "    give the outputs their layouts",
    "store every layout for the next run",
};
constexpr int classicGivenLine = 0;
constexpr int classicLabelLine = 6;
constexpr int classicInsertLine = 7;
constexpr int classicReportLine = 8;
constexpr int classicOutputsLine = 9;

std::string layoutListText(const std::vector<ValueId>& values, const std::vector<Layout>& layouts) {
    Strings words;
    for (std::size_t index = 0; index < values.size(); ++index)
        if (values[index]) words.push_back(layouts[index].defined() ? layouts[index].text() : "undefined");
    return fmt::format("{}", fmt::join(words, ", "));
}

void reportClassic(NodePlan& plan, std::string problem, bool isConflict) {
    if (!plan.problem.empty() && (plan.problemIsConflict || !isConflict)) return;
    plan.problem = std::move(problem);
    plan.problemIsConflict = isConflict;
}

LayoutOptions operatorOptionsOf(LayoutOptions options, bool native) {
    if (native) options.inputs.clear();
    options.outputs.clear();
    return options;
}

/// Each rule is asked twice: about what arrives, and about what arrived in the graph as it was loaded. The difference
/// tells how the outputs change, and whether the original would have changed the result.
class ClassicSweep {
public:
    ClassicSweep(const Revision& inferred, const LayoutOptions& options)
        : m_inferred(inferred), m_graph(inferred.graph()), m_topology(*m_graph), m_options(options),
          m_native(traitsOf(m_graph->dialect).hasLayoutRules && !options.to.defined() && options.pins.empty()),
          m_operatorOptions(operatorOptionsOf(options, m_native)),
          m_choices(inferred, *m_graph, m_topology, m_operatorOptions), m_tensors(m_graph->valueCount()),
          m_planOf(m_graph->nodeCount(), -1) {}

    LayoutPlan plan(const Progress& progress) {
        m_plan = {.assumed = m_choices.written().assumed,
                  .shareTransforms = false,
                  .algorithm = {classicAlgorithm.begin(), classicAlgorithm.end()},
                  .givenLine = classicGivenLine,
                  .labelLine = classicLabelLine,
                  .insertLine = classicInsertLine};
        giveVariables();
        for (const NodeId id : m_topology.order()) {
            progress.advance(m_topology.position(id), m_topology.order().size());
            const Node& node = m_graph->node(id);
            if (node.outputs.empty() || !node.outputs[0] || !isVariable(node.outputs[0])) visit(id);
        }
        requestOutputs();
        return std::move(m_plan);
    }

private:
    struct Tracked {
        Layout now;
        /// The layout of the same elements in the graph as loaded, in which InferShape saw them.
        Layout was;
        /// It follows a transform that the graph as loaded lacked, so what InferShape said of it no longer holds.
        bool outdated = false;
        std::string mismatch;  ///< Why it cannot have the layout that the caller gives it.
    };

    bool isVariable(ValueId id) const { return !m_graph->value(id).producer || m_graph->value(id).weight; }
    Layout previous(ValueId id) const {
        return !id ? Layout() : m_native ? m_graph->value(id).storedLayout : m_choices.written().values[id.index()];
    }

    ValueId named(const std::string& name, const std::vector<ValueId>& offered, std::string_view kind) const {
        Strings names;
        for (const ValueId id : offered) {
            if (m_graph->value(id).name == name) return id;
            names.push_back(m_graph->value(id).name);
        }
        const ValueId weight = m_native && kind == "input" ? m_graph->findValue(name) : ValueId();
        if (weight && isVariable(weight)) return weight;
        throw Error("the model has no {} '{}'; it has {}", kind, name, fmt::join(names, ", "));
    }

    /// Why the tensor cannot take a layout; empty if it can, or if its shape is not known. An input that is `supplied`
    /// in blocks has whole ones.
    std::string whyUnfit(ValueId id, const Layout& layout, bool supplied = false) const {
        const Tracked& tensor = m_tensors[id.index()];
        const Fact& fact = m_inferred.fact(id);
        if (!fact.shape || tensor.outdated) return {};
        try {
            if (fact.rank() != tensor.was.rank()) throw Error("{} has {} axes", tensor.was.text(), tensor.was.rank());
            LayoutChange{tensor.was, layout}.apply(*fact.shape);
            if (!supplied && !m_native && layout != tensor.now) requireBlocksDivide(fact, {tensor.was, layout});
        } catch (const Error& error) {
            return fmt::format("'{}' is {} and cannot be {}: {}", m_graph->value(id).name, fact.displayShape(),
                               layout.text(), error.what());
        }
        return {};
    }

    void giveVariables() {
        for (const ValueId id : m_graph->values())
            if (isVariable(id)) m_tensors[id.index()] = {previous(id), previous(id)};
        for (const auto& [name, layout] : m_options.inputs) {
            const ValueId id = named(name, m_graph->inputs, "input");
            Tracked& tensor = m_tensors[id.index()];
            if (!layout.defined()) continue;
            if (!tensor.was.defined()) tensor.was = m_choices.written().values[id.index()];
            if (!m_native && !tensor.was.convertibleTo(layout) && tensor.was.defined())
                throw Error("'{}' is written as {}, which does not convert to {}", name, tensor.was.text(),
                            layout.text());
            // A weight's elements stay as they are, so there the caller only names their order.
            if (!tensor.was.convertibleTo(layout) || m_graph->value(id).weight) tensor.was = layout;
            tensor.now = layout;
            tensor.mismatch = whyUnfit(id, layout, true);
        }
        for (const ValueId id : m_graph->values())
            if (const Tracked& tensor = m_tensors[id.index()]; tensor.now.defined())
                m_plan.given.push_back({id, tensor.now, {tensor.was, tensor.now}});
    }

    std::vector<Layout> layoutsOf(const std::vector<ValueId>& values, Layout Tracked::* which) const {
        std::vector<Layout> layouts;
        for (const ValueId id : values) layouts.push_back(id ? m_tensors[id.index()].*which : Layout());
        return layouts;
    }

    std::vector<Layout> previousOf(const std::vector<ValueId>& values) const {
        std::vector<Layout> layouts;
        for (const ValueId id : values) layouts.push_back(previous(id));
        return layouts;
    }

    void visit(NodeId id) {
        const Node& node = m_graph->node(id);
        const std::vector<Layout> arriving = layoutsOf(node.inputs, &Tracked::now);
        const bool forced =
            m_choices.isPinned(node) || (m_options.to.defined() && definedLayout(m_inferred, node).defined());
        std::string_view rule = "asked for";
        NodePlan plan = forced ? std::move(m_choices.candidates(id).plans.front()) : byRule(id, arriving, rule);
        plan.outputChanges.resize(node.outputs.size());

        std::vector<Layout> requested;
        for (std::size_t position = 0; position < node.inputs.size(); ++position) {
            if (node.inputs[position]) meet(plan, node.inputs[position], plan.inputs[position].layout);
            requested.push_back(plan.inputs[position].layout);
        }
        for (std::size_t port = 0; port < node.outputs.size(); ++port) {
            const Layout& now = plan.outputs[port];
            LayoutChange& change = plan.outputChanges[port];
            if (node.outputs[port])
                m_tensors[node.outputs[port].index()] = {now, change.changes() ? change.from : now, plan.infersAgain};
            if (plan.infersAgain) change = {};
        }
        plan.line = plan.problem.empty() ? classicOutputsLine : classicReportLine;
        plan.variables = {{"node", m_inferred.link(id).text},
                          {"rule", std::string(rule)},
                          {"arriving", layoutListText(node.inputs, arriving)},
                          {"previous", layoutListText(node.inputs, previousOf(node.inputs))},
                          {"requested", layoutListText(node.inputs, requested)},
                          {"outputs", layoutListText(node.outputs, plan.outputs)}};
        m_planOf[id.index()] = std::ssize(m_plan.nodes);
        m_plan.nodes.push_back(std::move(plan));
    }

    NodePlan byRule(NodeId id, const std::vector<Layout>& arriving, std::string_view& rule) {
        const Node& node = m_graph->node(id);
        const std::vector<Layout> last = previousOf(node.inputs);
        const std::vector<Layout> was = layoutsOf(node.inputs, &Tracked::was);
        ClassicAnswer answer = classicRule(m_inferred, node, arriving, last, previousOf(node.outputs));
        ClassicAnswer before = classicRule(m_inferred, node, was, last, previousOf(node.outputs));
        const auto isMet = [](const Layout& had, const Layout& requested) {
            return !had.defined() || had == requested;
        };
        const bool wasCorrect = std::ranges::equal(was, before.requested, isMet);
        rule = answer.rule;

        NodePlan plan{.node = id, .reason = answer.reason};
        if (!canFollow(node, answer, before) || (!m_native && !wasCorrect)) {
            reportDeparture(plan, answer, before);
            // A model of another dialect is right as written, whatever letters its operators would use.
            if (!m_native) before = {was, previousOf(node.outputs)};
            answer = before;
        }
        for (std::size_t position = 0; position < was.size(); ++position) {
            const ValueId input = node.inputs[position];
            // What the rule does not speak of, such as a parameter, must stay as it was.
            const bool spokenOf = node.meaning.isData(static_cast<int>(position));
            plan.inputs.push_back({(spokenOf ? answer : before).requested[position], last[position]});
            if (input && !was[position].defined() && before.requested[position] != plan.inputs.back().layout)
                avoidFalseLabel(plan, input, before.requested[position], plan.inputs.back().layout);
            plan.infersAgain = plan.infersAgain || (input && m_tensors[input.index()].outdated);
        }
        plan.infersAgain = plan.infersAgain || (m_native && !wasCorrect);
        plan.outputs = answer.outputs;
        for (std::size_t port = 0; port < node.outputs.size(); ++port) {
            const bool converts = before.outputs[port].convertibleTo(answer.outputs[port]);
            plan.outputChanges.push_back(converts ? LayoutChange{before.outputs[port], answer.outputs[port]}
                                                  : LayoutChange());
        }
        if (m_native && node.meaning.op) matchOriginal(plan);
        return plan;
    }

    /// Whether the node gives the same result, in another layout, from what the rule requests.
    bool canFollow(const Node& node, const ClassicAnswer& answer, const ClassicAnswer& before) const {
        if (!answer.follows || !before.follows) return false;
        if (answer.requested == before.requested) return m_native;
        const int data = node.meaning.dataInputs[0];
        if (node.meaning.op->as<Softmax>()) {
            const LayoutQuestion question(PortFacts(m_inferred, node),
                                          {before.requested[data], answer.requested[data]});
            const LayoutAnswer moved = ask(*node.meaning.op, question);
            return moved && moved.op->equals(*node.meaning.op);
        }
        for (std::size_t position = 0; !m_native && position < node.inputs.size(); ++position)
            if (const ValueId input = node.inputs[position]; input && m_tensors[input.index()].was.defined())
                if (!whyUnfit(input, answer.requested[position]).empty()) return false;
        return true;
    }

    /// Says so where the node is given the layouts that it was written for, and the original would have done otherwise.
    void reportDeparture(NodePlan& plan, const ClassicAnswer& answer, const ClassicAnswer& before) const {
        const Node& node = m_graph->node(plan.node);
        if (m_native && !before.error.empty())
            return reportClassic(plan, answer.error.empty() ? before.error : answer.error, true);
        const auto differing = std::ranges::mismatch(answer.requested, before.requested);
        if (differing.in1 == answer.requested.end()) return;
        plan.reason = fmt::format("gives the right result only from {}", differing.in2->text());
        if (m_native && !answer.error.empty())
            reportClassic(plan,
                          fmt::format("NNVM would abort: {}. It is given {}, which it was written for", answer.error,
                                      differing.in2->text()),
                          false);
        else if (m_native || (node.meaning.op && node.meaning.op->as<Softmax>()))
            reportClassic(plan,
                          fmt::format("NNVM would let it take {} as it arrives, which changes its result. It is given "
                                      "{}, which it was written for",
                                      differing.in1->text(), differing.in2->text()),
                          false);
    }

    /// A label moves no element, so it is false for a tensor that already exists in the layout `actual`.
    void avoidFalseLabel(NodePlan& plan, ValueId id, const Layout& actual, const Layout& requested) {
        const Value& value = m_graph->value(id);
        if (!actual.defined() || m_tensors[id.index()].now.defined()) return;
        if (value.kind == Value::Kind::Weight && !value.weight && !value.stored.shape) {
            plan.infersAgain = true;  // It does not exist yet.
            return;
        }
        if (isVariable(id))
            m_plan.given.push_back({id, actual});
        else if (const std::ptrdiff_t producer = m_planOf[value.producer.index()]; producer >= 0)
            m_plan.nodes[producer].outputs[std::ranges::find(m_graph->node(value.producer).outputs, id) -
                                           m_graph->node(value.producer).outputs.begin()] = actual;
        m_tensors[id.index()].now = m_tensors[id.index()].was = actual;
        reportClassic(
            plan,
            fmt::format("NNVM would label '{}' as {} although its elements are in {}, so it is converted instead",
                        value.name, requested.text(), actual.text()),
            false);
    }

    /// Two quirks: a dropout's mask gets no layout, and some operators never compare their inputs' layouts.
    void matchOriginal(NodePlan& plan) const {
        const Node& node = m_graph->node(plan.node);
        if (node.meaning.op->as<Dropout>() && node.outputs.size() > 1 && node.outputs[1] &&
            m_topology.uses(node.outputs[1]).empty())
            plan.outputs[1] = {};
        if (node.source->type != "concatenate" && node.source->type != "elemwise_sum") return;
        Layout first;
        for (const Request& request : plan.inputs) {
            if (!first.defined()) first = request.layout;
            if (request.layout.defined() && request.layout != first)
                reportClassic(
                    plan,
                    fmt::format("it combines {} with {} by position, and NNVM's rule does not make them agree",
                                first.text(), request.layout.text()),
                    true);
        }
    }

    /// What the rewriter will do for one input: label it or transform it.
    void meet(NodePlan& plan, ValueId id, Layout& requested) {
        Tracked& tensor = m_tensors[id.index()];
        if (!tensor.mismatch.empty()) reportClassic(plan, std::exchange(tensor.mismatch, {}), true);
        if (!requested.defined() || requested == tensor.now) return;
        if (!tensor.now.defined()) {
            tensor.now = tensor.was = requested;
        } else if (tensor.now.without(requested.primals()).defined() ||
                   (m_native && !tensor.now.convertibleTo(requested))) {
            reportClassic(plan,
                          fmt::format("it needs {}, but '{}' is {}, and no transform converts one to the other",
                                      requested.text(), m_graph->value(id).name, tensor.now.text()),
                          true);
            requested = tensor.now;
        } else if (std::string mismatch = whyUnfit(id, requested); !mismatch.empty()) {
            reportClassic(plan, std::move(mismatch), true);
        }
    }

    /// NNVM leaves an output in whatever layout it ends up.
    void requestOutputs() {
        for (const ValueId id : m_graph->outputs)
            m_plan.outputs.push_back({m_native ? Layout() : previous(id), previous(id)});
        for (const auto& [name, layout] : m_options.outputs) {
            const ValueId id = named(name, m_graph->outputs, "output");
            if (!layout.defined()) continue;
            if (const Layout& now = m_tensors[id.index()].now; !now.convertibleTo(layout))
                throw Error("the output '{}' is {}, which does not convert to {}", name, now.text(), layout.text());
            if (const std::string mismatch = whyUnfit(id, layout); !mismatch.empty()) throw Error("{}", mismatch);
            m_plan.outputs[std::ranges::find(m_graph->outputs, id) - m_graph->outputs.begin()].layout = layout;
        }
    }

    const Revision& m_inferred;
    GraphPtr m_graph;
    Topology m_topology;
    const LayoutOptions& m_options;
    /// The previous run is the one that the file stores, if any. Otherwise the layouts as written stand in for it.
    bool m_native;
    LayoutOptions m_operatorOptions;
    LayoutChoices m_choices;
    std::vector<Tracked> m_tensors;
    std::vector<std::ptrdiff_t> m_planOf;  ///< By node index.
    LayoutPlan m_plan;
};

}  // namespace

LayoutPlan planClassic(const Revision& inferred, const LayoutOptions& options, const Progress& progress) {
    return ClassicSweep(inferred, options).plan(progress);
}

}  // namespace graphstep
