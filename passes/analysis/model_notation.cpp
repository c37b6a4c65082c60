#include "passes/analysis/model_notation.h"

#include "core/ir/dim/parser.h"
#include "core/ir/topology.h"
#include "passes/layout/written_layouts.h"

#include <fmt/format.h>

#include <set>

namespace graphstep {
namespace {

constexpr std::size_t longestSizeInFull = 16;  ///< In characters: 4·⌈height/32⌉ stays.
constexpr int fewestUsesOfShortName = 3;
constexpr std::size_t mostShortNames = 24;

struct UnnamedSize {
    ValueId input;
    int axis = 0;
    std::string symbol;
};

/// tf2onnx calls every open size unk__ and a number, and torch.export s and a number.
bool isMadeUp(const std::string& symbol, const Graph& graph) {
    return symbol.starts_with("unk__") || graph.dialect == "pytorch";
}

void nameAfterAxes(Notation& notation, const Revision& inferred) {
    const Graph& graph = *inferred.history().base();
    std::vector<UnnamedSize> unnamed;
    std::set<std::string> taken;
    for (const ValueId id : graph.inputs) {
        const Value& input = graph.value(id);
        for (int axis = 0; axis < input.stored.rank().value_or(0); ++axis) {
            const Dim& size = (*input.stored.shape)[axis];
            if (!size.known())
                unnamed.push_back({id, axis, symbolNameFor(fmt::format("{}_dim{}", input.name, axis))});
            else if (const auto symbol = size.symbolName(); symbol && isMadeUp(*symbol, graph))
                unnamed.push_back({id, axis, *symbol});
        }
        for (const auto& shape : {input.stored.shape, inferred.fact(id).shape})
            for (const Dim& size : shape.value_or(Shape()))
                for (std::string& symbol : size.symbols()) taken.insert(std::move(symbol));
    }
    if (unnamed.empty()) return;

    const WrittenLayouts layouts = writtenLayouts(inferred, graph, Topology(graph));
    std::set<std::string> renamed;
    for (const auto& [input, axis, symbol] : unnamed) {
        const Layout& layout = layouts.values[input.index()];
        if (layout.rank() != graph.value(input).stored.rank() || layout.blocked() || !renamed.insert(symbol).second)
            continue;
        const char letter = layout.entries()[axis].letter;
        std::string name(1, letter);
        for (int number = 2; !taken.insert(name).second; ++number) name = fmt::format("{}{}", letter, number);
        notation.rename(symbol, std::move(name));
    }
}

void abbreviateLongSizes(Notation& notation, const Revision& inferred) {
    std::map<std::string, int> uses;
    for (std::size_t index = 0; index < inferred.history().valueCount(); ++index) {
        const std::optional<Shape>& shape = inferred.fact(ValueId(index)).shape;
        if (!shape) continue;
        for (const Dim& size : *shape) {
            if (!size.isCompound() || ++uses[size.display()] != fewestUsesOfShortName) continue;
            const auto startsCharacter = [](char byte) { return (byte & 0xC0) != 0x80; };
            if (std::ranges::count_if(notation.inFull(size), startsCharacter) <= longestSizeInFull) continue;
            notation.abbreviate(size);
            if (notation.abbreviations().size() == mostShortNames) return;
        }
    }
}

}  // namespace

Notation notationOf(const Revision& inferred) {
    Notation notation;
    nameAfterAxes(notation, inferred);
    abbreviateLongSizes(notation, inferred);
    return notation;
}

}  // namespace graphstep
