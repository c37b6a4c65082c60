#include "passes/accuracy/precision.h"

#include "core/ops/composite.h"
#include "core/ops/math/cast.h"
#include "core/ops/quantization/qlinear_conv_matmul.h"
#include "core/ops/quantization/quantize_linear.h"
#include "core/ops/quantization/quantized_operator.h"
#include "core/runtime/executor.h"

#include <cmath>

namespace graphstep {
namespace {

constexpr int floatBits = 32;
constexpr float unbounded = std::numeric_limits<float>::infinity();

Tensor withinFloat16(const Tensor& reals) {
    const kernels::Statistics numbers = observe(reals).statistics;
    if (!(std::max(-numbers.min, numbers.max) > largestFloat16)) return reals;
    Tensor clamped = Tensor::allocate(DType::Float32, reals.extents());
    std::ranges::transform(reals.elements<float>(), clamped.writable<float>().begin(), [](float element) {
        return std::isfinite(element) ? std::clamp<float>(element, -largestFloat16, largestFloat16) : element;
    });
    return clamped;
}

int narrowestBitsOf(const Graph& graph) {
    int bits = floatBits;
    for (const NodeId id : graph.nodes()) {
        bits = std::min(bits, narrowestBits(graph, graph.node(id)));
        for (const auto& region : graph.node(id).source->regions())
            bits = std::min(bits, narrowestBitsOf(*region.second.graph));
    }
    return bits;
}

}  // namespace

double decibelsOf(const kernels::Noise& noise) {
    if (noise.broken > 0) return -exactDecibels;
    if (noise.noise == 0) return exactDecibels;
    // Against a tensor of zeros the ratio would be -inf, which is kept for overflows.
    return std::clamp(10 * std::log10(noise.signal / noise.noise), -exactDecibels / 2, exactDecibels);
}

double cosineOf(const kernels::Noise& noise) {
    if (noise.count == 0) return std::nan("");
    const double lengths = std::sqrt(noise.signal * std::max(0.0, noise.noise - noise.signal + 2 * noise.product));
    return noise.noise == 0 ? 1 : lengths > 0 ? std::clamp(noise.product / lengths, -1.0, 1.0) : 0;
}

double lowestUsualDecibels(int bits) {
    return bits >= floatBits ? 40 : bits > 8 ? 35 : bits == 8 ? 18 : 12;
}

Tensor Precision::reals(const Tensor& stored) const {
    return quantization ? dequantizedValues(stored, *quantization) : stored.cast(DType::Float32);
}

Tensor Precision::stored(const Tensor& reals) const {
    if (quantization) return quantizedValues(reals, *quantization, dtype);
    return (dtype == DType::Float16 ? withinFloat16(reals) : reals).cast(dtype);
}

std::pair<float, float> Precision::range() const {
    if (!quantization && dtype == DType::Float16) return {-largestFloat16, largestFloat16};
    if (!quantization || quantization->scale.count() != 1) return {-unbounded, unbounded};
    const auto far = static_cast<float>(step() * std::exp2(floatBits));
    const Reals ends = reals(stored(Tensor::list<float>({-far, far}))).reals();
    return {ends[0], ends[1]};
}

double Precision::step() const {
    return quantization ? observe(quantization->scale).statistics.max : 0;
}

kernels::Noise noiseBetween(const Tensor& actual, const Tensor& exact, const Precision& precision) {
    const auto [low, high] = precision.range();
    // What lies less than a step outside is off by no more than rounding.
    const auto margin = static_cast<float>(precision.step());
    return kernels::noiseBetween(actual.elements<float>(), exact.elements<float>(), low - margin, high + margin);
}

int narrowestBits(const Graph& graph, const Node& node) {
    const Operator* op = node.meaning.op.get();
    if (!op) return floatBits;
    if (const auto* packed = op->as<PackedMatMul>()) return packed->bits;
    if (const auto* composite = op->as<Composite>(); composite && composite->definition->packedInput >= 0) return 4;
    const bool quantizes = op->category() == Category::Quantization || op->as<Quantized>() ||
                           op->as<QuantizedConvolution>() || op->as<QuantizedMatMul>();
    int bits = floatBits;
    if (const auto* cast = op->as<Cast>(); cast && isFloat(cast->to)) bits = std::min(bits, bitSize(cast->to));
    for (const auto* ports : {&node.inputs, &node.outputs})
        for (const ValueId id : *ports) {
            const DType dtype = !id                      ? DType::Unknown
                                : graph.value(id).weight ? graph.value(id).weight->dtype
                                                         : graph.value(id).stored.dtype;
            if (isFloat(dtype) || (quantizes && isInteger(dtype))) bits = std::min(bits, bitSize(dtype));
        }
    return quantizes && bits == floatBits ? 8 : bits;
}

bool hasLowerPrecision(const Graph& second, const Graph& first) {
    return narrowestBitsOf(second) < narrowestBitsOf(first);
}

}  // namespace graphstep
