#include "passes/compare/diff.h"
#include "passes/compare/diff_text.h"
#include "passes/compare/verify.h"
#include "passes/correct_layout.h"
#include "passes/infer_shape.h"
#include "passes/rewritten_model.h"
#include "tests/passes/drawn_run.h"
#include "tests/passes/network.h"
#include "tests/support/refusal.h"
#include "tests/support/suite.h"

using namespace graphstep;
using test::Network;

namespace {

struct DiffOutcome {
    NumericDiff diff;
    std::string text;
    std::string divergence;

    bool agrees() const { return diff.verdict() == NumericDiff::Verdict::Agree; }
    bool differs() const { return diff.verdict() == NumericDiff::Verdict::Differ; }
    bool incomplete() const { return diff.verdict() == NumericDiff::Verdict::Incomplete; }
};

DiffOutcome outcomeOfDiff(const Graph& graph, NumericDiff diff) {
    DiffOutcome outcome{std::move(diff)};
    for (const DiffSentence& sentence : diffSentences(graph, outcome.diff)) outcome.text += sentence.text + '\n';
    if (const TensorDifference* first = outcome.diff.firstDivergence())
        outcome.divergence = graph.value(first->value).name;
    return outcome;
}

DiffOutcome diffOfModels(const Model& first, const Model& second, Matching matching = Matching::Automatic,
                         std::vector<NamedTensor> inputs = {}) {
    Executor run(first.graph, completeInputs(first.graph, std::move(inputs)).tensors);
    return outcomeOfDiff(*first.graph, diffRuns(run, second.graph, {}, {}, matching));
}

/// Each step is an operator and the name of its result.
Model chainModel(const std::vector<std::pair<std::string, std::string>>& steps, const std::string& shape = "4,16") {
    Network network;
    ValueId x = network.input("x", shape);
    for (const auto& [type, name] : steps) x = network.add(type, {x}, {}, name);
    return network.model({x});
}

Model headsModel(const std::vector<std::pair<std::string, std::string>>& heads) {
    Network network;
    const ValueId trunk = network.add("Tanh", {network.input("x", "4,16")}, {}, "trunk");
    std::vector<ValueId> outputs;
    for (const auto& [type, name] : heads) outputs.push_back(network.add(type, {trunk}, {}, name));
    return network.model(outputs);
}

Revision inChannelsLast(const Model& model, LayoutOptions options = {}) {
    options.to = Layout("NHWC");
    return Revision(correctLayout(Revision(inferShape(model.graph)), options));
}

std::vector<NamedTensor> negativeInput(const Extents& extents) {
    return {{"x", Tensor::of(extents, std::vector<float>(elementCount(extents), -1))}};
}

constexpr Matching bothMatchings[] = {Matching::Names, Matching::Values};

}  // namespace

class DiffVerdictTest : public QObject {
    Q_OBJECT

private slots:
    void aModelThatCannotRunDoesNotAgree() {
        const Model model = chainModel({{"Tanh", "a"}, {"Sin", "y"}});
        for (const Matching matching : bothMatchings)
            for (const Model& other :
                 {chainModel({{"Tanh", "a"}, {"Mystery", "y"}}), chainModel({{"Tanh", "a"}, {"Sin", "y"}}, "4,15")}) {
                const DiffOutcome outcome = diffOfModels(model, other, matching);
                QVERIFY(outcome.incomplete());
                QVERIFY2(outcome.text.find("agree") == std::string::npos, outcome.text.c_str());
            }
    }

    void unreadWeightsAreNotTheSame() {
        Network network;
        const Model model = network.model({network.conv(network.input("x", "1,2,4,4"), 2, 3)});
        Graph bare = *model.graph;
        WeightPtr& weight = bare.value(bare.node(NodeId(0)).inputs[1]).weight;
        weight = std::make_shared<Weight>(Weight{.dtype = weight->dtype, .extents = weight->extents});
        QCOMPARE(unchangedGraphsText(*model.graph, *model.graph), "The graphs and their weights are the same.");
        VERIFY_CONTAINS(unchangedGraphsText(*model.graph, bare), "not all weights were compared");
    }

