#pragma once

#include "core/formats/model.h"
#include "core/formats/tflite/envelope.h"

namespace graphstep::tflite {

/// One graph of every subgraph that no operator calls: the first, and those of further signatures. The others become
/// regions of the nodes that call them.
Graph readMainGraph(Model& model, const Envelope& envelope, const Progress& progress);

/// The name of the metadata entry that lists the layouts from an earlier CorrectLayout, in lines of a subgraph's
/// number, a tensor's number and a layout.
constexpr std::string_view layoutsEntry = "graphstep.layouts";

}  // namespace graphstep::tflite
