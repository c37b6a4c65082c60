#pragma once

#include "core/base/progress.h"
#include "core/formats/tflite/envelope.h"
#include "core/ir/graph.h"

#include <set>

namespace graphstep::tflite {

struct WrittenSubgraphs {
    std::vector<FlatWriter::Ref> subgraphs;
    /// Those of the envelope whose subgraphs are still there, for the inputs and outputs that they now have.
    std::vector<SignatureDef> signatures;
    /// For the entry `layoutsEntry`.
    std::string layouts;
    std::set<std::string> customTypes;
};

/// Throws Error for what the format cannot spell, naming the node or the tensor.
WrittenSubgraphs writeSubgraphs(FileAssembly& file, const Graph& graph, const Envelope& envelope,
                                const Progress& progress);

}  // namespace graphstep::tflite
