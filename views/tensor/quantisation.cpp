#include "views/tensor/quantisation.h"

#include "core/ir/error.h"
#include "core/ops/execution.h"
#include "core/ops/quantize.h"
#include "core/ops/quantized_layers.h"

namespace graphstep {
namespace {

/// Levels that a node reads or makes, with their parameters.
struct LevelPorts {
    ValueId levels;
    ValueId scale;
    ValueId zeroPoint;
    std::optional<Axis> axis;  ///< None if only the sizes can tell.
    std::int64_t blockSize = 0;
};

std::vector<LevelPorts> levelPortsOf(const Node& node) {
    const Operator* op = node.meaning.op.get();
    if (!op || node.meaning.status != Meaning::Status::Whole) return {};
    const std::vector<int>& positions = node.meaning.dataInputs;
    const auto in = [&](std::size_t port) {
        const bool present = port < positions.size() && positions[port] >= 0 && positions[port] < node.portCount();
        return present ? node.inputs[positions[port]] : ValueId();
    };
    const auto out = [&](std::size_t port) { return port < node.outputs.size() ? node.outputs[port] : ValueId(); };
    if (const auto* quantize = op->as<Quantize>())
        return {{quantize->inverse ? in(0) : out(0), in(1), in(2), quantize->axis, quantize->blockSize}};
    if (op->as<DynamicQuantize>()) return {{out(0), out(1), out(2)}};
    if (const auto* wrapper = op->as<OnLevels>()) {
        const std::size_t first = wrapper->plainInputs;
        std::vector<LevelPorts> ports{{out(0), in(first), in(first + 1)}};
        for (std::size_t port = first + 2; port < positions.size(); port += 3)
            ports.push_back({in(port), in(port + 1), in(port + 2)});
        return ports;
    }
    const auto* product = op->as<QuantizedMatMul>();
    if (!product && !op->as<QuantizedConvolution>()) return {};
    const Axis units(!product ? 0 : product->transposeRight ? -2 : -1);
    return {{in(0), in(3), in(4)}, {in(1), in(5), in(6), units}, {out(0), in(7), in(8)}};
}

/// No tensor if it cannot be had.
Tensor levelParameter(const TensorOrigin& origin, ValueId id, const Progress& progress) {
    try {
        if (!id) return {};
        if (const WeightPtr& weight = origin.revision.value(id).weight) return weight->load();
        return origin.executor ? origin.executor->tensor(id, progress) : Tensor();
    } catch (const Error&) {
        return {};
    }
}

std::optional<Quantisation> quantisationBy(NodeId node, const TensorOrigin& origin, const Tensor& levels,
                                           const Progress& progress) {
    for (const LevelPorts& ports : levelPortsOf(origin.revision.node(node))) {
        if (ports.levels != origin.value) continue;
        Quantisation found{node, levelParameter(origin, ports.scale, progress),
                           levelParameter(origin, ports.zeroPoint, progress), ports.axis.value_or(Axis()),
                           ports.blockSize};
        if (!found.scale || (ports.zeroPoint && !found.zeroPoint)) continue;
        const std::int64_t count = std::max(found.scale.count(), found.zeroPoint.count());
        if (count == 1 || (ports.axis && !origin.revision.node(node).source->wrapping)) return found;
        const Extents& extents = levels.extents();
        if (ports.blockSize != 0 || std::ranges::count(extents, count) != 1) continue;
        found.axis = Axis(std::ranges::find(extents, count) - extents.begin());
        return found;
    }
    return std::nullopt;
}

}  // namespace

Tensor Quantisation::realValues(const Tensor& levels) const {
    std::vector<Tensor> operands{levels, scale.cast(DType::Float32)};
    if (zeroPoint) operands.push_back(zeroPoint);
    return compute(Quantize{.inverse = true, .axis = axis, .blockSize = blockSize}, operands);
}

std::optional<Quantisation> quantisationOf(const TensorOrigin& origin, const Tensor& levels, const Progress& progress) {
    const Revision& revision = origin.revision;
    const bool isWideReal = isFloat(levels.dtype()) && byteSize(levels.dtype()) > 1;
    if (!revision || !levels || levels.isSequence() || isWideReal) return std::nullopt;
    if (const NodeId producer = revision.value(origin.value).producer)
        if (auto found = quantisationBy(producer, origin, levels, progress)) return found;
    for (std::size_t index = 0; index < revision.history().nodeCount(); ++index) {
        progress.checkpoint();
        if (!revision.has(NodeId(index))) continue;
        if (auto found = quantisationBy(NodeId(index), origin, levels, progress)) return found;
    }
    return std::nullopt;
}

}  // namespace graphstep
