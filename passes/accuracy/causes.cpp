#include "passes/accuracy/causes.h"

#include <fmt/format.h>

#include <cmath>

namespace graphstep {
namespace {

using Kind = Cause::Kind;

double reachOf(const kernels::Noise& noise) {
    return std::max({0.0, -noise.min, noise.max});
}

double noiseShare(const kernels::Noise& noise) {
    return noise.noise == 0 ? 0 : noise.noise / noise.signal;
}

double percentClipped(const kernels::Noise& noise) {
    return 100 * static_cast<double>(noise.clipped) / static_cast<double>(noise.count + noise.broken);
}

/// The factor between the two sides, if it explains nearly all of the error.
std::optional<double> wrongFactor(const kernels::Noise& noise) {
    const double factor = noise.signal > 0 ? noise.product / noise.signal : 1;
    const double explained = (factor - 1) * (factor - 1) * noise.signal;
    return std::abs(factor - 1) > 0.02 && explained > 0.8 * noise.noise ? std::optional(factor) : std::nullopt;
}

Cause causeOfNan(const PairedLayer& layer) {
    if (layer.precision.dtype == DType::Float16 && layer.rounding.clipped > 0)
        return {Kind::Overflow, fmt::format("Overflow: its result reaches {:.3g}, and float16 ends at {}.",
                                            reachOf(layer.rounding), largestFloat16)};
    if (layer.weights && layer.weights->noise.broken > 0)
        return {Kind::Overflow, fmt::format("Overflow: its weights reach {:.3g}, and some became infinite.",
                                            reachOf(layer.weights->noise))};
    return {Kind::Unknown, "It gives NaN or infinity where the first model does not. A value inside it may overflow, "
                           "or a small constant may have become 0."};
}

Cause causeInResult(const PairedLayer& layer) {
    const Precision& precision = layer.precision;
    const kernels::Noise& values = layer.rounding;
    const bool isSevere = layer.isFaulty() || layer.amplifiedIn();
    if (!precision.quantization && isSevere && precision.dtype == DType::Float16 && reachOf(values) < 1e-4)
        return {Kind::Underflow,
                fmt::format("Underflow: its result stays within {:.3g}, and float16 holds nothing below 6e-08.",
                            reachOf(values))};
    if (layer.widest && layer.widest->standsOut() && isSevere)
        return {Kind::OutlierChannel,
                fmt::format(
                    "An outlier channel sets the scale: index {} of axis {} reaches {:.3g}, and a typical one {:.3g}.",
                    layer.widest->index, layer.widest->axis, layer.widest->reach, layer.widest->typicalReach)};
    if (const auto [low, high] = precision.range();
        precision.quantization && std::isfinite(high) && 4 * (values.max - values.min) < high - low)
        return {
            Kind::WideRange,
            fmt::format("The range is too wide: it is {:.3g} to {:.3g}, and the values lie between {:.3g} and {:.3g}.",
                        low, high, values.min, values.max)};
    const double usual = std::sqrt(values.signal / static_cast<double>(std::max<std::int64_t>(1, values.count)));
    if (precision.quantization && isSevere && reachOf(values) > 10 * usual)
        return {Kind::WideRange,
                fmt::format("A few large values set the scale: they reach {:.3g}, and the root mean square is {:.3g}.",
                            reachOf(values), usual)};
    return {Kind::Rounding, fmt::format("Rounding its result to {}.", precision.name())};
}

Cause causeInWeights(const WeightError& weights) {
    const kernels::Noise& noise = weights.noise;
    if (const auto factor = wrongFactor(noise))
        return {Kind::WrongScale, fmt::format("Its weights are {:.3g} times the first model's{}.", *factor,
                                              weights.bits <= 8 ? ", so their scale is wrong" : "")};
    if (noise.clippedNoise > noise.noise / 2)
        return {Kind::NarrowRange, fmt::format("The range of its weights is too narrow: {:.2g}% of them are clipped.",
                                               percentClipped(noise))};
    if (weights.widest && weights.widest->standsOut())
        return {Kind::UnequalChannels, fmt::format("Unequal channels share one scale: the weights of one reach {:.3g}, "
                                                   "and those of a typical one {:.3g}. Quantize them per channel.",
                                                   weights.widest->reach, weights.widest->typicalReach)};
    if (weights.bits < 32 && decibelsOf(noise) >= lowestUsualDecibels(weights.bits))
        return {Kind::Rounding, fmt::format("Rounding its weights to {} bits.", weights.bits)};
    return {Kind::Weights, "Its weights differ from the first model's by more than rounding."};
}

Cause directCause(const PairedLayer& layer) {
    const kernels::Noise& own = layer.own;
    const bool holdsMask = layer.rounding.masks + layer.rounding.broken + layer.rounding.sharedInfinities > 0;
    if (layer.precision.quantization && layer.isFaulty() && (holdsMask || !std::isfinite(layer.precision.step())))
        return {Kind::Mask,
                "Its result holds a mask or an infinity, beside which no scale can tell the other values apart."};
    if (own.broken > 0) return causeOfNan(layer);
    if (own.noise == 0) return {};
    // Clipping may also be what is left of an error that was made earlier in the layer.
    if (own.clippedNoise > own.noise / 2 && layer.rounding.noise > own.noise / 8) {
        const auto [low, high] = layer.precision.range();
        return {
            Kind::NarrowRange,
            fmt::format(
                "The range is too narrow: {:.2g}% of the values lie outside {:.3g} to {:.3g}, and they reach {:.3g}.",
                percentClipped(own), low, high, own.max - high > low - own.min ? own.max : own.min)};
    }
    if (noiseShare(layer.rounding) > 0.4 * noiseShare(own)) return causeInResult(layer);
    const bool weightsAreFine = layer.weights && layer.isFaulty() && std::abs(layer.biasFactor - 1) > 0.02 &&
                                decibelsOf(layer.weights->noise) > 30;
    if (layer.weights && !weightsAreFine && noiseShare(layer.weights->noise) > 0.03 * noiseShare(own))
        return causeInWeights(*layer.weights);
    if (std::abs(layer.biasFactor - 1) > 0.02)
        return {
            Kind::WrongScale,
            fmt::format("Its bias counts {:.3g} times: the bias was quantized for another scale of the layer's input.",
                        layer.biasFactor)};
    if (!layer.isFaulty())
        return {Kind::Unknown, fmt::format("None stands out. The error is usual for {} bits.", layer.bits)};
    if (const auto factor = wrongFactor(own))
        return {Kind::WrongScale, fmt::format("Its result is {:.3g} times the first model's.", *factor)};
    return {Kind::Unknown, layer.weights ? "Unknown: neither its weights nor the rounding of its result explain it."
                                         : "Unknown: the rounding of its result does not explain it."};
}

}  // namespace

std::string_view Cause::id() const {
    constexpr std::string_view ids[] = {
        "none",       "unknown",         "rounding",         "overflow",    "underflow", "narrow_range",
        "wide_range", "outlier_channel", "unequal_channels", "wrong_scale", "weights",   "mask"};
    return ids[static_cast<int>(kind)];
}

Cause causeOf(const PairedLayer& layer) {
    Cause cause = directCause(layer);
    if (layer.amplifiedIn())
        cause.sentence +=
            fmt::format(" Its result has {:.1f} dB, but the next layer magnifies the error.", decibelsOf(layer.own));
    return cause;
}

}  // namespace graphstep
