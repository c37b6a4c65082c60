#pragma once

// Functions of a float with no branch or call, so that a loop over one vectorizes. Each is within five units in the
// last place and keeps NaN. The coefficients are near-minimax fits of the relative error. Doubles go to the C library.

#include <bit>
#include <cmath>
#include <cstdint>

namespace graphstep::kernels::fast {

/// Keeps NaN, which std::clamp does not promise.
template <class T>
[[gnu::always_inline]] inline T clamp(T x, T low, T high) {
    const T raised = x < low ? low : x;
    return raised > high ? high : raised;
}

/// Coefficients from the highest power down.
template <class... Rest>
[[gnu::always_inline]] inline float polynomial(float x, float sum, Rest... rest) {
    ((sum = sum * x + rest), ...);
    return sum;
}

[[gnu::always_inline]] inline float exp(float x) {
    constexpr float rounder = 0x1.8p23F;  // Adding it leaves the nearest integer in the low bits.
    const float bounded = clamp(x, -104.0F, 89.0F);
    const float shifted = bounded * 1.44269504F + rounder;
    const float n = shifted - rounder;
    const float r = bounded - n * 0.693359375F + n * 2.12194440e-4F;
    const float power = polynomial(r, 0.00139450881F, 0.00836876206F, 0.0416662909F, 0.166665219F, 0.5F, 1.0F, 1.0F);
    // Two factors, since 2^n alone is out of range where the result is subnormal or nearly overflows.
    const auto biased = std::bit_cast<std::uint32_t>(shifted) - std::bit_cast<std::uint32_t>(rounder) + 254;
    return power * std::bit_cast<float>(biased / 2 << 23) * std::bit_cast<float>((biased - biased / 2) << 23);
}

[[gnu::always_inline]] inline float tanh(float x) {
    const float s = x * x;
    const float ratio = x * polynomial(s, 1.33548967e-08F, 2.06092736e-05F, 0.00349560054F, 0.133810371F, 1.0F) /
                        polynomial(s, 7.7766606e-07F, 0.000328565453F, 0.0258770306F, 0.467143536F, 1.0F);
    return clamp(s > 9.0F * 9.0F ? x : ratio, -1.0F, 1.0F);
}

[[gnu::always_inline]] inline float erf(float x) {
    const float s = x * x;
    const float ratio =
        x * polynomial(s, 2.06648451e-06F, 0.000285060931F, 0.00373828853F, 0.0526679084F, 0.189665481F, 1.12837911F) /
        polynomial(s, 3.82700709e-05F, 0.00115736225F, 0.0149141625F, 0.1138184F, 0.501419425F, 1.0F);
    return clamp(s > 3.9F * 3.9F ? x : ratio, -1.0F, 1.0F);
}

inline double exp(double x) {
    return std::exp(x);
}
inline double tanh(double x) {
    return std::tanh(x);
}
inline double erf(double x) {
    return std::erf(x);
}

template <class T>
[[gnu::always_inline]] inline T sigmoid(T x) {
    return 1 / (1 + exp(-x));
}

}  // namespace graphstep::kernels::fast