    void outputsPairByName() {
        const Model model = headsModel({{"Exp", "boxes"}, {"Sigmoid", "scores"}});
        for (const Matching matching : bothMatchings) {
            QCOMPARE(diffOfModels(model, headsModel({{"Sigmoid", "boxes"}, {"Exp", "scores"}}), matching).divergence,
                     "boxes");
            const DiffOutcome reordered =
                diffOfModels(model, headsModel({{"Sigmoid", "scores"}, {"Exp", "boxes"}}), matching);
            QVERIFY(reordered.agrees());
            VERIFY_CONTAINS(reordered.text, "another order");
        }
    }

    void aDroppedOutputIsAFinding() {
        const Model model = headsModel({{"Exp", "boxes"}, {"Sigmoid", "scores"}});
        Model unlisted = model;
        auto graph = std::make_shared<Graph>(*model.graph);
        graph->outputs.pop_back();
        unlisted.graph = graph;
        for (const Matching matching : bothMatchings)
            for (const Model& other : {headsModel({{"Exp", "boxes"}}), headsModel({{"Exp", "renamed"}}), unlisted}) {
                const DiffOutcome outcome = diffOfModels(model, other, matching);
                QVERIFY(outcome.differs());
                QCOMPARE(outcome.diff.missingOutputs, Strings{"scores"});
            }
        VERIFY_CONTAINS(diffOfModels(unlisted, model).text, "Only the second model has the output 'scores'");
    }

    void constantOutputsAreCompared() {
        const auto modelOf = [](float anchor) {
            Network network;
            const ValueId anchors = network.constant(Tensor::list<float>({anchor, 2}));
            return network.model({network.add("Tanh", {network.input("x", "4")}, {}, "y"), anchors});
        };
        for (const Matching matching : bothMatchings) {
            QVERIFY(diffOfModels(modelOf(1), modelOf(1), matching).agrees());
            QVERIFY(diffOfModels(modelOf(1), modelOf(3), matching).differs());
        }
        QCOMPARE(diffGraphs(*modelOf(1).graph, *modelOf(3).graph).size(), 1U);
    }

    void onlyLayoutsAccountForATransposedOutput() {
        const auto modelOf = [](bool convolves, const Ints& order) {
            Network network;
            ValueId x = network.input("x", "1,4,4,4");
            x = convolves ? network.conv(x, 4, 4, "a") : network.add("Tanh", {x}, {}, "a");
            return network.model({network.add("Transpose", {x}, {{"perm", order}}, "y")});
        };
        for (const Matching matching : bothMatchings) {
            const auto against = [&](bool convolves, const Ints& order) {
                return diffOfModels(modelOf(convolves, {0, 1, 2, 3}), modelOf(convolves, order), matching);
            };
            QVERIFY(against(false, {0, 2, 3, 1}).differs());
            VERIFY_CONTAINS(against(true, {0, 1, 3, 2}).text, "transposed by (0, 1, 3, 2)");
            QVERIFY(against(true, {0, 2, 3, 1}).agrees());
            VERIFY_CONTAINS(against(true, {0, 2, 3, 1}).text, "output 'y' as NHWC, and this model as NCHW");
        }
    }

    void nanAndEmptyOutputsProveNothing() {
        const Model logarithm = chainModel({{"Tanh", "a"}, {"Log", "y"}});
        const Model empty = chainModel({{"Tanh", "y"}}, "0,16");
        for (const Matching matching : bothMatchings) {
            const DiffOutcome outcome = diffOfModels(logarithm, logarithm, matching, negativeInput({4, 16}));
            QVERIFY(outcome.incomplete());
            VERIFY_CONTAINS(outcome.text, "'y' is all NaN on both sides");
            VERIFY_CONTAINS(diffOfModels(empty, empty, matching).diff.obstacle, "'y' is empty");
        }
        Network network;
        const Model model = network.model({network.conv(network.add("Log", {network.input("x", "1,2,4,5")}), 2, 3)});
        const Verification result = verifyRewrite(model, inChannelsLast(model), negativeInput({1, 2, 4, 5}));
        QVERIFY(result.outcome == Verification::Outcome::Unverified);
        VERIFY_CONTAINS(result.message, "all NaN on both sides");
    }

