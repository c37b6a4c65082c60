#include "core/formats/size_names.h"

#include "core/formats/format.h"
#include "core/ir/dim/parser.h"

namespace graphstep {

std::string symbolSpelled(const Graph& graph, const std::string& spelling) {
    if (const Format* format = formatNamed(graph.dialect); format && format->symbolSpelled)
        if (const auto symbol = format->symbolSpelled(graph, spelling)) return *symbol;
    std::string symbol = symbolNameFor(spelling);
    for (const ValueId input : graph.inputs)
        for (const Dim& dim : graph.value(input).stored.shape.value_or(Shape()))
            if (dim.symbolName() == symbol) return symbol;
    return spelling;
}

}  // namespace graphstep
