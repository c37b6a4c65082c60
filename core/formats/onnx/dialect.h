#pragma once

#include "core/formats/binding/binding.h"

namespace graphstep {

/// The newest version of the default operator set that the rows were written against.
constexpr int newestOnnxOpset = 29;

const Dialect& onnxDialect();

/// Why the operator set of this record is newer than the rows, which therefore say nothing about it. Otherwise empty.
std::string whyOnnxOpsetIsUnknown(const Source& source);
/// For a standard operator that the record's opset does not have, the closest opset that does.
std::optional<int> closestOnnxOpset(const Source& source);

/// For Row::when: whether the node has any of these attributes. A row for a later opset that is chosen this way leaves
/// a hand-written graph of no particular version in the older opset, which more runtimes accept.
std::function<bool(NodeReader&)> hasAnyAttribute(std::vector<std::string_view> names);

/// The rows, a function for each file in operators/.
void bindOnnxBlockedChannels(Dialect& onnx);
void bindOnnxClassical(Dialect& onnx);
void bindOnnxDecoderLayers(Dialect& onnx);
void bindOnnxPackedWeights(Dialect& onnx);
void bindOnnxRetired(Dialect& onnx);
void bindOnnxTrees(Dialect& onnx);
void bindOnnxControl(Dialect& onnx);
void bindOnnxIndexing(Dialect& onnx);
void bindOnnxMovement(Dialect& onnx);
void bindOnnxPointwise(Dialect& onnx);
void bindOnnxQuantization(Dialect& onnx);
void bindOnnxReductions(Dialect& onnx);
void bindOnnxProbability(Dialect& onnx);
void bindOnnxSignals(Dialect& onnx);
void bindOnnxText(Dialect& onnx);
void bindOnnxLayers(Dialect& onnx);
void bindOnnxWindows(Dialect& onnx);
void bindOnnxFusedLayers(Dialect& onnx);
void bindOnnxQuantizedLayers(Dialect& onnx);
void bindOnnxSampling(Dialect& onnx);
void bindOnnxSequenceLayers(Dialect& onnx);

}  // namespace graphstep
