#include "passes/pipeline.h"

#include "core/formats/format.h"
#include "core/ir/dim/quantity_text.h"
#include "passes/layout/transforms.h"
#include "passes/simplify/rewrite.h"

#include <fmt/format.h>

namespace graphstep {
namespace {

PassSummary summarizeLayouts(const Revision& end, const PassOptions& options) {
    std::size_t transposes = 0;
    std::size_t costless = 0;
    std::size_t weights = 0;
    std::size_t removed = 0;
    forEachGraph(end, [&](const Revision& graph, const SubgraphPath&, const std::string&) {
        for (const TransformInfo& transform : listTransforms(graph)) {
            ++(transform.convertsWeight ? weights : transposes);
            costless += !transform.convertsWeight && transform.bytes == Dim(0) ? 1 : 0;
        }
        for (std::size_t step = 1; step <= graph.step().index(); ++step)
            removed += graph.history().step(StepId(step)).kind == Step::Kind::Removed ? 1 : 0;
    });
    Strings deeds;
    if (transposes > 0) deeds.push_back("inserted " + counted(transposes, "transpose"));
    if (removed > 0) deeds.push_back("removed " + counted(removed, "transpose"));
    if (weights > 0) deeds.push_back("converted " + counted(weights, "weight"));
    if (deeds.empty()) deeds.emplace_back("needed no transpose");
    if (deeds.size() == 3) deeds = {deeds[0] + ", " + deeds[1], deeds[2]};
    PassSummary summary{fmt::format("CorrectLayout {}", fmt::join(deeds, " and "))};
    if (weights > 0) summary.notes.emplace_back("Weights are converted once, so they add nothing to a run.");
    if (costless > 0)
        summary.notes.push_back(fmt::format("{} of the transposes {} only axes of size 1, so no data is copied.",
                                            costless, costless == 1 ? "moves" : "move"));
    if (!choosesLayouts(options.layout))
        summary.notes.emplace_back("No layout is asked for. Choose one under Layout in the tool bar.");
    return summary;
}

PassSummary summarizeRewrites(const Revision& end, const PassOptions& options) {
    if (!options.simplify.enabled) return {"Simplify is off"};
    const SimplifyCounts counts(end);
    std::size_t rewrites = 0;
    for (const auto& [rule, count] : counts.rewrites) rewrites += count;
    if (rewrites == 0) return {"Simplify found nothing to change"};
    return {fmt::format("Simplify left {} of {} in {}", counts.nodes.after, counted(counts.nodes.before, "node"),
                        counted(rewrites, "rewrite"))};
}

PassSummary summarizeConversion(const Revision& end, const PassOptions& options) {
    if (!options.convert.enabled) return {"Convert is off"};
    const char* format = formatNamed(options.convert.format)->title;
    if (const Strings refusals = refusalsOf(end); !refusals.empty())
        return {fmt::format("{} cannot be converted to {}", counted(refusals.size(), "node"), format)};
    return {fmt::format("The {} model has {}", format, counted(SimplifyCounts(end).nodes.after, "node")),
            differencesOf(end)};
}

std::vector<Pass>& pipelineRows() {
    static std::vector<Pass> rows{
        {.id = "infer-shape",
         .title = "InferShape",
         .introduction =
             "Only the inputs and weights have shapes. Each step applies one operator's rule to what is known so far.",
         .run = [](const Revision& start, const PassOptions& options,
                   const Progress& progress) { return inferShape(start.graph(), options.infer, progress); }},
        {.id = "simplify",
         .title = "Simplify",
         .introduction =
             "The graph is as it was written. Each step applies one rule, and says what it removed, what it added and "
             "why the result stays the same.",
         .run = [](const Revision& start, const PassOptions& options,
                   const Progress& progress) { return simplify(start, options.simplify, progress); },
         .summarize = summarizeRewrites,
         .isRequested = [](const PassOptions& options) { return options.simplify.enabled; },
         .choose = [](PassOptions& options) { options.simplify.enabled = true; }},
        {.id = "correct-layout",
         .title = "CorrectLayout",
         .introduction = "Every node has the layout that it was written in. Each step gives one node a layout, and "
                         "inserts a transform "
                         "where what arrives is not what the node needs.",
         .run = [](const Revision& start, const PassOptions& options,
                   const Progress& progress) { return correctLayout(start, options.layout, progress); },
         .summarize = summarizeLayouts,
         .isRequested = [](const PassOptions& options) { return choosesLayouts(options.layout); }},
        {.id = "convert",
         .title = "Convert",
         .introduction =
             "Every node is still an operator of the original's format. Each step rewrites one with the target's "
             "operators, or merges neighbouring nodes.",
         .run =
             [](const Revision& start, const PassOptions& options, const Progress& progress) {
                 return convert(start, options.convert, options.simplify.skipped, progress);
             },
         .summarize = summarizeConversion,
         .isRequested = [](const PassOptions& options) { return options.convert.enabled; },
         .choose = [](PassOptions& options) { options.convert.enabled = true; }},
    };
    return rows;
}

}  // namespace

bool choosesSizes(const InferOptions& options) {
    return !options.shapes.empty() || !options.symbols.empty();
}

bool choosesLayouts(const LayoutOptions& options) {
    return options.to.defined() || !options.inputs.empty() || !options.outputs.empty() || !options.pins.empty() ||
           options.planner == Planner::Classic;
}

const std::vector<Pass>& pipeline() {
    return pipelineRows();
}

void insertPass(const Pass& pass, std::string_view before) {
    pipelineRows().insert(std::ranges::find(pipelineRows(), before, &Pass::id), pass);
}

const Pass& passAt(PassId id) {
    return pipeline().at(id.index());
}

PassId passNamed(std::string_view id) {
    const auto found = std::ranges::find(pipeline(), id, &Pass::id);
    return found == pipeline().end() ? PassId() : PassId(found - pipeline().begin());
}

PassId lastPass() {
    return PassId(pipeline().size() - 1);
}

PassId simplifyPass() {
    return passNamed("simplify");
}

PassId layoutPass() {
    return passNamed("correct-layout");
}

PassId convertPass() {
    return passNamed("convert");
}

PassSummary summaryOf(PassId pass, const Revision& end, const PassOptions& options) {
    const Pass& row = passAt(pass);
    if (row.summarize) return row.summarize(end, options);
    return {fmt::format("{} took {}", row.title, counted(end.step().index(), "step"))};
}

}  // namespace graphstep
