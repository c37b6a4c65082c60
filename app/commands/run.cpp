#include "app/commands/common.h"
#include "app/commands/subcommands.h"
#include "core/formats/destination.h"
#include "core/formats/tensors/tensor_files.h"
#include "core/ir/error.h"
#include "passes/analysis/lookup.h"

#include "core/formats/labels.h"
#include "core/ir/topology.h"
#include "core/ops/quantization/quantize_linear.h"
#include "core/runtime/quantization.h"
#include "passes/accuracy/float16_risks.h"
#include "passes/jobs/nan_origin.h"
#include "passes/jobs/run.h"
#include <numeric>
#include <unordered_set>

namespace graphstep {
namespace {

struct ReportedTensor {
    std::string name;
    Observation seen;
    Tensor tensor;  ///< Only if it is to be saved.
};

struct TopClasses {
    std::string tensor;
    std::vector<std::pair<std::size_t, double>> scores;  ///< By class index, the best first.
};

TopClasses topClassesOf(const std::string& name, const Tensor& tensor) {
    constexpr std::size_t listed = 5;
    TopClasses top{name};
    for (const double score : tensor.reals()) top.scores.emplace_back(top.scores.size(), score);
    std::erase_if(top.scores, [](const auto& entry) { return std::isnan(entry.second); });
    std::ranges::stable_sort(top.scores, std::greater(), &std::pair<std::size_t, double>::second);
    top.scores.resize(std::min(top.scores.size(), listed));
    return top;
}

std::vector<ValueId> nodeOutputs(const Graph& graph) {
    std::vector<ValueId> outputs;
    for (const NodeId id : graph.nodes()) std::ranges::copy(graph.node(id).outputs, std::back_inserter(outputs));
    return outputs;
}

/// Those of the main graph.
std::vector<ValueId> wantedValues(const Invocation& call, const Graph& graph, const std::vector<ValueAddress>& named) {
    std::vector<ValueId> wanted;
    for (const ValueAddress& address : named)
        if (address.path.empty()) wanted.push_back(address.id);
    if (call.all) std::ranges::copy(nodeOutputs(graph), std::back_inserter(wanted));
    if (named.empty()) std::ranges::copy(graph.outputs, std::back_inserter(wanted));
    std::unordered_set<ValueId> seen;
    std::erase_if(wanted, [&](ValueId id) { return !id || !seen.insert(id).second; });
    return wanted;
}

/// One or more runs of a model, and what they leave to report.
class RunSession {
public:
    RunSession(const Invocation& call, const GraphPtr& graph, ClassLabels labels)
        : m_call(call), m_graph(*graph), m_labels(std::move(labels)) {
        for (const std::string& name : call.tensors) m_named.push_back(tensorNamed(m_graph, name));
        m_wanted = wantedValues(call, m_graph, m_named);
        // Summarizing every tensor costs time, so it is done only for a report that needs it.
        const bool watch = call.all || call.stopOnNan || call.stopOnInf || call.checksFloat16 || call.json;
        const bool keep = !watch || !call.output.empty() || !m_labels.empty() || call.checksFloat16;
        m_run = runGraph(graph,
                         {.inputs = readInputs(call.setup.inputs, m_graph),
                          .wanted = call.all ? std::vector<ValueId>() : neededValues(),
                          .options = {keep ? call.memory : std::optional<std::int64_t>(0), watch},
                          .looksForNan = call.stopOnNan || call.stopOnInf,
                          .repeat = call.repeat},
                         call.begin("Running"));
        if (watch) m_firstInfinity = Diagnosis(m_graph, m_run.record).firstInfinity();
        if (call.checksFloat16) m_risks = float16Risks(*m_run.executor, m_run.record);
        stopWhereAsked();
        collect(m_run, {}, m_wanted);
        collectInSubgraphs(m_run, {}, {});
        for (const ValueId id : m_labels.empty() ? std::vector<ValueId>() : m_graph.outputs) rankClasses(id);
    }

