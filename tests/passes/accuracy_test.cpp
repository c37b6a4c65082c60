#include "core/ir/symbol.h"
#include "passes/accuracy/accuracy_text.h"
#include "passes/accuracy/causes.h"
#include "passes/accuracy/float16_risks.h"
#include "passes/accuracy/mixed_model.h"
#include "passes/jobs/analyze.h"
#include "passes/jobs/run.h"
#include "passes/rewritten_model.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

#include <random>

namespace graphstep::test {
namespace {

Tensor normalTensor(const Extents& extents, float deviation, unsigned seed) {
    std::mt19937 random(seed);
    std::normal_distribution<float> normal(0, deviation);
    Tensor tensor = Tensor::allocate(DType::Float32, extents);
    for (float& element : tensor.writable<float>()) element = normal(random);
    return tensor;
}

Tensor scaledTensor(const Tensor& tensor, const std::function<float(std::int64_t)>& factorAt) {
    Tensor result = Tensor::allocate(DType::Float32, tensor.extents());
    for (std::int64_t index = 0; index < tensor.count(); ++index)
        result.writable<float>()[index] = tensor.elements<float>()[index] * factorAt(index);
    return result;
}

Symbol applied(const char* type, const std::vector<Symbol>& inputs, const std::string& name,
               const Symbol::Attributes& attributes = {}) {
    return Symbol::functor(type, attributes)(inputs, {}, name);
}

Model modelOfSymbol(const Symbol& symbol) {
    return {.format = "onnx", .graph = std::make_shared<const Graph>(symbol.toGraph())};
}

/// Three pointwise convolutions with Relu. Its int8 form has the Relus folded, and no name in common with it.
struct Convolutions {
    static constexpr std::int64_t channels = 8;

    static Symbol input() { return Symbol::variable("x", Fact::of(DType::Float32, {1, channels, 12, 12})); }

    Model inFloat() const {
        Symbol x = input();
        for (int layer = 0; layer < 3; ++layer) {
            const std::string number = std::to_string(layer);
            x = applied("Relu",
                        {applied("Conv", {x, Symbol::constant("w" + number, weights.at(layer))}, "conv" + number)},
                        "relu" + number);
        }
        return modelOfSymbol(x);
    }

    Model inInt8() const {
        const auto rounded = [](const Symbol& x, double scale, const Tensor& zero, const std::string& name) {
            const Symbol step = Symbol::constant(name + "_scale", Tensor::scalar(static_cast<float>(scale)));
            const Symbol point = Symbol::constant(name + "_zero", zero);
            return applied("DequantizeLinear", {applied("QuantizeLinear", {x, step, point}, name + "_q"), step, point},
                           name);
        };
        const auto reach = [](const Tensor& tensor) {
            return std::max(-observe(tensor).statistics.min, observe(tensor).statistics.max);
        };
        const Model reference = inFloat();
        Executor calibration(reference.graph, inputs);
        Symbol x = rounded(input(), reach(inputs[0].tensor) / 127, Tensor::scalar<std::int8_t>(0), "start");
        for (int layer = 0; layer < 3; ++layer) {
            const std::string number = std::to_string(layer);
            const double step = reach(weights.at(layer)) / 127;
            const Tensor codes =
                scaledTensor(weights.at(layer), [&](std::int64_t) { return static_cast<float>(1 / step); });
            Reals whole = codes.reals();
            for (double& code : whole) code = std::round(code);
            const Symbol stored =
                applied("DequantizeLinear",
                        {Symbol::constant("codes" + number, Tensor::of(codes.extents(), whole).cast(DType::Int8)),
                         Symbol::constant("step" + number,
                                          Tensor::scalar(static_cast<float>(step * (layer == 1 ? weightFault : 1)))),
                         Symbol::constant("zero" + number, Tensor::scalar<std::int8_t>(0))},
                        "filter" + number);
            const double range =
                reach(calibration.tensor(reference.graph->findValue("relu" + number))) * (layer == 1 ? rangeFault : 1);
            x = rounded(applied("Conv",
                                {x, roundsWeights ? stored : Symbol::constant("floats" + number, weights.at(layer))},
                                "sums" + number),
                        range / 255, Tensor::scalar<std::uint8_t>(0), "result" + number);
        }
        return modelOfSymbol(x);
    }

