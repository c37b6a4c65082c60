#include "app/commands/common.h"
#include "app/commands/subcommands.h"
#include "core/ir/error.h"
#include "passes/analysis/lookup.h"
#include "passes/export/extract.h"
#include "passes/export/free_symbol.h"
#include "passes/export/size_notes.h"
#include "passes/rewritten_model.h"

namespace graphstep {
namespace {

FreedModel freedOrRefused(const Model& model, const std::string& symbol, const InferOptions& sizes) {
    try {
        if (auto freed = freeSymbol(model, symbol, sizes)) return std::move(*freed);
    } catch (const Error& error) {
        throw Error("--free {}: {}", symbol, error.what());
    }
    throw Error(
        "--free {}: no edit of a Reshape's target frees it; `graphstep shapes` shows what fixes it, if anything",
        symbol);
}

}  // namespace

ExitStatus exportCommand(const Invocation& call, Report& report) {
    const InferOptions& sizes = call.setup.infer;
    Model model = loadModel(call.setup.model, call.setup.load);
    const bool cuts = !call.from.empty() || !call.until.empty();
    const bool edits = cuts || !call.freed.empty() || !sizes.shapes.empty() || !sizes.symbols.empty();
    // Other formats want the types and shapes that .graph.json leaves to inference.
    const bool needsShapes = model.format == "graphstep" && !call.output.string().ends_with(".graph.json");
    if (!edits && !needsShapes) {
        reportExport(call, report, exportModel(model, call.output));
        return ExitStatus::Done;
    }

    Strings notes = chosenSizeNotes(*model.graph, sizes);
    for (const std::string& symbol : call.freed) {
        FreedModel freed = freedOrRefused(model, symbol, sizes);
        model = std::move(freed.model);
        std::ranges::move(freed.edits, std::back_inserter(notes));
        notes.push_back(std::move(freed.check));
    }
    Revision inferred(inferShape(model.graph, sizes));
    if (cuts) {
        model =
            extractPart(model, inferred, tensorsNamed(*model.graph, call.from), tensorsNamed(*model.graph, call.until));
        inferred = Revision(inferShape(model.graph));  // A conflict in what was cut off is no finding.
    } else {
        model = rewrittenModel(model, inferred);
    }
    ExportReport written = exportModel(model, call.output);
    written.notes.insert(written.notes.begin(), notes.begin(), notes.end());
    reportExport(call, report, written);
    return reportProblems(call, report, model, {inferred});
}

}  // namespace graphstep
