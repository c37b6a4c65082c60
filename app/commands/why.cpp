#include "app/commands/common.h"
#include "app/commands/subcommands.h"
#include "core/ir/error.h"
#include "passes/analysis/lookup.h"

#include <fmt/ranges.h>
#include <numeric>

namespace graphstep {
namespace {

std::vector<int> axesAskedAbout(const Invocation& call, const Fact& fact) {
    std::vector<int> axes(fact.rank().value_or(0));
    std::iota(axes.begin(), axes.end(), 0);
    if (!call.axis || !fact.rank()) return axes;
    if (*call.axis < -*fact.rank() || *call.axis >= *fact.rank())
        throw Error("'{}' is {}, so it has no axis {}", call.tensors.front(), fact.displayShape(), *call.axis);
    return {Axis(*call.axis).resolve(*fact.rank())};
}

}  // namespace

ExitStatus whyCommand(const Invocation& call, Report& report) {
    const Analysis analysis = analyzeFor(call);
    useNotation(call, report, analysis);
    const ValueAddress address = tensorNamed(*analysis.model->graph, call.tensors.front());
    const std::string prefix = subgraphPrefix(*analysis.model->graph, address.path);
    const Revision inferred = analysis.inferred().subgraph(address.path);
    if (!inferred)
        throw Error("'{}' lies past the limit on nodes in subgraphs, so its shape was not inferred",
                    call.tensors.front());
    const ValueId value = address.id;
    const auto derivationOf = [&](int axis) { return explainDim(analysis.inferred(), address, Axis(axis)); };
    const Fact& fact = inferred.fact(value);
    const std::vector<int> axes = axesAskedAbout(call, fact);
    const bool allKnown =
        fact.shape && std::ranges::all_of(axes, [&](int axis) { return (*fact.shape)[axis].known(); });
    const std::optional<Obstacle> obstacle = allKnown ? std::nullopt : explainUnknown(inferred, value);

    if (call.json) {
        JsonWriter& json = report.json.field("tensor", prefix + inferred.value(value).name);
        writeFact(json, fact);
        json.key("steps").beginArray();
        for (const int axis : axes) writeLinks(json, derivationOf(axis), axis);
        if (obstacle) {
            writeNode(json.beginObject().key("node"), inferred, obstacle->node, prefix);
            json.field("text", obstacle->cause.text()).field("remedy", obstacle->remedy).end();
        }
        json.end();
    } else {
        report.line("{} is {} {}", prefix + inferred.value(value).name, nameOf(fact.dtype), fact.displayShape());
        const ExampleSizes sizes(analysis.inferred());
        Strings examples;
        for (const auto& [symbol, size] : sizes.bySymbol()) examples.push_back(fmt::format("{} = {}", symbol, size));
        if (!examples.empty() && !fact.extents())
            report.line("The numbers in brackets are examples, at {}.", fmt::join(examples, ", "));
        for (const int axis : axes) {
            const Dim& size = (*fact.shape)[axis];
            const Derivation derivation = derivationOf(axis);
            report.heading(fmt::format("Axis {} is {}. {}", axis, size.known() ? size.display() : "not known",
                                       derivation.summary().text()));
            if (derivation.links.size() > 1 || (!derivation.links.empty() && !derivation.links[0].reason.empty()))
                printLinks(report, derivation, 2, SIZE_MAX, sizes);
        }
        if (obstacle) report.section("Why it is not known", {{obstacle->cause.text()}, {obstacle->remedy}});
    }
    return analysis.inferred().history().hasConflict() ? reportProblems(call, report, analysis) : ExitStatus::Done;
}

}  // namespace graphstep
