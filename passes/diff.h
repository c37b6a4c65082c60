#pragma once

#include "core/formats/model.h"
#include "core/ir/history.h"
#include "core/runtime/compare.h"
#include "core/runtime/executor.h"

namespace graphstep {

/// One way in which a second graph differs from a first.
struct GraphChange {
    enum class Kind { Added, Removed, Changed };

    Kind kind = Kind::Changed;
    std::string name;
    std::string detail;  ///< "Relu", or "strides: (1, 1) → (2, 2)".
    /// The node in each graph. Neither is set for a change to the inputs or outputs.
    NodeId first;
    NodeId second;
};

/// Nodes are paired by the name of their first output, and then by their own. Weights are compared by their data.
std::vector<GraphChange> diffGraphs(const Graph& first, const Graph& second, const Progress& progress = {});

/// One tensor that both sides have.
struct TensorDifference {
    ValueId value;  ///< In the first graph.
    TensorComparison comparison;
    /// How the other side's tensor is laid out, if that had to be allowed for.
    LayoutChange change;
};

struct NumericDiff {
    /// In the order computed, so this is the error along the graph.
    std::vector<TensorDifference> tensors;
    /// Why some or all could not be compared.
    std::string obstacle;

    /// Null if all agree.
    const TensorDifference* firstDivergence() const;
};

/// Runs `first`, and `second` on the same inputs. Tensors are paired by name, and inputs and outputs that have no
/// namesake by position. Channels-first and channels-last are taken to be the same tensor.
NumericDiff diffRuns(Executor& first, const GraphPtr& second, const Tolerance& tolerance = {},
                     const Progress& progress = {});
/// The same against tensors that another runtime saved.
NumericDiff diffRuns(Executor& first, const std::vector<NamedTensor>& saved, const Tolerance& tolerance = {},
                     const Progress& progress = {});
/// Whether the name of a file is that of saved tensors, and not of a model.
bool holdsSavedTensors(const std::filesystem::path& path);

/// One node as a model of its own, with the tensors that it was given in a run.
struct Reproducer {
    Model model;
    std::vector<NamedTensor> inputs;
};

/// `run` executes the graph of `revision`.
Reproducer reproducerFor(const Model& original, const Revision& revision, Executor& run, NodeId node);
/// The inputs go beside the model, with `.inputs.npz` for its extension. Throws Error.
ExportReport writeReproducer(const std::filesystem::path& path, const Reproducer& reproducer);

}  // namespace graphstep
