#include "core/kernels/convolution.h"
#include "core/kernels/normalization.h"
#include "core/kernels/pooling.h"
#include "core/kernels/resize.h"
#include "tests/kernels/random_array.h"
#include "tests/support/suite.h"

#include <array>

using namespace graphstep;
using namespace graphstep::kernels;
using namespace graphstep::test;

namespace {

constexpr float floatNan = std::numeric_limits<float>::quiet_NaN();
constexpr float endless = std::numeric_limits<float>::infinity();

template <class T>
bool matMulMatches(std::mt19937& random, std::int64_t m, std::int64_t n, std::int64_t k) {
    MatMulOptions options{.transposeLeft = random() % 2 == 0, .transposeRight = random() % 2 == 0, .scale = 2};
    const std::int64_t outer = between(random, 1, 2), inner = between(random, 1, 2);
    Array<T> left(options.transposeLeft ? Index{outer, 1, k, m} : Index{outer, 1, m, k}, random);
    Array<T> right(options.transposeRight ? Index{inner, n, k} : Index{inner, k, n}, random);
    Array<T> bias({n}, random), got({outer, inner, m, n}, random), wanted = got;
    const auto addend = random() % 3;
    options.accumulate = addend == 0;
    if (addend == 1) options.bias = bias.view();
    if (std::is_floating_point_v<T> && random() % 2 == 0) options.clamp = {-3, 20};
    forEachIndex(got.extents, [&](const Index& at) {
        double sum = addend == 0 ? wanted[at] : addend == 1 ? bias.elements[at[3]] : 0;
        for (std::int64_t i = 0; i < k; ++i)
            sum += 2 * left.elements[at[0] * m * k + (options.transposeLeft ? i * m + at[2] : at[2] * k + i)] *
                   right.elements[at[1] * n * k + (options.transposeRight ? at[3] * k + i : i * n + at[3])];
        wanted[at] = T(std::clamp(sum, options.clamp.low, options.clamp.high));
    });
    matMul(left.view(), right.view(), options, got.target());
    return got.elements == wanted.elements;
}

/// A 3×3 convolution with enough channels for Winograd. `special` replaces one pixel, unless it is 0.
bool wideConvolutionMatches(std::mt19937& random, const Index& image, std::int64_t filters, float special = 0) {
    const std::int64_t top = between(random, 0, 2), left = between(random, 0, 2);
    const std::array axes{WindowAxis{3, 1, 1, top, 1}, WindowAxis{3, 1, 1, left, 1}};
    const std::int64_t channels = image[1], height = image[2], width = image[3];
    Array<float> input(image, random), weights({filters, channels, 3, 3}, random), bias({filters}, random);
    if (special != 0) input[{0, 1, 4, 5}] = special;
    const Array<float> addend({image[0], filters, height + top - 1, width + left - 1}, random);
    Array<float> wanted = addend, got(addend.extents);
    const float *pixels = input.elements.data(), *taps = weights.elements.data();
    forEachIndex(wanted.extents, [&](const Index& at) {
        const std::int64_t first = at[0] * channels, filter = at[1];
        float sum = wanted[at] + bias.elements[filter];
        for (std::int64_t tap = 0; tap < 9; ++tap) {
            const std::int64_t y = at[2] + tap / 3 - top, x = at[3] + tap % 3 - left;
            for (std::int64_t c = 0; c < channels && y >= 0 && y < height && x >= 0 && x < width; ++c)
                sum += taps[(filter * channels + c) * 9 + tap] * pixels[((first + c) * height + y) * width + x];
        }
        wanted[at] = std::max(sum, -30.0F);
    });
    convolve(input.view(), weights.view(), {{axes}, 1, bias.view(), {.low = -30}, addend.view()}, got.target());
    return nearlyEqual(got.elements, wanted.elements);
}

/// A random window, with the spatial extents that it slides over and produces.
struct WindowCase {
    explicit WindowCase(std::mt19937& random) : channelsLast(random() % 2 == 0) {
        const std::int64_t rank = between(random, 1, 3);
        const bool pointwise = random() % 8 == 0;
        while (std::ssize(axes) < rank) {
            WindowAxis axis;
            if (!pointwise)
                axis = {between(random, 1, 3), between(random, 1, 3), between(random, 1, 3), between(random, 0, 2),
                        between(random, 0, 2)};
            const std::int64_t extent = between(random, 1, rank == 1 ? 60 : rank == 2 ? 14 : 5);
            const std::int64_t room = extent + axis.before + axis.after - (axis.size - 1) * axis.dilation - 1;
            if (room < 0) continue;
            axes.push_back(axis);
            taps.push_back(axis.size);
            inputs.push_back(extent);
            outputs.push_back(room / axis.stride + 1);
        }
    }
    Index arranged(std::int64_t first, std::int64_t channel, Index spatial) const {
        spatial.insert(channelsLast ? spatial.end() : spatial.begin(), channel);
        spatial.insert(spatial.begin(), first);
        return spatial;
    }
    /// Calls `body(output pixel, tap, input pixel)` wherever a tap falls on the input.
    void forEachTap(const std::function<void(const Index&, const Index&, const Index&)>& body) const {
        Index from(axes.size());
        forEachIndex(outputs, [&](const Index& to) {
            forEachIndex(taps, [&](const Index& tap) {
                for (std::size_t a = 0; a < axes.size(); ++a) {
                    from[a] = to[a] * axes[a].stride + tap[a] * axes[a].dilation - axes[a].before;
                    if (from[a] < 0 || from[a] >= inputs[a]) return;
                }
                body(to, tap, from);
            });
        });
    }
    bool channelsLast;
    std::vector<WindowAxis> axes;
    Index taps, inputs, outputs;
};

template <class T>
bool convolutionMatches(std::mt19937& random, bool transposed, const Index& centred3x3 = {}) {
    WindowCase shape(random);
    if (!centred3x3.empty()) {
        shape.channelsLast = false;
        shape.axes.assign(2, {3, 1, 1, 1, 1});
        shape.taps = {3, 3};
        shape.inputs = shape.outputs = centred3x3;
    }
    shape.channelsLast = shape.channelsLast && !transposed;
    const bool depthwise = !centred3x3.empty() || random() % 3 == 0;
    // The widest registers take 64 channels at a time.
    const std::int64_t groups = !depthwise ? between(random, 1, 2) : between(random, 1, 11) + 60 * (random() % 4 == 0);
    const std::int64_t images = between(random, 1, 2);
    const std::int64_t wide = depthwise ? 1 : between(random, 1, 3), narrow = depthwise ? 1 : between(random, 1, 7);
    // A transposed convolution runs the same window the other way.
    Array<T> image(shape.arranged(images, groups * wide, shape.inputs), random);
    Array<T> features(shape.arranged(images, groups * narrow, shape.outputs), random);
    Array<T> weights(shape.arranged(groups * narrow, wide, shape.taps), random);
    Array<T> bias({groups * (transposed ? wide : narrow)}, random);
    Array<T> wanted = transposed ? image : features, got = wanted;
    forEachIndex(wanted.extents,
                 [&](const Index& at) { wanted[at] = bias.elements[shape.channelsLast ? at.back() : at[1]]; });
    shape.forEachTap([&](const Index& to, const Index& tap, const Index& from) {
        forEachIndex({images, groups * narrow, wide}, [&](const Index& at) {
            const Index pixel = shape.arranged(at[0], at[1] / narrow * wide + at[2], from);
            const Index feature = shape.arranged(at[0], at[1], to);
            wanted[transposed ? pixel : feature] +=
                weights[shape.arranged(at[1], at[2], tap)] * (transposed ? features[feature] : image[pixel]);
        });
    });
    const Array<T> addend(wanted.extents, random);
    const bool adds = !transposed && random() % 2 == 0;
    for (std::size_t i = 0; i < wanted.elements.size(); ++i)
        wanted.elements[i] = std::clamp<T>(wanted.elements[i] + (adds ? addend.elements[i] : 0), -4, 6);
    (transposed ? convolveTransposed : convolve)(
        (transposed ? features : image).view(), weights.view(),
        {{shape.axes, shape.channelsLast}, groups, bias.view(), {-4, 6}, adds ? addend.view() : View()}, got.target());
    return got.elements == wanted.elements;
}

bool poolingMatches(std::mt19937& random, PoolKind kind) {
    const WindowCase shape(random);
    const std::int64_t channels = between(random, 1, 9);
    const PoolOptions options{{shape.axes, shape.channelsLast}, kind, random() % 2 == 0, 3};
    Array<float> input(shape.arranged(2, channels, shape.inputs), random);
    Array<float> wanted(shape.arranged(2, channels, shape.outputs), kind == PoolKind::Max ? -endless : 0);
    Array<float> got = wanted, counts(wanted.extents);
    Array<std::int64_t> wantedIndices(wanted.extents, -1), indices(wanted.extents);
    shape.forEachTap([&](const Index& to, const Index&, const Index& from) {
        forEachIndex({2, channels}, [&](const Index& plane) {
            const Index at = shape.arranged(plane[0], plane[1], to), source = shape.arranged(plane[0], plane[1], from);
            const float value = input[source];
            if (value > wanted[at]) wantedIndices[at] = input.offsetOf(source);
            const float term = kind == PoolKind::Lp ? std::abs(value * value * value) : value;
            wanted[at] = kind == PoolKind::Max ? std::max(wanted[at], value) : wanted[at] + term;
            ++counts[at];
        });
    });
    forEachIndex(wanted.extents, [&](const Index& at) {
        if (kind == PoolKind::Lp) wanted[at] = std::cbrt(wanted[at]);
        if (kind == PoolKind::Average)
            wanted[at] /= options.countsPadding ? float(View{{}, shape.taps}.count()) : std::max(1.0F, counts[at]);
    });
    const bool indexed = kind == PoolKind::Max && random() % 2 == 0;
    pool(input.view(), options, got.target(), indexed ? indices.target() : Target{});
    return nearlyEqual(got.elements, wanted.elements) && (!indexed || indices.elements == wantedIndices.elements);
}

std::vector<float> resizedLine(const std::vector<float>& line, const Sampling& sampling, double scale) {
    Array<float> output({1, std::int64_t(double(line.size()) * scale), 1});
    resizeAxis(Array<float>({1, std::ssize(line), 1}, line).view(), sampling, {scale}, output.target());
    return output.elements;
}

}  // namespace