    /// Multiplies each channel between the last two layers by a factor, which the last undoes.
    void rescale(const std::function<float(std::int64_t)>& factorOf) {
        weights[1] = scaledTensor(weights[1], [&](std::int64_t index) { return factorOf(index / channels); });
        weights[2] = scaledTensor(weights[2], [&](std::int64_t index) { return 1 / factorOf(index % channels); });
    }

    std::array<Tensor, 3> weights{normalTensor({channels, channels, 1, 1}, 0.5, 1),
                                  normalTensor({channels, channels, 1, 1}, 0.5, 2),
                                  normalTensor({channels, channels, 1, 1}, 0.5, 3)};
    std::vector<NamedTensor> inputs{{"x", normalTensor({1, channels, 12, 12}, 1, 4)}};
    double weightFault = 1;
    double rangeFault = 1;
    bool roundsWeights = true;
};

/// Masked attention and an RMS normalization. In float16, its input and output stay float32.
Model attentionBlock(DType dtype, float gain) {
    constexpr std::int64_t width = 16;
    const auto constant = [&](const char* name, const Tensor& tensor) {
        return Symbol::constant(name, tensor.cast(dtype));
    };
    const auto cast = [&](const Symbol& x, std::int64_t code, const char* name) {
        return dtype == DType::Float32 ? x : applied("Cast", {x}, name, {{"to", code}});
    };
    const float hidden = dtype == DType::Float32 ? std::numeric_limits<float>::lowest() : -65504;
    const Tensor mask = scaledTensor(Tensor::of({width, width}, std::vector(width * width, hidden)),
                                     [](std::int64_t index) { return index % width > index / width ? 1.0F : 0.0F; });
    const Symbol x = cast(Symbol::variable("x", Fact::of(DType::Float32, {width, width})), 10, "half");
    const Symbol scores = applied("MatMul", {x, applied("Transpose", {x}, "keys")}, "scores");
    const Symbol shares = applied("Softmax", {applied("Add", {scores, constant("mask", mask)}, "masked")}, "shares");
    const Symbol mixed = applied(
        "MatMul", {applied("MatMul", {shares, x}, "attended"), constant("out", normalTensor({width, width}, gain, 5))},
        "projected");
    const Symbol mean =
        applied("ReduceMean",
                {applied("Mul", {mixed, mixed}, "squares"), Symbol::constant("axes", Tensor::list(Ints{1}))}, "mean");
    return modelOfSymbol(cast(applied("Div", {mixed, applied("Sqrt", {mean}, "root")}, "normalized"), 1, "y"));
}

}  // namespace

class AccuracyTest : public QObject {
    Q_OBJECT
    ModelFolder m_folder;
    const std::vector<NamedTensor> m_tokens{{"x", normalTensor({16, 16}, 1, 6)}};

    static Accuracy measured(const Model& first, const Model& second, const std::vector<NamedTensor>& inputs,
                             std::optional<std::int64_t> cacheBytes = {}) {
        AccuracyMeter meter(first.graph, second.graph, cacheBytes);
        meter.add(inputs, Tolerance());
        return meter.result();
    }
    static const PairedLayer& worstOf(const Accuracy& accuracy) { return accuracy[accuracy.ranked().at(0)]; }

    Model inTflite(const Model& model) const {
        const Analysis converted = analyze(std::make_shared<const Model>(model), {.convert = {true, "tflite"}});
        return m_folder.reopened(rewrittenModel(model, converted.end()), "converted.tflite");
    }

private slots:
    void aHealthyPairIsCalledHealthyAndPairedAfterItsRelus() {
        const Convolutions net;
        const Model first = net.inFloat();
        AccuracyMeter meter(first.graph, net.inInt8().graph);
        const NumericDiff diff = meter.add(net.inputs, Tolerance{0, 0});
        QCOMPARE(meter.result().health(), Accuracy::Health::Healthy);
        QVERIFY(meter.result().unmeasured.empty());
        Strings paired;
        for (const TensorDifference& tensor : diff.tensors) {
            paired.push_back(first.graph->value(tensor.value).name);
            QCOMPARE_GT(tensor.comparison.difference->cosine, 0.999);
        }
        QCOMPARE(paired, (Strings{"relu0", "relu1", "relu2"}));
    }

