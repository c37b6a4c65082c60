#include "passes/convert/control_flow.h"

#include "core/formats/format.h"
#include "core/ops/control/if.h"
#include "core/ops/control/loop.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/squeeze.h"
#include "passes/convert/node_converter.h"
#include "passes/rewritten_model.h"

namespace graphstep::converting {
namespace {

using simplifying::WorkingGraph;
using Values = std::vector<ValueId>;

/// A converted subgraph, ready to be copied into another graph.
struct Body {
    Body(const Node& owner, int index, Revision converted)
        : end(std::move(converted)), graph(rewrittenModel({}, end).graph),
          arguments(regionOf(owner, index).graph->inputs) {
        const Region region = regionOf(owner, index);
        for (std::size_t place = 0; place < region.captures.size(); ++place)
            if (const ValueId inner = region.graph->captures[place]; !graph->value(inner).weight)
                captures[inner] = owner.inputs[owner.portCount() + region.captures[place]];
        for (std::size_t step = 1; step <= end.step().index(); ++step)
            if (const auto* node = dynamic_cast<const Conversion*>(end.history().step(StepId(step)).explanation.get()))
                differences.insert(node->differences.begin(), node->differences.end());
    }

    Revision end;
    GraphPtr graph;
    Values arguments;
    /// The outer value for each that is not a constant.
    std::map<ValueId, ValueId> captures;
    std::set<std::string> differences;
};

/// Builds a subgraph in the target's dialect, with the given inputs.
class SubgraphBuilder {
public:
    SubgraphBuilder(const OperatorSet& target, const std::string& name, const std::vector<Fact>& facts)
        : m_edits(Revision(historyWithInputs(target, name, facts))), inputs(m_edits.now().inputs()) {}

    /// `passed` gives the input that stands for an outer value.
    Values insert(const Body& body, const Values& arguments, const std::function<ValueId(ValueId)>& passed) {
        std::map<ValueId, ValueId> bound;
        for (std::size_t index = 0; index < body.arguments.size(); ++index)
            bound[body.arguments[index]] = arguments.at(index);
        for (const auto& [inner, outer] : body.captures) bound[inner] = passed(outer);
        return edit([&](Patch& patch) { return patch.insert(*body.graph, bound, body.end); });
    }
    template <class Family>
    ValueId add(Family family, const Values& data) {
        return edit([&](Patch& patch) {
            return Values{patch.add(m_edits.base().name, makeOperator(std::move(family)), data)};
        })[0];
    }
    ValueId constant(const Tensor& tensor) {
        return edit([&](Patch& patch) { return Values{patch.constant("constant", tensor)}; })[0];
    }
    ValueId withRank(ValueId oneElement, int rank) {
        return m_edits.fact(oneElement).rank() == rank ? oneElement
                                                       : add(Reshape{Operand(Ints(rank, 1))}, {oneElement});
    }

    /// Each output gets a node of its own, as runtimes expect. With `capturesInputs` it has no arguments.
    Region finish(Values outputs, bool capturesInputs = false) {
        for (ValueId& output : outputs)
            if (!m_edits.now().value(output).producer || std::ranges::count(outputs, output) > 1)
                output = edit([&](Patch& patch) { return Values{copyOf(patch, m_edits, "copy", output)}; })[0];
        m_edits.history().setOutputs(std::move(outputs));
        Graph graph = *rewrittenModel({}, m_edits.now()).graph;
        Region region;
        if (capturesInputs) graph.captures = std::exchange(graph.inputs, {});
        for (const ValueId id : graph.captures) {
            graph.value(id).kind = Value::Kind::Captured;
            region.captures.push_back(static_cast<int>(region.captures.size()));
        }
        region.graph = std::make_shared<const Graph>(std::move(graph));
        return region;
    }

private:
    static HistoryPtr historyWithInputs(const OperatorSet& target, const std::string& name,
                                        const std::vector<Fact>& facts) {
        auto graph = std::make_shared<Graph>();
        std::tie(graph->name, graph->dialect, graph->version) = std::tuple(name, target.dialect, target.version);
        for (const Fact& fact : facts)
            graph->addInput(fmt::format("{}_input{}", name, graph->inputs.size()), {fact.dtype, fact.shape});
        auto history = std::make_shared<History>(graph);
        for (const ValueId id : graph->inputs) history->setFact(id, graph->value(id).stored);
        return history;
    }

