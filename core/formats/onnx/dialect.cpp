#include "core/formats/onnx/dialect.h"

namespace graphstep {
namespace {

Dialect makeOnnxDialect() {
    Dialect onnx("onnx");
    onnx.wraps = true;
    // `consumed_inputs` is a hint for in-place updates that the first opsets allowed on many operators.
    onnx.isAnnotation = [](std::string_view name) { return name == "consumed_inputs" || name.starts_with("__"); };
    bindOnnxControl(onnx);
    bindOnnxIndexing(onnx);
    bindOnnxMovement(onnx);
    bindOnnxPointwise(onnx);
    bindOnnxQuantization(onnx);
    bindOnnxReductions(onnx);
    bindOnnxProbability(onnx);
    bindOnnxSignals(onnx);
    bindOnnxText(onnx);
    bindOnnxLayers(onnx);
    bindOnnxWindows(onnx);
    bindOnnxFusedLayers(onnx);
    bindOnnxQuantizedLayers(onnx);
    bindOnnxSampling(onnx);
    bindOnnxSequenceLayers(onnx);
    return onnx;
}

}  // namespace

const Dialect& onnxDialect() {
    static const Dialect dialect = makeOnnxDialect();
    return dialect;
}

}  // namespace graphstep
