#include "app/commands/common.h"
#include "app/commands/subcommands.h"
#include "core/formats/destination.h"
#include "core/formats/format.h"
#include "passes/jobs/export.h"
#include "passes/layout/transforms.h"
#include "passes/simplify/rewrite.h"

namespace graphstep {
namespace {

void reportResult(const Invocation& call, Report& report, const Analysis& analysis) {
    const SimplifyCounts counts(analysis.end());
    const TransposeTotals transposes = transposeTotals(analysis.end());
    const ConvertOptions& target = analysis.options.convert;
    Report::Table rows;
    if (call.json) report.json.field("format", target.format).key("operators").beginObject();
    for (const auto& [type, change] : counts.operators) {
        if (change.after == 0) continue;
        rows.push_back({type, std::to_string(change.after)});
        if (call.json) report.json.field(type, change.after);
    }
    if (call.json) {
        writeTransposes(report.json.end(), "transposes_after", transposes);
        if (target.opset != 0) report.json.field("opset", target.opset);
        return;
    }
    rows.push_back({"all nodes", std::to_string(counts.nodes.after)});
    report.section(fmt::format("{} operators{}", formatNamed(target.format)->title,
                               target.opset == 0 ? "" : fmt::format(", at opset {}", target.opset)),
                   rows);
    if (transposes.count > 0)
        report.heading(fmt::format("Transposes move {} elements in a run.", transposes.elements.display()));
}

}  // namespace

ExitStatus convertCommand(const Invocation& call, Report& report) {
    const Analysis analysis = analyzeFor(call, convertPass());
    useNotation(call, report, analysis);
    const ExportPlan plan{.analysis = analysis, .pass = convertPass(), .path = call.output};
    const Model converted = plan.model();
    // A name that does not fit is refused before the two graphs are run.
    if (!call.output.empty()) Destination(converted, call.output).requireSuitable();
    reportResult(call, report, analysis);
    const ExitStatus status = reportProblems(call, report, analysis);
    if (mismatchStopsWriting(call, report, analysis)) return ExitStatus::Finding;
    if (call.output.empty()) return status;
    ExportReport written = exportModel(converted, call.output, call.begin("Writing"));
    for (const Strings& notes : {plan.sizeNotes(), differencesOf(analysis.end())})
        written.notes.insert(written.notes.end(), notes.begin(), notes.end());
    reportExport(call, report, written);
    return status;
}

}  // namespace graphstep
