#include "passes/jobs/export.h"

#include "core/formats/format.h"
#include "core/formats/graph_json/graph_json.h"
#include "core/ir/error.h"
#include "passes/export/extract.h"
#include "passes/export/size_notes.h"
#include "passes/jobs/verify.h"
#include "passes/rewritten_model.h"

namespace graphstep {

namespace {

/// A pass may have replaced a tensor of the model by a new one.
std::vector<ValueId> tensorsAt(const Revision& revision, std::vector<ValueId> tensors) {
    for (ValueId& id : tensors) {
        const ValueId written = id;
        for (std::size_t index = 0; index < revision.history().valueCount() && !revision.has(id); ++index)
            if (revision.value(ValueId(index)).origin == written) id = ValueId(index);
        if (!revision.has(id))
            throw Error("a pass has removed '{}', so the graph cannot be cut there", revision.value(written).name);
    }
    return tensors;
}

/// Nothing if the path asks for no other format.
std::optional<ExportPlan> conversionFor(const Model& model, const std::filesystem::path& path,
                                        const Progress& progress) {
    const Format* target = targetFormatOf(path);
    if (!target || target->name == model.graph->dialect) return std::nullopt;
    const PassOptions options{.convert = {true, std::string(target->name)}};
    return ExportPlan{analyze(std::make_shared<const Model>(model), options, convertPass(), progress), convertPass()};
}

/// Operators in a layout that ONNX cannot spell cost a transpose on either side, while TFLite takes them as they are.
void suggestTflite(const Model& model, Strings& notes) {
    const Graph& graph = *model.graph;
    const auto runsChannelsLast = [&](NodeId id) {
        const std::optional<Wrapping>& wrapping = graph.node(id).source->wrapping;
        return wrapping && wrapping->change.to == Layout::channelsLast(wrapping->change.to.rank());
    };
    if (traitsOf(graph.dialect).hasOpsets && std::ranges::any_of(graph.nodes(), runsChannelsLast))
        notes.emplace_back(
            "TFLite runs this layout without those transposes. To convert to it, end the name in .tflite.");
}

}  // namespace

Model ExportPlan::model(const Progress& progress) const {
    const Model& opened = *analysis.model;
    if (!pass && !cuts())
        return exportNeedsShapes(opened, path)
                   ? rewrittenModel(opened, Revision(inferShape(opened.graph, {}, progress)))
                   : opened;
    const PassId shown = pass ? pass : shapePass();
    Revision revision = analysis.after(shown).at(step);
    if (leavesSymbolsOpen) {
        PassOptions options = analysis.options;
        options.infer.symbols.clear();
        revision = analyze(analysis.model, options, shown, progress).end();
    }
    if (shown >= convertPass() && !step) requireConverted(analysis.after(convertPass()));
    return cuts() ? extractPart(opened, revision, tensorsAt(revision, from), tensorsAt(revision, until))
                  : rewrittenModel(opened, revision);
}

Strings ExportPlan::sizeNotes() const {
    if (!pass && !cuts()) return {};
    InferOptions sizes = analysis.options.infer;
    if (leavesSymbolsOpen) sizes.symbols.clear();
    return chosenSizeNotes(*analysis.model->graph, sizes);
}

ExportReport exportConverting(const Model& model, const std::filesystem::path& path, const Progress& progress) {
    const std::optional<ExportPlan> plan = conversionFor(model, path, progress);
    if (!plan) {
        ExportReport report = exportModel(model, path, progress);
        if (targetFormatOf(path)) suggestTflite(model, report.notes);
        return report;
    }
    const Model converted = plan->model(progress);
    const PassVerification verdict = verifyOrSayWhy(plan->analysis, {}, {}, progress);
    if (verdict.outcome == Verification::Outcome::Mismatch)
        throw Error("the converted model differs from the original, so nothing is written: {}", verdict.message);
    ExportReport report = exportModel(converted, path, progress);
    report.notes.push_back(fmt::format("It is converted to {}. {}", targetFormatOf(path)->title, verdict.message));
    std::ranges::move(differencesOf(plan->analysis.end()), std::back_inserter(report.notes));
    return report;
}

Strings previewConverting(const Model& model, const std::filesystem::path& path, const Progress& progress) {
    const std::optional<ExportPlan> plan = conversionFor(model, path, progress);
    Strings notes = previewExport(plan ? plan->model(progress) : model, path);
    if (plan) {
        notes.push_back(fmt::format("It will be converted to {}, and verified.", targetFormatOf(path)->title));
        std::ranges::move(differencesOf(plan->analysis.end()), std::back_inserter(notes));
    } else if (targetFormatOf(path)) {
        suggestTflite(model, notes);
    }
    return notes;
}

bool exportNeedsShapes(const Model& model, const std::filesystem::path& path) {
    return model.format == "graphstep" && !isGraphJsonPath(path);
}

}  // namespace graphstep
