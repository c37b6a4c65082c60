#include "core/runtime/quantization.h"

#include "core/ops/quantization/qlinear_conv_matmul.h"
#include "core/ops/quantization/quantize_linear.h"
#include "core/ops/quantization/quantized_operator.h"

namespace graphstep {
namespace {

/// A quantized tensor that a node reads or makes, with its parameters.
struct QuantizedPort {
    ValueId tensor;
    ValueId scale;
    ValueId zeroPoint;
    std::optional<Axis> axis;  ///< None if only the sizes can tell.
    std::int64_t blockSize = 0;
};

std::vector<QuantizedPort> quantizedPortsOf(const Node& node) {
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
    if (const auto* wrapper = op->as<Quantized>()) {
        const auto inputOf = [&](const Operand& operand) {
            return operand.input() >= 0 ? node.inputs[operand.input()] : ValueId();
        };
        std::vector<QuantizedPort> ports;
        const auto add = [&](ValueId tensor, const QuantizationOperands& operands) {
            ports.push_back({tensor, inputOf(operands.scale), inputOf(operands.zeroPoint), operands.axis});
        };
        for (std::size_t port = 0; port < wrapper->results.size(); ++port)
            add(out(port), wrapper->results[port].quantization);
        for (std::size_t port = 0; port < wrapper->inputs.size(); ++port) add(node.inputs[port], wrapper->inputs[port]);
        return ports;
    }
    const auto* product = op->as<QuantizedMatMul>();
    if (!product && !op->as<QuantizedConvolution>()) return {};
    const Axis units(!product ? 0 : product->transposeRight ? -2 : -1);
    return {{in(0), in(3), in(4)}, {in(1), in(5), in(6), units}, {out(0), in(7), in(8)}};
}

}  // namespace

std::optional<Quantization> quantizationAt(const Node& node, ValueId value, const Extents& extents,
                                           const std::function<Tensor(ValueId)>& fetch) {
    for (const QuantizedPort& ports : quantizedPortsOf(node)) {
        if (ports.tensor != value || !ports.scale) continue;
        Quantization found{fetch(ports.scale), ports.zeroPoint ? fetch(ports.zeroPoint) : Tensor(),
                           ports.axis.value_or(Axis()), ports.blockSize};
        if (!found.scale || (ports.zeroPoint && !found.zeroPoint)) continue;
        const std::int64_t count = std::max(found.scale.count(), found.zeroPoint.count());
        if (count == 1 || (ports.axis && !node.source->wrapping)) return found;
        if (ports.blockSize != 0 || std::ranges::count(extents, count) != 1) continue;
        found.axis = Axis(std::ranges::find(extents, count) - extents.begin());
        return found;
    }
    return std::nullopt;
}

std::optional<Quantization> quantizationOf(const Graph& graph, const Topology& topology, ValueId value) {
    const Value& tensor = graph.value(value);
    if (tensor.quantization) return *tensor.quantization;
    const auto constant = [&](ValueId id) {
        return graph.value(id).weight ? graph.value(id).weight->loadIfSmall(INT64_MAX) : Tensor();
    };
    const auto saidBy = [&](NodeId node, ValueId port) {
        return quantizationAt(graph.node(node), port, tensor.weight ? tensor.weight->extents : Extents(), constant);
    };
    // A transform says nothing itself, and its result is quantized like the tensor that it was made from.
    for (const ValueId id : {value, tensor.origin}) {
        if (!id) continue;
        const NodeId producer = graph.value(id).producer;
        auto found = producer ? saidBy(producer, id) : std::nullopt;
        for (const Use& use : topology.uses(id))
            if (!found) found = saidBy(use.node, id);
        if (found && (id == value || found->scale.count() == 1)) return found;
    }
    return std::nullopt;
}

}  // namespace graphstep
