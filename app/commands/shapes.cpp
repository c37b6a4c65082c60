#include "app/commands/common.h"
#include "app/commands/subcommands.h"
#include "passes/analysis/input_rules.h"
#include "passes/export/free_symbol.h"
#include "passes/export/stored_shapes.h"

#include <set>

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

void writeAssumptions(JsonWriter& json, const Revision& inferred) {
    const std::vector<Assumption>& all = inferred.history().assumptions();
    json.key("assumptions").beginArray();
    for (const InputRule& rule : inputRules(inferred)) {
        writeNode(json.beginObject().key("node"), inferred, rule.node);
        json.field("text", rule.text).field("reason", all[rule.assumptions.front()].reason);
        std::set<std::string> conditions;
        for (const std::size_t index : rule.assumptions) conditions.insert(all[index].text());
        json.field("conditions", Strings(conditions.begin(), conditions.end())).end();
    }
    json.end();
}

void printAssumptions(Report& report, const InferredModel& opened, const InferOptions& options) {
    const std::vector<InputRule> rules = inputRules(opened.inferred);
    if (!rules.empty()) report.heading("Assumptions");
    for (const InputRule& rule : rules) {
        const std::size_t others = rule.assumptions.size() - 1;
        report.line("  {}", rule.text);
        report.line("      at {}{}: {}", opened.inferred.link(rule.node).text,
                    others > 0 ? fmt::format(" and {} more", others) : "",
                    opened.inferred.history().assumptions()[rule.assumptions.front()].reason);
        const std::string advice = rule.fixes ? freeingAdvice(opened.model, rule.fixes->first, options) : "";
        if (!advice.empty()) report.line("      {}", advice);
    }
}

}  // namespace

ExitStatus shapesCommand(const Invocation& call, Report& report) {
    const InferredModel opened(call.setup);
    const StoredShapes stored(opened.inferred);
    std::string closing;
    if (call.json) {
        writeTensorFacts(report.json, opened.inferred, stored);
        writeAssumptions(report.json, opened.inferred);
    } else {
        closing = printTensorFacts(report, opened.inferred, stored);
        printAssumptions(report, opened, call.setup.infer);
    }
    const ExitStatus status = reportProblems(call, report, opened.model, {opened.inferred});
    report.heading(closing);
    return status;
}

}  // namespace graphstep
