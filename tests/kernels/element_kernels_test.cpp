#include "core/kernels/binary.h"
#include "core/kernels/cast.h"
#include "core/kernels/quantize.h"
#include "core/kernels/reduce.h"
#include "core/kernels/statistics.h"
#include "core/kernels/unary.h"
#include "tests/kernels/random_array.h"
#include "tests/support/suite.h"

#include <bit>
#include <numeric>

using namespace graphstep;
using namespace graphstep::kernels;
using namespace graphstep::test;

namespace {

constexpr double infinite = std::numeric_limits<double>::infinity();
constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();
constexpr std::int64_t lowestInt64 = std::numeric_limits<std::int64_t>::min();

template <class T>
Array<T> listOf(const std::vector<T>& values) {
    return {{std::ssize(values)}, values};
}

double throughType(DType type, double value, const CastOptions& options = {}) {
    std::uint64_t stored = 0;
    convert(DType::Float64, &value, type, &stored, 1, options);
    convert(type, &stored, DType::Float64, &value, 1);
    return value;
}

/// Up to five axes, one of them sometimes longer than a chunk.
Index randomExtents(std::mt19937& random) {
    Index extents(between(random, 0, 5));
    for (auto& extent : extents) extent = between(random, random() % 20 == 0 ? 0 : 1, 4);
    if (!extents.empty() && random() % 4 == 0) extents[random() % extents.size()] = between(random, 30, 1500);
    return extents;
}

Index withSomeOnes(Index extents, std::mt19937& random) {
    for (auto& extent : extents) extent = random() % 2 == 0 ? 1 : extent;
    return extents;
}

template <class T>
T& broadcastAt(Array<T>& array, const Index& index) {
    Index own(index.end() - std::ssize(array.extents), index.end());
    for (std::size_t a = 0; a < own.size(); ++a) own[a] = array.extents[a] == 1 ? 0 : own[a];
    return array[own];
}

template <class T>
std::vector<T> applied(BinaryFunction function, const std::vector<T>& a, const std::vector<T>& b) {
    Array<T> result = listOf(a);
    binary(function, result.view(), listOf(b).view(), result.target());
    return result.elements;
}

}  // namespace

class ElementKernelsTest : public QObject {
    Q_OBJECT
private slots:
    void castsAtTheEdgesOfEachType() {
        using enum DType;
        const struct {
            DType type;
            double value, expected;
            CastOptions options = {};
        } cases[] = {
            {Float16, 65519, 65504},
            {Float16, 65520, infinite},
            {Float16, 0x1p-25, 0},
            {Float16, 2049, 2048},
            {BFloat16, 259, 260},
            {Float8E4M3FN, 1000, 448},
            {Float8E4M3FN, 1000, notANumber, {.saturate = false}},
            {Float8E4M3FN, 0.47892547, 0.46875},
            {Float8E4M3FNUZ, -1e6, -240},
            {Float8E4M3FNUZ, -1e-9, 0},
            {Float8E5M2, -infinite, -57344},
            {Float8E5M2, -1e6, -infinite, {.saturate = false}},
            {Float8E5M2FNUZ, notANumber, notANumber},
            {Float4E2M1, 2.5, 2},
            {Float4E2M1, -100, -6},
            {Float4E2M1, notANumber, 0},
            {Float8E8M0, 5, 8},
            {Float8E8M0, 5, 4, {.rounding = ExponentRounding::Nearest}},
            {Int4, 9, -7},
            {UInt2, 7, 3},
            {Int8, -3.9, -3},
            {UInt8, -1, 255},
            {Int32, notANumber, 0},
            {Int64, 1e300, 0x1p63},
            {UInt64, 0x1.8p63, 0x1.8p63},
            {Bool, 0.25, 1},
        };
        for (const auto& [type, value, expected, options] : cases)
            QCOMPARE(throughType(type, value, options), expected);
    }

    void vectorizedHalvesRoundAsTheGeneralPathDoes() {
        std::mt19937 random(1);
        for (const DType type : {DType::Float16, DType::BFloat16})
            for (int trial = 0; trial < 50000; ++trial) {
                const std::uint32_t tieMask = trial % 2 == 0 ? ~0U : ~0xFFFU;
                const auto value = std::bit_cast<float>(static_cast<std::uint32_t>(random()) & tieMask);
                std::uint16_t half = 0;
                double got = 0;
                convert(DType::Float32, &value, type, &half, 1);
                convert(type, &half, DType::Float64, &got, 1);
                QVERIFY(std::isnan(value) ? std::isnan(got) : got == throughType(type, value));
            }
    }

