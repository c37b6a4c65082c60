#include "core/kernels/quantize.h"

#include "core/kernels/chunks.h"
#include "core/kernels/fast_math.h"
#include "core/kernels/threads.h"

#include <optional>

namespace graphstep::kernels {
namespace {

template <class T, class Function>
void mapWithScale(const View& input, const View& scale, const View& zeroPoint, const Target& output, bool saturate,
                  Function function) {
    constexpr DType type = dtypeOf<T>();
    constexpr T zero = 0;
    forEachChunk({{input, type}, {scale, type}, {zeroPoint.present() ? zeroPoint : View{type, {}, &zero}, type}},
                 output, type,
                 [&](const Chunk& chunk) {
                     const T* values = chunk.input<T>(0);
                     const T* scales = chunk.input<T>(1);
                     const T* zeros = chunk.input<T>(2);
                     T* results = chunk.output<T>();
                     const Function each = function;
                     GRAPHSTEP_INDEPENDENT_ITERATIONS
                     for (std::int64_t i = 0; i < chunk.count; ++i) results[i] = each(values[i], scales[i], zeros[i]);
                 },
                 {.saturate = saturate});
}

template <class T>
void quantizeToIntegers(const View& input, const View& scale, const View& zeroPoint, const Target& output) {
    const T span = std::ldexp(T{1}, bitSize(output.dtype));
    const T low = isSigned(output.dtype) ? -span / 2 : 0;
    const T high = low + span - 1;
    mapWithScale<T>(input, scale, zeroPoint, output, true,
                    [=](T x, T step, T zero) { return fast::clamp(std::nearbyint(x / step) + zero, low, high); });
}

/// The one scale and zero point of an 8-bit tensor, for which no operand needs broadcasting or a conversion in chunks.
struct ByteScale {
    static std::optional<ByteScale> of(const View& scale, const View& zeroPoint, DType stored, DType real) {
        if ((stored != DType::Int8 && stored != DType::UInt8) || real != DType::Float32 || scale.count() != 1 ||
            (zeroPoint.present() && zeroPoint.count() != 1))
            return std::nullopt;
        float numbers[2]{};
        convert(scale.dtype, scale.data, DType::Float32, &numbers[0], 1);
        if (zeroPoint.present()) convert(zeroPoint.dtype, zeroPoint.data, DType::Float32, &numbers[1], 1);
        return ByteScale(numbers[0], numbers[1], stored);
    }

    ByteScale(float scale, float zeroPoint, DType stored)
        : step(scale), zero(zeroPoint), low(isSigned(stored) ? -128 : 0) {}

    /// NaN becomes 0, as in a cast.
    float quantized(float x) const {
        const float code = fast::clamp(std::nearbyint(x / step) + zero, low, low + 255);
        return __builtin_isnan(code) ? 0 : code;
    }
    float real(float code) const { return (code - zero) * step; }

    float step;
    float zero;
    float low;
};

template <class In, class Out, class Function>
void mapAll(const View& input, const Target& output, Function function) {
    parallelFor(output.count(), elementsPerTask, [&](std::int64_t begin, std::int64_t end) {
        mapChunk(input.as<In>() + begin, output.as<Out>() + begin, end - begin, function);
    });
}

}  // namespace

void roundToQuantized(const View& input, float scale, float zeroPoint, DType stored, const Target& output) {
    mapAll<float, float>(input, output,
                         [one = ByteScale(scale, zeroPoint, stored)](float x) { return one.real(one.quantized(x)); });
}

void quantize(const View& input, const View& scale, const View& zeroPoint, const Target& output, bool saturate) {
    if (const auto found = ByteScale::of(scale, zeroPoint, output.dtype, input.dtype))
        return mapAll<float, std::uint8_t>(input, output,
                                           [one = *found](float x) { return std::int32_t(one.quantized(x)); });
    if (isFloat(output.dtype))
        mapWithScale<float>(input, scale, zeroPoint, output, saturate,
                            [](float x, float step, float zero) { return x / step + zero; });
    else if (byteSize(output.dtype) > 2 || input.dtype == DType::Float64)
        quantizeToIntegers<double>(input, scale, zeroPoint, output);
    else
        quantizeToIntegers<float>(input, scale, zeroPoint, output);
}

void dequantize(const View& input, const View& scale, const View& zeroPoint, const Target& output) {
    if (const auto found = ByteScale::of(scale, zeroPoint, input.dtype, output.dtype)) {
        const auto real = [one = *found](float code) { return one.real(code); };
        return input.dtype == DType::Int8 ? mapAll<std::int8_t, float>(input, output, real)
                                          : mapAll<std::uint8_t, float>(input, output, real);
    }
    mapWithScale<float>(input, scale, zeroPoint, output, true,
                        [](float x, float step, float zero) { return (x - zero) * step; });
}

}  // namespace graphstep::kernels
