#include "app/commands/common.h"
#include "app/commands/subcommands.h"
#include "core/formats/destination.h"
#include "core/formats/tensors/tensor_files.h"
#include "core/ir/error.h"
#include "core/runtime/diagnosis.h"
#include "passes/analysis/lookup.h"
#include "passes/jobs/input_files.h"

#include <chrono>
#include <unordered_set>

namespace graphstep {
namespace {

struct ReportedTensor {
    ValueId value;
    Observation seen;
    Tensor tensor;  ///< Only if it is to be saved.
};

std::vector<ValueId> wantedValues(const Invocation& call, const Graph& graph) {
    std::vector<ValueId> wanted = tensorsNamed(graph, call.tensors);
    if (call.all)
        for (const NodeId id : graph.nodes()) std::ranges::copy(graph.node(id).outputs, std::back_inserter(wanted));
    if (call.tensors.empty()) std::ranges::copy(graph.outputs, std::back_inserter(wanted));
    std::unordered_set<ValueId> seen;
    std::erase_if(wanted, [&](ValueId id) { return !id || !seen.insert(id).second; });
    return wanted;
}

/// One or more runs of a model, and what they leave to report.
class RunSession {
public:
    RunSession(const Invocation& call, const GraphPtr& graph, std::vector<NamedTensor> inputs)
        : m_call(call), m_graph(*graph), m_wanted(wantedValues(call, m_graph)) {
        // Summarizing every tensor costs time, so it is done only for a report that needs it.
        const bool watch = call.all || call.stopOnNan || call.json;
        const bool keep = !watch || !call.output.empty();
        Executor executor(graph, inputs, {keep ? call.memory : std::optional<std::int64_t>(0), watch});
        for (int round = 0; round < call.repeat; ++round) {
            const auto start = std::chrono::steady_clock::now();
            m_record = executor.run(call.all ? std::vector<ValueId>() : m_wanted);
            m_seconds =
                std::min(m_seconds, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
        }
        if (stopped()) stopAtNan();
        collect(executor);
        const auto hasNan = [](const ReportedTensor& item) { return item.seen.statistics.nans > 0; };
        if (!watch && std::ranges::any_of(m_tensors, hasNan))
            m_record = Executor(graph, std::move(inputs), {0, true}).run(m_wanted);
        if (m_record.firstNan && !call.json) observeSuspectWeights(executor, m_record);
    }

    bool stopped() const { return m_call.stopOnNan && m_record.firstNan; }

    void write(JsonWriter& json) const {
        DistinctKeys distinct;
        json.key("tensors").beginObject();
        for (const auto& [value, seen, tensor] : m_tensors) {
            const kernels::Statistics& numbers = seen.statistics;
            writeFact(json.key(distinct(m_graph.value(value).name)).beginObject(), Fact::of(seen.dtype, seen.extents));
            json.field("min", numbers.min).field("max", numbers.max).field("mean", numbers.mean);
            json.field("nan", numbers.nans).field("inf", numbers.infinities()).end();
        }
        json.end().key("first_nan");
        (m_record.firstNan ? json.value(m_graph.value(m_record.firstNan).name) : json.null());
        json.field("seconds", m_seconds).field("failures", failures());
    }

    void print(Report& report) const {
        Report::Table rows{{"tensor", "type", "shape", "min", "max", "mean"}};
        for (const auto& [value, seen, tensor] : m_tensors) {
            const kernels::Statistics& numbers = seen.statistics;
            const auto shown = [&](double number) {
                return numbers.finite() > 0 ? fmt::format("{:.6g}", number) : "-";
            };
            rows.push_back({m_graph.value(value).name, std::string(nameOf(seen.dtype)), extentsText(seen.extents),
                            shown(numbers.min), shown(numbers.max), shown(numbers.mean),
                            numbers.nans > 0 ? fmt::format("{} NaN", numbers.nans) : "",
                            numbers.infinities() > 0 ? fmt::format("{} Inf", numbers.infinities()) : ""});
        }
        report.heading(fmt::format("Ran {} in {:.2f} ms{}", counted(m_record.order.size(), "node"), m_seconds * 1000,
                                   m_call.repeat > 1 ? fmt::format(" (the best of {})", m_call.repeat) : ""));
        if (!m_tensors.empty()) report.table(rows);
        if (m_record.firstNan) report.heading(nanOrigin());
    }

    ExportReport save() const {
        std::vector<NamedTensor> named;
        DistinctKeys distinct;
        named.reserve(m_tensors.size());
        for (const ReportedTensor& item : m_tensors)
            named.push_back({distinct(m_graph.value(item.value).name), item.tensor});
        writeTensors(m_call.output, named);
        return {{m_call.output}};
    }

    /// Why tensors that were asked for are missing.
    Strings failures() const {
        Strings messages = m_unavailable;
        for (const NodeId id : m_graph.nodes())
            if (const NodeRun& outcome = m_record.nodes[id.index()];
                outcome.state == NodeRun::State::Failed && !stopped())
                messages.push_back(fmt::format("{}: {}", nodeTitle(m_graph, id), outcome.message));
        return messages;
    }

private:
    /// What was computed after the first NaN is not reported.
    void stopAtNan() {
        const NodeId culprit = m_graph.value(m_record.firstNan).producer;
        const auto last = std::ranges::find(m_record.order, culprit);
        if (last != m_record.order.end()) m_record.order.erase(last + 1, m_record.order.end());
        const std::unordered_set<NodeId> ran(m_record.order.begin(), m_record.order.end());
        std::erase_if(m_wanted, [&](ValueId id) {
            return id == m_record.firstNan || (m_graph.value(id).producer && !ran.contains(m_graph.value(id).producer));
        });
        m_wanted.push_back(m_record.firstNan);
    }

    void collect(Executor& executor) {
        for (const ValueId id : m_wanted) {
            const NodeId producer = m_graph.value(id).producer;
            const NodeRun::State state = producer ? m_record.nodes[producer.index()].state : NodeRun::State::Done;
            if (state == NodeRun::State::Failed || state == NodeRun::State::Skipped) continue;
            const std::optional<Observation>& seen = m_record.values[id.index()];
            try {
                const Tensor tensor = seen && m_call.output.empty() ? Tensor() : executor.tensor(id);
                if (seen || tensor)
                    m_tensors.push_back(
                        {id, seen ? *seen : observe(tensor), m_call.output.empty() ? Tensor() : tensor});
            } catch (const Error& error) {
                // --all passes over outputs that only training computes.
                if (!m_call.all || state != NodeRun::State::Done || !producer) m_unavailable.emplace_back(error.what());
            }
        }
    }

    std::string nanOrigin() const {
        const Diagnosis diagnosis(m_graph, m_record);
        const Value& first = m_graph.value(m_record.firstNan);
        std::string how = "makes it from finite operands";
        for (const ValueId id : m_graph.node(first.producer).inputs) {
            const ValueId began = id ? diagnosis.infinity(id).first : ValueId();
            if (!began) continue;
            how = "makes it, and reads an infinity in " + m_graph.value(id).name;
            if (began != id) how += " that began in " + m_graph.value(began).name;
        }
        if (const ValueId source = diagnosis.nan(m_record.firstNan).first; source && source != m_record.firstNan)
            how = "inherits it from " + m_graph.value(source).name;
        return fmt::format("The first NaN is in {}: {} {}.", first.name, nodeTitle(m_graph, first.producer), how);
    }

    const Invocation& m_call;
    const Graph& m_graph;
    std::vector<ValueId> m_wanted;
    RunRecord m_record;
    double m_seconds = std::numeric_limits<double>::infinity();
    std::vector<ReportedTensor> m_tensors;
    Strings m_unavailable;
};

}  // namespace

ExitStatus runCommand(const Invocation& call, Report& report) {
    const Model model = loadModel(call.setup.model, call.setup.load);
    requireNotPartOf(model, call.output);
    const GraphPtr graph = sizedGraph(model, call.setup.infer);
    const DrawOptions drawing{call.all ? std::vector<ValueId>() : wantedValues(call, *graph), !call.stopOnNan};
    const RunSession session(
        call, graph,
        reportSeededInputs(call, report, completeInputs(graph, readInputs(call.setup.inputs, *graph), drawing)));
    if (call.json)
        session.write(report.json);
    else
        session.print(report);
    const Strings failures = session.failures();
    if (!call.output.empty()) reportExport(call, report, session.save());
    if (!failures.empty())
        throw Error("{}{}", failures.front(),
                    failures.size() > 1 ? fmt::format(" (and {} more)", failures.size() - 1) : "");
    return session.stopped() ? ExitStatus::Finding : ExitStatus::Done;
}

}  // namespace graphstep
