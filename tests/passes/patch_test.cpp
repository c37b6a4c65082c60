#include "core/ops/math/elementwise.h"
#include "passes/infer_shape.h"
#include "passes/rewrite/patch.h"
#include "passes/rewritten_model.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

using namespace graphstep;

class PatchTest : public QObject {
    Q_OBJECT
    test::ModelFolder m_folder;
    Model m_model = m_folder.describe(R"("inputs": {"x": {"dtype": "float32", "shape": [3]}}, "outputs": ["y"],
        "nodes": [{"name": "a", "op": "Neg", "inputs": ["x"]}, {"name": "y", "op": "Neg", "inputs": ["a"]}])");
    Revision m_inferred{inferShape(m_model.graph)};
    OperatorPtr m_multiply = makeOperator(Elementwise{.function = BinaryFunction::Mul});

    ValueId value(const char* name) const { return m_model.graph->findValue(name); }
    NodeId node(const char* name) const { return m_model.graph->findNode(name); }
    Reals resultAt(const Revision& revision) const {
        const Model exported = m_folder.reopened(rewrittenModel(m_model, revision), "patched.onnx");
        return test::outputOf(exported, {{"x", Tensor::list<float>({1, 2, 3})}}).reals();
    }

private slots:
    void aLaterStepMayRewriteWhatAnEarlierOneAdded() {
        Rewriter graph(m_inferred);
        Patch scale(graph);
        const ValueId scaled =
            scale.add("scaled", m_multiply, {value("a"), scale.constant("ten", Tensor::list<float>({10}))});
        scale.replace(value("a"), scaled);
        scale.commit(node("a"), {}, {});
        const NodeId added = graph.now().value(scaled).producer;
        QCOMPARE(graph.uses(value("a")), (std::vector<Use>{{added, 0}}));

        Patch undo(graph);
        undo.replace(scaled, value("a"));
        undo.erase(added);
        undo.commit(added, {}, {});
        QCOMPARE(graph.uses(value("a")), (std::vector<Use>{{node("y"), 0}}));
        QCOMPARE(resultAt(graph.now().at(StepId(1))), Reals({10, 20, 30}));
        QCOMPARE(resultAt(graph.now()), Reals({1, 2, 3}));
    }

    void anOutputKeepsItsNameWhenAnInputReplacesIt() {
        Rewriter graph(m_inferred);
        Patch patch(graph);
        patch.replace(value("y"), value("x"));
        patch.erase(node("y"));
        patch.erase(node("a"));
        patch.commit(node("y"), {}, {});
        QCOMPARE(graph.now().value(graph.now().outputs().front()).name, "y");
        QCOMPARE(graph.now().value(value("x")).name, "x");
        QCOMPARE(resultAt(graph.now()), Reals({1, 2, 3}));
    }

    void aPatchThatDoesNotFitChangesNothing() {
        Rewriter graph(m_inferred);
        Patch patch(graph);
        const ValueId pair = patch.constant("pair", Tensor::list<float>({1, 2}));
        VERIFY_REFUSED("its replacement is float32 2", patch.replace(value("a"), pair));
        VERIFY_REFUSED("its replacement is int64 3",
                       patch.replace(value("a"), patch.constant("whole", Tensor::list(Ints{1, 2, 3}))));
        VERIFY_REFUSED("the new node 'product'", patch.add("product", m_multiply, {value("a"), pair}));
        patch.erase(node("a"));
        VERIFY_REFUSED("'a' is still needed", patch.commit(node("a"), {}, {}));
        QVERIFY(!graph.now().isEdited());
        QCOMPARE(graph.history().valueCount(), m_model.graph->valueCount());
    }
};

GRAPHSTEP_TEST(PatchTest)
#include "patch_test.moc"