    void aPlantedFaultIsRankedFirstAndCured_data() {
        QTest::addColumn<bool>("isTflite");
        QTest::addColumn<double>("weightFault");
        QTest::addColumn<double>("rangeFault");
        QTest::addColumn<QString>("cause");
        for (const bool isTflite : {false, true}) {
            QTest::addRow("weights %d", isTflite) << isTflite << 0.5 << 1.0 << "wrong_scale";
            QTest::addRow("narrow %d", isTflite) << isTflite << 1.0 << 0.1 << "narrow_range";
            QTest::addRow("wide %d", isTflite) << isTflite << 1.0 << 60.0 << "wide_range";
        }
    }

    void aPlantedFaultIsRankedFirstAndCured() {
        QFETCH(bool, isTflite);
        QFETCH(double, weightFault);
        QFETCH(double, rangeFault);
        QFETCH(QString, cause);
        const Convolutions net{.weightFault = weightFault, .rangeFault = rangeFault};
        const Model first = net.inFloat();
        const Model second = isTflite ? inTflite(net.inInt8()) : net.inInt8();
        const Accuracy accuracy = measured(first, second, net.inputs);
        QCOMPARE(accuracy.faulty().size(), 1);
        QCOMPARE(nodeNamesOf(*first.graph, worstOf(accuracy)), (Strings{"conv1", "relu1"}));
        QCOMPARE(causeOf(worstOf(accuracy)).id(), cause.toStdString());
        QCOMPARE(worstOf(accuracy).clippedShare() > 0.01, rangeFault < 1);
        // The next layer inherits the error, and adds little.
        const PairedLayer& next = accuracy[layerNamed(*first.graph, accuracy, "conv2")];
        QCOMPARE_LT(next.accumulatedDecibels() + 10, next.ownDecibels());

        const Model mixed = mixedModel(*first.graph, second, accuracy, layersToKeep(accuracy, accuracy.faulty()));
        const Accuracy cured =
            measured(first, m_folder.reopened(mixed, isTflite ? "mixed.tflite" : "mixed.onnx"), net.inputs);
        QCOMPARE(cured.health(), Accuracy::Health::Healthy);
        QCOMPARE_GT(decibelsOf(cured.outputs.at(0).noise), 28);
    }

    void halvedWeightsHaveSixDecibels() {
        const Convolutions net{.weightFault = 0.5};
        for (const std::optional<std::int64_t> budget : {std::optional<std::int64_t>(), {0}}) {
            const Accuracy accuracy = measured(net.inFloat(), net.inInt8(), net.inputs, budget);
            QCOMPARE(std::round(worstOf(accuracy).ownDecibels()), 6);
            QCOMPARE(std::round(worstOf(accuracy).weightDecibels()), 6);
        }
    }

    void anOutlierChannelIsFoundThoughItHidesTheError() {
        Convolutions net{.roundsWeights = false};
        net.rescale([](std::int64_t channel) { return channel == 5 ? 300.0F : 1.0F; });
        const Model first = net.inFloat();
        const Accuracy accuracy = measured(first, net.inInt8(), net.inputs);
        const PairedLayer& layer = accuracy[layerNamed(*first.graph, accuracy, "conv1")];
        QCOMPARE_GT(decibelsOf(layer.own), 25);
        QVERIFY(layer.isFaulty());
        VERIFY_CONTAINS(causeOf(layer).sentence, "index 5 of axis 1");
    }

    void oneScaleForUnequalChannelsIsNamed() {
        Convolutions net;
        net.rescale([](std::int64_t channel) { return channel == 5 ? 300.0F : 1.0F; });
        const Model first = net.inFloat();
        const Accuracy accuracy = measured(first, net.inInt8(), net.inputs);
        QCOMPARE(causeOf(accuracy[layerNamed(*first.graph, accuracy, "conv1")]).id(), "unequal_channels");
    }