    void approximationsStayWithinAFewUnits() {
        using enum UnaryFunction;
        const std::pair<UnaryFunction, double (*)(double)> cases[] = {
            {Exp, [](double x) { return std::exp(x); }},
            {Tanh, [](double x) { return std::tanh(x); }},
            {Erf, [](double x) { return std::erf(x); }},
            {Sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }},
            {Elu, [](double x) { return x < 0 ? std::expm1(x) : x; }},
            {Softplus, [](double x) { return x > 50 ? x : std::log1p(std::exp(x)); }},
        };
        std::vector<float> values{0, float(infinite), float(-infinite), float(notANumber), 88.7F, 88.8F};
        for (int step = -3000; step < 700; ++step)
            for (const float sign : {1.0F, -1.0F}) values.push_back(sign * std::pow(1.01F, float(step)));
        for (const auto& [function, exact] : cases) {
            Array<float> result = listOf(values);
            unary(function, result.view(), result.target(), 1);
            for (std::size_t i = 0; i < values.size(); ++i) {
                const auto wanted = float(exact(values[i]));
                const float got = result.elements[i];
                QVERIFY2(got == wanted || (std::isnan(got) && std::isnan(wanted)) ||
                             std::abs(got - wanted) <= 1e-6 * std::abs(wanted) + 1e-38,
                         qPrintable(QString("function %1 at %2: %3").arg(int(function)).arg(values[i]).arg(got)));
            }
        }
    }

    void activationsKeepNaN() {
        using enum UnaryFunction;
        for (const auto function : {Relu, Clip, Sign, HardSigmoid, HardSwish, LeakyRelu, Gelu, GeluTanh, Mish, Selu}) {
            Array<float> values({19}, float(notANumber));
            unary(function, values.view(), values.target(), 0.5, 1);
            QCOMPARE(statistics(values.view()).nans, 19);
        }
    }

    void broadcastsAsANaiveLoopDoes() {
        std::mt19937 random(2);
        for (int trial = 0; trial < 150; ++trial) {
            const Index extents = randomExtents(random);
            const Index tail(extents.begin() + between(random, 0, std::ssize(extents)), extents.end());
            Array<float> a(withSomeOnes(extents, random), random);
            Array<std::int8_t> b(withSomeOnes(tail, random), random);
            Array<float> other(extents, random);
            Array<float> difference(extents);
            Array<float> chosen(extents);
            binary(BinaryFunction::Sub, a.view(), b.view(), difference.target());
            where(b.view(), a.view(), other.view(), chosen.target());
            int wrong = 0;
            forEachIndex(extents, [&](const Index& at) {
                wrong += difference[at] != broadcastAt(a, at) - float(broadcastAt(b, at));
                wrong += chosen[at] != (broadcastAt(b, at) != 0 ? broadcastAt(a, at) : other[at]);
            });
            QCOMPARE(wrong, 0);
        }
    }

    void integerArithmeticIsDefinedEverywhere() {
        using enum BinaryFunction;
        const Index a{7, -7, 7, 5, lowestInt64};
        const Index b{2, 2, -2, 0, -1};
        QCOMPARE(applied(Div, a, b), (Index{3, -3, -3, 0, lowestInt64}));
        QCOMPARE(applied(FloorDiv, a, b), (Index{3, -4, -4, 0, lowestInt64}));
        QCOMPARE(applied(Mod, a, b), (Index{1, 1, -1, 0, 0}));
        QCOMPARE(applied(FMod, a, b), (Index{1, -1, 1, 0, 0}));
        QCOMPARE(applied(Pow, a, b), (Index{49, 49, 0, 1, 0}));
        using Bytes = std::vector<std::uint8_t>;
        QCOMPARE(applied(Add, Bytes{200}, Bytes{100}), Bytes{44});
        QCOMPARE(applied(ShiftLeft, Bytes{129, 1}, Bytes{1, 200}), (Bytes{2, 0}));
    }

    void reducesAsANaiveLoopDoes() {
        std::mt19937 random(3);
        for (int trial = 0; trial < 150; ++trial) {
            Array<float> input(randomExtents(random), random);
            const Index kept = withSomeOnes(input.extents, random);
            Array<double> sum(kept);
            Array<double> squares(kept);
            Array<double> largest(kept, -infinite);
            Array<double> exponentials(kept);
            forEachIndex(input.extents, [&](const Index& at) {
                broadcastAt(sum, at) += input[at];
                broadcastAt(squares, at) += input[at] * input[at];
                broadcastAt(largest, at) = std::max<double>(broadcastAt(largest, at), input[at]);
                broadcastAt(exponentials, at) += std::exp(double(input[at]));
            });
            for (double& value : squares.elements) value = std::sqrt(value);
            for (double& value : exponentials.elements) value = std::log(value);
            for (const auto& [reduction, expected] : {std::pair{Reduction::Sum, sum},
                                                      {Reduction::L2, squares},
                                                      {Reduction::Max, largest},
                                                      {Reduction::LogSumExp, exponentials}}) {
                Array<double> result(kept);
                reduce(reduction, input.view(), result.target());
                QVERIFY(nearlyEqual(result.elements, expected.elements));
            }
        }
    }

    void walksAlongAnAxis() {
        const Array<float> input({3, 2}, {1, 5, 4, float(notANumber), 4, 2});
        Array<std::int64_t> positions({2});
        argExtreme(true, false, input.view(), 0, positions.target());
        QCOMPARE(positions.elements, (Index{1, 1}));
        argExtreme(true, true, input.view(), 0, positions.target());
        QCOMPARE(positions.elements, (Index{2, 1}));

        Array<std::int64_t> values({2, 3}, {1, 2, 3, 4, -5, 6});
        accumulate({.exclusive = true, .reverse = true}, values.view(), 1, values.target());
        QCOMPARE(values.elements, (Index{5, 3, 0, 1, 6, 0}));
    }

    void quantizesToEvenAndSaturates() {
        const Array<float> scale({}, 2.0F);
        const Array<std::uint8_t> zero({}, std::uint8_t{128});
        Array<std::uint8_t> quantized({4});
        quantize(listOf<float>({1, 3, 1000, -1000}).view(), scale.view(), zero.view(), quantized.target());
        QCOMPARE(quantized.elements, (std::vector<std::uint8_t>{128, 130, 255, 0}));
        Array<float> reals({4});
        dequantize(quantized.view(), scale.view(), zero.view(), reals.target());
        QCOMPARE(reals.elements, (std::vector<float>{0, 4, 254, -256}));
    }

    void summarizesAtAnyScale() {
        std::mt19937 random(4);
        for (const auto& [offset, scale] : {std::pair{0.0F, 1.0F}, {1e4F, 0.1F}, {0.0F, 1e37F}, {0.0F, 1e-30F}}) {
            Array<float> array({70001}, random);
            for (float& value : array.elements) value = offset + scale * value;
            const std::vector<double> finite(array.elements.begin(), array.elements.end());
            for (const double special : {notANumber, infinite, -infinite, -infinite})
                array.elements.insert(array.elements.begin() + between(random, 0, 70000), float(special));
            array.extents = {std::ssize(array.elements)};

            const double mean = std::reduce(finite.begin(), finite.end()) / 70001;
            double squares = 0;
            for (const double value : finite) squares += (value - mean) * (value - mean);
            const Statistics got = statistics(array.view());
            QCOMPARE((Index{got.nans, got.positiveInfinities, got.negativeInfinities}), (Index{1, 1, 2}));
            QCOMPARE(got.zeros, std::ranges::count(finite, 0.0));
            QVERIFY(got.min == std::ranges::min(finite) && got.max == std::ranges::max(finite));
            QVERIFY(std::abs(got.mean - mean) < 1e-5 * scale);
            QVERIFY(std::abs(got.deviation / std::sqrt(squares / 70001) - 1) < 1e-5);
        }
        QVERIFY(std::isnan(statistics(Array<float>({0}).view()).mean));
    }

    void countsBinsAndDifferences() {
        const auto values = listOf<double>({0, 0.9, 1, 3, 4, notANumber, infinite});
        Index bins(3);
        histogram(values.view(), 0, 3, bins);
        QCOMPARE(bins, (Index{2, 1, 1}));

        const Difference apart =
            difference(values.view(), listOf<double>({0, 0.9, 1.001, 3.5, 4, notANumber, infinite}).view(), 0.01, 0);
        QCOMPARE((Index{apart.mismatches, apart.largestAt}), (Index{1, 3}));
        QCOMPARE(apart.largest, 0.5);
        QCOMPARE(difference(listOf(Index{lowestInt64}).view(), listOf(Index{lowestInt64 + 1}).view(), 0, 0).mismatches,
                 1);
    }
};

GRAPHSTEP_TEST(ElementKernelsTest)
#include "element_kernels_test.moc"
