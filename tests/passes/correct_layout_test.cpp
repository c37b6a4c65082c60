#include "core/ir/error.h"
#include "core/runtime/compare.h"
#include "core/runtime/executor.h"
#include "core/runtime/inputs.h"
#include "passes/compare/verify.h"
#include "passes/correct_layout.h"
#include "passes/infer_shape.h"
#include "passes/layout/transforms.h"
#include "passes/layout/two_layout_cut.h"
#include "passes/rewritten_model.h"
#include "tests/passes/network.h"
#include "tests/support/suite.h"

#include "passes/inputs/complete_inputs.h"
#include <QTemporaryDir>

using namespace graphstep;

class CorrectLayoutTest : public QObject {
    Q_OBJECT

    const Layout nchw{"NCHW"};
    const Layout nhwc{"NHWC"};

    static Revision corrected(const Model& model, const LayoutOptions& options) {
        return Revision(correctLayout(Revision(inferShape(model.graph)), options));
    }
    static std::string transformNames(const Revision& revision) {
        std::string names;
        for (const TransformInfo& transform : listTransforms(revision))
            names += revision.node(transform.node).name + " ";
        return names;
    }
    static std::string trace(const Revision& end) {
        std::string text;
        for (std::size_t step = 1; step <= end.step().index(); ++step)
            text += "\n" + end.at(StepId(step)).describe().detail.text();
        return text;
    }
    static std::int64_t movedElements(const Revision& revision) {
        return transposeTotals(revision).elements.constant().value_or(-1);
    }

    /// Empty if both models give the same outputs under the same names.
    static QString outputDifference(const Model& original, const Model& rewritten) {
        const auto inputs = completeInputs(original.graph, {}).tensors;
        Executor before(original.graph, inputs);
        Executor after(rewritten.graph, inputs);
        for (std::size_t index = 0; index < original.graph->outputs.size(); ++index) {
            const ValueId old = original.graph->outputs[index];
            const ValueId now = rewritten.graph->outputs.at(index);
            if (original.graph->value(old).name != rewritten.graph->value(now).name) return "an output was renamed";
            if (const auto result = compareTensors(after.tensor(now), before.tensor(old)); !result.agrees())
                return QString::fromStdString(result.problem);
        }
        return {};
    }
    static QString verifyProblem(const Model& model, const Revision& revision) {
        const Verification result = verifyRewrite(model, revision);
        return result.outcome == Verification::Outcome::Equal ? "" : QString::fromStdString(result.message);
    }

private slots:
    void aTransformAppearsAtItsStepWithItsReason() {
        test::Network net;
        const ValueId relu = net.add("Relu", {net.conv(net.input("x", "1,3,8,6"), 3, 2, "conv")}, {}, "relu");
        const Model model = net.model(
            {net.add("Flatten", {net.add("MaxPool", {relu}, {{"kernel_shape", Ints{2, 2}}}, "pool")}, {}, "flat")});
        const Revision end = corrected(model, {.to = nhwc});
        QCOMPARE(transformNames(end), "x_NHWC pool_NCHW ");
        QCOMPARE(end.fact(relu).shapeText(), "1×8×6×2");
        QCOMPARE(end.at(StepId(0)).layout(relu), nchw);

        const TransformInfo last = listTransforms(end).back();
        QVERIFY(end.at(last.step).has(last.node));
        QVERIFY(!end.at(StepId(last.step.index() - 1)).has(last.node));
        const StepText text = end.at(last.step).describe();
        QCOMPARE(text.title.text(), "Inserted NHWC → NCHW before flat");
        QVERIFY(text.detail.text().find("reads elements in memory order") != std::string::npos);
        QCOMPARE(text.ports.at(0).action, "transform");
        QCOMPARE(last.bytes, Dim(7 * 5 * 2 * 4));
    }

    void rankFourAloneIsNoLayout() {
        test::Network net;
        const ValueId result = net.add("Relu", {net.input("x", "2,3,4,5")});
        const Revision end = corrected(net.model({result}), {.to = nhwc});
        QVERIFY(!end.layout(result).defined());
        QCOMPARE(transformNames(end), "");
    }

    void readersShareOneTransform() {
        test::Network net;
        const ValueId x = net.input("x", "1,3,8,6");
        const Model model = net.model({net.add("Add", {net.conv(x, 3, 2), net.conv(x, 3, 2)}, {}, "y")});
        const Revision end = corrected(model, {.to = nhwc, .outputs = {{"y", nhwc}}});
        QCOMPARE(transformNames(end), "x_NHWC ");
    }

