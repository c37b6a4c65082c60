#include "core/formats/specifications.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace graphstep {
namespace {

/// The type comes from the model, so anything but a plain name stays out of a link.
bool isPlainName(const std::string& type) {
    return std::ranges::all_of(type, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; });
}

}  // namespace

std::string onnxSpecification(const Source& source) {
    if (!isPlainName(source.type) || source.body) return {};
    if (source.domain.empty()) return fmt::format("https://onnx.ai/onnx/operators/onnx__{}.html", source.type);
    if (source.domain == "ai.onnx.ml")
        return fmt::format("https://onnx.ai/onnx/operators/onnx_aionnxml_{}.html", source.type);
    if (!source.domain.starts_with("com.microsoft")) return {};
    return "https://github.com/microsoft/onnxruntime/blob/main/docs/ContribOperators.md#com.microsoft." + source.type;
}

std::string tensorflowSpecification(const Source& source) {
    if (!isPlainName(source.type) || source.type.starts_with('_')) return {};
    return "https://www.tensorflow.org/api_docs/python/tf/raw_ops/" + source.type;
}

std::string pytorchSpecification(const Source& source) {
    if (!isPlainName(source.type) || !source.domain.empty()) return {};
    return fmt::format("https://docs.pytorch.org/docs/stable/search.html?q={}", source.type);
}

std::string tfliteSpecification(const Source& source) {
    const bool isBuiltIn = std::ranges::none_of(source.type, [](unsigned char letter) { return std::islower(letter); });
    return isBuiltIn ? "https://www.tensorflow.org/mlir/tfl_ops" : "";
}

std::string mxnetSpecification(const Source& source) {
    const std::string page = "https://mxnet.apache.org/versions/1.9.1/api/python/docs/api/symbol/symbol.html";
    return isPlainName(source.type) && !source.type.starts_with('_') ? page + "#mxnet.symbol." + source.type : page;
}

std::string nnvmSpecification(const Source& /*source*/) {
    return "https://github.com/dmlc/nnvm/blob/master/docs/top.rst";
}

}  // namespace graphstep
