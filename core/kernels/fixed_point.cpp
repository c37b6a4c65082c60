#include "core/kernels/fixed_point.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace graphstep::kernels {
namespace {

constexpr std::int64_t fixedOne = std::int64_t{1} << 31;

/// The product of two fractions of 31 bits.
std::int64_t fractionProduct(std::int64_t a, std::int64_t b) {
    return (a * b + fixedOne / 2) >> 31;
}

std::int64_t fractionOf(double real) {
    return std::llround(real * fixedOne);
}

/// From an exponent that is not positive and has 26 bits of fraction, to a fraction of 31 bits. A series gives the part
/// within a quarter, and each higher bit is a factor of its own.
std::int64_t fixedExponential(std::int64_t exponent) {
    if (exponent == 0) return fixedOne - 1;
    constexpr std::int64_t quarter = 1 << 24;
    const std::int64_t near = (exponent & (quarter - 1)) - quarter;
    const std::int64_t x = near * 32 + fixedOne / 8;
    const std::int64_t square = fractionProduct(x, x);
    const std::int64_t higher = roundedShift(fractionProduct(square, square), 2) + fractionProduct(square, x);
    const std::int64_t series = x + roundedShift(fractionProduct(higher, fractionOf(1.0 / 3)) + square, 1);
    const std::int64_t centre = fractionOf(std::exp(-0.125));
    std::int64_t result = centre + fractionProduct(centre, series);
    for (int bit = 0; bit < 7; ++bit)
        if (((near - exponent) & (quarter << bit)) != 0)
            result = fractionProduct(result, fractionOf(std::exp(-std::ldexp(0.25, bit))));
    return std::min(result, fixedOne - 1);
}

/// 1 / (2 half), for a fraction from a half up to one, by three of Newton's steps.
std::int64_t fixedReciprocal(std::int64_t half) {
    std::int64_t x = fractionOf(12.0 / 17) + fractionProduct(half, fractionOf(-8.0 / 17));
    for (int step = 0; step < 3; ++step) x += 4 * fractionProduct(x, fixedOne / 4 - fractionProduct(half, x));
    return std::min(2 * x, fixedOne - 1);
}

/// 1 / sqrt(number), by five of Newton's steps on numbers with 28 bits of fraction. The fraction is not normalized.
Multiplier fixedInverseRoot(std::int64_t number) {
    Multiplier result(0);
    result.fraction = fixedOne - 1;
    result.shift = 0;
    if (number <= 1) return result;
    int shift = 11;
    for (; number >= 1 << 29; ++shift) number /= 4;
    for (; number < 1 << 27; --shift) number *= 4;
    const std::int64_t half = roundedShift(number / 2, 1);
    std::int64_t x = 1 << 28;
    for (int step = 0; step < 5; ++step) {
        const std::int64_t cube = std::min(64 * fractionProduct(fractionProduct(x, x), x), fixedOne - 1);
        x = 8 * (fractionProduct(3 << 27, x) - fractionProduct(half, cube));
    }
    result.fraction = fractionProduct(x, fractionOf(std::sqrt(0.5))) << std::max(-shift, 0);
    result.shift = -std::max(shift, 0);
    return result;
}

}  // namespace

Multiplier::Multiplier(double factor) {
    fraction = std::llround(std::frexp(factor, &shift) * fixedOne);
    if (fraction == fixedOne) {
        fraction /= 2;
        ++shift;
    }
    if (shift < -31) fraction = shift = 0;
    shift = std::min(shift, 31);
}

std::int64_t roundedShift(std::int64_t number, int bits) {
    if (bits <= 0) return number;
    const std::int64_t size = (std::abs(number) + (std::int64_t{1} << (bits - 1))) >> bits;
    return number < 0 ? -size : size;
}