    Values edit(const std::function<Values(Patch&)>& build) {
        Patch patch(m_edits);
        Values results = build(patch);
        patch.commit({}, nullptr);
        return results;
    }

    Rewriter m_edits;

public:
    const Values inputs;
};

class OwnerConverter {
public:
    OwnerConverter(WorkingGraph& graph, NodeId id, const std::vector<Revision>& subgraphs)
        : m_graph(graph), m_id(id), m_node(graph.node(id)), m_name(graph.nameOf(id)),
          m_target(graph.edits().operators()), m_patch(graph.edits()) {
        for (const Revision& end : subgraphs)
            for (const auto& [inner, outer] :
                 m_bodies.emplace_back(m_node, static_cast<int>(m_bodies.size()), end).captures)
                if (std::ranges::count(m_captured, outer) == 0) m_captured.push_back(outer);
        for (const int position : m_node.meaning.dataInputs)
            m_data.push_back(position < 0 ? ValueId() : m_node.inputs[position]);
        for (const Values* values : {&m_node.inputs, &m_node.outputs})
            for (const ValueId value : *values)
                if (value && graph.fact(value).sequence) throw Error("it passes a sequence");
    }

    void convert() {
        const Operator& op = *m_node.meaning.op;
        const bool hasWhile = recordWithSubgraphs(m_target, FamilyOperator(While{})).has_value();
        Values results;
        if (const auto* branches = op.as<If>())
            results = branch(*branches, !hasWhile);
        else if (const auto* loop = op.as<Loop>(); loop && hasWhile)
            results = loopAsWhile(*loop);
        else if (const auto* repeated = op.as<While>())
            results = hasWhile ? whileAgain(*repeated) : whileAsLoop(*repeated);
        else
            throw Error("{} has no operator for this {}", formatNamed(m_target.dialect)->title, op.family());
        for (std::size_t index = 0; index < m_node.outputs.size(); ++index)
            if (m_node.outputs[index])
                m_patch.replace(m_node.outputs[index], results.at(index), Patch::Shapes::Trusted);
        m_patch.erase(m_id);
        m_patch.eraseOrphans([&](NodeId other) { return m_graph.isRemovable(other); });
        auto step = std::make_shared<Conversion>();
        std::tie(step->name, step->type, step->parts) = std::tuple(m_name, m_node.source->type, m_patch.addedTypes());
        step->remarks = {"Each of its subgraphs has its own list of steps."};
        for (const Body& body : m_bodies) step->differences.insert(body.differences.begin(), body.differences.end());
        m_patch.commit(m_id, std::move(step));
    }

private:
    const Body& bodyOf(const Region& region) const {
        const auto regions = m_node.source->regions();
        return m_bodies.at(
            std::ranges::find(regions, region.graph, [](const auto& each) { return each.second.graph; }) -
            regions.begin());
    }
    std::vector<Fact> factsOf(const Values& values) const {
        std::vector<Fact> facts;
        for (const ValueId id : values) facts.push_back(id ? m_patch.fact(id) : Fact());
        return facts;
    }
    /// What holds for a loop's state in every iteration.
    static std::vector<Fact> argumentFacts(const Body& body) {
        std::vector<Fact> facts;
        for (const ValueId id : body.arguments) facts.push_back(body.end.fact(id));
        return facts;
    }
    /// For a subgraph whose last inputs are the captured values.
    std::function<ValueId(ValueId)> passedTo(const SubgraphBuilder& builder) const {
        return [this, &builder](ValueId outer) {
            return *(builder.inputs.end() - (m_captured.end() - std::ranges::find(m_captured, outer)));
        };
    }
    template <class T>
    static std::vector<T> joined(std::vector<T> first, const std::vector<T>& second) {
        first.insert(first.end(), second.begin(), second.end());
        return first;
    }
    ValueId asScalar(ValueId value) {
        return m_patch.fact(value).rank() == 0
                   ? value
                   : m_patch.add(m_name + "_scalar", makeOperator(Reshape{Operand(Ints())}), {value});
    }

