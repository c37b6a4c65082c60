#include "core/ops/operator.h"
#include "passes/compare/diff.h"
#include "passes/compare/diff_text.h"
#include "passes/correct_layout.h"
#include "passes/infer_shape.h"
#include "passes/rewritten_model.h"
#include "tests/passes/network.h"
#include "tests/support/refusal.h"
#include "tests/support/suite.h"

#include "tests/passes/drawn_run.h"
#include <cmath>

using namespace graphstep;
using test::Network;

namespace {

/// Channels-last, with its outputs in another order and no name left, as a converter might leave it.
GraphPtr convertedAnonymously(const Model& model) {
    const Revision inferred(inferShape(model.graph));
    const LayoutOptions options{.to = Layout("NHWC"), .inputs = {{"image", Layout("NHWC")}}};
    auto graph = std::make_shared<Graph>(*rewrittenModel(model, Revision(correctLayout(inferred, options))).graph);
    for (const ValueId id : graph->values()) {
        graph->value(id).name = fmt::format("t{}", id.index());
        graph->value(id).storedLayout = {};
    }
    std::ranges::reverse(graph->outputs);
    return graph;
}

Tensor wavyWeights(const Extents& extents, float frequency, float scale) {
    Tensor tensor = Tensor::allocate(DType::Float32, extents);
    float phase = 0;
    for (float& element : tensor.writable<float>()) {
        ++phase;
        element = scale * std::sin(frequency * phase * phase);
    }
    return tensor;
}

/// Three blocks of a convolution, a factor and a Relu. `folded` moves each factor into its weights.
struct FoldableBlocks {
    bool folded = false;
    float middleFrequency = 2;
    float middleFactor = 0.5F;
    bool middleRelu = true;
    bool quantized = false;

    Model model() const {
        Network network;
        ValueId x = network.input("image", "1,4,6,7");
        for (const int block : {1, 2, 3}) {
            const auto name = [&](const char* kind) { return fmt::format("{}{}{}", folded ? "f" : "", kind, block); };
            const float factor = block == 2 ? middleFactor : 0.5F;
            const Tensor weights = wavyWeights({4, 4, 3, 3}, block == 2 ? middleFrequency : static_cast<float>(block),
                                               folded ? factor : 1);
            x = network.add("Conv", {x, network.constant(weights)}, {{"pads", Ints{1, 1, 1, 1}}}, name("conv"));
            if (!folded) x = network.add("Mul", {x, network.constant(Tensor::scalar(factor))}, {}, name("scale"));
            if (block != 2 || middleRelu) x = network.add("Relu", {x}, {}, name("relu"));
            if (!quantized) continue;
            const ValueId step = network.constant(Tensor::scalar(0.1F));
            const ValueId quantized = network.add("QuantizeLinear", {x, step}, {}, name("quantized"));
            x = network.add("DequantizeLinear", {quantized, step}, {}, name("real"));
        }
        return network.model({x});
    }
};

std::string partingNames(const Graph& graph, const NumericDiff& diff) {
    Strings names;
    for (const NodeId node : diff.divergence.first) names.push_back(graph.node(node).name);
    return fmt::format("{}", fmt::join(names, " "));
}

}  // namespace

class ConversionDiffTest : public QObject {
    Q_OBJECT

private slots:
    void aRightConversionAgreesEverywhere() {
        for (unsigned seed = 0; seed < 30; ++seed) {
            const Model model = test::randomNetwork(seed, 12);
            Executor run = test::drawnRun(model.graph);
            const NumericDiff diff = diffRuns(run, convertedAnonymously(model));
            QCOMPARE(diff.obstacle, "");
            QVERIFY(diff.matchedByValue);
            QVERIFY2(!diff.firstDivergence(), fmt::format("seed {}", seed).c_str());
            QVERIFY(2 * diff.tensors.size() > model.graph->nodes().size());
            VERIFY_CONTAINS(diff.notes.at(0), "takes 'image' for its input 't0', as NHWC");
        }
    }

    void wrongWeightsAreFoundWhereverTheyAre() {
        int tried = 0;
        for (unsigned seed = 0; seed < 30; ++seed) {
            const Model model = test::randomNetwork(seed, 12);
            Executor run = test::drawnRun(model.graph);
            for (const NodeId node : model.graph->nodes()) {
                if (model.graph->node(node).source->type != "Conv") continue;
                auto broken = std::make_shared<Graph>(*model.graph);
                WeightPtr& weight = broken->value(broken->node(node).inputs[1]).weight;
                weight = Weight::holding(wavyWeights(weight->extents, 1, 0.4F));
                Model other = model;
                other.graph = broken;
                const NumericDiff byName = diffRuns(run, broken);
                const bool reachesAnOutput = std::ranges::any_of(byName.tensors, [&](const TensorDifference& tensor) {
                    return !tensor.comparison.agrees() && std::ranges::count(broken->outputs, tensor.value) > 0;
                });
                if (!reachesAnOutput) continue;
                ++tried;
                const NumericDiff diff = diffRuns(run, convertedAnonymously(other));
                QVERIFY2(std::ranges::count(diff.divergence.first, node) == 1,
                         fmt::format("seed {}: {}", seed, partingNames(*model.graph, diff)).c_str());
            }
        }
        QVERIFY(tried > 30);
    }

