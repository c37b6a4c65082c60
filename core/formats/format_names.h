#pragma once

#include <algorithm>
#include <string_view>

namespace graphstep {

/// What people and file dialogs call the format that holds one dialect's graphs.
struct FormatName {
    std::string_view dialect;
    const char* title;
    const char* suffix;
};

constexpr FormatName formatNames[] = {
    {"onnx", "ONNX", ".onnx"},          {"tensorflow", "TensorFlow", ".pb"}, {"tflite", "TFLite", ".tflite"},
    {"mxnet", "MXNet", "-symbol.json"}, {"nnvm", "NNVM", ".json"},
};

/// For a file dialog's filter.
constexpr const char* modelFilePatterns = "*.onnx *.pb *.tflite *.json";

/// Null if only .graph.json holds the dialect.
constexpr const FormatName* formatNamed(std::string_view dialect) {
    const auto* found = std::ranges::find(formatNames, dialect, &FormatName::dialect);
    return found == std::end(formatNames) ? nullptr : found;
}

}  // namespace graphstep
