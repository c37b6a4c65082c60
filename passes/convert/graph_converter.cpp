#include "passes/convert/graph_converter.h"

#include "core/formats/format.h"
#include "core/ir/dim/quantity_text.h"
#include "core/ir/input_default.h"
#include "core/ops/control/if.h"
#include "passes/convert/control_flow.h"
#include "passes/convert/fusions.h"
#include "passes/convert/int8_fusion.h"
#include "passes/convert/node_converter.h"
#include "passes/simplify/rules.h"

namespace graphstep::converting {
namespace {

using namespace simplifying;

/// These find operators that the target has and the source may lack, before their parts are converted one by one.
constexpr std::string_view rulesBefore[] = {"dead-nodes", "fuse-gelu", "fuse-hardswish", "fuse-layernorm",
                                            "fuse-rmsnorm"};
constexpr std::string_view rulesAfter[] = {"dead-nodes",       "no-ops",      "common-subexpressions", "merge-reshapes",
                                           "merge-transposes", "merge-casts", "fold-batchnorm",        "fold-scale",
                                           "fold-bias",        "fold-pad"};

std::vector<Fact> startingFacts(const Revision& start, const std::vector<Fact>& proven) {
    std::vector<Fact> facts(start.history().valueCount());
    for (std::size_t index = 0; index < facts.size(); ++index) facts[index] = start.fact(ValueId(index));
    for (const ValueId id : start.inputs())
        if (id && id.index() < proven.size()) facts[id.index()] = proven[id.index()];
    return facts;
}

/// Whether it is empty in every run, or in one branch of its node.
bool canBeEmpty(const WorkingGraph& graph, ValueId id) {
    const NodeId producer = graph.producer(id);
    if (const If* branches =
            producer && graph.node(producer).meaning.op ? graph.node(producer).meaning.op->as<If>() : nullptr) {
        const std::size_t place =
            std::ranges::find(graph.node(producer).outputs, id) - graph.node(producer).outputs.begin();
        for (const Graph* branch : {branches->thenBranch.graph.get(), branches->elseBranch.graph.get()})
            if (place < branch->outputs.size() && branch->value(branch->outputs[place]).stored.count() == Dim(0))
                return true;
    }
    return graph.fact(id).count() == Dim(0);
}

class GraphConverter {
public:
    GraphConverter(const Revision& start, const std::vector<Fact>& proven, const ConvertOptions& options,
                   Ledger& ledger, std::string prefix)
        : m_start(start), m_graph(start, startingFacts(start, proven), ledger.progress), m_options(options),
          m_format(*formatNamed(options.format)), m_ledger(ledger), m_prefix(std::move(prefix)) {
        edits().spellIn({options.format, options.opset});
    }

    HistoryPtr run() {
        if (edits().base().dialect != m_options.format) {
            fixDefaults();
            inlineCalls();
        }
        apply(rulesBefore);
        m_graph.inferAgain();
        convertNodes();
        if (m_prefix.empty()) checkInterface();
        if (edits().history().problems().empty()) {
            edits().history().setDialect(m_options.format, m_options.opset);
            tidy();
        }
        return edits().sharedHistory();
    }

private:
    Rewriter& edits() { return m_graph.edits(); }

    /// Simplify has left the calls that control dependencies involve, and a function may bring more of those.
    void inlineCalls() {
        for (StepId before; std::exchange(before, m_graph.now().step()) != m_graph.now().step();) {
            if (std::ranges::any_of(m_graph.order(), [&](NodeId id) { return edits().isAwaited(id); })) {
                edits().history().beginStep(
                    {Step::Kind::Changed,
                     {},
                     explained(Sentence() << "Dropped the control dependencies",
                               Sentence() << fmt::format("{} has none: a node runs once its inputs are there.",
                                                         m_format.title))});
                edits().dropControlInputs();
            }
            m_graph.inferAgain();
            apply(ruleNamed("inline-calls"));
        }
    }

    void checkInterface() {
        const Format* source = formatNamed(edits().base().dialect);
        for (const ValueId id : m_start.inputs()) {
            if (!source || source->listsInputs || m_graph.isRead(id)) continue;
            edits().history().beginStep(
                {Step::Kind::Removed,
                 {},
                 explained(Sentence() << "Dropped the input " << m_graph.now().link(id),
                           Sentence() << fmt::format("No output needs it, and {} would make every caller feed it.",
                                                     m_format.title))});
            edits().erase(id);
        }
        dropUnreadWeights();
        for (const ValueId id : m_graph.now().outputs())
            if (!m_format.returnsEmptyOutputs && source != &m_format && canBeEmpty(m_graph, id))
                edits().history().addProblem(
                    {Problem::Kind::Conflict, m_graph.producer(id), id,
                     fmt::format("the output '{}' can have no elements, and LiteRT's Python API then fails. It may "
                                 "help to export only the other outputs (export --until).",
                                 m_graph.value(id).name)});
    }

    /// Such as a tied weight's second name, or the count of batches that PyTorch keeps with a BatchNorm.
    void dropUnreadWeights() {
        std::vector<ValueId> unread = edits().base().values();
        std::erase_if(unread, [&](ValueId id) {
            return !m_graph.now().has(id) || m_graph.value(id).kind != Value::Kind::Weight || m_graph.isRead(id) ||
                   isInputDefault(m_graph.value(id));
        });
        if (unread.empty() || !m_prefix.empty()) return;
        edits().history().beginStep(
            {Step::Kind::Removed,
             {},
             explained(Sentence() << fmt::format("Dropped {}", counted(unread.size(), "weight")),
                       Sentence() << "No node reads them.")});
        for (const ValueId id : unread) edits().erase(id);
    }

