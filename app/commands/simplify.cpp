#include "app/commands/common.h"
#include "app/commands/subcommands.h"
#include "passes/jobs/export.h"
#include "passes/simplify/rules.h"

namespace graphstep {
namespace {

void writeCounts(JsonWriter& json, const SimplifyCounts& counts) {
    json.field("nodes_before", counts.nodes.before).field("nodes_after", counts.nodes.after);
    json.key("rewrites").beginObject();
    for (const auto& [rule, count] : counts.rewrites) json.field(rule, count);
    json.end().key("operators").beginObject();
    for (const auto& [type, change] : counts.operators)
        json.key(type).beginObject().field("before", change.before).field("after", change.after).end();
    json.end();
}

void printCounts(Report& report, const SimplifyCounts& counts) {
    Report::Table rules;
    for (const simplifying::Rule& rule : simplifying::allRules())
        if (counts.rewrites.contains(rule.id))
            rules.push_back(
                {std::string(rule.id), std::to_string(counts.rewrites.at(rule.id)), std::string(rule.summary)});
    report.section("Rewrites", rules);
    Report::Table operators{{"", "before", "after"}};
    for (const auto& [type, change] : counts.operators)
        if (change.before != change.after)
            operators.push_back({type, std::to_string(change.before), std::to_string(change.after)});
    operators.push_back({"all nodes", std::to_string(counts.nodes.before), std::to_string(counts.nodes.after)});
    report.section("Operators", operators);
}

}  // namespace

ExitStatus simplifyCommand(const Invocation& call, Report& report) {
    const Analysis analysis = analyzeFor(call, simplifyPass());
    useNotation(call, report, analysis);
    const SimplifyCounts counts(analysis.end());
    call.json ? writeCounts(report.json, counts) : printCounts(report, counts);
    const ExitStatus status = reportProblems(call, report, analysis);
    if (mismatchStopsWriting(call, report, analysis)) return ExitStatus::Finding;
    if (call.output.empty()) return status;
    const ExportPlan plan{.analysis = analysis, .pass = simplifyPass(), .path = call.output};
    ExportReport written = exportConverting(plan.model(), call.output, call.begin("Writing"));
    std::ranges::move(plan.sizeNotes(), std::back_inserter(written.notes));
    reportExport(call, report, written);
    return status;
}

}  // namespace graphstep
