#pragma once

#include "core/base/progress.h"
#include "core/ir/history.h"

#include <map>
#include <string>

namespace graphstep {

struct InferOptions {
    /// Shapes for inputs by name, in place of what the file says.
    std::map<std::string, Shape> shapes;
    /// Values for the inputs' symbols.
    std::map<std::string, std::int64_t> symbols;

    bool operator==(const InferOptions&) const = default;
};

/// InferShape: works out every value's element type and shape, with a step for each thing learned. A conflict or an
/// unknown operator is noted and the work goes on. Each subgraph gets a history of its own, taken or not. Throws Error
/// only for options that do not fit the graph.
HistoryPtr inferShape(const GraphPtr& graph, const InferOptions& options = {}, const Progress& progress = {});

}  // namespace graphstep
