#pragma once

#include "core/formats/onnx/graph_reader.h"
#include "core/formats/onnx/tensor_writer.h"

#include <set>
#include <unordered_map>

namespace graphstep::onnx {

/// What all the graphs of one export share.
struct Writing {
    /// What the export has to know before it starts, which a rehearsal finds out.
    struct Needs {
        bool functions = false;
        bool optionals = false;
    };

    /// The graph is not the one that was loaded. It is then sorted, with unique names and fresh types.
    bool changed = false;
    /// Before IR version 4, every weight is an input too. A newer one would take that to mean that it may be replaced.
    enum class WeightInputs { AsRecorded, All, None } weightInputs = WeightInputs::AsRecorded;
    std::int64_t irVersion = 0;
    SharedBytes original;
    Opsets opsets;
    TensorWriter tensors;
    Types types;
    Progress progress;
    Needs needs;

    /// The original's functions that are called, directly or not, and the weights inside them by their records.
    std::set<const char*> calledFunctions;
    std::map<const char*, WeightPtr> functionWeights;
    std::vector<wire::Message> newFunctions;
    std::map<std::string, std::string> wrapperNames;  ///< By the nameless function.
    std::map<const Graph*, std::string> bodyNames;
    std::set<std::string> takenFunctionNames;

    bool usesDefaultDomain = false;
    int wrappedNodes = 0;
    std::set<std::string> nonStandardOperators;
    int weightsAsInputs = 0;
    bool inputTypesChanged = false;
    std::string layouts;
};

wire::Message writeMainGraph(Writing& writing, const Graph& graph);

}  // namespace graphstep::onnx
