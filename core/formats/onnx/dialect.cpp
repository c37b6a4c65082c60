#include "core/formats/onnx/dialect.h"

#include "core/formats/onnx/new_nodes.h"
#include "core/formats/onnx/validity/constraints.h"

namespace graphstep {
namespace {

void limitRowsToTheirOpsets(Dialect& dialect) {
    for (const auto& row : dialect.bindings()) {
        const onnx::OperatorConstraints* constraints = onnx::constraintsOf(row->domain, row->type);
        if (!constraints) continue;
        if (constraints->opsets.first > 1) row->since = std::max(row->since, constraints->opsets.first);
        if (constraints->opsets.last < INT_MAX) row->until = std::min(row->until, constraints->opsets.last + 1);
    }
}

Dialect makeOnnxDialect() {
    Dialect onnx("onnx");
    onnx.checkNew = graphstep::onnx::checkNewNode;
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
    bindOnnxBlockedChannels(onnx);
    bindOnnxClassical(onnx);
    bindOnnxDecoderLayers(onnx);
    bindOnnxPackedWeights(onnx);
    bindOnnxRetired(onnx);
    bindOnnxTrees(onnx);
    limitRowsToTheirOpsets(onnx);
    return onnx;
}

}  // namespace

const Dialect& onnxDialect() {
    static const Dialect dialect = makeOnnxDialect();
    return dialect;
}

std::string whyOnnxOpsetIsUnknown(const Source& source) {
    const int newest = source.domain.empty() ? newestOnnxOpset : source.domain == "ai.onnx.preview" ? 1 : INT_MAX;
    if (source.version <= newest) return {};
    return fmt::format("{} of opset {} is not known; graphstep knows opsets up to {}", source.qualifiedType(),
                       source.version, newest);
}

std::optional<int> closestOnnxOpset(const Source& source) {
    const onnx::OperatorConstraints* constraints = onnx::constraintsOf(source.domain, source.type);
    const int version = source.version == 0 ? INT_MAX : source.version;
    if (!constraints || constraints->opsets.contains(version)) return std::nullopt;
    return std::clamp(version, constraints->opsets.first, constraints->opsets.last);
}

std::function<bool(NodeReader&)> hasAnyAttribute(std::vector<std::string_view> names) {
    return [names = std::move(names)](NodeReader& reader) {
        return std::ranges::any_of(names, [&](std::string_view name) { return reader.attribute(name) != nullptr; });
    };
}

}  // namespace graphstep
