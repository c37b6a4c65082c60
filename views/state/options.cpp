#include "views/state/options.h"

#include <set>

namespace graphstep {

void forgetUnusedSymbols(InferOptions& options, const Graph& graph) {
    std::set<std::string> used;
    const auto note = [&](const Shape& shape) {
        for (const Dim& dim : shape)
            for (const std::string& symbol : dim.symbols()) used.insert(symbol);
    };
    for (const auto& [name, shape] : options.shapes) note(shape);
    for (const ValueId id : graph.inputs)
        if (!options.shapes.contains(graph.value(id).name)) note(graph.value(id).stored.shape.value_or(Shape()));
    std::erase_if(options.symbols, [&](const auto& symbol) { return !used.contains(symbol.first); });
}

void forgetUnusedNames(PassOptions& options, const Graph& graph) {
    const auto isNoTensor = [&](const auto& setting) { return !graph.findValue(setting.first); };
    std::erase_if(options.infer.shapes, isNoTensor);
    std::erase_if(options.layout.inputs, isNoTensor);
    std::erase_if(options.layout.outputs, isNoTensor);
    std::erase_if(options.layout.pins, [&](const auto& pin) {
        const auto isOfType = [&](NodeId node) { return graph.node(node).source->type == pin.first; };
        return !graph.findNode(pin.first) && std::ranges::none_of(graph.nodes(), isOfType);
    });
}

}  // namespace graphstep
