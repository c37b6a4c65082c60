#include "passes/export/size_notes.h"

#include "core/runtime/inputs.h"

#include <fmt/format.h>

namespace graphstep {

std::vector<std::string> chosenSizeNotes(const Graph& original, const InferOptions& chosen) {
    std::vector<std::string> notes;
    for (const auto& [name, shape] : chosen.shapes) {
        const ValueId input = findInput(original, name);
        if (!input || original.value(input).weight || original.value(input).stored.shape == shape) continue;
        const Fact& declared = original.value(input).stored;
        notes.push_back(fmt::format("'{}' is fixed at {} in the file; the original {}.", name,
                                    Fact{.shape = shape}.displayShape(),
                                    declared.shape ? "has " + declared.displayShape() : "leaves its shape open"));
    }
    for (const auto& [symbol, size] : chosen.symbols)
        notes.push_back(fmt::format("{} is fixed at {} in the file.", symbol, size));
    return notes;
}

}  // namespace graphstep
