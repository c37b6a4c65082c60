#include "app/commands/common.h"
#include "app/commands/subcommands.h"
#include "passes/analysis/input_rules.h"
#include "passes/export/free_symbol.h"
#include "passes/export/stored_shapes.h"

#include <set>

namespace graphstep {
namespace {

/// `isStored` says that the fact is the file's, where inference did not get that far.
void forEachTensor(const Revision& inferred,
                   const std::function<void(const std::string& name, const Fact&, bool isStored)>& visit) {
    forEachGraph(inferred, [&](const Revision& graph, const SubgraphPath& path, const std::string& prefix) {
        const auto stored = path.empty() ? std::make_optional<StoredShapes>(graph) : std::nullopt;
        for (const ValueId id : ownValues(*graph.history().base())) {
            const std::optional<Fact> completed = stored ? stored->completed(id) : std::nullopt;
            visit(prefix + graph.value(id).name, completed ? *completed : graph.fact(id), completed.has_value());
        }
    });
}

void writeTensorFacts(JsonWriter& json, const Revision& inferred) {
    DistinctKeys distinct;
    json.key("tensors").beginObject();
    forEachTensor(inferred, [&](const std::string& name, const Fact& fact, bool isStored) {
        writeFact(json.key(distinct(name)).beginObject(), fact);
        if (isStored) json.field("stored", true);
        json.end();
    });
    json.end();
}

/// Returns the closing line.
std::string printTensorFacts(Report& report, const Revision& inferred) {
    Report::Table rows;
    std::size_t known = 0;
    forEachTensor(inferred, [&](const std::string& name, const Fact& fact, bool isStored) {
        std::string shape = report.notation.displayShape(fact);
        if (isStored) shape += "  (stored in the file, not inferred)";
        if (fact.contents && isInteger(fact.dtype)) shape += "  = " + fact.contents->text();
        rows.push_back({name, std::string(nameOf(fact.dtype)), std::move(shape)});
        known += (fact.shapeKnown() && !isStored) || fact.sequence ? 1 : 0;
    });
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

void printAssumptions(Report& report, const Analysis& analysis) {
    const std::vector<InputRule> rules = inputRules(analysis.inferred());
    if (!rules.empty()) report.heading("Assumptions");
    for (const InputRule& rule : rules) {
        const std::size_t others = rule.assumptions.size() - 1;
        report.line("  {}", rule.text);
        report.line("      at {}{}: {}", analysis.inferred().link(rule.node).text,
                    others > 0 ? fmt::format(" and {} more", others) : "",
                    analysis.inferred().history().assumptions()[rule.assumptions.front()].reason);
        const std::string advice =
            rule.fixes ? freeingAdvice(*analysis.model, rule.fixes->first, analysis.options.infer) : "";
        if (!advice.empty()) report.line("      {}", advice);
    }
}

}  // namespace

ExitStatus shapesCommand(const Invocation& call, Report& report) {
    const Analysis analysis = analyzeFor(call);
    useNotation(call, report, analysis);
    std::string closing;
    if (call.json) {
        writeTensorFacts(report.json, analysis.inferred());
        writeAssumptions(report.json, analysis.inferred());
    } else {
        closing = printTensorFacts(report, analysis.inferred());
        report.defineShortNames();
        printAssumptions(report, analysis);
    }
    const ExitStatus status = reportProblems(call, report, analysis);
    report.heading(closing);
    return status;
}

}  // namespace graphstep