    template <class Family>
    Values addOwner(Family family, Values inputs, std::size_t captureCount, const std::vector<Fact>& results) {
        Node node{.name = m_name,
                  .inputs = std::move(inputs),
                  .captureCount = static_cast<int>(captureCount),
                  .source = std::make_shared<const Source>(
                      recordWithSubgraphs(m_target, FamilyOperator(std::move(family))).value())};
        node.outputs.resize(results.size(), ValueId(0));
        node.meaning = meaningOf(node, std::vector<WeightPtr>(node.inputs.size()), {});
        if (node.meaning.status != Meaning::Status::Whole) throw Error("{}", node.meaning.problem);
        std::vector<Value> outputs;
        for (const Fact& fact : results) outputs.push_back({.stored = {fact.dtype, fact.shape}});
        return m_patch.add(std::move(node), std::move(outputs));
    }

    Values branch(const If& op, bool captures) {
        if (m_patch.fact(m_data[0]).dtype != DType::Bool) throw Error("its condition is not a boolean");
        const Values passed = joined(Values(m_data.begin() + 1, m_data.end()), m_captured);
        const auto build = [&](const Region& region, const char* name) {
            SubgraphBuilder builder(m_target, m_name + name, factsOf(passed));
            return builder.finish(builder.insert(bodyOf(region), builder.inputs, passedTo(builder)), captures);
        };
        std::vector<Fact> results = factsOf(m_node.outputs);
        for (std::size_t index = 0; index < results.size(); ++index)
            if (const Revision& end = bodyOf(op.thenBranch).end; results[index].dtype == DType::Unknown)
                results[index].dtype = end.fact(end.outputs().at(index)).dtype;
        return addOwner(If{build(op.thenBranch, "_then"), build(op.elseBranch, "_else")}, joined({m_data[0]}, passed),
                        captures ? passed.size() : 0, results);
    }

    Values whileAgain(const While& op) {
        const std::vector<Fact> state = argumentFacts(bodyOf(op.body));
        const auto build = [&](const Region& region, const char* name) {
            SubgraphBuilder builder(m_target, m_name + name, state);
            return builder.finish(builder.insert(bodyOf(region), builder.inputs, passedTo(builder)));
        };
        return addOwner(While{build(op.condition, "_condition"), build(op.body, "_body")}, m_data, 0, state);
    }

    /// The body also works out the condition of the next iteration.
    Values whileAsLoop(const While& op) {
        const Body& test = bodyOf(op.condition);
        const std::vector<Fact> state = argumentFacts(bodyOf(op.body));
        SubgraphBuilder builder(m_target, m_name + "_body",
                                joined({Fact::of(DType::Int64, {}), Fact::of(DType::Bool, {})}, state));
        const Values next = builder.insert(bodyOf(op.body), Values(builder.inputs.begin() + 2, builder.inputs.end()),
                                           passedTo(builder));
        const ValueId goesOn = builder.withRank(builder.insert(test, next, passedTo(builder)).at(0), 0);
        std::map<ValueId, ValueId> first;
        for (std::size_t index = 0; index < m_data.size(); ++index) first[test.arguments.at(index)] = m_data[index];
        const ValueId starts = m_patch.insert(*test.graph, first, test.end).at(0);
        const bool isScalar = test.end.fact(test.end.outputs().at(0)).rank() == 0;
        return addOwner(Loop{builder.finish(joined({goesOn}, next))},
                        joined({ValueId(), isScalar ? starts : asScalar(starts)}, m_data), 0, state);
    }

