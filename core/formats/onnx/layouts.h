#pragma once

#include "core/formats/io/wire.h"
#include "core/ir/graph.h"

#include <map>

/// How layouts, of which ONNX has no notion, are spelled in it.
namespace graphstep::onnx {

using Opsets = std::map<std::string, int>;

constexpr std::string_view wrapperDomain = "graphstep";
/// The model's metadata entry that holds each value's layout.
constexpr std::string_view layoutsKey = "graphstep.layouts";

/// Transpose and Reshape nodes that carry out a change whatever the sizes. `fresh` names the values between them.
std::vector<wire::Message> layoutChangeNodes(const LayoutChange& change, const std::string& input,
                                             const std::string& output, int opset,
                                             const std::function<std::string(const std::string&)>& fresh);

/// Which of a node's ports are present. A wrapper has only those.
struct PresentPorts {
    std::vector<bool> inputs;
    std::vector<bool> outputs;
};

/// The function that stands for a wrapped node: it undoes the inputs' changes, applies the operator with the call's
/// attributes, and makes the outputs' changes.
std::string wrapperFunction(std::string_view name, const Source& source, const PresentPorts& ports,
                            const Opsets& opsets);
/// Turns the record of a call into that of the wrapped operator, if `function` is exactly its wrapper.
std::optional<PresentPorts> unwrapCall(Source& call, std::string_view function, const Opsets& opsets);

/// `names` is by value index.
std::string storedLayoutsText(const Graph& graph, const std::vector<std::string>& names);
/// Throws Error if the text is damaged.
void restoreStoredLayouts(Graph& graph, std::string_view text);

}  // namespace graphstep::onnx