class NetworkKernelsTest : public QObject {
    Q_OBJECT
private slots:
    void multipliesMatrices() {
        std::mt19937 random(1);
        for (int trial = 0; trial < 150; ++trial) {
            const auto m = between(random, 0, 15), n = between(random, 0, 40), k = between(random, 0, 20);
            QVERIFY2(matMulMatches<float>(random, m, n, k), qPrintable(QString::number(trial)));
            QVERIFY(matMulMatches<double>(random, m, n, k));
            QVERIFY(matMulMatches<std::int64_t>(random, m, n, k));
        }
    }
    void multipliesAcrossBlocksAndThreads() {
        std::mt19937 random(2);
        for (int trial = 0; trial < 3; ++trial)
            for (const Index& size : {Index{7, 150, 800}, Index{90, 17, 400}, Index{1, 600, 400}, Index{13, 1100, 9}})
                QVERIFY(matMulMatches<float>(random, size[0], size[1], size[2]));
    }
    void convolvesWideLayers() {
        std::mt19937 random(5);
        for (int trial = 0; trial < 12; ++trial) {
            const Index image{between(random, 1, 2), between(random, 16, 35), between(random, 11, 20),
                              between(random, 11, 40)};
            QVERIFY2(wideConvolutionMatches(random, image, between(random, 16, 30)),
                     qPrintable(QString::number(trial)));
        }
        QVERIFY(wideConvolutionMatches(random, {1, 16, 70, 75}, 26));
        QVERIFY(wideConvolutionMatches(random, {1, 400, 14, 14}, 49));
        QVERIFY(wideConvolutionMatches(random, {1, 16, 12, 12}, 16, endless));
        QVERIFY(wideConvolutionMatches(random, {1, 16, 12, 12}, 16, floatNan));
    }

