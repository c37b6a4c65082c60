#pragma once

#include "core/formats/model.h"
#include "core/ir/history.h"
#include "core/runtime/compare.h"
#include "core/runtime/executor.h"
#include "passes/inputs/complete_inputs.h"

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
/// Whether the data of a weight is missing, in subgraphs too. diffGraphs() can find no change in such a weight.
bool hasUnreadWeights(const Graph& graph);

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
struct Divergence {
    std::vector<NodeId> first;
    std::vector<std::string> second;  ///< Their titles. Only where tensors were matched by value.
};

struct SubgraphDiff;

struct NumericDiff {
    enum class Verdict {
        Agree,
        Differ,      ///< A tensor differs or an output is missing.
        Incomplete,  ///< No difference was found, but `obstacle` kept something from being compared.
    };

    /// In the order computed, so this is the error along the graph. Those that are empty or NaN on both sides are left
    /// out.
    std::vector<TensorDifference> tensors;
    /// Why some or all could not be compared.
    std::string obstacle;
    bool matchedByValue = false;
    Divergence divergence;
    /// How the second model got its inputs, where that was not by name and unchanged, and whether they can hide a
    /// fault; and what was allowed for in the outputs.
    std::vector<std::string> notes;
    /// The first model's outputs that the second does not give.
    std::vector<std::string> missingOutputs;
    /// Saved tensors whose names the model does not compute.
    std::vector<std::string> unmatchedSaved;
    /// Names under which the models hold different tensors, with no effect on the outputs.
    std::vector<std::string> reusedNames;
    /// The first entry into each subgraph that both sides ran, at any depth. Between two models these only locate a
    /// difference: one is listed with a difference only if its node's outputs differ too.
    std::vector<SubgraphDiff> subgraphs;

    Verdict verdict() const;
    /// Null if all agree.
    const TensorDifference* firstDivergence() const;
    /// The innermost subgraph in which the first divergence arises. Null if it arises in this graph.
    const SubgraphDiff* divergingSubgraph(const Graph& first) const;
};

struct SubgraphDiff {
    SubgraphPath path;
    std::string prefix;
    GraphPtr graph;
    NumericDiff diff;  ///< With no subgraphs of its own.
};

enum class Matching {
    Automatic,  ///< By names if the graphs have one dialect and share most of them.
    Names,      ///< Every namesake that differs counts. Outputs that have none are paired in order.
    Values,     ///< By values, shapes and positions, for a model and its conversion.
};

/// Runs `first`, and `second` on the same inputs. Inside the graphs, channels-first and channels-last are taken to be
/// the same tensor; an output only where the layouts account for it. See diff_text.h for the words.
NumericDiff diffRuns(Executor& first, const GraphPtr& second, const Tolerance& tolerance = {},
                     const Progress& progress = {}, Matching matching = Matching::Automatic);
/// The same against tensors that another runtime saved.
NumericDiff diffRuns(Executor& first, const std::vector<NamedTensor>& saved, const Tolerance& tolerance = {},
                     const Progress& progress = {});
/// completeInputs() for `first`, drawing only what `second` can take too: its sizes, and its range if it is quantized.
CompletedInputs inputsForBoth(const GraphPtr& first, std::vector<NamedTensor> given, const GraphPtr& second);
/// Whether the name of a file is that of saved tensors, and not of a model.
bool holdsSavedTensors(const std::filesystem::path& path);

/// What a model is compared with: a second model, or the tensors that another runtime saved.
struct DiffTarget {
    /// Throws Error if the file cannot be read.
    DiffTarget(const std::filesystem::path& file, const LoadOptions& load, const Progress& progress = {});

    /// The user's inputs, then those among the saved tensors, and the rest drawn. Throws Error if they do not fit, or
    /// if no input of a saved run is known.
    CompletedInputs inputsFor(const GraphPtr& first, std::vector<NamedTensor> given) const;
    NumericDiff compare(Executor& first, const Tolerance& tolerance = {}, const Progress& progress = {},
                        Matching matching = Matching::Automatic) const;

    std::filesystem::path path;
    Model model;
    GraphPtr graph;  ///< The model's. Null for saved tensors.
    std::vector<NamedTensor> saved;
};

/// A node or a few as a model of their own, with the tensors that they were given in a run.
struct Reproducer {
    Model model;
    std::vector<NamedTensor> inputs;
};

/// `run` executes the graph of `revision`.
Reproducer reproducerFor(const Model& original, const Revision& revision, Executor& run, NodeId node);
/// The same for the nodes of a Divergence.
Reproducer reproducerFor(const Model& original, const Revision& revision, Executor& run,
                         const std::vector<NodeId>& nodes);
/// The inputs go beside the model, with `.inputs.npz` for its extension. Throws Error.
ExportReport writeReproducer(const std::filesystem::path& path, const Reproducer& reproducer);

}  // namespace graphstep
