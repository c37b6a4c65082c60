#include "core/runtime/quantization.h"

#include "core/formats/tflite/port_notes.h"
#include "core/ir/error.h"
#include "core/ops/quantization/qlinear_conv_matmul.h"
#include "core/ops/quantization/quantize_linear.h"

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

/// A broken note is reported as the node's problem, and here only means that nothing is known.
std::optional<Quantization> unlessBroken(const std::function<std::optional<Quantization>()>& read) {
    try {
        return read();
    } catch (const Error&) {
        return std::nullopt;
    }
}

}  // namespace

std::optional<Quantization> quantizationAt(const Node& node, ValueId value, const Extents& extents,
                                           const std::function<Tensor(ValueId)>& fetch) {
    for (const LevelPorts& ports : levelPortsOf(node)) {
        if (ports.levels != value || !ports.scale) continue;
        Quantization found{{},
                           fetch(ports.scale),
                           ports.zeroPoint ? fetch(ports.zeroPoint) : Tensor(),
                           ports.axis.value_or(Axis()),
                           ports.blockSize};
        if (!found.scale || (ports.zeroPoint && !found.zeroPoint)) continue;
        const std::int64_t count = std::max(found.scale.count(), found.zeroPoint.count());
        if (count == 1 || (ports.axis && !node.source->wrapping)) return found;
        if (ports.blockSize != 0 || std::ranges::count(extents, count) != 1) continue;
        found.axis = Axis(std::ranges::find(extents, count) - extents.begin());
        return found;
    }
    return unlessBroken([&] { return tflite::notedQuantization(node, value); });
}

std::optional<Quantization> recordedQuantization(const Value& value) {
    if (!value.source || value.source->dialect != "tflite") return std::nullopt;
    return unlessBroken([&] { return tflite::notedQuantization(*value.source, ""); });
}

std::optional<Quantization> quantizationOf(const Graph& graph, const Topology& topology, ValueId value) {
    const Value& levels = graph.value(value);
    const auto constant = [&](ValueId id) {
        return graph.value(id).weight ? graph.value(id).weight->loadIfSmall(INT64_MAX) : Tensor();
    };
    const auto saidBy = [&](NodeId node, ValueId port) {
        auto found =
            quantizationAt(graph.node(node), port, levels.weight ? levels.weight->extents : Extents(), constant);
        if (found) found->node = node;
        return found;
    };
    // A transform says nothing itself, and its result has the levels of the tensor that it was made from.
    for (const ValueId id : {value, levels.origin}) {
        if (!id) continue;
        const NodeId producer = graph.value(id).producer;
        auto found = producer ? saidBy(producer, id) : std::nullopt;
        for (const Use& use : topology.uses(id))
            if (!found) found = saidBy(use.node, id);
        if (!found) found = recordedQuantization(graph.value(id));
        if (found && (id == value || found->scale.count() == 1)) return found;
    }
    return std::nullopt;
}

}  // namespace graphstep
