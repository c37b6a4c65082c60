#include "passes/inputs/image_input.h"

#include "core/ir/error.h"
#include "core/ir/topology.h"
#include "core/runtime/quantization.h"
#include "core/runtime/typed_values.h"
#include "passes/infer_shape.h"
#include "passes/layout/written_layouts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace graphstep {
namespace {

constexpr std::int64_t longestImageSide = 16'384;

bool countsChannels(std::int64_t extent) {
    return extent == 1 || extent == 3 || extent == 4;
}

double sampleOf(std::uint32_t pixel, std::int64_t channel, std::int64_t channels, bool blueFirst) {
    const auto byte = [pixel](int shift) { return static_cast<double>((pixel >> shift) & 0xFF); };
    if (channels == 1) return std::round(0.299 * byte(16) + 0.587 * byte(8) + 0.114 * byte(0));
    if (channel == 3) return byte(24);
    if (channel == 1) return byte(8);
    return (channel == 0) == blueFirst ? byte(0) : byte(16);
}

Reals settingNumbers(std::string text) {
    std::ranges::replace(text, ':', ' ');
    Reals numbers = numbersIn(text);
    if (numbers.empty() || !std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); }))
        throw Error("the scale, the mean and the deviation must be finite numbers");
    return numbers;
}

/// A scale may be a fraction, since 1/255 is the usual one.
double scaleIn(const std::string& text) {
    const std::size_t slash = text.find('/');
    const Reals above = settingNumbers(text.substr(0, slash));
    const Reals below = slash == std::string::npos ? Reals{1} : settingNumbers(text.substr(slash + 1));
    if (above.size() != 1 || below.size() != 1 || below[0] == 0)
        throw Error("the scale is one number or a fraction, such as 1/255");
    return above[0] / below[0];
}

/// From a sample of one channel to what the input holds.
class SampleMapping {
public:
    SampleMapping(const Preprocessing& steps, const Graph& graph, ValueId input, std::int64_t channels)
        : m_steps(steps), m_dtype(graph.value(input).stored.dtype) {
        for (const Reals* numbers : {&steps.mean, &steps.deviation})
            if (numbers->size() != 1 && std::ssize(*numbers) != channels)
                throw Error("the mean and the deviation are one number, or one for each of {} channels", channels);
        if (std::ranges::count(steps.deviation, 0.0) > 0) throw Error("the deviation cannot be 0");
        if (!isInteger(m_dtype) || bitSize(m_dtype) > 16) return;
        const bool isSigned = m_dtype == DType::Int8 || m_dtype == DType::Int16;
        m_levels = std::exp2(bitSize(m_dtype)) - 1;
        m_lowest = isSigned ? -(m_levels + 1) / 2 : 0;
        const auto quantization = quantizationOf(graph, Topology(graph), input);
        if (!quantization || quantization->scale.count() != 1) return;
        m_scale = quantization->scale.reals().front();
        m_zeroPoint = quantization->zeroPoint ? quantization->zeroPoint.reals().front() : 0;
    }

    double operator()(double sample, std::int64_t channel) const {
        if (m_steps.usesOwnRange && (m_scale > 0 || m_dtype == DType::Int8))
            return m_lowest + std::round(sample / 255 * m_levels);
        if (m_steps.usesOwnRange) return isInteger(m_dtype) ? sample : sample / 255;
        const double real = (sample * m_steps.scale - m_steps.mean[channel % m_steps.mean.size()]) /
                            m_steps.deviation[channel % m_steps.deviation.size()];
        if (!(m_scale > 0)) return real;
        return std::clamp(std::nearbyint(real / m_scale) + m_zeroPoint, m_lowest, m_lowest + m_levels);
    }

private:
    const Preprocessing& m_steps;
    DType m_dtype;
    double m_lowest = 0;
    double m_levels = 0;
    double m_scale = 0;  ///< 0 unless the input is quantized.
    double m_zeroPoint = 0;
};

}  // namespace

const std::vector<PreprocessingPreset>& preprocessingPresets() {
    static const std::vector<PreprocessingPreset> presets{
        {"auto", "The input's own range", {}},
        {"unit", "0 to 1", {false, 1.0 / 255}},
        {"symmetric", "−1 to 1 (Inception, MobileNet, ViT)", {false, 1.0 / 255, {0.5}, {0.5}}},
        {"raw", "0 to 255", {false}},
        {"imagenet", "ImageNet (torchvision, timm)", {false, 1.0 / 255, {0.485, 0.456, 0.406}, {0.229, 0.224, 0.225}}},
        {"caffe", "Caffe (BGR, ImageNet mean)", {false, 1, {103.939, 116.779, 123.68}, {1}, true}},
        {"clip", "CLIP", {false, 1.0 / 255, {0.48145466, 0.4578275, 0.40821073}, {0.26862954, 0.26130258, 0.27577711}}},
    };
    return presets;
}

