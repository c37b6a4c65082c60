#pragma once

#include "core/base/progress.h"
#include "core/ir/error.h"
#include "core/ir/history.h"

#include <set>

namespace graphstep {

struct ConvertOptions {
    bool enabled = false;
    /// The name of a Format that can be converted to. Empty is TFLite for an ONNX model, and ONNX for any other.
    std::string format;
    /// 0 keeps an ONNX model's own, and otherwise is the format's default.
    int opset = 0;
    /// Stores the float32 weights of layers as float16.
    bool halfWeights = false;

    bool operator==(const ConvertOptions&) const = default;
};

/// The options with the format and opset filled in. Throws Error if they do not fit each other.
ConvertOptions completed(ConvertOptions options, const Graph& graph);
/// The layout of images that the target's runtimes take.
Layout layoutOfTarget(const ConvertOptions& options);

/// Convert: spells each node in the target's operators, one node a step, and then merges what that left side by side.
/// A node that cannot be spelled stays as it is and has a conflict. `skipped` is as for Simplify, whose rules do the
/// merging.
HistoryPtr convert(const Revision& laidOut, const ConvertOptions& options, const std::set<std::string>& skipped = {},
                   const Progress& progress = {});

/// A sentence for each node that was not converted, starting with its name.
Strings refusalsOf(const Revision& converted);
/// Its message has a line for each of those.
struct NotConverted : Error {
    explicit NotConverted(Strings text) : Error("{}", fmt::join(text, "\n")), lines(std::move(text)) {}
    /// How many there are, and then each.
    Strings lines;
};
/// Throws that if there are any.
void requireConverted(const Revision& converted);
/// A sentence for each kind of input on which the converted model gives another result than the original.
Strings differencesOf(const Revision& converted);

}  // namespace graphstep
