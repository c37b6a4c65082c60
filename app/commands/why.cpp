#include "app/commands/common.h"
#include "app/commands/subcommands.h"
#include "core/ir/error.h"
#include "passes/analysis/lookup.h"

#include <numeric>

namespace graphstep {
namespace {

std::vector<int> axesAskedAbout(const Invocation& call, const Fact& fact) {
    std::vector<int> axes(fact.rank().value_or(0));
    std::iota(axes.begin(), axes.end(), 0);
    if (!call.axis || !fact.rank()) return axes;
    if (*call.axis < -*fact.rank() || *call.axis >= *fact.rank())
        throw Error("'{}' is {}, so it has no axis {}", call.tensors.front(), fact.shapeText(), *call.axis);
    return {Axis(*call.axis).resolve(*fact.rank())};
}

}  // namespace

ExitStatus whyCommand(const Invocation& call, Report& report) {
    const InferredModel opened(call.setup);
    const Revision& inferred = opened.inferred;
    const ValueId value = tensorsNamed(*opened.model.graph, call.tensors).front();
    const Fact& fact = inferred.fact(value);
    const std::vector<int> axes = axesAskedAbout(call, fact);
    const bool allKnown =
        fact.shape && std::ranges::all_of(axes, [&](int axis) { return (*fact.shape)[axis].known(); });
    const std::optional<Obstacle> obstacle = allKnown ? std::nullopt : explainUnknown(inferred, value);

    if (call.json) {
        JsonWriter& json = report.json.field("tensor", inferred.value(value).name);
        writeFact(json, fact);
        json.key("steps").beginArray();
        for (const int axis : axes) writeLinks(json, inferred, explainDim(inferred, value, Axis(axis)), axis);
        if (obstacle) {
            writeNode(json.beginObject().key("node"), inferred, obstacle->node);
            json.field("text", obstacle->cause.text()).field("remedy", obstacle->remedy).end();
        }
        json.end();
    } else {
        report.line("{} is {} {}", inferred.value(value).name, nameOf(fact.dtype), fact.shapeText());
        for (const int axis : axes) {
            report.heading(fmt::format("Axis {}{}", axis, (*fact.shape)[axis].known() ? "" : " is not known"));
            printLinks(report, explainDim(inferred, value, Axis(axis)), 2);
        }
        if (obstacle) report.section("Where knowledge stopped", {{obstacle->cause.text()}, {obstacle->remedy}});
    }
    return inferred.history().hasConflict() ? reportProblems(call, report, opened.model, {inferred}) : ExitStatus::Done;
}

}  // namespace graphstep
