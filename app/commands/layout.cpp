#include "app/commands/common.h"
#include "app/commands/subcommands.h"
#include "passes/compare/running.h"
#include "passes/compare/verify.h"
#include "passes/export/size_notes.h"
#include "passes/jobs/input_files.h"
#include "passes/layout/transforms.h"
#include "passes/rewritten_model.h"

namespace graphstep {
namespace {

void writeTotals(JsonWriter& json, std::string_view key, const TransposeTotals& totals) {
    json.key(key).beginObject().field("count", totals.count);
    writeDim(json.key("elements"), totals.elements);
    writeDim(json.key("bytes"), totals.bytes);
    json.end();
}

void writeLayouts(JsonWriter& json, const Revision& inferred, const Revision& corrected) {
    const GraphPtr graph = corrected.graph();
    DistinctKeys distinct;
    json.key("layouts").beginObject();
    for (const ValueId id : graph->values()) json.field(distinct(graph->value(id).name), corrected.layout(id).text());
    json.end().key("transforms").beginArray();
    for (const TransformInfo& transform : listTransforms(corrected)) {
        json.beginObject().field("name", corrected.link(transform.node).text);
        json.field("from", transform.change.from.text()).field("to", transform.change.to.text());
        json.field("reason", corrected.at(transform.step).describe().detail.text())
            .field("step", transform.step.index());
        writeDim(json.key("bytes"), transform.bytes);
        json.end();
    }
    json.end();
    writeTotals(json, "transposes_before", transposeTotals(inferred));
    writeTotals(json, "transposes_after", transposeTotals(corrected));
}

std::vector<std::string> totalsRow(std::string title, const TransposeTotals& totals) {
    return {std::move(title), counted(totals.count, "transpose"), totals.elements.text() + " elements"};
}

void printLayouts(Report& report, const Revision& inferred, const Revision& corrected) {
    const GraphPtr graph = corrected.graph();
    Report::Table rows;
    for (const ValueId id : graph->values())
        if (corrected.layout(id).defined())
            rows.push_back({graph->value(id).name, corrected.layout(id).text(), corrected.fact(id).shapeText()});
    report.section("Layouts", rows);

    const std::vector<TransformInfo> transforms = listTransforms(corrected);
    report.heading(transforms.empty() ? "No transform is needed." : "Transforms");
    for (const TransformInfo& transform : transforms) {
        std::string reason = corrected.at(transform.step).describe().detail.text();
        std::ranges::replace(reason, '\n', ' ');
        report.line("  {}  {}", corrected.link(transform.node).text, transform.change.text());
        report.line("      {}", reason);
    }
    report.section("Activations reordered in one run",
                   {totalsRow("before", transposeTotals(inferred)), totalsRow("after", transposeTotals(corrected))});
}

/// Whether a tensor differs.
bool reportVerification(const Invocation& call, Report& report, const InferredModel& opened,
                        const Revision& corrected) {
    const GraphPtr original = graphTakingInferredInputs(opened.inferred);
    const auto inputs =
        reportSeededInputs(call, report, completeInputs(original, readInputs(call.setup.inputs, *original)));
    const Verification result = verifyLayout(opened.model, corrected, inputs, call.tolerance);
    const bool mismatch = result.outcome == Verification::Outcome::Mismatch;
    report.heading(mismatch ? "Mismatch: " + result.message : result.message);
    if (!call.json) return mismatch;
    const char* outcome = mismatch                                         ? "mismatch"
                          : result.outcome == Verification::Outcome::Equal ? "equal"
                                                                           : "unverified";
    report.json.key("verification").beginObject().field("outcome", outcome).field("message", result.message);
    report.json.field("compared", result.compared);
    if (result.step) report.json.field("step", result.step.index());
    report.json.end();
    return mismatch;
}

}  // namespace

ExitStatus layoutCommand(const Invocation& call, Report& report) {
    const InferredModel opened(call.setup);
    const Revision corrected = correctLayoutOf(opened, call.setup.layout);
    if (call.json)
        writeLayouts(report.json, opened.inferred, corrected);
    else
        printLayouts(report, opened.inferred, corrected);
    ExitStatus status = reportProblems(call, report, opened.model, {opened.inferred, corrected});
    if (call.verify && reportVerification(call, report, opened, corrected)) status = ExitStatus::Finding;
    if (call.output.empty()) return status;
    ExportReport written = exportModel(rewrittenModel(opened.model, corrected), call.output);
    std::ranges::move(chosenSizeNotes(*opened.model.graph, call.setup.infer), std::back_inserter(written.notes));
    reportExport(call, report, written);
    return status;
}

}  // namespace graphstep
