#include "app/commands/common.h"
#include "app/commands/subcommands.h"
#include "passes/simplify/rewrite.h"

#include <sstream>

namespace graphstep {
namespace {

std::string_view stepKindName(Step::Kind kind) {
    switch (kind) {
    case Step::Kind::Unchanged: return "unchanged";
    case Step::Kind::Changed: return "changed";
    case Step::Kind::Inserted: return "inserted";
    case Step::Kind::Removed: return "removed";
    case Step::Kind::Problem: return "problem";
    }
    return {};
}

/// The subgraphs that are listed under each step: under the last that concerns their node, or else under the last of
/// all.
std::multimap<StepId, SubgraphSite> subgraphsByStep(const History& history) {
    std::map<NodeId, StepId> lastVisits;
    for (std::size_t step = 1; !history.subgraphs().empty() && step <= history.lastStep().index(); ++step)
        lastVisits[history.step(StepId(step)).node] = StepId(step);
    std::multimap<StepId, SubgraphSite> sites;
    for (const auto& [site, inner] : history.subgraphs())
        if (inner->lastStep() != StepId(0) || !inner->subgraphs().empty())
            sites.emplace(lastVisits.contains(site.owner) ? lastVisits[site.owner] : history.lastStep(), site);
    return sites;
}

/// Visits the steps of a graph, with those of each subgraph after its node's.
void forEachStep(const Revision& end, const std::string& prefix,
                 const std::function<void(const Revision&, const std::string&)>& visit) {
    const std::multimap<StepId, SubgraphSite> subgraphs = subgraphsByStep(end.history());
    for (std::size_t index = 0; index <= end.step().index(); ++index) {
        if (index > 0) visit(end.at(StepId(index)), prefix);
        for (auto [next, last] = subgraphs.equal_range(StepId(index)); next != last; ++next)
            forEachStep(end.subgraph(next->second), prefix + subgraphPrefix(end, next->second), visit);
    }
}

Report::Table cellsOf(const StepTable& table) {
    Report::Table cells;
    for (const std::vector<Sentence>& row : table.rows)
        std::ranges::transform(row, std::back_inserter(cells.emplace_back()), &Sentence::text);
    return cells;
}

void writeStep(JsonWriter& json, const Revision& after, const std::string& prefix) {
    const Step& step = after.history().step(after.step());
    const StepText words = after.describe();
    writeNode(json.beginObject().field("step", after.step().index()).key("node"), after, step.node, prefix);
    if (!prefix.empty()) json.field("subgraph", prefix.substr(0, prefix.size() - 1));
    json.field("kind", stepKindName(step.kind)).field("text", words.title.text()).field("detail", words.detail.text());
    if (!words.tables.empty()) {
        json.key("tables").beginArray();
        for (const StepTable& table : words.tables) {
            json.beginArray();
            for (const Strings& row : cellsOf(table)) {
                json.beginObject();
                for (std::size_t column = 0; column < row.size(); ++column)
                    json.field(table.headers[column], row[column]);
                json.end();
            }
            json.end();
        }
        json.end();
    }
    if (const Rewrite* rewrite = rewriteOf(step)) json.field("rule", rewrite->rule).field("rewrite", rewrite->key());
    if (!words.ports.empty()) {
        json.key("ports").beginArray();
        for (const PortDecision& port : words.ports) {
            json.beginObject().field("port", port.port).field("arrives", port.arrives.text());
            json.field("previous", port.previous.text()).field("requested", port.requested.text());
            json.field("action", port.action).end();
        }
        json.end();
    }
    json.end();
}

void printStep(Report& report, const Revision& after, const std::string& prefix) {
    const StepText words = report.notation.applied(after.describe());
    report.line("{:>5}  {}{}", after.step().index(),
                prefix.empty() ? "" : fmt::format("In {}: ", prefix.substr(0, prefix.size() - 1)), words.title.text());
    std::istringstream detail(words.detail.text());
    for (std::string line; std::getline(detail, line);) report.line("         {}", line);
    for (const StepTable& table : words.tables) {
        Report::Table cells = cellsOf(table);
        for (Strings& row : cells)
            row.front().insert(0, "         " + (table.headers[0] == "axis" ? std::string("axis ") : ""));
        report.table(std::move(cells));
    }
    if (const Rewrite* rewrite = rewriteOf(after.history().step(after.step())))
        report.line("         ({})", rewrite->key());
}

}  // namespace

ExitStatus traceCommand(const Invocation& call, Report& report) {
    const Analysis analysis = analyzeFor(call, call.setup.pass.value_or(shapePass()).pass());
    if (!call.json) {
        useNotation(call, report, analysis);
        forEachStep(analysis.end(), {}, std::bind_front(printStep, std::ref(report)));
        report.defineShortNames();
        return reportProblems(call, report, analysis);
    }
    for (const bool nested : {false, true}) {
        report.json.key(nested ? "nested_steps" : "steps").beginArray();
        forEachStep(analysis.end(), {}, [&](const Revision& after, const std::string& prefix) {
            if (prefix.empty() != nested) writeStep(report.json, after, prefix);
        });
        report.json.end();
    }
    return reportProblems(call, report, analysis);
}

}  // namespace graphstep