    void theModelsOwnTransposesCancel() {
        test::Network net;
        const ValueId conv = net.conv(net.transpose(net.input("x", "1,8,6,3"), {0, 3, 1, 2}), 3, 4);
        const Model model = net.model({net.add("Transpose", {conv}, {{"perm", Ints{0, 2, 3, 1}}}, "y")});
        const Revision end = corrected(model, {.to = nhwc});
        QCOMPARE(transposeTotals(end).count, 0);
        QCOMPARE(outputDifference(model, rewrittenModel(model, end)), "");
        const Revision stripped = corrected(model, {.to = nchw, .inputs = {{"x", nchw}}, .outputs = {{"y", nchw}}});
        QCOMPARE(transposeTotals(stripped).count, 0);
        QCOMPARE(verifyProblem(model, stripped), "");
        QCOMPARE(corrected(model, {}).graph(), model.graph);
    }

    void aTransposeThatAnotherNodeWaitsForStays() {
        test::Network net;
        const ValueId first = net.transpose(net.input("x", "1,8,6,3"), {0, 3, 1, 2});
        const ValueId conv = net.conv(first, 3, 4);
        const NodeId awaited = net.graph().value(first).producer;
        net.graph().node(net.graph().value(conv).producer).controlInputs = {awaited};
        const Model model = net.model({conv});
        const Revision end = corrected(model, {.to = nhwc});
        QVERIFY(end.has(awaited));
        QCOMPARE(verifyProblem(model, end), "");
    }

    void aChannelShuffleStaysChannelsLast() {
        test::Network net;
        const ValueId groups =
            net.add("Reshape", {net.conv(net.input("x", "batch,3,5,4"), 3, 6), net.integers({0, 2, 3, 5, 4})});
        const ValueId shuffled =
            net.add("Reshape", {net.transpose(groups, {0, 2, 1, 3, 4}), net.integers({0, 6, 5, 4})});
        const Model model = net.model({net.conv(shuffled, 6, 2, "y")});
        const Revision end = corrected(model, {.to = nhwc, .inputs = {{"x", nhwc}}, .outputs = {{"y", nhwc}}});
        QVERIFY2(transposeTotals(end).count == 1, trace(end).c_str());
        QCOMPARE(verifyProblem(model, end), "");
    }

    void flatteningMovesIntoADenseLayersWeights() {
        for (const std::int64_t transposed : {0, 1}) {
            test::Network net;
            const ValueId flat = net.add("Flatten", {net.conv(net.input("x", "2,3,5,4"), 3, 6)});
            const Model model = net.model({net.add(
                "Gemm", {flat, net.weight(transposed ? Extents{7, 120} : Extents{120, 7})}, {{"transB", transposed}})});
            const Revision end = corrected(model, {.to = nhwc});
            QCOMPARE(transformNames(end), "x_NHWC ");
            QCOMPARE(verifyProblem(model, end), "");
            QCOMPARE(outputDifference(model, rewrittenModel(model, end)), "");
        }
    }

    void aSharedConstantIsNotChangedInPlace() {
        test::Network net;
        const ValueId scale = net.weight({4, 1, 1});
        const ValueId inner = net.conv(net.add("Mul", {net.conv(net.input("x", "1,3,5,6"), 3, 4), scale}), 4, 2);
        const Model model = net.model({inner, net.add("Mul", {net.input("other", "4,2,3"), scale})});
        const Model rewritten = rewrittenModel(model, corrected(model, {.to = nhwc}));
        QCOMPARE(rewritten.graph->value(scale).weight, model.graph->value(scale).weight);
        QCOMPARE(outputDifference(model, rewritten), "");
    }

    void pinsAndBlocksSayWhatCannotBe() {
        test::Network net;
        const ValueId first = net.conv(net.input("x", "1,3,5,6"), 3, 8, "first");
        const Model model = net.model({net.conv(net.add("Relu", {net.conv(first, 8, 16)}, {}, "relu"), 16, 8, "y")});
        const Revision pinned = corrected(model, {.to = nhwc, .pins = {{"Relu", nchw}}});
        QCOMPARE(pinned.layout(model.graph->findValue("relu")), nchw);
        QCOMPARE(listTransforms(pinned).size(), 4);
        QVERIFY_THROWS_EXCEPTION(Error, corrected(model, {.pins = {{"Sigmoid", nchw}}}));
        QVERIFY_THROWS_EXCEPTION(Error, corrected(model, {.inputs = {{"x", Layout("NWC")}}}));

        const Revision blocked = corrected(model, {.to = Layout("NCHW8c")});
        QCOMPARE(blocked.fact(model.graph->findValue("relu")).shapeText(), "1×2×5×6×8");
        QCOMPARE(blocked.history().problems().size(), 1);
        QVERIFY(blocked.history().problems()[0].message.find("does not divide") != std::string::npos);
        QCOMPARE(verifyProblem(model, blocked), "");
    }

