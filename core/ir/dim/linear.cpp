#include "core/ir/dim/linear.h"

namespace graphstep {

std::optional<std::pair<std::string, std::int64_t>> solveForSymbol(const Dim& size, std::int64_t extent) {
    const std::vector<std::string> symbols = size.symbols();
    if (symbols.size() != 1) return std::nullopt;
    const auto at = [&](const Dim& value) { return size.substituted([&](const std::string&) { return value; }); };
    const Dim offset = at(0);
    const Dim factor = at(1) - offset;
    const Dim value = floorDiv(extent - offset, factor);
    const bool isLinear = size == factor * Dim::symbol(symbols[0]) + offset;
    if (!isLinear || value.constant().value_or(-1) < 0 || at(value) != Dim(extent)) return std::nullopt;
    return std::pair(symbols[0], *value.constant());
}

}  // namespace graphstep
