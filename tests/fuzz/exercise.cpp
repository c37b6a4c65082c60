#include "tests/fuzz/exercise.h"

#include "core/ir/error.h"
#include "core/ops/operator.h"
#include "core/runtime/executor.h"
#include "core/runtime/inputs.h"
#include "passes/analysis/cost.h"
#include "passes/analysis/input_rules.h"
#include "passes/analysis/why.h"
#include "passes/correct_layout.h"
#include "passes/infer_shape.h"
#include "passes/rewritten_model.h"

#include "passes/inputs/complete_inputs.h"
#include "passes/inputs/example_sizes.h"
#include <condition_variable>
#include <mutex>
#include <thread>

namespace graphstep::fuzz {
namespace {

/// A model may rightly take long and much memory, so only small ones are run.
constexpr double mostElementsRun = 20'000;
constexpr std::int64_t mostOperationsRun = 5'000'000;
constexpr std::size_t mostItemsExplained = 24;

/// Cancels a job that is still going after a moment, as a loop may be.
class Deadline {
public:
    Progress progress() const { return {m_job.get_token()}; }

private:
    void wait(const std::stop_token& finished) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any().wait_for(lock, finished, std::chrono::seconds(1), [] { return false; });
        m_job.request_stop();
    }

    std::stop_source m_job;
    std::jthread m_timer{[this](const std::stop_token& finished) { wait(finished); }};
};

bool hasRegions(const Graph& graph) {
    return std::ranges::any_of(graph.nodes(), [&](NodeId id) { return !graph.node(id).source->regions().empty(); });
}

/// An empty tensor counts by its other sizes, over which a kernel may still loop.
bool isSmall(const Fact& fact) {
    double elements = 1;
    for (const Dim& dim : fact.shape.value_or(Shape()))
        elements *= std::max(1.0, static_cast<double>(dim.constant().value_or(1)));
    return elements <= mostElementsRun;
}

bool holdsOnlySmallTensors(const Revision& inferred) {
    return std::ranges::all_of(inferred.graph()->values(), [&](ValueId id) { return isSmall(inferred.fact(id)); });
}

/// At the sizes with which a run would draw the inputs.
Revision inferredAsRun(const GraphPtr& graph, const Progress& progress) {
    InferOptions options;
    options.symbols = ExampleSizes(Revision(inferShape(graph, {}, progress))).bySymbol();
    return Revision(inferShape(graph, options, progress));
}

Reach runIfSmall(const GraphPtr& graph, const Progress& progress) {
    const Revision inferred = inferredAsRun(graph, progress);
    const Reach unrun = inferred.history().hasConflict() ? Reach::Conflict : Reach::Inferred;
    if (!holdsOnlySmallTensors(inferred) || costOf(inferred).total.operations.constant() > mostOperationsRun)
        return unrun;
    const std::vector<NamedTensor> inputs = completeInputs(graph, {}, {}, progress).tensors;
    const RunRecord record = Executor(graph, inputs).run({}, progress);
    // Without a watcher, nodes are fused and work in place.
    if (graph->nodeCount() > 1) Executor(graph, inputs, {.watchAll = false}).run({}, progress);
    for (const NodeRun& run : record.nodes)
        if (run.message.find("an internal error") != std::string::npos) throw std::logic_error(run.message);
    const auto done = [](const NodeRun& run) { return run.state == NodeRun::State::Done; };
    return std::ranges::all_of(record.nodes, done) ? Reach::Ran : unrun;
}

void describeSteps(const Revision& end) {
    for (std::size_t step = 1; step <= std::min<std::size_t>(end.step().index(), mostItemsExplained); ++step)
        end.at(StepId(step)).describe();
}

void explainShapes(const Revision& inferred) {
    describeSteps(inferred);
    inputRules(inferred);
    costOf(inferred);
    for (const Problem& problem : inferred.history().problems()) explainSides(inferred, problem.node, problem.sides);
    const std::vector<ValueId>& outputs = inferred.outputs();
    for (const ValueId output : std::span(outputs).first(std::min(outputs.size(), mostItemsExplained))) {
        explainUnknown(inferred, output);
        if (inferred.fact(output).rank() > 0) explainDim(inferred, output, Axis(-1));
    }
}

void exportBothWays(const Model& model, const std::filesystem::path& folder) {
    for (const char* name : {"export", "export.graph.json"})
        allowingRefusal([&] {
            for (const auto& file : exportModel(model, folder / name).files) std::filesystem::remove(file);
        });
}

}  // namespace

void allowingRefusal(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error&) {
        return;
    } catch (const Cancelled&) {
        return;
    }
}

Reach inferAndRun(const Model& model) {
    const Graph& graph = *model.graph;
    if (std::ranges::any_of(graph.nodes(), [&](NodeId id) { return !graph.node(id).meaning.op; }))
        return Reach::Unbound;
    Reach reach = Reach::Conflict;
    allowingRefusal([&] { reach = runIfSmall(model.graph, {}); });
    return reach;
}

void exercise(const Model& model, const std::filesystem::path& folder) {
    std::optional<Deadline> deadline;
    const Progress progress = hasRegions(*model.graph) ? deadline.emplace().progress() : Progress();
    allowingRefusal([&] {
        const Revision inferred(inferShape(model.graph, {}, progress));
        explainShapes(inferred);
        allowingRefusal([&] { runIfSmall(model.graph, progress); });
        if (!holdsOnlySmallTensors(inferred)) return;
        exportBothWays(model, folder);

        // The input decides, so that a finding repeats and no input pays for every variant.
        const std::size_t variant = model.graph->valueCount() + model.record.bytes.size();
        const char* targets[] = {"NHWC", "NCHW", "NCHW2c"};
        const Revision corrected(correctLayout(inferred,
                                               {.to = Layout(targets[variant % std::size(targets)]),
                                                .planner = variant % 4 == 0 ? Planner::Classic : Planner::FewestBytes,
                                                .rules = model.rules},
                                               progress));
        describeSteps(corrected);
        if (corrected.history().valueCount() == model.graph->valueCount()) return;
        const Model rewritten = rewrittenModel(model, corrected);
        exportBothWays(rewritten, folder);
        runIfSmall(rewritten.graph, progress);
    });
}

}  // namespace graphstep::fuzz
