#pragma once

#include "core/formats/model.h"
#include "core/ops/operator.h"

#include <map>

// Each function returns an edited copy, so undo is keeping the model from before. Ids stay as they were, what an edit
// touches is bound again, and stored shapes that it may have made stale are dropped. An edit that cannot be made
// throws Error with the cause.
namespace graphstep {

/// The most elements that a constant may have to be edited as text.
constexpr std::int64_t maxEditedElements = 64;

/// Reads `text` as the kind of value that the attribute has now, or for a new one as what it looks like: "2", "0.5",
/// "(3, 3)", "SAME". Empty text removes the attribute. Refuses what the operator would not understand.
Model withAttribute(const Model& model, NodeId node, const std::string& name, const std::string& text);

/// Gives a node new parameters, wherever its dialect keeps them.
Model withOperator(const Model& model, NodeId node, const OperatorPtr& op);
Model withOperators(const Model& model, const std::vector<std::pair<NodeId, OperatorPtr>>& operators);

/// A small constant's elements as withConstant() reads them: "1, -1". Nothing if it cannot be edited.
std::optional<std::string> constantText(const Value& value);
/// Keeps the element type. A list may change its length; other shapes stay. With `onlyFor`, that node gets a copy of
/// its own and the constant's other readers are left alone.
Model withConstant(const Model& model, ValueId constant, const std::string& text, NodeId onlyFor = {});

/// Changes a quantized tensor's scale and zero point, for its producer and all its readers. The stored integers of a
/// weight stay. Each text is one number, or as many as the tensor has scales: "0.5, 0.25". Empty text changes nothing.
Model withQuantization(const Model& model, ValueId value, const std::string& scale, const std::string& zeroPoint);

/// In dialects that name a tensor after its node, each of these renames both.
Model withNodeName(const Model& model, NodeId node, const std::string& name);
Model withTensorName(const Model& model, ValueId value, const std::string& name);

/// Adds an output. `fact` is what InferShape knows of it, since ONNX declares every output's type.
Model withOutput(const Model& model, ValueId value, const Fact& fact = {});

/// Puts the part of `feeder` that computes `output` in front of `input`. Its inputs become the model's, and names that
/// clash get a suffix.
Model withInputFrom(const Model& model, ValueId input, const Model& feeder, ValueId output);

/// Turns an input, or one that has a default, into a constant. `text` is one number for all its elements, or a number
/// for each.
Model withFixedInput(const Model& model, ValueId input, const std::string& text);

/// The same for several inputs, by name.
Model withFixedInputs(Model model, const std::map<std::string, std::string>& texts);

/// The readers of the node's first output read its first data input instead. `factOf` gives what InferShape knows of
/// a tensor that becomes an output.
Model withNodeBypassed(const Model& model, NodeId node, const std::function<Fact(ValueId)>& factOf);
/// Removes the node and all that depends on it. If an output goes with it, the node's first data input becomes one.
Model withoutNode(const Model& model, NodeId node, const std::function<Fact(ValueId)>& factOf);

/// Makes `node` wait for `before`. ONNX cannot spell this; the other formats can.
Model withControlDependency(const Model& model, NodeId node, NodeId before);

}  // namespace graphstep
