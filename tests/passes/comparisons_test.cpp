#include "core/edit/edit.h"
#include "passes/analysis/cost.h"
#include "passes/compare/diff.h"
#include "passes/compare/verify.h"
#include "passes/correct_layout.h"
#include "passes/export/extract.h"
#include "passes/infer_shape.h"
#include "passes/rewritten_model.h"
#include "tests/passes/drawn_run.h"
#include "tests/passes/network.h"
#include "tests/support/model_folder.h"
#include "tests/support/refusal.h"
#include "tests/support/suite.h"

using namespace graphstep;
using test::Network;

class ComparisonsTest : public QObject {
    Q_OBJECT
    Model m_model;
    Revision m_inferred;
    ValueId value(const char* name) const { return m_model.graph->findValue(name); }
    Revision channelsLast(LayoutOptions options = {}) const {
        options.to = Layout("NHWC");
        return Revision(correctLayout(m_inferred, options));
    }

private slots:
    void packedWeightsCountAsTheParametersThatTheyHold() {
        const Model model = test::ModelFolder().describe(R"("inputs": {"x": {"dtype": "float32", "shape": [1, 16]}},
            "weights": {"packed": {"dtype": "uint8", "shape": [1, 1, 8], "data": [1, 2, 3, 4, 5, 6, 7, 8]},
                        "scales": {"dtype": "float32", "data": [1]}},
            "nodes": [{"name": "y", "op": "MatMulNBits", "domain": "com.microsoft", "inputs": ["x", "packed", "scales"],
                       "attrs": {"K": 16, "N": 1, "bits": 4, "block_size": 16}}], "outputs": ["y"])");
        QCOMPARE(costOf(Revision(inferShape(model.graph))).total.parameters, 16 + 1);
    }

    void initTestCase() {
        Network network;
        const ValueId leak =
            network.add("LeakyRelu", {network.conv(network.input("image", "1,2,5,7"), 2, 3, "conv")}, {}, "leak");
        m_model = network.model({network.conv(leak, 3, 4, "head")});
        m_inferred = Revision(inferShape(m_model.graph));
    }

    void cost() {
        const ModelCost cost = costOf(m_inferred);
        QCOMPARE(cost.total.parameters.constant(), (3 * 2 * 9 + 3) + (4 * 3 * 9 + 4));
        QCOMPARE(cost.total.activationBytes.constant(), (3 + 3 + 4) * 35 * 4);
        QCOMPARE(cost.peakBytes.constant(), (3 + 4) * 35 * 4);
        QVERIFY(cost.peakNode == m_model.graph->findNode("head"));
        QVERIFY(cost.sum(m_model.graph->nodes()).operations == cost.total.operations);

        Network network;
        const ValueId shared = network.weight({4, 4});
        const ValueId twice =
            network.add("MatMul", {network.add("MatMul", {network.input("x", "n,4"), shared}), shared});
        const Cost total = costOf(Revision(inferShape(network.model({network.add("Mystery", {twice})}).graph))).total;
        QCOMPARE(total.operations.text(), "64 * n");
        QCOMPARE(total.parameters.constant(), 16);
        QCOMPARE(total.incomplete, 1);
    }

    void aPartComputesWhatItDidInTheWhole() {
        const Model part = extractPart(m_model, m_inferred, {value("conv")}, {value("leak")});
        QCOMPARE(part.graph->nodes().size(), 1U);
        QCOMPARE(part.graph->values().size(), 2U);
        QCOMPARE(part.graph->value(part.graph->inputs.at(0)).stored.shapeText(), "1×3×5×7");
        Executor whole = test::drawnRun(m_model.graph);
        QVERIFY(Executor(part.graph, {{"conv", whole.tensor(value("conv"))}}).tensor(value("leak")) ==
                whole.tensor(value("leak")));
        VERIFY_REFUSED("cannot start at 'leak'", extractPart(m_model, m_inferred, {value("leak")}, {value("conv")}));
    }

