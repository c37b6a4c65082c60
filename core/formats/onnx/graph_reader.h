#pragma once

#include "core/base/progress.h"
#include "core/formats/onnx/layouts.h"
#include "core/formats/onnx/tensor_reader.h"
#include "core/formats/onnx/types.h"
#include "core/ir/graph.h"

#include <map>
#include <tuple>

namespace graphstep {
class Dialect;
}

namespace graphstep::onnx {

/// Domain, name and overload.
using FunctionKey = std::tuple<std::string_view, std::string_view, std::string_view>;

/// "ai.onnx" is another spelling of the default domain, "".
std::string_view plainDomain(std::string_view domain);
void addOpset(Opsets& opsets, std::string_view record);
FunctionKey keyOfFunction(std::string_view record);

/// What all the graphs of one file share while it is read.
struct ReadContext {
    struct Instance {
        GraphPtr graph;  ///< Null while it is being read.
        std::size_t expandedNodes = 0;
        int levels = 0;  ///< Of nesting, its own included.
    };

    SharedBytes file;
    TensorReader tensors;
    Types types;
    Progress progress;
    const Dialect* rules = nullptr;
    std::map<FunctionKey, std::string_view> functions;
    /// By function and arguments, so that equal calls share a body.
    std::map<std::pair<FunctionKey, std::string>, Instance> instances;
    std::vector<FunctionKey> callStack;
    std::size_t expandedNodes = 0;
    std::size_t expandedBytes = 0;
    int deepestLevel = 0;
    std::vector<std::string> warnings;
};

/// The main graph with all that is nested in it, bound.
Graph readMainGraph(ReadContext& reading, std::string_view record, const Opsets& opsets);

}  // namespace graphstep::onnx
