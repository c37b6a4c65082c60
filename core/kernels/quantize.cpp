#include "core/kernels/quantize.h"

#include "core/kernels/chunks.h"
#include "core/kernels/fast_math.h"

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

}  // namespace

void quantize(const View& input, const View& scale, const View& zeroPoint, const Target& output, bool saturate) {
    if (isFloat(output.dtype))
        mapWithScale<float>(input, scale, zeroPoint, output, saturate,
                            [](float x, float step, float zero) { return x / step + zero; });
    else if (byteSize(output.dtype) > 2 || input.dtype == DType::Float64)
        quantizeToIntegers<double>(input, scale, zeroPoint, output);
    else
        quantizeToIntegers<float>(input, scale, zeroPoint, output);
}

void dequantize(const View& input, const View& scale, const View& zeroPoint, const Target& output) {
    mapWithScale<float>(input, scale, zeroPoint, output, true,
                        [](float x, float step, float zero) { return (x - zero) * step; });
}

}  // namespace graphstep::kernels
