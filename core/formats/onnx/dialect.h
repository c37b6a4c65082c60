#pragma once

#include "core/formats/binding.h"

namespace graphstep {

/// The newest version of the default operator set that the rows were written against.
constexpr int newestOnnxOpset = 27;

const Dialect& onnxDialect();

/// The rows, a function for each file in operators/.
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
