#include "core/runtime/fusion.h"

#include "core/kernels/cast.h"
#include "core/kernels/quantize.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/matmul.h"
#include "core/ops/nn/convolution.h"
#include "core/ops/quantization/quantize_linear.h"
#include "core/ops/rules.h"

#include <cmath>

namespace graphstep {
namespace {

/// The family of a node that is fully understood and has one output, or null.
template <class Family>
const Family* fusable(const Node& node) {
    const bool plain = node.meaning.status == Meaning::Status::Whole && node.outputs.size() == 1 && node.outputs[0] &&
                       !node.meaning.dataInputs.empty() && node.meaning.dataInputs[0] >= 0;
    return plain ? node.meaning.op->as<Family>() : nullptr;
}

std::optional<double> clipBound(const Operand& bound, double whenAbsent) {
    if (!bound.present()) return whenAbsent;
    const Tensor& value = bound.literal();
    if (value.count() != 1 || !kernels::canCast(value.dtype(), DType::Float64)) return std::nullopt;
    return value.reals()[0];
}

/// The nodes that are the only readers of a value, and together one activation of it.
struct ActivationNodes {
    kernels::Activation activation;
    std::vector<NodeId> nodes;
};

std::optional<ActivationNodes> swishOf(const Graph& graph, const Topology& topology, std::span<const Use> uses) {
    const Node& gate = graph.node(uses[0].node);
    const auto* sigmoid = fusable<Unary>(gate);
    const auto* product = fusable<Elementwise>(graph.node(uses[1].node));
    if (!sigmoid || sigmoid->function != UnaryFunction::Sigmoid || !product) return std::nullopt;
    const bool multiplies = *product == Elementwise{BinaryFunction::Mul, product->broadcasting} &&
                            graph.node(uses[1].node).inputs.size() == 2;
    const auto gated = topology.uses(gate.outputs[0]);
    if (!multiplies || gated.size() != 1 || gated[0].node != uses[1].node) return std::nullopt;
    return ActivationNodes{{UnaryFunction::Swish, 1}, {uses[0].node, uses[1].node}};
}

std::optional<ActivationNodes> activationOf(const Graph& graph, const Topology& topology, ValueId value) {
    const auto uses = topology.uses(value);
    if (uses.size() == 2) return swishOf(graph, topology, uses);
    if (uses.size() != 1) return std::nullopt;
    const Node& reader = graph.node(uses[0].node);
    if (const auto* unary = fusable<Unary>(reader); unary && unary->category() == Category::Activation)
        return ActivationNodes{{unary->function, unary->alpha, unary->beta}, {uses[0].node}};
    const auto* clip = fusable<Clip>(reader);
    if (!clip || uses[0].input != reader.meaning.dataInputs[0]) return std::nullopt;
    const auto low = clipBound(clip->min, -HUGE_VAL);
    const auto high = clipBound(clip->max, HUGE_VAL);
    if (!low || !high || *low > *high) return std::nullopt;
    return ActivationNodes{{UnaryFunction::Clip, *low, *high}, {uses[0].node}};
}

template <class Layer>
OperatorPtr withActivation(const Node& node, const kernels::Activation& activation) {
    const auto* layer = fusable<Layer>(node);
    if (!layer || layer->activation) return nullptr;
    Layer fused = *layer;
    fused.activation = activation;
    return makeOperator(std::move(fused));
}

/// A convolution and the sum that follows it. A narrower type is rounded between the two, so it is refused.
struct ResidualConvolution {
    static constexpr std::string_view family = "ResidualConvolution";
    static constexpr Category category = Category::Layer;

    Convolution layer;

    void infer(Inference& facts) const {
        facts.setType(facts.input(0), DType::Float32, "only float32 is fused");
        layer.infer(facts);
    }
    void run(Execution& io) const { layer.run(io); }
    bool operator==(const ResidualConvolution&) const = default;
};

std::optional<Fusion> residualFrom(const Graph& graph, const Topology& topology, NodeId id) {
    const Node& node = graph.node(id);
    const auto* layer = fusable<Convolution>(node);
    const auto uses = topology.uses(node.outputs[0]);
    if (!layer || layer->activation || node.meaning.dataInputs.size() > 3 || uses.size() != 1) return std::nullopt;
    const Node& sum = graph.node(uses[0].node);
    const auto* add = fusable<Elementwise>(sum);
    if (!add || *add != Elementwise{BinaryFunction::Add, add->broadcasting} || sum.inputs.size() != 2 ||
        sum.meaning.dataInputs.size() != 2 || add->broadcasting == Broadcasting::AlongAxis)
        return std::nullopt;
    // A weight is a bias, which has another shape.
    const ValueId addend = sum.inputs[1 - uses[0].input];
    if (!addend || graph.value(addend).weight) return std::nullopt;

    Fusion fusion{{id, uses[0].node}, {}, node};
    ResidualConvolution op{*layer};
    if (const auto found = activationOf(graph, topology, sum.outputs[0])) {
        op.layer.activation = found->activation;
        fusion.members.insert(fusion.members.end(), found->nodes.begin(), found->nodes.end());
    }
    fusion.fused.meaning.dataInputs.resize(3, -1);
    fusion.fused.meaning.dataInputs.push_back(static_cast<int>(node.inputs.size()));
    fusion.fused.inputs.push_back(addend);
    fusion.fused.meaning.op = makeOperator(std::move(op));
    return fusion;
}

/// A quantization and the dequantization that undoes it.
struct QuantizationRoundTrip {
    static constexpr std::string_view family = "QuantizationRoundTrip";
    static constexpr Category category = Category::Quantization;