    void foldedTensorsAreNoFault() {
        Executor run = test::drawnRun(FoldableBlocks().model().graph);
        const NumericDiff diff = diffRuns(run, FoldableBlocks{.folded = true}.model().graph);
        QVERIFY(!diff.firstDivergence());
        QCOMPARE(diff.tensors.size(), 6U);
        QCOMPARE(diff.tensors[0].counterpart, "fconv1");
        QCOMPARE(run.graph()->value(diff.tensors[0].value).name, "scale1");
    }

    void aFaultIsPlacedAmongTheFoldedNodes() {
        using enum TensorDifference::Match;
        const Model model = FoldableBlocks().model();
        Executor run = test::drawnRun(model.graph);
        const std::tuple<FoldableBlocks, TensorDifference::Match, const char*, const char*> cases[] = {
            {{.folded = true, .middleFactor = 0.51F}, Value, "fconv2", "conv2 scale2"},
            {{.folded = true, .middleFrequency = 5}, Position, "frelu2", "conv2 scale2 relu2"},
            {{.folded = true, .middleRelu = false}, Position, "frelu3", "relu2 conv3 scale3 relu3"},
        };
        for (const auto& [faulty, match, counterpart, nodes] : cases) {
            const NumericDiff diff = diffRuns(run, faulty.model().graph);
            const TensorDifference* first = diff.firstDivergence();
            QVERIFY(first);
            QCOMPARE(first->counterpart, counterpart);
            QVERIFY(first->match == match);
            QCOMPARE(partingNames(*model.graph, diff), nodes);
            VERIFY_CONTAINS(divergingNodesText(*model.graph, diff), counterpart);

            const Reproducer part = reproducerFor(model, Revision(inferShape(model.graph)), run, diff.divergence.first);
            QCOMPARE(part.model.graph->nodes().size(), diff.divergence.first.size());
            QVERIFY(Executor(part.model.graph, part.inputs).tensor(first->value) == run.tensor(first->value));
        }
    }

    void largeNumbersBesideAFaultDoNotHideIt() {
        const auto detector = [](float factor, const std::string& prefix) {
            Network network;
            const ValueId x = network.input("image", "1,4,6,7");
            const ValueId boxes =
                network.add("Mul", {x, network.constant(Tensor::scalar(100.F))}, {}, prefix + "boxes");
            const ValueId scores =
                network.add("Conv", {x, network.constant(wavyWeights({2, 4, 1, 1}, 1, factor))}, {}, prefix + "scores");
            return network.model({network.add("Concat", {boxes, scores}, {{"axis", std::int64_t{1}}}, prefix)}).graph;
        };
        Executor run = test::drawnRun(detector(0.2F, "a"));
        const NumericDiff diff = diffRuns(run, detector(0.22F, "b"));
        QVERIFY(!diff.tensors.back().comparison.agrees());
        QCOMPARE(partingNames(*run.graph(), diff), "ascores");
    }

    void agreementOnASaturatedOutputIsCalledWeak() {
        const auto classifier = [](float factor, const std::string& prefix) {
            Network network;
            const ValueId weights = network.constant(wavyWeights({8, 4, 6, 7}, 1, factor));
            const ValueId logits =
                network.add("Conv", {network.input("image", "3,4,6,7"), weights}, {}, prefix + "logits");
            const ValueId rows = network.add("Flatten", {logits}, {}, prefix + "rows");
            return network.model({network.add("Softmax", {rows}, {}, prefix)}).graph;
        };
        Executor mild = test::drawnRun(classifier(0.1F, "a"));
        QCOMPARE(diffRuns(mild, classifier(0.1F, "b")).notes, Strings());
        Executor saturated = test::drawnRun(classifier(1000, "a"));
        const NumericDiff diff = diffRuns(saturated, classifier(1100, "b"));
        QCOMPARE(diff.notes.size(), 1U);
        VERIFY_CONTAINS(diff.notes[0], "The output 'a' is saturated");
    }