    void aRescalingThatTheNextLayerUndoesIsNoFault() {
        const Convolutions net;
        Convolutions equalized;
        equalized.rescale([](std::int64_t channel) { return channel % 2 == 0 ? 1.6F : 0.7F; });
        const Model first = net.inFloat();
        const Accuracy accuracy = measured(first, equalized.inInt8(), net.inputs);
        QCOMPARE(accuracy.health(), Accuracy::Health::Healthy);
        QCOMPARE(layerNamed(*first.graph, accuracy, "conv1"), layerNamed(*first.graph, accuracy, "conv2"));
    }

    void samplesAddUp() {
        const Convolutions net;
        AccuracyMeter meter(net.inFloat().graph, net.inInt8().graph);
        meter.add(net.inputs, std::nullopt);
        QCOMPARE(meter.result().health(), Accuracy::Health::Healthy);
        meter.add({{"x", scaledTensor(net.inputs[0].tensor, [](std::int64_t) { return 5.0F; })}}, std::nullopt);
        QCOMPARE(meter.result().outputs.at(0).noise.count, 2 * net.inputs[0].tensor.count());
        QCOMPARE(meter.result().health(), Accuracy::Health::FaultyLayer);
    }

    void aMaskIsTheSameMaskInFloat16() {
        const Model first = attentionBlock(DType::Float32, 1);
        const Accuracy accuracy = measured(first, attentionBlock(DType::Float16, 1), m_tokens);
        QCOMPARE(accuracy.health(), Accuracy::Health::Healthy);
        QCOMPARE_GT(accuracy[layerNamed(*first.graph, accuracy, "masked")].accumulatedDecibels(), 50);
    }

    void anOverflowIsRankedFirstAndCured() {
        const Model first = attentionBlock(DType::Float32, 150);
        const Model second = attentionBlock(DType::Float16, 150);
        const Accuracy accuracy = measured(first, second, m_tokens);
        QCOMPARE(nodeNamesOf(*first.graph, worstOf(accuracy)), Strings{"squares"});
        QCOMPARE(causeOf(worstOf(accuracy)).id(), "overflow");
        const Model mixed = mixedModel(*first.graph, second, accuracy, layersToKeep(accuracy, accuracy.faulty()));
        QCOMPARE(measured(first, mixed, m_tokens).health(), Accuracy::Health::Healthy);
    }

    void float16RisksAreListedBeforeTheCast() {
        const auto risksAt = [&](float gain) {
            const Model model = attentionBlock(DType::Float32, gain);
            Executor run(model.graph, m_tokens);
            Strings risks;
            for (const Float16Risk& risk : float16Risks(run, run.run()))
                risks.push_back(model.graph->value(risk.value).name + ' ' + std::string(risk.kindId()));
            return risks;
        };
        QCOMPARE(risksAt(1), Strings{"mask mask"});
        QCOMPARE(risksAt(150), (Strings{"mask mask", "squares overflow", "mean overflow"}));
        QCOMPARE(risksAt(2e-5F), (Strings{"mask mask", "squares vanishes", "mean vanishes"}));
    }

    void aMaskIsNotTheFirstInfinity() {
        const auto firstAt = [&](float gain) {
            const Model model = attentionBlock(DType::Float16, gain);
            const RunRecord record =
                runGraph(model.graph, {{{"x", scaledTensor(m_tokens[0].tensor, [](std::int64_t) { return 4.0F; })}}})
                    .record;
            const ValueId first = Diagnosis(*model.graph, record).firstInfinity();
            return std::pair(record.values[model.graph->findValue("masked").index()]->statistics.negativeInfinities > 0,
                             first ? model.graph->value(first).name : "");
        };
        QVERIFY(firstAt(1).first);
        QVERIFY(firstAt(1).second.empty());
        QCOMPARE(firstAt(150).second, "squares");
    }
};

GRAPHSTEP_TEST(AccuracyTest)

}  // namespace graphstep::test

#include "accuracy_test.moc"
