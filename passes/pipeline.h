#pragma once

#include "passes/convert.h"
#include "passes/correct_layout.h"
#include "passes/infer_shape.h"
#include "passes/simplify.h"

namespace graphstep {

/// What the user has asked of the passes.
struct PassOptions {
    InferOptions infer;
    LayoutOptions layout;
    SimplifyOptions simplify;
    ConvertOptions convert;
};

/// Whether the options ask for anything but what the file says.
bool choosesSizes(const InferOptions& options);
bool choosesLayouts(const LayoutOptions& options);

/// What a pass did, in words.
struct PassSummary {
    std::string headline;
    Strings notes;
};

/// A row of the pipeline. The commands and the window know the passes only through these.
struct Pass {
    std::string_view id;     ///< For `--pass` and for stored state: "correct-layout".
    std::string_view title;  ///< "CorrectLayout"
    /// What it is about to do, shown before its first step.
    std::string_view introduction;
    /// `start` is the end of the pass before, or for the first pass an empty history of the model's graph.
    HistoryPtr (*run)(const Revision& start, const PassOptions& options, const Progress& progress) = nullptr;
    /// Null counts its steps.
    PassSummary (*summarize)(const Revision& end, const PassOptions& options) = nullptr;
    /// Whether the options ask something of it, so that the window opens at this pass. Null means never.
    bool (*isRequested)(const PassOptions& options) = nullptr;
    /// For a pass that is off until the user chooses it: turns it on.
    void (*choose)(PassOptions& options) = nullptr;
};

/// A place in the pipeline.
using PassId = Id<struct PassTag>;

/// In the order run. The first is InferShape.
const std::vector<Pass>& pipeline();
/// Adds a row from outside the table, as a test does. Call it before any model is analyzed.
void insertPass(const Pass& pass, std::string_view before);

const Pass& passAt(PassId id);
/// None for an unknown id.
PassId passNamed(std::string_view id);
PassId lastPass();
inline PassId shapePass() {
    return PassId(0);
}
PassId simplifyPass();
PassId layoutPass();
PassId convertPass();

PassSummary summaryOf(PassId pass, const Revision& end, const PassOptions& options);

}  // namespace graphstep