    void verificationChecksTheListOfOutputs() {
        Network network;
        const ValueId x = network.input("x", "1,2,4,5");
        const Model model = network.model({network.conv(x, 2, 3, "a"), network.conv(x, 2, 3, "b")});
        const Revision right = inChannelsLast(model);
        const std::vector<ValueId> outputs = right.graph()->outputs;
        for (const std::vector<ValueId>& wrong : {std::vector{outputs[1], outputs[0]}, std::vector{outputs[0]}}) {
            const auto broken = std::make_shared<History>(right.history());
            broken->beginStep({Step::Kind::Changed, model.graph->findNode("a")});
            broken->setOutputs(wrong);
            QVERIFY(verifyRewrite(model, Revision(broken)).outcome == Verification::Outcome::Mismatch);
        }
        VERIFY_CONTAINS(verifyRewrite(model, inChannelsLast(model, {.outputs = {{"a", Layout("NHWC")}}})).message,
                        "layout NHWC of the output 'a'");
    }

    void savedTensorsThatMatchNoNameAreListed() {
        const Model model = headsModel({{"Exp", "boxes"}, {"Sigmoid", "scores"}});
        Executor run = test::drawnRun(model.graph);
        const auto held = [&](const char* name) { return NamedTensor{name, run.tensor(model.graph->findValue(name))}; };
        const auto against = [&](const std::vector<NamedTensor>& saved) {
            return outcomeOfDiff(*model.graph, diffRuns(run, saved));
        };
        const NamedTensor misnamed{"Scores", held("boxes").tensor};
        QVERIFY(against({held("x"), held("boxes"), misnamed}).incomplete());
        const DiffOutcome spare = against({held("x"), held("boxes"), held("scores"), misnamed});
        QVERIFY(spare.agrees());
        QCOMPARE(spare.diff.unmatchedSaved, Strings{"Scores"});
        VERIFY_CONTAINS(spare.text, "'Scores'");
        VERIFY_CONTAINS(against({held("boxes")}).text, "not compared: the output 'scores'");
    }

    void anExportWithAReorderedFlattenAgrees() {
        for (const bool ranks : {false, true}) {
            Network network;
            const ValueId rows = network.add("Flatten", {network.conv(network.input("x", "1,2,4,5"), 2, 3)}, {}, "f");
            const ValueId y = network.add("Gemm", {rows, network.weight({60, 8})}, {}, "y");
            const Model model = network.model({ranks ? network.add("ArgMax", {y}, {{"axis", std::int64_t{1}}}) : y});
            const DiffOutcome outcome = diffOfModels(model, rewrittenModel(model, inChannelsLast(model)));
            QVERIFY2(outcome.agrees(), outcome.text.c_str());
            QCOMPARE(outcome.diff.reusedNames, Strings{"f"});
        }
    }

    void aReusedCounterNameIsNotBlamed() {
        const Model model = chainModel({{"Tanh", "val_1"}, {"Sin", "val_2"}, {"Exp", "y"}});
        const Model shifted = chainModel({{"Identity", "val_1"}, {"Tanh", "val_2"}, {"Sin", "val_3"}, {"Exp", "y"}});
        const DiffOutcome outcome = diffOfModels(model, shifted);
        QVERIFY(outcome.agrees());
        QCOMPARE(outcome.diff.reusedNames, (Strings{"val_1", "val_2"}));
        QCOMPARE(diffOfModels(model, shifted, Matching::Names).divergence, "val_1");
    }

    void aFaultThatAnIndexHidesIsStillFound() {
        const DiffOutcome outcome = diffOfModels(chainModel({{"Softsign", "logits"}, {"ArgMax", "y"}}),
                                                 chainModel({{"Atan", "logits"}, {"ArgMax", "y"}}));
        QVERIFY(outcome.diff.tensors.back().comparison.agrees());
        QCOMPARE(outcome.divergence, "logits");
    }

    void aFaultIsPlacedAmongManyTensorsOfOneSize() {
        const auto modelOf = [](const char* prefix, int faulty) {
            Network network;
            ValueId x = network.input("x", "2,16");
            for (int index = 0; index < 400; ++index) {
                const ValueId step = network.add(
                    "Mul", {network.weight({2, 16}), network.constant(Tensor::scalar(index == faulty ? 1.3F : 1.F))});
                x = network.add("Add", {x, step}, {}, fmt::format("{}{}", prefix, index));
            }
            return network.model({x});
        };
        const DiffOutcome healthy = diffOfModels(modelOf("a", -1), modelOf("b", -1), Matching::Values);
        QVERIFY(healthy.agrees());
        QCOMPARE(healthy.diff.tensors.size(), 400U);
        QCOMPARE(diffOfModels(modelOf("a", -1), modelOf("b", 250), Matching::Values).divergence, "a250");
    }
};

GRAPHSTEP_TEST(DiffVerdictTest)
#include "diff_verdict_test.moc"
