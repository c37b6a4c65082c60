#include "tests/support/graph_def.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

namespace graphstep::test {
namespace {

/// `guarded` waits for an Assert that x < 9 by way of a NoOp, and `apart` does not.
GraphDef assertingGraph() {
    return GraphDef()
        .input("x", "")
        .constant("limit", Tensor::scalar(9.0F))
        .integers("detail", {1, 2, 3, 4})
        .node("small", "Less", {"x", "limit"})
        .node("assert", "Assert", {"small", "x", "detail"})
        .node("group", "NoOp", {"^assert"})
        .node("guarded", "Neg", {"x", "^group"})
        .node("apart", "Square", {"x"});
}

const NodeRun& runOfNode(const RunRecord& record, const Graph& graph, std::string_view name) {
    for (const NodeId id : graph.nodes())
        if (graph.node(id).name == name) return record.nodes[id.index()];
    throw Error("there is no node '{}'", name);
}

}  // namespace

class RunChecksTest : public QObject {
    Q_OBJECT

    ModelFolder m_folder;

    GraphPtr loaded(const GraphDef& graph) const { return loadModel(m_folder.write("model.pb", graph.bytes())).graph; }
    static std::vector<NamedTensor> fed(float x) { return {{"x", Tensor::scalar(x)}}; }

private slots:
    void anAssertThatHoldsChangesNothing() {
        const GraphPtr graph = loaded(assertingGraph());
        Executor executor(graph, fed(2));
        const RunRecord record = executor.run({graph->findValue("guarded")});
        QCOMPARE(runOfNode(record, *graph, "assert").state, NodeRun::State::Done);
        QCOMPARE(executor.tensor(graph->findValue("guarded")).reals(), Reals{-2});
    }

    void aFailedAssertStopsOnlyWhatWaitsForIt() {
        const GraphPtr graph = loaded(assertingGraph());
        for (const bool watchAll : {true, false}) {
            Executor executor(graph, fed(20), {.watchAll = watchAll});
            const RunRecord record = executor.run(graph->outputs);
            QCOMPARE(runOfNode(record, *graph, "assert").message, "assertion failed: [20] [1 2 3...]");
            QCOMPARE(runOfNode(record, *graph, "guarded").state, NodeRun::State::Skipped);
            VERIFY_REFUSED("node 'assert' (Assert): assertion failed", executor.tensor(graph->findValue("guarded")));
            QCOMPARE(executor.tensor(graph->findValue("apart")).reals(), Reals{400});
        }
    }

    void aCheckThatNothingWaitsForRunsWithTheWholeModel() {
        const GraphPtr graph = loaded(assertingGraph());
        Executor executor(graph, fed(20));
        QCOMPARE(runOfNode(executor.run({graph->findValue("apart")}), *graph, "assert").state, NodeRun::State::NotRun);

        const GraphPtr loose = loaded(GraphDef()
                                          .input("x", "")
                                          .node("finite", "IsFinite", {"x"})
                                          .node("assert", "Assert", {"finite", "x"})
                                          .node("y", "Neg", {"x"}));
        const RunRecord record = Executor(loose, fed(NAN)).run(loose->outputs);
        QCOMPARE(runOfNode(record, *loose, "assert").state, NodeRun::State::Failed);
        QCOMPARE(runOfNode(record, *loose, "y").state, NodeRun::State::Done);
    }

    void checkNumericsSaysWhatItFound() {
        const GraphPtr graph = loaded(GraphDef()
                                          .input("x", "")
                                          .node("check", "CheckNumerics", {"x"}, {{"message", std::string("the loss")}})
                                          .node("y", "Neg", {"check"}));
        const ValueId y = graph->findValue("y");
        QCOMPARE(Executor(graph, fed(3)).tensor(y).reals(), Reals{-3});
        VERIFY_REFUSED("the loss: the tensor has NaN values", Executor(graph, fed(NAN)).tensor(y));
        VERIFY_REFUSED("the loss: the tensor has Inf values", Executor(graph, fed(-INFINITY)).tensor(y));

        Executor replaced(graph, fed(NAN), {.overrides = {{graph->findValue("check"), Tensor::scalar(1.0F)}}});
        QCOMPARE(replaced.tensor(y).reals(), Reals{-1});
    }
};

GRAPHSTEP_TEST(RunChecksTest)

}  // namespace graphstep::test

#include "run_checks_test.moc"