    const CompletedInputs& inputs() const { return m_run.inputs; }
    bool stopped() const { return bool(m_stop); }
    bool hasFinding() const {
        return stopped() || std::ranges::any_of(
                                m_risks, [](const Float16Risk& risk) { return risk.kind != Float16Risk::Kind::Mask; });
    }

    void write(JsonWriter& json) const {
        DistinctKeys distinct;
        json.key("tensors").beginObject();
        for (const auto& [name, seen, tensor] : m_tensors) {
            const kernels::Statistics& numbers = seen.statistics;
            writeFact(json.key(distinct(name)).beginObject(), Fact::of(seen.dtype, seen.extents));
            json.field("min", numbers.min).field("max", numbers.max).field("mean", numbers.mean);
            json.field("nan", numbers.nans).field("inf", numbers.infinities()).end();
        }
        json.end().key("first_nan");
        (m_run.record.firstNan ? json.value(m_graph.value(m_run.record.firstNan).name) : json.null());
        json.key("first_inf");
        (m_firstInfinity ? json.value(m_graph.value(m_firstInfinity).name) : json.null());
        if (m_call.checksFloat16) writeRisks(json);
        json.field("seconds", m_run.seconds).field("failures", failures());
        if (m_labels.empty()) return;
        json.key("top_classes").beginObject();
        for (const auto& [tensor, scores] : m_classes) {
            json.key(tensor).beginArray();
            for (const auto& [index, score] : scores)
                json.beginObject().field("index", index).field("label", m_labels[index]).field("score", score).end();
            json.end();
        }
        json.end();
    }

    void print(Report& report) const {
        Report::Table rows{{"tensor", "type", "shape", "min", "max", "mean"}};
        for (const auto& [name, seen, tensor] : m_tensors) {
            const kernels::Statistics& numbers = seen.statistics;
            const auto shown = [&](double number) {
                return numbers.finite() > 0 ? fmt::format("{:.6g}", number) : "-";
            };
            rows.push_back({name, std::string(nameOf(seen.dtype)), extentsText(seen.extents), shown(numbers.min),
                            shown(numbers.max), shown(numbers.mean),
                            numbers.nans > 0 ? fmt::format("{} NaN", numbers.nans) : "",
                            numbers.infinities() > 0 ? fmt::format("{} Inf", numbers.infinities()) : ""});
        }
        report.heading(fmt::format("Ran {} in {:.2f} ms{}", counted(m_run.record.order.size(), "node"),
                                   m_run.seconds * 1000,
                                   m_call.repeat > 1 ? fmt::format(" (the best of {})", m_call.repeat) : ""));
        if (!m_tensors.empty()) report.table(rows);
        for (const auto& [tensor, scores] : m_classes) {
            Report::Table classes;
            for (const auto& [index, score] : scores)
                classes.push_back({std::to_string(index), m_labels[index], fmt::format("{:.6g}", score)});
            report.section("Top classes of " + tensor, classes);
        }
        if (m_classes.empty() && !m_call.setup.labels.empty())
            report.heading(fmt::format("No output is one score for each of the {} labels.", m_labels.size()));
        if (m_firstInfinity) report.heading(originText("infinity", m_firstInfinity));
        if (m_run.record.firstNan) report.heading(originText("NaN", m_run.record.firstNan));
        if (m_call.checksFloat16) printRisks(report);
    }

    ExportReport save() const {
        std::vector<NamedTensor> named;
        DistinctKeys distinct;
        named.reserve(m_tensors.size());
        for (const ReportedTensor& item : m_tensors) named.push_back({distinct(item.name), item.tensor});
        writeTensors(m_call.output, named);
        return {{m_call.output}};
    }

