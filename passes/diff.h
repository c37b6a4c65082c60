#pragma once

#include "core/formats/model.h"
#include "core/ir/history.h"
#include "core/runtime/compare.h"
#include "core/runtime/executor.h"
#include "core/runtime/inputs.h"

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
/// Graphs of different dialects have no nodes in common, and give one change that says so.
std::vector<GraphChange> diffGraphs(const Graph& first, const Graph& second, const Progress& progress = {});

/// One tensor that both sides have.
struct TensorDifference {
    /// Why the two were taken to be the same tensor.
    enum class Match {
        Name,
        Value,     ///< They hold the same numbers, or nearly.
        Position,  ///< They lie at the same place, among the outputs or in layers from the last pair.
    };

    ValueId value;  ///< In the first graph.
    TensorComparison comparison;
    /// How the other side's tensor is laid out, if that had to be allowed for.
    LayoutChange change;
    std::string counterpart;  ///< The other side's name for it.
    Match match = Match::Name;
};

/// The nodes between the last tensors that agree and the first that does not, in the order run. There are several
/// where one side fused them, so that no tensor in between can be compared.
struct Parting {
    std::vector<NodeId> first;
    std::vector<std::string> second;  ///< Their titles. Only where tensors were matched by value.
};

struct NumericDiff {
    /// In the order computed, so this is the error along the graph.
    std::vector<TensorDifference> tensors;
    /// Why some or all could not be compared.
    std::string obstacle;
    bool matchedByValue = false;
    Parting parting;
    /// How the second model got its inputs, where that was not by name and unchanged, and whether they can hide a
    /// fault.
    std::vector<std::string> notes;

    /// Null if all agree.
    const TensorDifference* firstDivergence() const;
};

/// Sentences on where the models part, for a divergence that was matched by value. Empty otherwise.
std::string partingText(const Graph& first, const NumericDiff& diff);

enum class Matching {
    Automatic,  ///< By names if the graphs have one dialect and share most of them.
    Names,      ///< Outputs that have no namesake are paired in order.
    Values,     ///< By values, shapes and positions, for a model and its conversion.
};

/// Runs `first`, and `second` on the same inputs. Channels-first and channels-last are taken to be the same tensor.
NumericDiff diffRuns(Executor& first, const GraphPtr& second, const Tolerance& tolerance = {},
                     const Progress& progress = {}, Matching matching = Matching::Automatic);
/// The same against tensors that another runtime saved.
NumericDiff diffRuns(Executor& first, const std::vector<NamedTensor>& saved, const Tolerance& tolerance = {},
                     const Progress& progress = {});
/// completeInputs() for `first`, drawing only what `second` can take too: its sizes, and its levels if it is quantised.
CompletedInputs inputsForBoth(const GraphPtr& first, std::vector<NamedTensor> given, const GraphPtr& second);
/// Whether the name of a file is that of saved tensors, and not of a model.
bool holdsSavedTensors(const std::filesystem::path& path);

/// A node or a few as a model of their own, with the tensors that they were given in a run.
struct Reproducer {
    Model model;
    std::vector<NamedTensor> inputs;
};

/// `run` executes the graph of `revision`.
Reproducer reproducerFor(const Model& original, const Revision& revision, Executor& run, NodeId node);
/// The same for the nodes of a Parting.
Reproducer reproducerFor(const Model& original, const Revision& revision, Executor& run,
                         const std::vector<NodeId>& nodes);
/// The inputs go beside the model, with `.inputs.npz` for its extension. Throws Error.
ExportReport writeReproducer(const std::filesystem::path& path, const Reproducer& reproducer);

}  // namespace graphstep
