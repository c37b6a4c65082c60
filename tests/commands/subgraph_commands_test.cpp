#include "core/formats/tensors/tensor_files.h"
#include "tests/support/branching_model.h"
#include "tests/support/command_line.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

using namespace graphstep;
using test::CommandOutcome;
using test::graphstepWith;

class SubgraphCommandsTest : public QObject {
    Q_OBJECT
    test::ModelFolder m_folder;
    std::string m_model = m_folder.write("branching.graph.json", test::branchingText).string();

    std::string inputsOf(float element) const {
        const NamedTensor input{"x", Tensor::of<float>({1, 2, 4, 3}, std::vector(24, element))};
        writeTensors(m_folder / "in.npz", {&input, 1});
        return (m_folder / "in.npz").string();
    }

    std::map<std::string, double> firstElementsOfRun(float element, const Strings& flags) const {
        Strings words{"run", m_model, "--inputs", inputsOf(element), "-o", (m_folder / "out.npz").string()};
        words.insert(words.end(), flags.begin(), flags.end());
        if (const CommandOutcome outcome = graphstepWith(words); outcome.status != 0)
            throw std::runtime_error(outcome.errors);
        std::map<std::string, double> elements;
        for (const NamedTensor& saved : readTensors(m_folder / "out.npz"))
            elements[saved.name] = saved.tensor.reals().front();
        return elements;
    }

    std::string changed(const char* from, const char* to) const {
        return m_folder.write("changed.graph.json", QByteArray(test::branchingText).replace(from, to).toStdString());
    }

private slots:
    void infoCountsNestedOperatorsApart() {
        const auto info = graphstepWith({"info", m_model, "--json"});
        QCOMPARE(info["operators"].toObject().keys(), QStringList({"Greater", "If", "ReduceSum"}));
        QCOMPARE(info["nested_operators"]["Conv"], 2);
        QCOMPARE(info["nested_operators"]["Add"], 1);
    }

    void shapesListsBothBranchesAtAnyDepth() {
        const QJsonValue tensors = graphstepWith({"shapes", m_model, "--json"})["tensors"];
        for (const char* name : {"choice/then_branch/act", "choice/else_branch/loop/body/doubled"})
            QCOMPARE(CommandOutcome::spelled(tensors[name]["shape"]), R"(["n",2,4,3])");
    }

    void whyLeadsOutOfTheBranch() {
        const auto why = graphstepWith({"why", m_model, "act", "--axis", "0"});
        VERIFY_CONTAINS(why.out, "choice/then_branch/act is float32");
        VERIFY_CONTAINS(why.out, "axis 0 of the outer graph's x");
        const auto ambiguous = graphstepWith({"why", m_model, "out"});
        VERIFY_CONTAINS(ambiguous.errors, "choice/else_branch/out");
        QCOMPARE(ambiguous.status, 2);
    }

    void aRunGivesTheTensorsOfTheBranchTaken() {
        QCOMPARE(firstElementsOfRun(1, {"--tensor", "choice/then_branch/act"}).at("choice/then_branch/act"), 3);
        const auto all = firstElementsOfRun(1, {"--all"});
        QCOMPARE(all.at("choice/then_branch/out"), 17);
        QVERIFY(!all.contains("choice/else_branch/out"));
        const auto untaken = graphstepWith({"run", m_model, "--inputs", inputsOf(-1), "--tensor", "act"});
        VERIFY_CONTAINS(untaken.errors, "then_branch");
        QCOMPARE(untaken.status, 2);
    }

    void aRunGivesAnyIterationOfALoop() {
        const std::string name = "choice/else_branch/loop/body/doubled";
        QCOMPARE(firstElementsOfRun(-1, {"--tensor", name}).at(name), -2);
        QCOMPARE(firstElementsOfRun(-1, {"--tensor", name, "--iteration", "2"}).at(name), -8);
    }

    void diffNamesTheNodeInside() {
        const auto diff = graphstepWith({"diff", m_model, changed("Relu", "Neg"), "--inputs", inputsOf(1)});
        VERIFY_CONTAINS(diff.out, "choice/then_branch/act");
        QCOMPARE(diff.status, 1);
    }

    void correctLayoutRewritesInsideABranch() {
        const std::string out = (m_folder / "nhwc.onnx").string();
        const auto layout = graphstepWith(
            {"layout", m_model, "--to", "NHWC", "--verify", "--inputs", inputsOf(1), "-o", out, "--json"});
        QCOMPARE(layout["verification"]["outcome"], "equal");
        const QJsonValue tensors = graphstepWith({"shapes", out, "--json"})["tensors"];
        QCOMPARE(CommandOutcome::spelled(tensors["choice/then_branch/act"]["shape"]), R"(["n",4,3,2])");
        for (const float element : {1.0F, -1.0F})
            QCOMPARE(graphstepWith({"diff", m_model, out, "--inputs", inputsOf(element)}).status, 0);
    }
};

GRAPHSTEP_TEST(SubgraphCommandsTest)
#include "subgraph_commands_test.moc"
