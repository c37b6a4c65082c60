#include "app/commands/common.h"
#include "app/commands/subcommands.h"
#include "passes/stored_shapes.h"

namespace graphstep {
namespace {

void writeTensorFacts(JsonWriter& json, const Revision& inferred, const StoredShapes& stored) {
    DistinctKeys distinct;
    json.key("tensors").beginObject();
    for (const ValueId id : inferred.history().base()->values()) {
        const std::optional<Fact> completed = stored.completed(id);
        writeFact(json.key(distinct(inferred.value(id).name)).beginObject(),
                  completed ? *completed : inferred.fact(id));
        if (completed) json.field("stored", true);
        json.end();
    }
    json.end();
}

/// Returns the closing line.
std::string printTensorFacts(Report& report, const Revision& inferred, const StoredShapes& stored) {
    Report::Table rows;
    std::size_t known = 0;
    for (const ValueId id : inferred.history().base()->values()) {
        const std::optional<Fact> completed = stored.completed(id);
        const Fact& fact = completed ? *completed : inferred.fact(id);
        std::string shape = fact.shapeText();
        if (completed) shape += "  (stored in the file, not inferred)";
        if (fact.contents && isInteger(fact.dtype)) shape += "  = " + fact.contents->text();
        rows.push_back({inferred.value(id).name, std::string(nameOf(fact.dtype)), std::move(shape)});
        known += inferred.fact(id).shapeKnown() || fact.sequence;
    }
    report.section("Tensors", rows);
    return fmt::format("Inferred {} of {}.", known, counted(rows.size(), "shape"));
}

void reportAssumptions(const Invocation& call, Report& report, const Revision& inferred) {
    Report::Table rows;
    if (call.json) report.json.key("assumptions").beginArray();
    for (const Assumption& assumption : inferred.history().assumptions()) {
        if (call.json)
            report.json.beginObject().field("condition", assumption.text()).end();
        else
            rows.push_back({assumption.text(), assumption.reason});
    }
    if (call.json) report.json.end();
    report.section("Assumptions", rows);
}

}  // namespace

ExitStatus shapesCommand(const Invocation& call, Report& report) {
    const InferredModel opened(call.setup);
    const StoredShapes stored(opened.inferred);
    std::string closing;
    if (call.json)
        writeTensorFacts(report.json, opened.inferred, stored);
    else
        closing = printTensorFacts(report, opened.inferred, stored);
    reportAssumptions(call, report, opened.inferred);
    const ExitStatus status = reportProblems(call, report, opened.model, {opened.inferred});
    report.heading(closing);
    return status;
}

}  // namespace graphstep