    void everyStepCanRun() {
        for (unsigned seed = 0; seed < 4; ++seed) {
            const Model model = test::randomNetwork(seed, 8);
            const Revision end = corrected(model, {.to = nhwc});
            for (std::size_t step = 0; step <= end.step().index(); ++step)
                QCOMPARE(outputDifference(model, rewrittenModel(model, end.at(StepId(step)))), "");
        }
    }

    void randomGraphsKeepTheirValuesUnderBothPlanners() {
        for (unsigned seed = 0; seed < 40; ++seed) {
            const Model model = test::randomNetwork(seed, 10);
            for (const Planner planner : {Planner::FewestBytes, Planner::Classic}) {
                const Revision end = corrected(model, {.to = nhwc, .planner = planner});
                QCOMPARE(verifyProblem(model, end), "");
                QCOMPARE(outputDifference(model, rewrittenModel(model, end)), "");
            }
        }
    }

    void thereAndBackLeavesNoExtraTransform() {
        const QTemporaryDir folder;
        const std::filesystem::path file = folder.filePath("nhwc.onnx").toStdString();
        for (unsigned seed = 0; seed < 30; ++seed) {
            const Model model = test::randomNetwork(seed, 10);
            exportModel(rewrittenModel(model, corrected(model, {.to = nhwc})), file);
            const Model there = loadModel(file);
            QCOMPARE(outputDifference(model, there), "");
            const Revision back = corrected(there, {.to = nchw});
            QVERIFY2(movedElements(back) <= movedElements(Revision(inferShape(model.graph))), trace(back).c_str());
            QCOMPARE(outputDifference(model, rewrittenModel(there, back)), "");
        }
    }

    /// Pinning every free node in every way is a search that shares nothing with the cut.
    void thePlanEqualsBruteForce() {
        for (unsigned seed = 0; seed < 25; ++seed) {
            const Model model = test::randomNetwork(seed, 4);
            const Revision inferred(inferShape(model.graph));
            const Revision best(correctLayout(inferred, {.to = nhwc}));
            std::vector<std::string> free;
            for (const NodeId id : model.graph->nodes())
                if (const std::string& type = model.graph->node(id).source->type;
                    type != "Conv" && type != "MaxPool" && type != "Transpose")
                    free.push_back(model.graph->node(id).name);
            for (unsigned choice = 0; choice < 1U << free.size(); ++choice) {
                LayoutOptions options{.to = nhwc};
                for (std::size_t index = 0; index < free.size(); ++index)
                    options.pins[free[index]] = choice >> index & 1U ? nhwc : nchw;
                QVERIFY2(movedElements(best) <= movedElements(Revision(correctLayout(inferred, options))),
                         trace(best).c_str());
            }
        }
    }

    void theCutEqualsBruteForce() {
        constexpr unsigned choices = 7;
        std::mt19937 random(5);
        for (int trial = 0; trial < 200; ++trial) {
            TwoLayoutCut cut(choices);
            std::vector<std::int64_t> totals(1U << choices);
            for (int charge = 0; charge < 24; ++charge) {
                const std::vector<std::size_t> some{random() % choices, random() % choices, random() % choices};
                const std::vector<std::size_t> used(some.begin(),
                                                    some.begin() + (trial % 2 == 0 ? 1 : 1 + random() % 3));
                const bool answer = random() % 2 == 0;
                const auto cost = static_cast<std::int64_t>(1 + random() % 5);
                cut.chargeIfAny(used, answer, cost);
                for (unsigned all = 0; all < totals.size(); ++all)
                    if (std::ranges::any_of(used, [&](std::size_t index) { return (all >> index & 1U) == answer; }))
                        totals[all] += cost;
            }
            unsigned found = 0;
            const std::vector<bool> answers = cut.solve();
            for (unsigned index = 0; index < choices; ++index) found |= answers[index] ? 1U << index : 0;
            QCOMPARE(totals[found], std::ranges::min(totals));
        }
    }
};

GRAPHSTEP_TEST(CorrectLayoutTest)
#include "correct_layout_test.moc"
