#pragma once

// The jobs in this folder are what both the command and the window run. Each reads only frozen data, so any thread may
// call it, and throws Error.

#include "core/formats/model.h"
#include "core/ir/notation.h"
#include "passes/inputs/example_sizes.h"
#include "passes/pipeline.h"

namespace graphstep {

/// A model with what the passes made of it. Each history starts from the end of the one before, so they share ids.
struct Analysis {
    std::shared_ptr<const Model> model;
    PassOptions options;
    std::vector<HistoryPtr> histories;  ///< By PassId. A command may stop before the last pass.
    /// The passes after InferShape as one history, which has every node that exists at any step. With none,
    /// InferShape's.
    HistoryPtr joined;
    /// The same without Simplify and Convert, where those changed anything. Otherwise `joined`.
    HistoryPtr afterSimplify;
    /// These two are set once all passes have run.
    ExampleSizes sizes;
    Notation notation;

    Revision after(PassId pass) const { return Revision(histories.at(pass.index())); }
    Revision inferred() const { return after(shapePass()); }
    Revision end() const { return Revision(histories.back()); }
    /// Has every node to draw at any step of a pass. Simplify and Convert replace many nodes, so each has a picture of
    /// its own.
    const HistoryPtr& pictureOf(PassId pass) const;
    /// The graph that holds a subgraph's node, after the first pass that has both. Null if none does.
    Revision around(const SubgraphPath& path) const;
    /// Its subgraphPrefix(), whichever pass has it.
    std::string prefixOf(const SubgraphPath& path) const;
    /// The analysis of one subgraph, as though it were the model. Nothing if no pass gave it a history.
    std::optional<Analysis> inside(const SubgraphPath& path) const;
    /// What a run executes, under the same ids.
    GraphPtr graphToRun() const;
};

/// Runs the passes up to `last`. The histories of InferShape and Simplify are taken from `earlier` if they would come
/// out the same.
Analysis analyze(std::shared_ptr<const Model> model, PassOptions options, PassId last = lastPass(),
                 const Progress& progress = {}, const Analysis* earlier = nullptr);
/// Fills in the rest from the histories.
Analysis analysisOf(std::shared_ptr<const Model> model, PassOptions options, std::vector<HistoryPtr> histories);

}  // namespace graphstep
