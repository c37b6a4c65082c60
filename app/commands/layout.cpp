#include "app/commands/common.h"
#include "app/commands/subcommands.h"
#include "passes/jobs/export.h"
#include "passes/layout/transforms.h"

namespace graphstep {
namespace {

struct NamedLayout {
    std::string tensor;
    Layout layout;
    const Fact* fact = nullptr;
};

struct NamedTransform {
    std::string name;
    std::string reason;
    TransformInfo info;
};

/// The tensors and transforms of all graphs, under their full names.
struct LayoutListing {
    explicit LayoutListing(const Revision& corrected) {
        forEachGraph(corrected, [&](const Revision& at, const SubgraphPath&, const std::string& prefix) {
            const GraphPtr graph = at.graph();
            for (const ValueId id : ownValues(*graph))
                layouts.push_back({prefix + graph->value(id).name, at.layout(id), &at.fact(id)});
            for (const TransformInfo& transform : listTransforms(at))
                transforms.push_back(
                    {prefix + at.link(transform.node).text, at.at(transform.step).describe().detail.text(), transform});
        });
    }

    std::vector<NamedLayout> layouts;
    std::vector<NamedTransform> transforms;
};

void writeLayouts(JsonWriter& json, const Revision& inferred, const Revision& corrected) {
    const LayoutListing listing(corrected);
    DistinctKeys distinct;
    json.key("layouts").beginObject();
    for (const NamedLayout& each : listing.layouts) json.field(distinct(each.tensor), each.layout.text());
    json.end().key("transforms").beginArray();
    for (const auto& [name, reason, transform] : listing.transforms) {
        json.beginObject().field("name", name);
        json.field("from", transform.change.from.text()).field("to", transform.change.to.text());
        json.field("reason", reason).field("step", transform.step.index());
        writeDim(json.field("weight", transform.convertsWeight).key("bytes"), transform.bytes);
        json.end();
    }
    json.end();
    writeTransposes(json, "transposes_before", transposeTotals(inferred));
    writeTransposes(json, "transposes_after", transposeTotals(corrected));
}

std::vector<std::string> totalsRow(std::string title, const TransposeTotals& totals) {
    return {std::move(title), counted(totals.count, "transpose"), totals.elements.display() + " elements"};
}

void printLayouts(Report& report, const Revision& inferred, const Revision& corrected) {
    LayoutListing listing(corrected);
    Report::Table rows;
    for (const auto& [tensor, layout, fact] : listing.layouts)
        if (layout.defined()) rows.push_back({tensor, layout.text(), report.notation.displayShape(*fact)});
    report.section("Layouts", rows);

    report.defineShortNames();

    const auto weights =
        std::erase_if(listing.transforms, [](const NamedTransform& each) { return each.info.convertsWeight; });
    report.heading(listing.transforms.empty() ? "No transpose is needed." : "Inserted transposes");
    for (auto& [name, reason, transform] : listing.transforms) {
        std::ranges::replace(reason, '\n', ' ');
        report.line("  {}  {}", name, transform.change.text());
        report.line("      {}", reason);
    }
    if (weights > 0) report.heading(fmt::format("{} converted once, at no cost to a run.", counted(weights, "weight")));
    report.section("Activations reordered in one run",
                   {totalsRow("before", transposeTotals(inferred)), totalsRow("after", transposeTotals(corrected))});
}

}  // namespace

ExitStatus layoutCommand(const Invocation& call, Report& report) {
    const Analysis analysis = analyzeFor(call, layoutPass());
    useNotation(call, report, analysis);
    if (call.json)
        writeLayouts(report.json, analysis.inferred(), analysis.end());
    else
        printLayouts(report, analysis.inferred(), analysis.end());
    ExitStatus status = reportProblems(call, report, analysis);
    if (call.verify && reportVerification(call, report, analysis)) status = ExitStatus::Finding;
    if (call.output.empty()) return status;
    const ExportPlan plan{.analysis = analysis, .pass = layoutPass(), .path = call.output};
    ExportReport written = exportConverting(plan.model(), call.output, call.begin("Writing"));
    std::ranges::move(plan.sizeNotes(), std::back_inserter(written.notes));
    reportExport(call, report, written);
    return status;
}

}  // namespace graphstep
