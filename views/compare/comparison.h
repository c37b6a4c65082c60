#pragma once

#include "passes/compare/compared_tensors.h"
#include "views/compare/counterparts.h"
#include "views/state/document.h"

namespace graphstep {

/// A ModelComparison with what the window adds to it.
struct ShownComparison : ModelComparison {
    bool acrossFormats = false;  ///< Then nodes have nothing in common, and no changes are listed.
    /// For each change, where it is in the open model. An added node is at the tensor that it branches off.
    std::vector<Selection> places;
    std::vector<LayerId> ranking;
    Counterparts counterparts;
    std::shared_ptr<ComparedTensors> tensors;
    /// What it was made from.
    std::shared_ptr<const DiffTarget> target;
    CompareRequest request;
};

struct ComparisonSettings {
    std::filesystem::path other;  ///< Empty while there is nothing to compare with.
    LoadOptions load;
    Tolerance tolerance;
    InputFiles samples;  ///< A folder, or nothing.
};

/// Takes from `run` the inputs that the user gave. Without a run, only the graphs are compared. Reads only frozen data,
/// so any thread may call it. Throws Error if the other file cannot be read.
ShownComparison compareWithFile(const Analysis& analysis, const RunResult* run, const ComparisonSettings& settings,
                                const Progress& progress);

/// "Wrote a.onnx, a.onnx.data."
QString writtenFilesText(const ExportReport& written);

/// The largest error of a tensor. Infinite where the two differ in a way that has no size, such as their shapes.
double errorOf(const TensorDifference& tensor);

}  // namespace graphstep
