#include "app/session/jobs.h"

#include "core/edit/edit.h"
#include "core/ir/error.h"
#include "core/ops/layers.h"
#include "core/runtime/inputs.h"
#include "passes/compare/arrangements.h"
#include "passes/jobs/input_files.h"
#include "passes/jobs/verify.h"
#include "views/common/format.h"
#include "views/dialogs/image_decoder.h"
#include "views/state/options.h"

namespace graphstep {
namespace {

std::vector<NamedTensor> inputsOfUser(InputFiles files, const Graph& graph) {
    files.decodeImage = decodeImage;
    return readInputs(files, graph);
}

bool stillFit(const InputFiles& files, const Analysis& analysis) {
    try {
        const GraphPtr graph = analysis.graphToRun();
        checkInputs(*graph, inputsOfUser(files, *graph));
        return true;
    } catch (const Error&) {
        return false;
    }
}

/// A run takes its inputs in their new layouts, and verification as the original does.
std::vector<NamedTensor> inputsOfOriginal(const Analysis& analysis, const InputFiles& files) {
    if (files.empty()) return {};
    const GraphPtr graph = analysis.end().graph();
    std::vector<NamedTensor> given = inputsOfUser(files, *analysis.graphToRun());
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

RunOptions optionsFor(const SubgraphPath& graph, const RunSetup& setup) {
    RunOptions options{.cacheBytes = setup.memory};
    for (const auto& [value, tensor] : setup.overrides)
        if (value.path == graph) options.overrides.emplace_back(value.id, tensor);
    return options;
}

}  // namespace

Analysis analyzeAsLeft(const std::shared_ptr<const Model>& model, const PassOptions& asked, PassOptions left,
                       const Progress& progress) {
    forgetUnusedNames(left, *model->graph);
    // Each of the remembered options is tried before the asked ones, whose failure is an error.
    Analysis analysis;
    const auto fits = [&](const PassOptions& options, PassId last) {
        try {
            analysis = analyze(model, options, last, progress, &analysis);
            return true;
        } catch (const Error&) {
            return false;
        }
    };
    InferOptions fewer = left.infer;
    forgetUnusedSymbols(fewer, *model->graph);
    const bool keepsSizes = !choosesSizes(asked.infer) && choosesSizes(left.infer) &&
                            (fits({left.infer}, shapePass()) || fits({fewer}, shapePass()));
    const InferOptions sizes = keepsSizes ? analysis.options.infer : asked.infer;
    const bool keepsSimplify =
        asked.simplify.skipped.empty() && left.simplify.enabled && fits({sizes, {}, left.simplify}, simplifyPass());
    const SimplifyOptions simplify = keepsSimplify ? left.simplify : asked.simplify;
    const ConvertOptions& target = asked.convert.enabled ? asked.convert : left.convert;
    if (!choosesLayouts(asked.layout) && choosesLayouts(left.layout) &&
        fits({sizes, left.layout, simplify, target}, lastPass()))
        return analysis;
    return analyze(model, {sizes, asked.layout, simplify, asked.convert}, lastPass(), progress, &analysis);
}

AppliedDraft openAsLeft(const WindowOptions& options, const RememberedState& left, const Progress& progress) {
    AppliedDraft reading;
    auto model = std::make_shared<const Model>(loadModel(options.model, options.load, progress));
    // A fixed input is an edit like any other, so it can be undone.
    for (const auto& [name, text] : options.fixedInputs) {
        auto fixed = std::make_shared<const Model>(withFixedInputs(*model, {{name, text}}));
        const Edit edit{.kind = Edit::Kind::FixInput,
                        .title = QObject::tr("fix %1").arg(shortened(name, 60)),
                        .tensor = {*model->graph, findInput(*model->graph, name)},
                        .words = {qtText(text)}};
        reading.edits.emplace_back(edit, std::exchange(model, std::move(fixed)));
    }
    reading.analysis =
        analyzeAsLeft(model, options.passOptions(),
                      {left.sizesFor(*model->graph), left.layout, left.simplify, left.convert}, progress);
    const bool recallsInputs =
        options.inputs.empty() && !left.sources.empty() && stillFit(left.sources, reading.analysis);
    reading.inputs = recallsInputs ? left.sources : options.inputs;
    reading.labelFile =
        options.labels.empty() && std::filesystem::is_regular_file(left.labels) ? left.labels : options.labels;
    try {
        reading.labels = reading.labelFile.empty() ? labelsOf(*model) : readLabels(reading.labelFile);
    } catch (const Error&) {
        if (!options.labels.empty()) throw;
    }
    return reading;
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
    reading.analysis = analyzeAsLeft(model, {}, draft.options, progress);
    return reading;
}

std::shared_ptr<const RunResult> runAnalysis(const Analysis& analysis, const InputFiles& inputs,
                                             const std::filesystem::path& sampleInputs, const RunSetup& setup,
                                             const Progress& progress) {
    const GraphPtr graph = analysis.graphToRun();
    RunRequest request{.options = optionsFor({}, setup)};
    try {
        request.inputs =
            checkInputs(*graph, inputsOfUser(sampleInputs.empty() ? inputs : InputFiles{sampleInputs}, *graph)).tensors;
    } catch (const Error&) {
        if (sampleInputs.empty()) throw;
    }
    return std::make_shared<RunResult>(runGraph(graph, std::move(request), progress));
}

SubgraphRun runInside(const RunResult& main, const SubgraphPath& path, const Ints& iterations, const RunSetup& setup,
                      const Progress& progress) {
    try {
        std::shared_ptr<const RunResult> run;
        SubgraphPath reached;
        for (const SubgraphSite site : path) {
            reached.push_back(site);
            run = std::make_shared<RunResult>(runSubgraph(run ? *run : main, site, iterations[reached.size() - 1],
                                                          optionsFor(reached, setup), progress));
        }
        return {path, std::move(run)};
    } catch (const Error& error) {
        return {path, nullptr, shortened(error.what(), 400)};
    }
}

Verdict verdictOn(const Analysis& analysis, const InputFiles& inputs, const Progress& progress) {
    PassVerification found = verifyAnalysis(analysis, inputsOfOriginal(analysis, inputs), {}, progress);
    const Verdict::State state = found.outcome == Verification::Outcome::Equal      ? Verdict::State::Equal
                                 : found.outcome == Verification::Outcome::Mismatch ? Verdict::State::Mismatch
                                                                                    : Verdict::State::Unverified;
    return {state,
            std::move(found.message),
            found.pass,
            found.path,
            found.step,
            std::move(found.rewrite),
            std::move(found.differences)};
}

}  // namespace graphstep
