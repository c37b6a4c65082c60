#include "core/runtime/compare.h"
#include "tests/support/suite.h"

#include <cmath>
#include <random>

using namespace graphstep;

namespace {

/// Each element is made from its position and a normal deviate.
Tensor drawnTensor(const Extents& extents, const std::function<double(std::int64_t, double)>& element, int seed = 1) {
    std::mt19937 random(seed);
    std::normal_distribution<double> normal;
    std::vector<float> values(elementCount(extents));
    for (std::int64_t at = 0; at < std::ssize(values); ++at)
        values[at] = static_cast<float>(element(at, normal(random)));
    return Tensor::of(extents, values);
}

double logisticOf(double x) {
    return 1 / (1 + std::exp(-x));
}

}  // namespace

class ToleranceTest : public QObject {
    Q_OBJECT
private slots:
    void findsWrongScoresBesideBoxes() {
        const std::pair<Extents, std::int64_t> cases[] = {{{1, 5, 200}, 200}, {{1, 200, 5}, 1}, {{5, 8, 8}, 64},
                                                          {{3, 5, 4, 4}, 16}, {{1000}, 1},      {{1, 5}, 1}};
        for (const auto& [extents, stride] : cases) {
            const auto detections = [&](double factor) {
                return drawnTensor(extents, [&](std::int64_t at, double x) {
                    return logisticOf(x) * (at / stride % 5 == 4 ? factor : 640);
                });
            };
            QVERIFY2(!compareTensors(detections(0.8), detections(1)).agrees(), extentsText(extents).c_str());
            QVERIFY2(compareTensors(detections(1.0001), detections(1)).agrees(), extentsText(extents).c_str());
            QVERIFY2(!compareTensors(detections(1), detections(0)).agrees(), extentsText(extents).c_str());
        }
    }

    void looksPastMasksOfAnySize() {
        for (const double mask : {-100.0, -1e4, -1e9, -3e38})
            for (const std::int64_t period : {2, 7, 401}) {
                const auto logits = [&](double shift) {
                    return drawnTensor({2, 40, 40},
                                       [&](std::int64_t at, double x) { return x + (at % period ? mask : shift); });
                };
                QVERIFY(!compareTensors(logits(0.02), logits(0)).agrees());
                QVERIFY(compareTensors(logits(1e-4), logits(0)).agrees());
            }
    }

    void looksPastOutlierChannels() {
        const auto hidden = [](double shift) {
            return drawnTensor({1, 32, 64}, [&](std::int64_t at, double x) { return at % 16 ? x + shift : 1e5 * x; });
        };
        QVERIFY(!compareTensors(hidden(0.05), hidden(0)).agrees());
    }

    void findsWrongSoftmaxTails() {
        const auto probabilities = [](double tail) {
            return drawnTensor({1, 1000}, [&](std::int64_t at, double x) { return at ? tail * logisticOf(x) : 0.95; });
        };
        QVERIFY(!compareTensors(probabilities(3e-4), probabilities(1e-4)).agrees());
    }

    void allowsRoundingWhereSumsCancel() {
        for (const Extents& extents : {Extents{1, 1000}, Extents{2, 300}, Extents{1, 64, 3, 3}})
            for (const double scale : {1.0, 1e3, 1e8})
                for (const double threshold : {-HUGE_VAL, 0.0, 2.0})
                    for (int seed = 0; seed < 10; ++seed) {
                        const auto activations = [&](double noise) {
                            const auto element = [&](std::int64_t at, double x) {
                                x += at % 2 ? noise : -noise;
                                return scale * (std::isinf(threshold) ? x : std::max(x - threshold, 0.0));
                            };
                            return drawnTensor(extents, element, seed);
                        };
                        QCOMPARE(compareTensors(activations(3e-6), activations(0)).problem, "");
                    }
    }

    void followsBothTolerances() {
        const Tensor expected = Tensor::list<float>({1, 2, 3, 4});
        const Tensor actual = Tensor::list<float>({1.1F, 2, 3, 4});
        QVERIFY(!compareTensors(actual, expected).agrees());
        QVERIFY(compareTensors(actual, expected, {0.03, 0}).agrees());
        QVERIFY(compareTensors(actual, expected, {0, 0.11}).agrees());
        QVERIFY(!compareTensors(actual, expected, {0.01, 0.05}).agrees());
    }

    void namesAnElementBeyondTheTolerance() {
        QCOMPARE(compareTensors(Tensor::list<float>({640.5F, 300, 200, 100, 0.25F}),
                                Tensor::list<float>({640, 300, 200, 100, 0.5F}))
                     .problem,
                 "1 of 5 elements differ; the worst, at [4], is 0.25 instead of 0.5");
    }

    void concludesNothingFromNanOrEmptyTensors() {
        const auto withItself = [](const Tensor& tensor) { return compareTensors(tensor, tensor); };
        const TensorComparison nans = withItself(Tensor::list<float>({NAN, NAN}));
        QVERIFY(nans.agrees() && !nans.conclusive() && std::isnan(nans.difference->cosine));
        QCOMPARE(nans.inconclusiveText(), "all NaN");
        QVERIFY(!withItself(Tensor::list<float>({NAN, NAN, 1})).conclusive());
        QVERIFY(!withItself(Tensor::zeros(DType::Float32, {0, 4})).conclusive());
        QVERIFY(!withItself(Tensor::sequence(DType::Float32, {Tensor::list<float>({NAN})})).conclusive());
        QVERIFY(withItself(Tensor::list<float>({-INFINITY, -INFINITY, 1})).conclusive());
    }
};

GRAPHSTEP_TEST(ToleranceTest)
#include "tolerance_test.moc"