    /// Why tensors that were asked for are missing.
    Strings failures() const {
        Strings messages = m_unavailable;
        for (const NodeId id : m_graph.nodes())
            if (const NodeRun& outcome = m_run.record.nodes[id.index()];
                outcome.state == NodeRun::State::Failed && !stopped())
                messages.push_back(fmt::format("{}: {}", nodeTitle(m_graph, id), outcome.message));
        return messages;
    }

private:
    /// For an output that has one score for each label.
    void rankClasses(ValueId output) {
        const std::string& name = m_graph.value(output).name;
        const auto reported = std::ranges::find(m_tensors, name, &ReportedTensor::name);
        if (reported == m_tensors.end() || reported->seen.isSequence || reported->seen.dtype == DType::String) return;
        const Extents& extents = reported->seen.extents;
        if (!classAxisOf(extents, m_labels) || elementCount(extents) != std::ssize(m_labels)) return;
        const Tensor scores = m_run.executor->tensor(output);
        const auto quantization =
            isInteger(scores.dtype()) ? quantizationOf(m_graph, Topology(m_graph), output) : std::nullopt;
        m_classes.push_back(topClassesOf(name, quantization ? dequantizedValues(scores, *quantization) : scores));
    }

    void writeRisks(JsonWriter& json) const {
        json.key("float16").beginArray();
        for (const Float16Risk& risk : m_risks)
            json.beginObject()
                .field("name", m_graph.value(risk.value).name)
                .field("kind", risk.kindId())
                .field("max", risk.reach)
                .field("share", risk.share)
                .end();
        json.end();
    }

    void printRisks(Report& report) const {
        Report::Table rows;
        for (const Float16Risk& risk : m_risks)
            rows.push_back({m_graph.value(risk.value).name, std::string(risk.kindId()), risk.text()});
        if (rows.empty())
            report.heading("On these inputs, no tensor of the main graph would overflow or vanish in float16.");
        report.section("In float16", rows);
    }

    /// What was computed after the first NaN or infinity is not reported.
    void stopWhereAsked() {
        std::vector<NodeId>& order = m_run.record.order;
        const auto endAfter = [&](ValueId id) {
            return id ? std::ranges::find(order, m_graph.value(id).producer) + 1 - order.begin() : INT64_MAX;
        };
        m_stop = std::ranges::min(
            {m_call.stopOnInf ? m_firstInfinity : ValueId(), m_call.stopOnNan ? m_run.record.firstNan : ValueId()}, {},
            endAfter);
        if (!m_stop) return;
        for (ValueId* first : {&m_firstInfinity, &m_run.record.firstNan})
            if (endAfter(*first) > endAfter(m_stop)) *first = {};
        order.resize(endAfter(m_stop));
        const std::unordered_set<NodeId> ran(order.begin(), order.end());
        std::erase_if(m_wanted, [&](ValueId id) {
            return id == m_stop || (m_graph.value(id).producer && !ran.contains(m_graph.value(id).producer));
        });
        m_wanted.push_back(m_stop);
    }

    /// A tensor in a subgraph needs the operands of its node.
    std::vector<ValueId> neededValues() const {
        std::vector<ValueId> needed = m_wanted;
        for (const ValueAddress& address : m_named)
            if (!address.path.empty())
                std::ranges::copy_if(m_graph.node(address.path.front().owner).inputs, std::back_inserter(needed),
                                     [](ValueId id) { return bool(id); });
        return needed;
    }

    void collect(const RunResult& run, const std::string& prefix, const std::vector<ValueId>& wanted) {
        const Graph& graph = *run.executor->graph();
        for (const ValueId id : wanted) {
            const NodeId producer = graph.value(id).producer;
            const NodeRun::State state = producer ? run.record.nodes[producer.index()].state : NodeRun::State::Done;
            // failures() names the main graph's nodes. In a subgraph, asking for the tensor tells the cause.
            if ((prefix.empty() || m_call.all) && (state == NodeRun::State::Failed || state == NodeRun::State::Skipped))
                continue;
            const std::optional<Observation>& seen = run.record.values[id.index()];
            try {
                const Tensor tensor = seen && m_call.output.empty() ? Tensor() : run.executor->tensor(id);
                if (seen || tensor)
                    m_tensors.push_back({prefix + graph.value(id).name, seen ? *seen : observe(tensor),
                                         m_call.output.empty() ? Tensor() : tensor});
            } catch (const Error& error) {
                // --all passes over outputs that only training computes.
                if (!m_call.all || state != NodeRun::State::Done || !producer) m_unavailable.emplace_back(error.what());
            }
        }
    }

