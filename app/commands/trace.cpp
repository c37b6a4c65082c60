#include "app/commands/common.h"
#include "app/commands/subcommands.h"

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

void writeStep(JsonWriter& json, const Revision& after) {
    const Step& step = after.history().step(after.step());
    const StepText words = after.describe();
    writeNode(json.beginObject().field("step", after.step().index()).key("node"), after, step.node);
    json.field("kind", stepKindName(step.kind)).field("text", words.title.text()).field("detail", words.detail.text());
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

void printStep(Report& report, const Revision& after) {
    const StepText words = after.describe();
    report.line("{:>5}  {}", after.step().index(), words.title.text());
    std::istringstream detail(words.detail.text());
    for (std::string line; std::getline(detail, line);) report.line("         {}", line);
}

}  // namespace

ExitStatus traceCommand(const Invocation& call, Report& report) {
    const InferredModel opened(call.setup);
    std::vector<Revision> passes{opened.inferred};
    if (call.setup.pass == WindowOptions::Pass::CorrectLayout)
        passes.push_back(correctLayoutOf(opened, call.setup.layout));
    if (call.json) report.json.key("steps").beginArray();
    for (std::size_t step = 1; step <= passes.back().step().index(); ++step) {
        const Revision after = passes.back().at(StepId(step));
        if (call.json)
            writeStep(report.json, after);
        else
            printStep(report, after);
    }
    if (call.json) report.json.end();
    return reportProblems(call, report, opened.model, passes);
}

}  // namespace graphstep