    void multipliesTheLastFewColumnsAlone() {
        std::mt19937 random(6);
        for (const std::int64_t columns : {1, 17, 49, 50, 100, 196})
            for (const std::int64_t depth : {64, 400}) QVERIFY(matMulMatches<float>(random, 7, columns, depth));
    }

    void convolvesEachChannelAsOneLongRow() {
        std::mt19937 random(7);
        for (const Index& image : {Index{1, 1}, {1, 16}, {9, 1}, {7, 7}, {4, 8}, {3, 33}, {19, 6}})
            QVERIFY(convolutionMatches<float>(random, false, image));
    }

    void convolves() {
        std::mt19937 random(3);
        for (int trial = 0; trial < 200; ++trial) {
            const bool transposed = trial % 4 == 0;
            QVERIFY2(trial % 5 == 0 ? convolutionMatches<double>(random, transposed)
                                    : convolutionMatches<float>(random, transposed),
                     qPrintable(QString::number(trial)));
        }
    }
    void pools() {
        std::mt19937 random(4);
        for (int trial = 0; trial < 120; ++trial)
            QVERIFY2(poolingMatches(random, PoolKind(trial % 4)), qPrintable(QString::number(trial)));
    }
    void keepsNaNThroughClampsAndMaxima() {
        const Array<float> input({1, 1, 4}, {1, floatNan, 3, 9}), weights({1, 1, 2}, 1);
        const WindowAxis pair[] = {{.size = 2}};
        Array<float> output({1, 1, 3});
        pool(input.view(), {{pair}}, output.target());
        QVERIFY(nearlyEqual(output.elements, {floatNan, floatNan, 9}));
        convolve(input.view(), weights.view(), {.window = {pair}, .clamp = {0, 6}}, output.target());
        QVERIFY(nearlyEqual(output.elements, {floatNan, floatNan, 6}));
        Array<float> product({2, 1});
        matMul(Array<float>({2, 2}, input.elements).view(), Array<float>({2, 1}, 1).view(), {.clamp = {0, 6}},
               product.target());
        QVERIFY(nearlyEqual(product.elements, {floatNan, 6}));
    }
    void normalizesEachLine() {
        std::mt19937 random(5);
        for (const Index& extents : {Index{3, 21, 1}, Index{2, 9, 5}, Index{1, 2500, 1}}) {
            Array<float> input(extents, random), scale({extents[1]}, random), bias({extents[1]}, random);
            Array<float> standard(extents), soft(extents), logs(extents), unit(extents), scaled(extents),
                local(extents);
            standardize(input.view(), {.epsilon = 0.5, .scale = scale.view(), .bias = bias.view()}, standard.target());
            softmax(input.view(), SoftmaxKind::Plain, soft.target());
            softmax(input.view(), SoftmaxKind::Log, logs.target());
            divideByNorm(input.view(), 2, 0, unit.target());
            scaleChannels(input.view(), bias.view(), scale.view(), {}, scaled.target());
            localResponse(input.view(), {0, 1, 2, 3, 0.5}, local.target());
            for (int trial = 0; trial < 20; ++trial) {
                const Index at{between(random, 0, extents[0] - 1), between(random, 0, extents[1] - 2), extents[2] - 1};
                double mean = 0, squares = 0, powers = 0;
                for (std::int64_t c = 0; c < extents[1]; ++c) {
                    const double value = input[{at[0], c, at[2]}];
                    mean += value / double(extents[1]);
                    squares += value * value;
                    powers += std::exp(value);
                }
                const double x = input[at], next = input[{at[0], at[1] + 1, at[2]}];
                const double s = scale.elements[at[1]], b = bias.elements[at[1]];
                QVERIFY(nearlyEqual<double>(
                    {standard[at], soft[at], logs[at], unit[at], scaled[at], local[at]},
                    {(x - mean) / std::sqrt(squares / double(extents[1]) - mean * mean + 0.5) * s + b,
                     std::exp(x) / powers, x - std::log(powers), x / std::sqrt(squares), (x - b) * s,
                     x / std::sqrt(2 + 3 * (x * x + next * next))}));
            }
        }
    }
    void givesMaskedElementsNoWeight() {
        Array<float> line({1, 19, 1}, -endless), wanted({1, 19, 1});
        line.elements[3] = 1000;
        wanted.elements[3] = 1;
        softmax(line.view(), SoftmaxKind::Plain, line.target());
        QCOMPARE(line.elements, wanted.elements);
        line.elements[5] = floatNan;
        softmax(line.view(), SoftmaxKind::Plain, line.target());
        QVERIFY(nearlyEqual(line.elements, std::vector(19, floatNan)));
    }
    void resizes() {
        using enum Interpolation;
        QVERIFY(nearlyEqual(resizedLine({1, 2}, {Nearest}, 2), {1, 1, 2, 2}));
        QVERIFY(nearlyEqual(resizedLine({1, 2, 3, 4}, {Nearest}, 0.5), {1, 3}));
        QVERIFY(nearlyEqual(resizedLine({1, 2, 3, 4}, {.rounding = NearestRounding::HalfUp}, 0.5), {2, 4}));
        QVERIFY(nearlyEqual(resizedLine({0, 4}, {Linear}, 2), {0, 1, 3, 4}));
        QVERIFY(nearlyEqual(resizedLine({0, 3}, {Linear, ResizeCoordinates::AlignCorners}, 2), {0, 1, 2, 3}));
        QVERIFY(nearlyEqual(resizedLine({0, 8, 0, 0}, {.interpolation = Linear, .antialias = true}, 0.5), {3, 1}));
        QVERIFY(nearlyEqual(resizedLine({0, 32}, {Cubic, ResizeCoordinates::Asymmetric}, 2), {0, 16, 32, 35}));
    }
};

GRAPHSTEP_TEST(NetworkKernelsTest)
#include "network_kernels_test.moc"