    void collectInSubgraphs(const RunResult& outer, const SubgraphPath& outerPath, const std::string& outerPrefix) {
        const Graph& graph = *outer.executor->graph();
        const std::unordered_set<NodeId> ran(outer.record.order.begin(), outer.record.order.end());
        for (const SubgraphSite site : subgraphSites(graph)) {
            const SubgraphPath path = extended(outerPath, site);
            const auto liesInside = [&](const ValueAddress& address) {
                return std::ranges::mismatch(path, address.path).in1 == path.end();
            };
            const bool isAskedFor = std::ranges::any_of(m_named, liesInside);
            if (!isAskedFor && !(m_call.all && ran.contains(site.owner))) continue;
            RunResult inner;
            try {
                inner = runSubgraph(outer, site, m_call.iteration,
                                    {m_call.output.empty() ? std::optional<std::int64_t>(0) : m_call.memory});
            } catch (const Error& error) {
                if (isAskedFor) m_unavailable.emplace_back(error.what());
                continue;
            }
            std::vector<ValueId> wanted = m_call.all ? nodeOutputs(*inner.executor->graph()) : std::vector<ValueId>();
            std::erase(wanted, ValueId());
            for (const ValueAddress& address : m_named)
                if (address.path == path && std::ranges::count(wanted, address.id) == 0) wanted.push_back(address.id);
            const std::string prefix = outerPrefix + subgraphPrefix(graph, site);
            collect(inner, prefix, wanted);
            collectInSubgraphs(inner, path, prefix);
        }
    }

    std::string originText(std::string_view what, ValueId id) const {
        const Value& first = m_graph.value(id);
        std::string text =
            fmt::format("The first {} is in {}, from {}.", what, first.name, nodeTitle(m_graph, first.producer));
        for (const Sentence& sentence :
             nanOriginOf(m_graph, m_run.record, Diagnosis(m_graph, m_run.record), id).sentences)
            text += ' ' + sentence.text();
        return text;
    }

    const Invocation& m_call;
    const Graph& m_graph;
    ClassLabels m_labels;
    std::vector<ValueAddress> m_named;
    std::vector<ValueId> m_wanted;
    RunResult m_run;
    ValueId m_firstInfinity;
    ValueId m_stop;
    std::vector<Float16Risk> m_risks;
    std::vector<ReportedTensor> m_tensors;
    std::vector<TopClasses> m_classes;
    Strings m_unavailable;
};

}  // namespace

ExitStatus runCommand(const Invocation& call, Report& report) {
    // A run infers with its inputs' own sizes, so InferShape is needed only to apply those that the user chose.
    const Analysis analysis =
        choosesSizes(call.setup.infer) ? analyzeFor(call) : Analysis{std::make_shared<const Model>(loadModelFor(call))};
    requireNotPartOf(*analysis.model, call.output);
    const GraphPtr graph = analysis.histories.empty() ? analysis.model->graph : analysis.graphToRun();
    const RunSession session(call, graph,
                             call.setup.labels.empty() ? labelsOf(*analysis.model) : readLabels(call.setup.labels));
    reportSeededInputs(call, report, session.inputs());
    if (call.json)
        session.write(report.json);
    else
        session.print(report);
    const Strings failures = session.failures();
    if (!call.output.empty()) reportExport(call, report, session.save());
    if (!failures.empty())
        throw Error("{}{}", failures.front(),
                    failures.size() > 1 ? fmt::format(" (and {} more)", failures.size() - 1) : "");
    return session.hasFinding() ? ExitStatus::Finding : ExitStatus::Done;
}

}  // namespace graphstep