Preprocessing parsePreprocessing(std::string_view text) {
    Preprocessing steps;
    for (const auto part : std::views::split(text, ',')) {
        const std::string word(part.begin(), part.end());
        const std::string setting = word.substr(std::min(word.find('='), word.size() - 1) + 1);
        const auto preset = std::ranges::find_if(preprocessingPresets(), [&](const PreprocessingPreset& each) {
            return strcasecmp(each.id.data(), word.c_str()) == 0;
        });
        if (preset != preprocessingPresets().end()) {
            const Preprocessing before = std::exchange(steps, preset->steps);
            steps.crops = before.crops;
            steps.blueFirst = steps.blueFirst || before.blueFirst;
        } else if (word == "bgr" || word == "crop") {
            (word == "bgr" ? steps.blueFirst : steps.crops) = true;
        } else if (word.starts_with("scale=")) {
            steps.scale = scaleIn(setting);
        } else if (word.starts_with("mean=") || word.starts_with("std=")) {
            (word.starts_with('m') ? steps.mean : steps.deviation) = settingNumbers(setting);
        } else {
            Strings ids;
            for (const PreprocessingPreset& each : preprocessingPresets()) ids.emplace_back(each.id);
            throw Error("expected {}, scale=, mean=, std=, bgr or crop, not '{}'", fmt::join(ids, ", "), word);
        }
        if (word.find('=') != std::string::npos) steps.usesOwnRange = false;
    }
    return steps;
}

std::string preprocessingText(const Preprocessing& steps) {
    const std::string numbers = fmt::format("scale={},mean={},std={}", steps.scale, fmt::join(steps.mean, ":"),
                                            fmt::join(steps.deviation, ":"));
    return (steps.usesOwnRange ? "auto" : numbers) + (steps.blueFirst ? ",bgr" : "") + (steps.crops ? ",crop" : "");
}

bool isImageFile(const std::filesystem::path& path) {
    return std::ranges::any_of(std::array{".png", ".jpg", ".jpeg", ".bmp", ".ppm", ".pgm"},
                               [&](const char* suffix) { return strcasecmp(path.extension().c_str(), suffix) == 0; });
}

Layout imageLayoutFor(const Fact& fact, const Layout& known) {
    if (!fact.shape || (fact.rank() != 3 && fact.rank() != 4)) return {};
    const Shape& shape = *fact.shape;
    const auto holdsChannels = [&](std::size_t axis) { return countsChannels(shape[axis].constant().value_or(0)); };
    if (known.rank() == fact.rank() && !known.blocked() && known.find('H') && known.find('W') && known.find('C'))
        return countsChannels(shape[*known.find('C')].constant().value_or(3)) ? known : Layout();
    if (holdsChannels(shape.size() - 3) && (shape.size() == 4 || shape.back().constant() != 3))
        return Layout(shape.size() == 4 ? "NCHW" : "CHW");
    return holdsChannels(shape.size() - 1) ? Layout(shape.size() == 4 ? "NHWC" : "HWC") : Layout();
}

Tensor imageTensor(const std::filesystem::path& path, const Preprocessing& steps, ImageDecoder decode,
                   const Graph& graph, ValueId input) {
    const Revision inferred(inferShape(std::make_shared<const Graph>(graph)));
    const Fact& fact = inferred.fact(input);
    const Layout layout = imageLayoutFor(fact, writtenLayouts(inferred, graph, Topology(graph)).values[input.index()]);
    if (!layout.defined()) throw Error("{} is not the shape of a picture", fact.displayShape());
    const Shape& shape = *fact.shape;
    const int across = layout.find('W').value_or(0);
    const int down = layout.find('H').value_or(0);
    const int deep = layout.find('C').value_or(0);
    for (const int axis : {across, down})
        if (const std::int64_t side = shape[axis].constant().value_or(1); side < 1 || side > longestImageSide)
            throw Error("a picture cannot be resized to {} pixels a side", side);
    const std::int64_t channels = shape[deep].constant().value_or(3);
    const SampleMapping mapping(steps, graph, input, channels);
    const Pixels image =
        decode(path, shape[across].constant().value_or(0), shape[down].constant().value_or(0), steps.crops);

    Extents extents;
    for (const Dim& dim : shape) extents.push_back(dim.constant().value_or(1));
    extents[across] = image.width;
    extents[down] = image.height;
    extents[deep] = channels;
    Tensor tensor = Tensor::allocate(DType::Float32, extents);
    Ints index(extents.size());
    for (float& element : tensor.writable<float>()) {
        const std::uint32_t pixel = image.colours[index[down] * image.width + index[across]];
        element = static_cast<float>(mapping(sampleOf(pixel, index[deep], channels, steps.blueFirst), index[deep]));
        for (std::size_t axis = index.size(); axis-- > 0 && ++index[axis] == extents[axis];) index[axis] = 0;
    }
    return fact.dtype == DType::Unknown ? tensor : convertedExactly(tensor, fact.dtype);
}

}  // namespace graphstep