    void aRightConversionIsVerified() {
        for (const LayoutOptions& options : {LayoutOptions(), LayoutOptions{.inputs = {{"image", Layout("NHWC")}}}}) {
            const Verification result = verifyRewrite(m_model, channelsLast(options));
            QVERIFY2(result.outcome == Verification::Outcome::Equal, result.message.c_str());
            QVERIFY(result.compared >= 4);
            QVERIFY(result.differences[value("leak").index()]);
        }
    }

    void aMismatchNamesItsStep() {
        const Revision right = channelsLast();
        const auto broken = std::make_shared<History>(right.history());
        const NodeId leak = m_model.graph->findNode("leak");
        Node wrong = right.node(leak);
        wrong.meaning = withAttribute(m_model, leak, "alpha", "0.5").graph->node(leak).meaning;
        broken->beginStep({Step::Kind::Changed, leak});
        broken->setNode(leak, wrong);
        const Verification result = verifyRewrite(m_model, Revision(broken));
        QVERIFY2(result.outcome == Verification::Outcome::Mismatch, result.message.c_str());
        QVERIFY(result.value == value("leak"));
        QVERIFY(result.step == broken->lastStep());
    }

    void whatCannotRunIsUnverified() {
        Network network;
        const Model model =
            network.model({network.add("Mystery", {network.conv(network.input("x", "1,2,4,5"), 2, 3)}, {}, "odd")});
        const Verification result =
            verifyRewrite(model, Revision(correctLayout(Revision(inferShape(model.graph)), {Layout("NHWC")})));
        QVERIFY(result.outcome == Verification::Outcome::Unverified);
        VERIFY_CONTAINS(result.message, "odd (Mystery)");
    }

    void diffFindsTheChangeAndTheFirstDivergence() {
        const NodeId leak = m_model.graph->findNode("leak");
        const Model other = withAttribute(m_model, leak, "alpha", "0.5");
        QVERIFY(diffGraphs(*m_model.graph, *m_model.graph).empty());
        const auto changes = diffGraphs(*m_model.graph, *other.graph);
        QCOMPARE(changes.size(), 1U);
        QCOMPARE(changes[0].detail, "alpha: absent → 0.5");
        const Model reweighted = withConstant(m_model, m_model.graph->node(NodeId(0)).inputs[2], "1, 2, 3");
        VERIFY_CONTAINS(diffGraphs(*m_model.graph, *reweighted.graph).at(0).detail, "input B: 3 of 3 elements differ");

        Executor run = test::drawnRun(m_model.graph);
        const NumericDiff diff = diffRuns(run, other.graph);
        QCOMPARE(diff.tensors.size(), 3U);
        QVERIFY(diff.firstDivergence()->value == value("leak"));
        const Reproducer reproducer = reproducerFor(m_model, m_inferred, run, leak);
        QVERIFY(Executor(reproducer.model.graph, reproducer.inputs).tensor(value("leak")) == run.tensor(value("leak")));
    }

    void diffAllowsForLayout() {
        const Model converted = rewrittenModel(m_model, channelsLast({.inputs = {{"image", Layout("NHWC")}}}));
        Executor run = test::drawnRun(m_model.graph);
        const NumericDiff diff = diffRuns(run, converted.graph);
        QCOMPARE(diff.obstacle, "");
        QCOMPARE(diff.tensors.size(), 3U);
        QVERIFY(!diff.firstDivergence());
        QCOMPARE(diff.tensors[0].change.to.text(), "NHWC");

        const NumericDiff saved =
            diffRuns(run, {{"conv", run.tensor(value("conv"))}, {"leak", run.tensor(value("conv"))}});
        QVERIFY(saved.firstDivergence()->value == value("leak"));
    }
};

GRAPHSTEP_TEST(ComparisonsTest)
#include "comparisons_test.moc"
