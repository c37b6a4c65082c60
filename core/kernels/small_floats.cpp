#include "core/kernels/small_floats.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

namespace graphstep::kernels {
namespace {

/// A sign, an exponent and a mantissa. Codes are without the sign.
struct FloatFormat {
    int mantissaBits;
    int bias;
    unsigned sign;
    unsigned largest;
    unsigned overflow;  ///< Infinity where the format has one.
    unsigned nan;

    bool nanIsNegativeZero() const { return nan == sign; }
};

FloatFormat floatFormatOf(DType type) {
    switch (type) {
    case DType::Float4E2M1: return {1, 1, 0x8, 0x7, 0x7, 0};  // It has no NaN; ONNX's tests expect zero.
    case DType::Float6E2M3: return {3, 1, 0x20, 0x1F, 0x1F, 0};
    case DType::Float6E3M2: return {2, 3, 0x20, 0x1F, 0x1F, 0};
    case DType::Float8E4M3FN: return {3, 7, 0x80, 0x7E, 0x7F, 0x7F};
    case DType::Float8E4M3FNUZ: return {3, 8, 0x80, 0x7F, 0x80, 0x80};
    case DType::Float8E5M2: return {2, 15, 0x80, 0x7B, 0x7C, 0x7E};
    case DType::Float8E5M2FNUZ: return {2, 16, 0x80, 0x7F, 0x80, 0x80};
    case DType::Float16: return {10, 15, 0x8000, 0x7BFF, 0x7C00, 0x7E00};
    default: return {7, 127, 0x8000, 0x7F7F, 0x7F80, 0x7FC0};
    }
}

float decodeByte(DType type, unsigned bits) {
    constexpr float nan = std::numeric_limits<float>::quiet_NaN();
    if (type == DType::Float8E8M0) return bits == 0xFF ? nan : std::ldexp(1.0F, static_cast<int>(bits) - 127);
    const FloatFormat format = floatFormatOf(type);
    if (format.nanIsNegativeZero() && bits == format.nan) return nan;
    const unsigned code = bits & (format.sign - 1);
    const float sign = (bits & format.sign) != 0 ? -1 : 1;
    if (code > format.largest)
        return code == format.overflow && code != format.nan ? sign * std::numeric_limits<float>::infinity() : nan;
    const int exponent = std::max(static_cast<int>(code >> format.mantissaBits), 1);
    const unsigned significand = code - ((exponent - 1) << format.mantissaBits);
    return sign * std::ldexp(static_cast<float>(significand), exponent - format.bias - format.mantissaBits);
}

const float* byteFloatTable(DType type) {
    constexpr int first = static_cast<int>(DType::Float4E2M1);
    static const auto tables = [] {
        std::array<std::array<float, 256>, static_cast<int>(DType::Float8E8M0) - first + 1> made{};
        for (int i = 0; i < made.size(); ++i)
            for (unsigned bits = 0; bits < 256; ++bits) made[i][bits] = decodeByte(static_cast<DType>(first + i), bits);
        return made;
    }();
    return tables[static_cast<int>(type) - first].data();
}

unsigned encodeFloat(double value, const FloatFormat& format, bool saturate) {
    if (std::isnan(value)) return format.nan;
    const double size = std::min(std::abs(value), 1e300);
    const int exponent = size == 0 ? 1 - format.bias : std::max(std::ilogb(size), 1 - format.bias);
    // A significand that rounds up to the next power of two carries into the exponent by itself.
    unsigned code = ((exponent + format.bias - 1) << format.mantissaBits) +
                    static_cast<unsigned>(std::rint(std::ldexp(size, format.mantissaBits - exponent)));
    if (code > format.largest) code = saturate ? format.largest : format.overflow;
    return std::signbit(value) && (code != 0 || !format.nanIsNegativeZero()) ? code | format.sign : code;
}

unsigned encodePowerOfTwo(double value, const CastOptions& options) {
    constexpr int nan = 0xFF;
    const double size = std::abs(value);
    if (std::isnan(value)) return nan;
    if (size == 0) return options.saturate ? 0 : nan;
    if (std::isinf(size)) return options.saturate ? nan - 1 : nan;
    int exponent = std::ilogb(size);
    const double significand = std::ldexp(size, -exponent);
    if (options.rounding == ExponentRounding::Up && significand > 1) ++exponent;
    if (options.rounding == ExponentRounding::Nearest && significand >= 1.5) ++exponent;
    const int code = std::clamp(exponent + 127, 0, nan - 1);
    return options.saturate || code == exponent + 127 ? code : nan;
}

float fromFloat16(std::uint32_t bits) {
    const std::uint32_t code = bits & 0x7FFF;
    const auto normal = (code << 13) + ((code >= 0x7C00 ? 224U : 112U) << 23);
    const auto subnormal = std::bit_cast<std::uint32_t>(static_cast<float>(static_cast<int>(code)) * 0x1p-24F);
    return std::bit_cast<float>((code < 0x400 ? subnormal : normal) | (bits & 0x8000) << 16);
}

std::uint32_t toFloat16(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    const float size = std::abs(value);
    const std::uint32_t code = bits & 0x7FFFFFFF;
    const std::uint32_t normal = (code - (112U << 23) + 0xFFF + ((code >> 13) & 1)) >> 13;
    // Floats next to 0.5 are spaced as float16's subnormals are, so the addition does the rounding.
    const std::uint32_t subnormal = std::bit_cast<std::uint32_t>(size + 0.5F) - std::bit_cast<std::uint32_t>(0.5F);
    const std::uint32_t finite = size < 0x1p-14F ? subnormal : std::min(normal, 0x7C00U);
    return (std::isnan(value) ? 0x7E00 : finite) | ((bits >> 16) & 0x8000);
}

std::uint32_t toBFloat16(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    return std::isnan(value) ? 0x7FC0 : (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16;
}

}  // namespace

void decodeSmallFloats(DType from, const void* input, float* output, std::int64_t count) {
    const auto* halves = static_cast<const std::uint16_t*>(input);
    if (from == DType::Float16) {
        for (std::int64_t i = 0; i < count; ++i) output[i] = fromFloat16(halves[i]);
    } else if (from == DType::BFloat16) {
        for (std::int64_t i = 0; i < count; ++i) output[i] = std::bit_cast<float>(std::uint32_t{halves[i]} << 16);
    } else {
        const float* table = byteFloatTable(from);
        for (std::int64_t i = 0; i < count; ++i) output[i] = table[static_cast<const std::uint8_t*>(input)[i]];
    }
}

void encodeSmallFloats(const double* input, DType to, void* output, std::int64_t count, const CastOptions& options) {
    const FloatFormat format = floatFormatOf(to);
    for (std::int64_t i = 0; i < count; ++i) {
        if (byteSize(to) == 2)
            static_cast<std::uint16_t*>(output)[i] = encodeFloat(input[i], format, false);
        else
            static_cast<std::uint8_t*>(output)[i] = to == DType::Float8E8M0
                                                        ? encodePowerOfTwo(input[i], options)
                                                        : encodeFloat(input[i], format, options.saturate);
    }
}

void encodeHalves(const float* input, DType to, std::uint16_t* output, std::int64_t count) {
    if (to == DType::Float16)
        for (std::int64_t i = 0; i < count; ++i) output[i] = toFloat16(input[i]);
    else
        for (std::int64_t i = 0; i < count; ++i) output[i] = toBFloat16(input[i]);
}

}  // namespace graphstep::kernels