std::int64_t Multiplier::times(std::int64_t number) const {
    // What does not fit 32 bits is far outside any quantized range, and stays so.
    const auto narrowed = [](std::int64_t wide) { return std::clamp(wide, -fixedOne, fixedOne - 1); };
    return roundedShift(fractionProduct(narrowed(narrowed(number) << std::max(shift, 0)), fraction), -shift);
}

std::int64_t Multiplier::timesWide(std::int64_t number) const {
    constexpr std::int64_t widest = std::int64_t{1} << 47;
    const std::int64_t shortened = std::min<std::int64_t>((fraction + (1 << 15)) >> 16, INT16_MAX);
    const int bits = std::max(15 - shift, 1);
    return (std::clamp(number, -widest, widest) * shortened + (std::int64_t{1} << (bits - 1))) >> bits;
}

void multiply(const Target& numbers, std::span<const Multiplier> multipliers, bool wide) {
    std::size_t next = 0;
    for (std::int64_t& number : std::span(numbers.as<std::int64_t>(), numbers.count())) {
        number = wide ? multipliers[next].timesWide(number) : multipliers[next].times(number);
        if (++next == multipliers.size()) next = 0;
    }
}

void normalizeQuantizedRows(const Target& rows, bool scalesFirst) {
    const std::int64_t length = rows.extents.back();
    for (std::int64_t start = 0; start < rows.count(); start += length) {
        const std::span row(rows.as<std::int64_t>() + start, length);
        std::int64_t squares = 0;
        for (const std::int64_t value : row) squares += value * value;
        Multiplier inverse = fixedInverseRoot(squares);
        if (!scalesFirst) inverse.shift += 7;
        for (std::int64_t& value : row) value = inverse.times(scalesFirst ? 128 * value : value);
    }
}

void quantizedSoftmax(const Target& rows, double step) {
    const Multiplier toExponent(std::min(std::ldexp(step, 26), fixedOne - 1.0));
    const double farthest = std::ldexp(31, 26 - toExponent.shift);
    std::int64_t powers[256];
    for (int below = 0; below < 256; ++below)
        powers[below] = below > farthest ? 0 : fixedExponential(toExponent.times(-below));
    const std::int64_t length = rows.extents.back();
    for (std::int64_t start = 0; start < rows.count(); start += length) {
        const std::span row(rows.as<std::int64_t>() + start, length);
        const std::int64_t highest = std::ranges::max(row);
        std::uint64_t sum = 0;
        for (const std::int64_t value : row) sum += roundedShift(powers[highest - value], 12);
        const int bits = static_cast<int>(std::bit_width(sum));
        const std::int64_t inverse =
            fixedReciprocal(static_cast<std::int64_t>(bits > 31 ? sum >> (bits - 31) : sum << (31 - bits)));
        for (std::int64_t& value : row)
            value = roundedShift(fractionProduct(inverse, powers[highest - value]), bits + 3);
    }
}

void roundToDynamicRange(const View& rows, bool symmetric, const Target& output) {
    const std::int64_t length = rows.extents[1];
    for (std::int64_t start = 0; start < rows.count(); start += length) {
        const std::span row(rows.as<float>() + start, length);
        float low = 0;
        float high = 0;
        for (const float value : row) {
            low = std::min(low, value);
            high = std::max(high, value);
        }
        const float reach = std::max(-low, high);
        const double step = reach == 0 ? 1 : symmetric ? reach / 127 : (static_cast<double>(high) - low) / 255;
        const auto scale = static_cast<float>(step);
        const float inverse = symmetric && reach != 0 ? 127 / reach : static_cast<float>(1.0 / scale);
        const auto zero = static_cast<float>(symmetric ? 0 : std::round(-128 - low / step));
        float* to = output.as<float>() + start;
        for (const float value : row)
            *to++ =
                (std::clamp(std::round(zero + value * inverse), symmetric ? -127.0F : -128.0F, 127.0F) - zero) * scale;
    }
}

}  // namespace graphstep::kernels