    void fixDefaults() {
        const Graph& base = edits().base();
        for (const ValueId id : base.values()) {
            if (!isInputDefault(base.value(id))) continue;
            auto step = std::make_shared<Conversion>();
            step->name = base.value(id).name;
            step->type = "an input with a default";
            step->parts = {"a constant"};
            step->differences = {"the caller feeds an input that has a default"};
            edits().history().beginStep({Step::Kind::Changed, {}, std::move(step)});
            Value constant = base.value(id);
            constant.source = nullptr;
            edits().history().setValue(id, std::move(constant));
        }
    }

    void apply(const Rule& rule) {
        if (m_ledger.skipped.contains(std::string(rule.id))) return;
        RuleContext context(m_graph, rule, m_ledger, m_prefix);
        rule.apply(context);
    }

    void apply(std::span<const std::string_view> ids) {
        for (const std::string_view id : ids) apply(ruleNamed(id));
    }

    void convertNodes() {
        NodeConverter nodes(m_graph);
        const std::vector<NodeId> order = m_graph.order();
        for (const NodeId& id : order) {
            m_ledger.progress.advance(&id - order.data(), m_prefix.empty() ? order.size() : 0);
            if (!m_graph.now().has(id)) continue;
            orRefuse(id,
                     [&] { m_graph.node(id).source->regions().empty() ? nodes.convert(id) : convertControlFlow(id); });
        }
        for (auto id = order.rbegin(); id != order.rend(); ++id) orRefuse(*id, [&] { nodes.storeIfStillRead(*id); });
    }

    void convertControlFlow(NodeId id) {
        const Node& node = m_graph.node(id);
        if (node.meaning.status != Meaning::Status::Whole) throw Error("{}", node.meaning.problem);
        std::vector<Revision> subgraphs;
        std::size_t refused = 0;
        for (SubgraphSite site{id}; site.index < node.source->regions().size(); ++site.index) {
            const Revision start = m_start.subgraph(site) ? m_start.subgraph(site) : m_graph.facts().subgraph(site);
            if (!start) throw Error("nothing is known of its {}", subgraphName(node, site.index));
            const std::vector<Fact> proven =
                m_graph.facts().subgraph(site) ? m_graph.facts().within(site) : std::vector<Fact>();
            const HistoryPtr inner =
                convertGraph(start, proven, m_options, m_ledger, m_prefix + subgraphPrefix(m_graph.now(), site));
            edits().history().setSubgraph(site, inner);
            refused += inner->problems().size();
            subgraphs.emplace_back(inner);
        }
        if (refused > 0) throw Error("{} in its subgraphs cannot be converted", counted(refused, "node"));
        convertOwner(m_graph, id, subgraphs);
    }

    void orRefuse(NodeId id, const std::function<void()>& work) {
        try {
            work();
        } catch (const Error& error) {
            const std::string reason = fmt::format("{}.{}", error.what(), adviceFor(id));
            const std::string& type = m_graph.node(id).source->type;
            edits().history().beginStep(
                {Step::Kind::Problem, id,
                 explained(Sentence() << m_graph.now().link(id) << fmt::format(": {} cannot be converted", type),
                           Sentence() << "The reason: " << reason)});
            edits().history().addProblem(
                {Problem::Kind::Conflict, id, {}, fmt::format("this {} cannot be converted: {}", type, reason)});
        }
    }

    std::string adviceFor(NodeId id) const {
        const Node& node = m_graph.node(id);
        const auto isOpen = [&](ValueId value) { return value && !m_graph.fact(value).extents(); };
        Strings ways;
        if (std::ranges::any_of(node.inputs, isOpen) && std::ranges::any_of(m_start.inputs(), isOpen))
            ways.emplace_back("fix the input sizes (--shape or --dim)");
        if (m_format.traits.hasOpsets && m_options.opset < *m_format.convertsAt)
            ways.emplace_back("choose a later opset (--opset)");
        if (!m_prefix.empty()) ways.emplace_back("fix the input that picks the branch (--value)");
        const ValueId data = m_graph.input(id);
        if (m_prefix.empty() && data && m_graph.producer(data) && !m_graph.constant(data)) {
            const Graph& original = *m_start.history().original();
            const ValueId origin = m_graph.value(data).origin ? m_graph.value(data).origin : data;
            if (origin.index() < original.valueCount())
                ways.push_back(
                    fmt::format("cut the graph before it (export --until '{}')", original.value(origin).name));
        }
        return ways.empty() ? "" : fmt::format(" It may help to {}.", fmt::join(ways, ", or to "));
    }

    void tidy() {
        constexpr int maxRounds = 4;
        m_graph.inferAgain();
        for (int round = 0; round < maxRounds; ++round) {
            const StepId before = m_graph.now().step();
            apply(rulesAfter);
            if (m_graph.now().step() == before) break;
        }
        for (const NodeId id : std::vector(m_graph.order())) fuseActivation(m_graph, id);
        for (const NodeId id : std::vector(m_graph.order())) padWithZeros(m_graph, id);
        if (m_format.dialect().quantizesValues) fuseInt8Kernels(m_graph);
        for (const NodeId id : std::vector(m_graph.order()))
            if (m_format.broadcastsSlowly) avoidSlowBroadcast(m_graph, id);
        if (m_options.halfWeights) storeHalfWeights(m_graph);
    }

    Revision m_start;
    WorkingGraph m_graph;
    const ConvertOptions& m_options;
    const Format& m_format;
    Ledger& m_ledger;
    std::string m_prefix;
};

}  // namespace

HistoryPtr convertGraph(const Revision& start, const std::vector<Fact>& proven, const ConvertOptions& options,
                        Ledger& ledger, const std::string& prefix) {
    return GraphConverter(start, proven, options, ledger, prefix).run();
}

}  // namespace graphstep::converting
