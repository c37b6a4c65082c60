#include "app/session/jobs.h"

#include "core/ir/error.h"
#include "core/ops/layers.h"
#include "core/runtime/diagnosis.h"
#include "core/runtime/inputs.h"
#include "passes/compare/arrangements.h"
#include "passes/compare/verify.h"
#include "passes/inputs/complete_inputs.h"
#include "passes/jobs/input_files.h"
#include "passes/rewritten_model.h"
#include "views/common/format.h"
#include "views/state/options.h"

namespace graphstep {
namespace {

std::vector<NamedTensor> inputsOfUser(const InputFiles& files, const RunSetup& setup, const Graph& graph) {
    std::vector<NamedTensor> given = readInputs(files, graph);
    for (const NamedTensor& made : setup.tensors)
        if (std::ranges::find(given, made.name, &NamedTensor::name) == given.end()) given.push_back(made);
    return given;
}

/// A run takes its inputs in their new layouts, and verification as the original does.
std::vector<NamedTensor> inputsOfOriginal(const Analysis& analysis, const InputFiles& files, const RunSetup& setup) {
    const GraphPtr graph = Revision(analysis.layouts).graph();
    std::vector<NamedTensor> given = inputsOfUser(files, setup, *graph);
    for (NamedTensor& input : given) {
        const ValueId id = findInput(*graph, input.name);
        if (!id || !graph->value(id).change.changes()) continue;
        const Value& value = graph->value(id);
        const auto& written = analysis.model->graph->value(id).stored.shape;
        const Shape shape(input.tensor.extents().begin(), input.tensor.extents().end());
        // Inputs that were loaded before the layout was chosen are still as written.
        if (!written || changesInto(*written, value.change, shape))
            input.tensor = relaid(input.tensor, value.change.inverse());
    }
    return given;
}

}  // namespace

Analysis analyseModel(std::shared_ptr<const Model> model, PassOptions options, const Analysis& earlier,
                      const Progress& progress) {
    const bool sameShapes = model == earlier.model && options.infer.shapes == earlier.options.infer.shapes &&
                            options.infer.symbols == earlier.options.infer.symbols;
    options.layout.rules = model->rules;
    HistoryPtr shapes = sameShapes ? earlier.shapes : inferShape(model->graph, options.infer, progress);
    HistoryPtr layouts = correctLayout(Revision(shapes), options.layout, progress);
    ExampleSizes sizes{Revision(shapes)};
    return {std::move(model), std::move(shapes), std::move(layouts), std::move(options), std::move(sizes)};
}

Analysis analyseAsLeft(std::shared_ptr<const Model> model, const PassOptions& asked, PassOptions left,
                       const Progress& progress) {
    forgetUnusedNames(left, *model->graph);
    Analysis analysis{.model = std::move(model), .options = asked};
    const auto infer = [&](const InferOptions& sizes) {
        analysis.shapes = inferShape(analysis.model->graph, sizes, progress);
        analysis.options.infer = sizes;
    };
    const auto layOut = [&](LayoutOptions layout) {
        layout.rules = analysis.model->rules;
        analysis.layouts = correctLayout(Revision(analysis.shapes), layout, progress);
        analysis.options.layout = std::move(layout);
    };
    const auto fits = [](const auto& pass, const auto& options) {
        try {
            pass(options);
            return true;
        } catch (const Error&) {
            return false;
        }
    };
    InferOptions fewer = left.infer;
    forgetUnusedSymbols(fewer, *analysis.model->graph);
    if (choosesSizes(asked.infer) || !choosesSizes(left.infer) || !(fits(infer, left.infer) || fits(infer, fewer)))
        infer(asked.infer);
    if (choosesLayouts(asked.layout) || !choosesLayouts(left.layout) || !fits(layOut, left.layout))
        layOut(asked.layout);
    analysis.sizes = ExampleSizes(Revision(analysis.shapes));
    return analysis;
}

AppliedDraft readDraft(const std::filesystem::path& path, const Draft& draft, const Progress& progress) {
    AppliedDraft reading;
    auto model = std::make_shared<const Model>(loadModel(path, draft.load, progress));
    for (const Edit& edit : draft.edits) {
        try {
            PassOptions unused;
            auto edited = std::make_shared<const Model>(edit.apply(*model, unused, progress));
            reading.edits.emplace_back(edit, std::exchange(model, std::move(edited)));
        } catch (const Error& error) {
            reading.failedEdits << edit.title + ": " + shortened(error.what());
        }
    }
    reading.analysis = analyseAsLeft(std::move(model), {}, draft.options, progress);
    return reading;
}

std::shared_ptr<const RunResult> runAnalysis(const Analysis& analysis, const InputFiles& inputs,
                                             const std::filesystem::path& sampleInputs, const RunSetup& setup,
                                             const Progress& progress) {
    const GraphPtr graph = rewrittenModel(*analysis.model, Revision(analysis.layouts)).graph;
    CompletedInputs completed;
    try {
        std::vector<NamedTensor> given =
            inputsOfUser(sampleInputs.empty() ? inputs : InputFiles{sampleInputs}, setup, *graph);
        completed = completeInputs(graph, std::move(given), {}, progress);
    } catch (const Error&) {
        if (sampleInputs.empty()) throw;
        completed = completeInputs(graph, {}, {}, progress);
    }
    auto executor = std::make_shared<Executor>(graph, std::move(completed.tensors),
                                               RunOptions{.cacheBytes = setup.memory, .overrides = setup.overrides});
    RunRecord record = executor->run({}, progress);
    observeSuspectWeights(*executor, record, progress);
    return std::make_shared<RunResult>(
        RunResult{std::move(executor), std::move(record), std::move(completed.seeded), std::move(completed.note)});
}

bool changesGraph(const History& layouts) {
    for (std::size_t index = 0; index < layouts.nodeCount(); ++index)
        if (!layouts.nodeEdits(NodeId(index)).versions().empty()) return true;
    return false;
}

Verdict verifyAnalysis(const Analysis& analysis, const InputFiles& inputs, const RunSetup& setup,
                       const Progress& progress) {
    Verification found = verifyLayout(*analysis.model, Revision(analysis.layouts),
                                      inputsOfOriginal(analysis, inputs, setup), {}, progress);
    const Verdict::State state = found.outcome == Verification::Outcome::Equal      ? Verdict::State::Equal
                                 : found.outcome == Verification::Outcome::Mismatch ? Verdict::State::Mismatch
                                                                                    : Verdict::State::Unverified;
    return {state, std::move(found.message), found.step, std::move(found.differences)};
}

}  // namespace graphstep