    float scale = 1;
    float zeroPoint = 0;
    DType stored = DType::Int8;

    void infer(Inference& facts) const {
        for (const Port& port : {facts.input(0), facts.output()})
            facts.setType(port, DType::Float32, "only float32 is fused");
        facts.sameShape({facts.input(0), facts.output()}, "it works on each element");
    }
    void run(Execution& io) const {
        kernels::roundToQuantized(io.input(0).view(), scale, zeroPoint, stored, io.output().target());
    }
    bool operator==(const QuantizationRoundTrip&) const = default;
};

/// Of a node that quantizes or dequantizes with one constant scale and 8-bit zero point.
std::optional<QuantizationRoundTrip> byteScaleOf(const Graph& graph, const Node& node, bool inverse) {
    const auto* op = fusable<Quantize>(node);
    if (!op || *op != Quantize{inverse, op->axis} || node.meaning.dataInputs != std::vector{0, 1, 2} ||
        node.inputs.size() != 3)
        return std::nullopt;
    const auto number = [&](ValueId id) {
        return id && graph.value(id).weight ? graph.value(id).weight->loadIfSmall(1) : Tensor();
    };
    const Tensor scale = number(node.inputs[1]);
    const Tensor zero = number(node.inputs[2]);
    if (scale.count() != 1 || zero.count() != 1 || scale.dtype() != DType::Float32 ||
        (zero.dtype() != DType::Int8 && zero.dtype() != DType::UInt8))
        return std::nullopt;
    return QuantizationRoundTrip{scale.elements<float>()[0], static_cast<float>(zero.reals()[0]), zero.dtype()};
}

std::optional<Fusion> roundTripFrom(const Graph& graph, const Topology& topology, NodeId id) {
    const Node& node = graph.node(id);
    const auto uses = topology.uses(node.outputs[0]);
    const auto op = uses.size() == 1 && uses[0].input == 0 ? byteScaleOf(graph, node, false) : std::nullopt;
    if (!op || op != byteScaleOf(graph, graph.node(uses[0].node), true)) return std::nullopt;
    Fusion fusion{{id, uses[0].node}, {}, node};
    fusion.fused.inputs.resize(1);
    fusion.fused.meaning.dataInputs = {0};
    fusion.fused.meaning.op = makeOperator(*op);
    return fusion;
}

std::optional<Fusion> activatedFrom(const Graph& graph, const Topology& topology, NodeId id) {
    const Node& node = graph.node(id);
    const auto found = activationOf(graph, topology, node.outputs[0]);
    if (!found) return std::nullopt;
    OperatorPtr op = withActivation<Convolution>(node, found->activation);
    if (!op) op = withActivation<Gemm>(node, found->activation);
    if (!op) op = withActivation<Dense>(node, found->activation);

    Fusion fusion{found->nodes, {}, node};
    if (op) {
        fusion.members.insert(fusion.members.begin(), id);
    } else if (found->nodes.size() > 1) {
        fusion.fused = graph.node(found->nodes[0]);
        op = makeOperator(Unary{found->activation.function, found->activation.alpha});
    } else {
        return std::nullopt;
    }
    fusion.fused.meaning.op = std::move(op);
    return fusion;
}

}  // namespace

std::vector<Fusion> findFusions(const Graph& graph, const Topology& topology) {
    std::vector<Fusion> fusions;
    if (topology.cycle()) return fusions;
    std::vector<bool> taken(graph.nodeCount());
    for (const NodeId id : topology.order()) {
        const Node& node = graph.node(id);
        if (node.outputs.size() != 1 || !node.outputs[0]) continue;
        auto fusion = roundTripFrom(graph, topology, id);
        if (!fusion) fusion = residualFrom(graph, topology, id);
        if (!fusion) fusion = activatedFrom(graph, topology, id);
        if (!fusion || std::ranges::any_of(fusion->members, [&](NodeId member) { return taken[member.index()]; }))
            continue;
        for (const NodeId member : fusion->members) {
            taken[member.index()] = true;
            fusion->skipped.push_back(graph.node(member).outputs[0]);
        }
        fusion->fused.outputs = {fusion->skipped.back()};
        fusion->skipped.pop_back();
        fusions.push_back(std::move(*fusion));
    }
    return fusions;
}

}  // namespace graphstep