    void aQuantizedModelIsPairedLayerByLayer() {
        Executor run = test::drawnRun(FoldableBlocks().model().graph);
        const GraphPtr quantized = FoldableBlocks{.folded = true, .quantized = true}.model().graph;
        const NumericDiff strict = diffRuns(run, quantized);
        QVERIFY(strict.firstDivergence());
        QVERIFY(strict.tensors.size() >= 4);
        for (const TensorDifference& tensor : strict.tensors) {
            QCOMPARE(tensor.counterpart.back(), run.graph()->value(tensor.value).name.back());
            QVERIFY(tensor.comparison.difference->cosine > 0.99);
        }
        QVERIFY(!diffRuns(run, quantized, {.relative = 0.1}).firstDivergence());
    }

    void levelsOfTheSameNameAreComparedAsRealValues() {
        const auto modelOf = [](std::optional<float> step) {
            Network network;
            const ValueId x = network.add("Sigmoid", {network.input("image", "2,9")}, {}, "unit");
            return network
                .model({step ? network.add("QuantizeLinear", {x, network.constant(Tensor::scalar(*step))}, {}, "y")
                             : network.add("Identity", {x}, {}, "y")})
                .graph;
        };
        Executor quantized = test::drawnRun(modelOf(0.01F));
        for (const GraphPtr& other : {modelOf({}), modelOf(0.02F), modelOf(0.01F)}) {
            const NumericDiff diff = diffRuns(quantized, other);
            QVERIFY(!diff.matchedByValue && diff.tensors.size() == 2 && !diff.firstDivergence());
        }
        QVERIFY(diffRuns(quantized, modelOf(0.001F)).firstDivergence());  // Its range ends at 0.255.
    }

    void aTransposedOutputIsNotTheSame() {
        const auto modelOf = [](const Ints& order, const char* name) {
            Network network;
            const ValueId x = network.conv(network.input("image", "1,3,5,5"), 3, 3, name);
            return network.model({network.add("Transpose", {x}, {{"perm", order}}, name + std::string("_out"))}).graph;
        };
        Executor run = test::drawnRun(modelOf({0, 1, 2, 3}, "a"));
        QVERIFY(!diffRuns(run, modelOf({0, 2, 3, 1}, "b")).firstDivergence());
        QVERIFY(diffRuns(run, modelOf({0, 1, 3, 2}, "b")).firstDivergence());
    }

    void anOperatorBorrowedForOtherAxesDoesNotReorderTheInput() {
        const auto pooling = [](const char* name, const Ints& there, const Ints& back) {
            Network network;
            const ValueId moved = network.add("Transpose", {network.input(name, "n,h,w,3")}, {{"perm", there}},
                                              fmt::format("{}_moved", name));
            const ValueId pooled =
                network.add("MaxPool", {moved}, {{"kernel_shape", Ints{2, 2}}}, fmt::format("{}_pooled", name));
            return network.model({network.add("Transpose", {pooled}, {{"perm", back}}, fmt::format("{}_back", name))})
                .graph;
        };
        const GraphPtr batchAsChannels = pooling("a", {3, 0, 1, 2}, {1, 2, 3, 0});
        const GraphPtr usual = pooling("b", {0, 3, 1, 2}, {0, 2, 3, 1});
        const CompletedInputs inputs = inputsForBoth(batchAsChannels, {}, usual);
        QCOMPARE(inputs.tensors.at(0).tensor.extents().at(0), 1);
        Executor run(batchAsChannels, {{"a", wavyWeights({3, 4, 5, 3}, 1, 1)}});
        const NumericDiff diff = diffRuns(run, usual);
        QCOMPARE(diff.notes.at(0), "The second model takes 'a' for its input 'b'.");
        QVERIFY(!diff.tensors.empty() && !diff.firstDivergence());
    }

    void inputsAreDrawnAtTheSizesThatBothTake() {
        Network open;
        const Model model = open.model({open.conv(open.input("image", "batch,3,height,width"), 3, 2)});
        Network fixed;
        const ValueId first = fixed.transpose(fixed.input("serving_default_image:0", "2,3,3,3"), {0, 3, 1, 2});
        const GraphPtr square = fixed.model({fixed.conv(first, 3, 2)}).graph;
        CompletedInputs inputs = inputsForBoth(model.graph, {}, square);
        QCOMPARE(inputs.tensors.at(0).tensor.extents(), (Extents{2, 3, 3, 3}));
        // Every order of these axes fits, so only the layouts can tell.
        Executor run(model.graph, std::move(inputs.tensors));
        const NumericDiff diff = diffRuns(run, square);
        QCOMPARE(diff.tensors.size(), 1U);
        QVERIFY(!diff.firstDivergence());
    }
};

GRAPHSTEP_TEST(ConversionDiffTest)
#include "conversion_diff_test.moc"
