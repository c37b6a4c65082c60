#include "passes/correct_layout.h"

#include "core/ir/error.h"
#include "passes/layout/classic_planner.h"
#include "passes/layout/fewest_bytes_planner.h"
#include "passes/layout/rewriter.h"
#include "passes/rewrite/rewriter.h"

#include <set>

namespace graphstep {
namespace {

/// The pins that concern one graph, under the names that it knows. Adds the user's names for them to `used`.
std::map<std::string, Layout> pinsWithin(const Revision& graph, const std::string& prefix,
                                         const std::map<std::string, Layout>& pins, std::set<std::string>& used) {
    std::map<std::string, Layout> own;
    for (std::size_t index = 0; !pins.empty() && index < graph.history().nodeCount(); ++index) {
        const NodeId id(index);
        if (!graph.has(id)) continue;
        const std::string name = graph.link(id).text;
        const std::string& type = graph.node(id).source->type;
        for (const auto& [asked, known] : {std::pair{type, type}, {name, name}, {prefix + name, name}}) {
            if (!pins.contains(asked)) continue;
            own[known] = pins.at(asked);
            used.insert(asked);
        }
    }
    return own;
}

}  // namespace

HistoryPtr correctLayout(const Revision& inferred, const LayoutOptions& options, const Progress& progress) {
    const auto planner = options.planner == Planner::Classic ? planClassic : planFewestBytes;
    std::set<std::string> usedPins;
    HistoryPtr history = rewriteEachGraph(inferred, [&](const Revision& start, const std::string& prefix) {
        LayoutOptions own = options;
        own.pins = pinsWithin(start, prefix, options.pins, usedPins);
        if (!prefix.empty()) own.inputs = own.outputs = {};
        const Progress share = prefix.empty() ? progress : Progress{progress.stop};
        return rewriteLayouts(start, planner(start, own, share), share);
    });
    for (const auto& [name, layout] : options.pins)
        if (!usedPins.contains(name)) throw Error("the model has no node or operator type '{}' to pin", name);
    return history;
}

}  // namespace graphstep