    /// The state is the iteration, the condition, the limit, the loop's own state, what is stacked, and what is
    /// captured.
    Values loopAsWhile(const Loop& op) {
        constexpr std::ptrdiff_t counters = 3;
        const Body& body = bodyOf(op.body);
        const auto given = [&](const Operand& operand, const Tensor& otherwise) {
            return operand.present() ? asScalar(m_node.inputs[operand.input()])
                                     : m_patch.constant(m_name + "_start", otherwise);
        };
        Values first{m_patch.constant(m_name + "_iteration", Tensor::scalar<std::int64_t>(0)),
                     given(op.condition, Tensor::scalar(1).cast(DType::Bool)),
                     given(op.limit, Tensor::scalar<std::int64_t>(INT64_MAX))};
        const std::vector<Fact> own = argumentFacts(body);
        std::vector<Fact> state = joined(factsOf(first), std::vector(own.begin() + 2, own.end()));
        first = joined(first, m_data);
        for (std::size_t index = 1 + m_data.size(); index < body.end.outputs().size(); ++index) {
            const Fact& item = body.end.fact(body.end.outputs()[index]);
            if (!item.extents())
                throw Error("it stacks results of the shape {}, which is not fixed", item.displayShape());
            first.push_back(
                m_patch.constant(m_name + "_stack", Tensor::zeros(item.dtype, joined(Extents{0}, *item.extents()))));
            state.push_back({item.dtype, joined(Shape{Dim()}, *item.shape)});
        }
        const std::size_t changing = state.size();
        first = joined(first, m_captured);
        state = joined(state, factsOf(m_captured));

        SubgraphBuilder test(m_target, m_name + "_condition", state);
        const ValueId isBelowLimit = test.add(Elementwise{BinaryFunction::Less}, {test.inputs[0], test.inputs[2]});
        const Region condition =
            test.finish({test.add(Elementwise{BinaryFunction::And}, {isBelowLimit, test.inputs[1]})});

        SubgraphBuilder step(m_target, m_name + "_body", state);
        Values next = step.inputs;
        const Values counts{step.withRank(next[0], own[0].rank().value_or(0)),
                            step.withRank(next[1], own[1].rank().value_or(0))};
        const Values results =
            step.insert(body, joined(counts, Values(next.begin() + counters, next.end())), passedTo(step));
        next[0] = step.add(Elementwise{BinaryFunction::Add}, {next[0], step.constant(Tensor::scalar<std::int64_t>(1))});
        if (op.condition.present()) next[1] = step.withRank(results[0], 0);
        for (std::size_t index = counters; index < changing; ++index) {
            const ValueId result = results[index - counters + 1];
            next[index] = index - counters < m_data.size()
                              ? result
                              : step.add(Concat{}, {next[index], step.add(Unsqueeze{Operand(Ints{0})}, {result})});
        }
        const Values last = addOwner(While{condition, step.finish(next)}, first, 0, state);
        return {last.begin() + counters, last.end()};
    }

    WorkingGraph& m_graph;
    NodeId m_id;
    Node m_node;
    std::string m_name;
    const OperatorSet& m_target;
    Patch m_patch;
    std::vector<Body> m_bodies;
    Values m_data;
    /// The outer values, other than constants, that any subgraph reads.
    Values m_captured;
};

/// Within one dialect the node keeps its form, and at most gets another version.
void keepOwner(WorkingGraph& graph, NodeId id, const std::vector<Revision>& subgraphs) {
    const OperatorSet& target = graph.edits().operators();
    Node node = graph.node(id);
    if (node.source->body || !node.source->domain.empty()) throw Error("it is not a standard operator");
    if (traitsOf(target.dialect).hasOpsets && node.source->version != target.version) {
        Source source = *node.source;
        source.version = target.version;
        node.source = std::make_shared<const Source>(std::move(source));
        const OperatorPtr before = node.meaning.op;
        graph.edits().bindAgain(node);
        if (node.meaning.status != Meaning::Status::Whole || !node.meaning.op->equals(*before))
            throw Error("it means something else at opset {}", target.version);
    }
    std::vector<std::pair<int, Graph>> converted;
    for (const Revision& end : subgraphs) converted.emplace_back(static_cast<int>(converted.size()), *end.graph());
    graph.setSubgraphs(id, converted,
                       explained(Sentence() << "Converted the subgraphs of " << graph.now().link(id),
                                 Sentence() << "Each has its own list of steps."));
    Node edited = graph.node(id);
    Source source = *edited.source;
    source.version = node.source->version;
    edited.source = std::make_shared<const Source>(std::move(source));
    graph.edits().setNode(id, std::move(edited));
}

}  // namespace

void convertOwner(WorkingGraph& graph, NodeId id, const std::vector<Revision>& subgraphs) {
    if (graph.node(id).source->dialect == graph.edits().operators().dialect) return keepOwner(graph, id, subgraphs);
    OwnerConverter(graph, id, subgraphs).convert();
}

}  // namespace graphstep::converting
