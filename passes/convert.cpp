#include "passes/convert.h"

#include "core/formats/binding/binding.h"
#include "core/formats/dialects.h"
#include "core/formats/format.h"
#include "core/ir/dim/quantity_text.h"
#include "passes/convert/conversion.h"
#include "passes/convert/graph_converter.h"

namespace graphstep {

ConvertOptions completed(ConvertOptions options, const Graph& graph) {
    if (options.format.empty()) {
        const auto isOther = [&](const Format& each) { return each.convertsAt && each.name != graph.dialect; };
        options.format = std::ranges::find_if(formats(), isOther)->name;
    }
    const Format* format = formatNamed(options.format);
    if (!format || !format->convertsAt) throw Error("graphstep converts to onnx and tflite, not to {}", options.format);
    if (options.opset != 0 && !format->traits.hasOpsets) throw Error("{} has no opset to choose", format->title);
    if (options.halfWeights && !format->dialect().quantizesValues)
        throw Error("float16 weights are written only to TFLite");
    constexpr int oldestOpset = 7;
    if (options.opset != 0 && options.opset < oldestOpset)
        throw Error("graphstep writes opset {} and later, since runtimes take no older one", oldestOpset);
    if (const std::string tooNew =
            format->whyTooNew ? format->whyTooNew({.dialect = options.format, .version = options.opset}) : "";
        !tooNew.empty())
        throw Error("{}", tooNew);
    if (options.opset == 0 && format->traits.hasOpsets)
        options.opset =
            graph.dialect == format->name && graph.version >= oldestOpset ? graph.version : *format->convertsAt;
    return options;
}

Layout layoutOfTarget(const ConvertOptions& options) {
    return dialectNamed(options.format)->imageLayout(4);
}

HistoryPtr convert(const Revision& laidOut, const ConvertOptions& options, const std::set<std::string>& skipped,
                   const Progress& progress) {
    if (!options.enabled) return unchanged(laidOut);
    simplifying::Ledger ledger{skipped, SIZE_MAX, progress};
    return converting::convertGraph(laidOut, {}, completed(options, *laidOut.history().base()), ledger, {});
}

Strings refusalsOf(const Revision& converted) {
    Strings refusals;
    forEachGraph(converted, [&](const Revision& graph, const SubgraphPath&, const std::string& prefix) {
        for (const Problem& problem : graph.history().problems())
            refusals.push_back(fmt::format(
                "{}{}: {}", prefix, problem.node ? graph.link(problem.node).text : graph.value(problem.value).name,
                problem.message));
    });
    return refusals;
}

void requireConverted(const Revision& converted) {
    Strings lines = refusalsOf(converted);
    if (lines.empty()) return;
    lines.insert(lines.begin(),
                 fmt::format("{} cannot be converted, so nothing is written:", counted(lines.size(), "node")));
    throw NotConverted(std::move(lines));
}

Strings differencesOf(const Revision& converted) {
    std::map<std::string, std::pair<std::string, std::size_t>> firstAndCount;
    for (std::size_t index = 1; index <= converted.step().index(); ++index) {
        const auto* step =
            dynamic_cast<const converting::Conversion*>(converted.history().step(StepId(index)).explanation.get());
        for (const std::string& clause : step ? step->differences : std::set<std::string>())
            ++firstAndCount.try_emplace(clause, step->name, 0).first->second.second;
    }
    Strings sentences;
    for (const auto& [clause, where] : firstAndCount)
        sentences.push_back(fmt::format("The result may differ from the original's if {} ({}{}).", clause, where.first,
                                        where.second > 1 ? fmt::format(" and {} more", where.second - 1) : ""));
    return sentences;
}

}  // namespace graphstep
