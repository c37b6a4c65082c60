#include "core/ops/quantization/integer_resize.h"

#include "core/kernels/fixed_point.h"

#include <cmath>

namespace graphstep {
namespace {

using kernels::ResizeCoordinates;

constexpr int positionBits = 10;
constexpr std::int64_t wholePixel = 1 << positionBits;

/// The two input pixels around an output pixel along one axis, and their weights.
template <class Weight>
struct PixelPair {
    std::int64_t pixels[2];
    Weight weights[2];
};

template <class Weight>
std::vector<PixelPair<Weight>> pixelPairs(std::int64_t inputs, std::int64_t outputs, ResizeCoordinates coordinates) {
    const std::int64_t ends = coordinates == ResizeCoordinates::AlignCorners && outputs > 1 ? 1 : 0;
    const bool centered = coordinates == ResizeCoordinates::HalfPixel;
    const auto inside = [&](std::int64_t pixel) { return std::clamp<std::int64_t>(pixel, 0, inputs - 1); };
    std::vector<PixelPair<Weight>> pairs;
    for (std::int64_t output = 0; output < outputs; ++output) {
        if constexpr (std::is_integral_v<Weight>) {
            const std::int64_t step = (wholePixel * (inputs - ends) + (outputs - ends) / 2) / (outputs - ends);
            const std::int64_t position = output * step + (centered ? step / 2 - wholePixel / 2 : 0);
            const std::int64_t first = inside(position / wholePixel);
            const std::int64_t past = position - first * wholePixel;
            pairs.push_back({{first, inside((position + wholePixel - 1) / wholePixel)}, {wholePixel - past, past}});
        } else {
            const float step = static_cast<float>(inputs - ends) / static_cast<float>(outputs - ends);
            const auto index = static_cast<float>(output);
            const float position = centered ? (index + 0.5F) * step - 0.5F : index * step;
            const std::int64_t first = inside(static_cast<std::int64_t>(std::floor(position)));
            const float past = position - static_cast<float>(first);
            pairs.push_back({{first, inside(static_cast<std::int64_t>(std::ceil(position)))}, {1 - past, past}});
        }
    }
    return pairs;
}

/// Channel after channel for one output pixel. The order of the sum decides how a float32 rounds.
template <class Weight>
void blendPixel(const std::int32_t* image, const Extents& extents, const PixelPair<Weight>& rows,
                const PixelPair<Weight>& columns, std::int32_t* output) {
    const std::int64_t channels = extents[3];
    for (std::int64_t channel = 0; channel < channels; ++channel) {
        Weight sum = 0;
        for (int column = 0; column < 2; ++column)
            for (int row = 0; row < 2; ++row)
                sum += static_cast<Weight>(
                           image[(rows.pixels[row] * extents[2] + columns.pixels[column]) * channels + channel]) *
                       rows.weights[row] * columns.weights[column];
        if constexpr (std::is_integral_v<Weight>)
            output[channel] = static_cast<std::int32_t>(kernels::roundedShift(sum, 2 * positionBits));
        else
            output[channel] = static_cast<std::int32_t>(sum + 0.5F);  // NOLINT(bugprone-incorrect-roundings)
    }
}

template <class Weight>
void blendImages(const Tensor& images, ResizeCoordinates coordinates, Tensor& result) {
    const Extents& extents = images.extents();
    const auto rows = pixelPairs<Weight>(extents[1], result.extents()[1], coordinates);
    const auto columns = pixelPairs<Weight>(extents[2], result.extents()[2], coordinates);
    std::int32_t* output = result.writable<std::int32_t>().data();
    for (std::int64_t sample = 0; sample < extents[0]; ++sample) {
        const std::int32_t* image = images.elements<std::int32_t>().data() + sample * (images.count() / extents[0]);
        for (const PixelPair<Weight>& row : rows)
            for (const PixelPair<Weight>& column : columns)
                blendPixel(image, extents, row, column, std::exchange(output, output + extents[3]));
    }
}

}  // namespace

Tensor resizedQuantizedImages(const Tensor& images, const Extents& extents, ResizeCoordinates coordinates) {
    Tensor result = Tensor::allocate(DType::Int32, extents);
    if (isSigned(images.dtype()))
        blendImages<std::int64_t>(images.cast(DType::Int32), coordinates, result);
    else
        blendImages<float>(images.cast(DType::Int32), coordinates, result);
    return result;
}

}  // namespace graphstep
