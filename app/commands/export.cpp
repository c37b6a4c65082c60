#include "passes/jobs/export.h"
#include "app/commands/common.h"
#include "app/commands/subcommands.h"
#include "core/edit/edit.h"
#include "core/ir/error.h"
#include "passes/analysis/lookup.h"
#include "passes/export/free_symbol.h"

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
    Model model = loadModelFor(call);
    const bool edits = !call.from.empty() || !call.until.empty() || !call.freed.empty() || choosesSizes(sizes);
    if (!call.setup.pass && (call.verify || choosesLayouts(call.setup.layout)))
        throw Error("{} --pass", call.verify ? "--verify needs" : "the layout flags need");
    if (call.setup.simplify.enabled && call.setup.pass < Stage(simplifyPass()))
        throw Error("--simplify and --skip need --pass simplify or a later pass");
    if (!edits && !call.setup.pass && !exportNeedsShapes(model, call.output)) {
        reportExport(call, report, exportConverting(model, call.output, call.begin("Writing")));
        return ExitStatus::Done;
    }

    Strings freeing;
    for (const std::string& symbol : call.freed) {
        FreedModel freed = freedOrRefused(model, symbol, sizes);
        model = std::move(freed.model);
        std::ranges::move(freed.edits, std::back_inserter(freeing));
        freeing.push_back(std::move(freed.check));
    }
    const PassId pass = call.setup.pass.value_or(shapePass()).pass();
    const ExportPlan plan{.analysis = analyze(std::make_shared<const Model>(model), call.setup.passOptions(), pass,
                                              call.begin("Running the passes")),
                          .pass = pass,
                          .from = tensorsNamed(*model.graph, call.from),
                          .until = tensorsNamed(*model.graph, call.until),
                          .path = call.output};
    const bool differs = call.verify && reportVerification(call, report, plan.analysis);
    const auto exported = std::make_shared<const Model>(plan.model());
    ExportReport written = exportConverting(*exported, call.output, call.begin("Writing"));
    for (const Strings& notes : {freeing, plan.sizeNotes()})
        written.notes.insert(written.notes.begin(), notes.begin(), notes.end());
    reportExport(call, report, written);
    // A conflict in what was cut off is no finding.
    const ExitStatus status =
        reportProblems(call, report, plan.cuts() ? analyze(exported, {}, shapePass()) : plan.analysis);
    return differs ? ExitStatus::Finding : status;
}

}  // namespace graphstep
