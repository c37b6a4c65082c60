#include "core/formats/size_names.h"

#include "core/formats/onnx/types.h"
#include "core/ir/dim/parser.h"

namespace graphstep {

std::string symbolSpelled(const Graph& graph, const std::string& spelling) {
    if (graph.dialect == "onnx")
        if (const auto symbol = onnx::Types(graph.record.text()).symbolSpelled(spelling)) return *symbol;
    const std::string symbol = symbolNameFor(spelling);
    for (const ValueId input : graph.inputs)
        for (const Dim& dim : graph.value(input).stored.shape.value_or(Shape()))
            if (dim.symbolName() == symbol) return symbol;
    return spelling;
}

}  // namespace graphstep
