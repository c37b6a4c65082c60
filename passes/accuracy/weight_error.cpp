#include "passes/accuracy/weight_error.h"

#include "core/ops/math/elementwise.h"
#include "core/ops/quantization/qlinear_conv_matmul.h"
#include "core/ops/quantization/quantized_operator.h"
#include "core/runtime/quantization.h"

namespace graphstep::accuracy {
namespace {

/// A constant input of a node.
struct WeightPort {
    const LayerGraph& model;
    LazyRun& run;
    NodeId node;
    int position = 0;

    const Node& reader() const { return model.graph().node(node); }
    ValueId value() const { return reader().inputs[position]; }

    /// How the model stores it, which may be before a node that dequantizes or casts it.
    Precision storage() const {
        const NodeId producer = model.graph().value(value()).producer;
        if (producer && model.converts(producer) && !model.narrows(producer))
            return WeightPort{model, run, producer, 0}.storage();
        return precision(run.tensor(value()));
    }

    Precision precision(const Tensor& stored) const {
        if (const auto* wrapper = reader().meaning.op->as<Quantized>();
            wrapper && position < std::ssize(wrapper->inputs))
            if (const QuantizationOperands& own = wrapper->inputs[position]; own.blockSize != 0)
                return {stored.dtype(),
                        Quantization{own.scale.literal(), {}, own.axis.value_or(Axis()), own.blockSize}};
        if (const QuantizationPtr& own = model.graph().value(value()).quantization; own && isInteger(stored.dtype()))
            return {stored.dtype(), *own};
        const auto constant = [&](ValueId id) { return model.varies(id) ? Tensor() : run.tensor(id); };
        return {stored.dtype(), quantizationAt(reader(), value(), stored.extents(), constant)};
    }

    const PackedMatMul* packing() const { return position == 1 ? reader().meaning.op->as<PackedMatMul>() : nullptr; }

    std::int64_t count() const {
        return packing() ? packing()->units * packing()->features : run.tensor(value()).count();
    }

    /// No tensor if it holds no reals.
    Tensor reals() const {
        const Tensor stored = run.tensor(value());
        if (packing()) {
            const ValueId zeroPoints = reader().portCount() > 3 ? reader().inputs[3] : ValueId();
            return packing()->unpacked(stored, run.tensor(reader().inputs[2]),
                                       zeroPoints ? run.tensor(zeroPoints) : Tensor());
        }
        const Precision own = precision(stored);
        return own.holdsReals() ? own.reals(stored) : Tensor();
    }
};

std::vector<WeightPort> weightsOf(const LayerGraph& model, LazyRun& run, const std::vector<NodeId>& nodes) {
    std::vector<WeightPort> ports;
    for (const NodeId id : nodes) {
        const Node& node = model.graph().node(id);
        if (model.copies(id)) continue;
        for (const int position : node.meaning.dataInputs)
            if (position >= 0 && position < node.portCount() && node.inputs[position] &&
                !model.varies(node.inputs[position]))
                ports.push_back({model, run, id, position});
    }
    return ports;
}

/// The nodes that a converter may fold into a layer's weights.
std::ptrdiff_t rescalingNodes(const LayerGraph& model, const std::vector<NodeId>& nodes) {
    return std::ranges::count_if(nodes, [&](NodeId id) {
        const Operator& op = withoutQuantization(*model.graph().node(id).meaning.op);
        const auto* pointwise = op.as<Elementwise>();
        return op.category() == Category::Normalization || (pointwise && (pointwise->function == BinaryFunction::Mul ||
                                                                          pointwise->function == BinaryFunction::Div));
    });
}

}  // namespace

std::optional<WeightError> weightErrorOf(const Runs& runs, const PairedLayer& layer, Sampler& sampler) {
    if (rescalingNodes(runs.first, layer.firstNodes) > rescalingNodes(runs.second, layer.secondNodes))
        return std::nullopt;
    const std::vector<WeightPort> ports = weightsOf(runs.second, runs.accumulated, layer.secondNodes);
    const auto port = std::ranges::max_element(ports, {}, &WeightPort::count);
    const Tensor actual = port != ports.end() && port->count() > 1 ? port->reals() : Tensor();
    if (!actual) return std::nullopt;
    Tensor exact;
    Resemblance nearest;
    for (const WeightPort& candidate : weightsOf(runs.first, runs.exact, layer.firstNodes)) {
        const Tensor reals = candidate.count() == actual.count() ? candidate.reals() : Tensor();
        if (const Resemblance tried = reals ? sampler.resemblance(actual, reals) : Resemblance();
            reals && (!exact || tried.distance < nearest.distance))
            std::tie(exact, nearest) = std::pair(reals, tried);
    }
    // Weights that are unrelated here are more likely in an order that was not tried.
    if (!exact || (nearest.distance > 0.5 && nearest.correlation < 0.5)) return std::nullopt;
    const Precision storage = port->packing() ? Precision() : port->storage();
    WeightError error{noiseBetween(actual, arranged(exact, nearest.arrangement, actual.extents()), storage),
                      port->packing() ? port->packing()->bits : bitSize(storage.dtype)};
    if (storage.quantization && storage.quantization->scale.count() == 1)
        error.widest = widestChannel(exact, {0, exact.rank() - 1});
    return error;
}

double biasFactorOf(const Graph& graph, const Node& node) {
    const auto* op = node.meaning.op->as<Quantized>();
    if (!op || !op->multiplies() || op->dataInputs.size() < 3) return 1;
    Reals scales;
    for (const int position : std::span(op->dataInputs).first(3))
        if (const ValueId id = position >= 0 && position < node.portCount() ? node.inputs[position] : ValueId();
            id && graph.value(id).quantization)
            scales.push_back(graph.value(id).quantization->scale.reals().front());
    return scales.size() == 3 && scales[2] > 0 ? scales[0] * scales[1] / scales[2] : 1;
}

std::optional<WidestChannel> widestChannel(const Tensor& reals, std::initializer_list<int> axes) {
    constexpr std::int64_t fewestChannels = 3;
    constexpr std::int64_t fewestInChannel = 4;
    std::optional<WidestChannel> widest;
    for (const int axis : axes) {
        const std::int64_t channels = axis >= 0 && axis < reals.rank() ? reals.extents()[axis] : 0;
        if (channels < fewestChannels || reals.count() / channels < fewestInChannel) continue;
        const std::int64_t run = elementCount(std::span(reals.extents()).subspan(axis + 1));
        std::vector<float> reaches(channels);
        const float* element = reals.elements<float>().data();
        for (std::int64_t outer = 0; outer < reals.count() / channels / run; ++outer)
            for (float& reach : reaches)
                for (const float* end = element + run; element < end; ++element)
                    reach = std::max(reach, std::abs(*element));
        const auto largest = std::ranges::max_element(reaches);
        WidestChannel found{axis, largest - reaches.begin(), *largest};
        std::erase(reaches, 0.0F);
        if (reaches.empty()) continue;
        const auto middle = reaches.begin() + std::ssize(reaches) / 2;
        std::ranges::nth_element(reaches, middle);
        found.typicalReach = *middle;
        if (!widest || found.typicalReach < widest->typicalReach) widest = found;
    }
    return widest;
}

}  // namespace graphstep::accuracy
