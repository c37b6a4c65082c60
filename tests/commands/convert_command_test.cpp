#include "tests/support/branching_model.h"
#include "tests/support/command_line.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

#include <fstream>

using namespace graphstep;
using test::graphstepWith;

class ConvertCommandTest : public QObject {
    Q_OBJECT
    test::ModelFolder m_folder;
    std::string m_example = GRAPHSTEP_EXAMPLES "/exported.graph.json";

    std::string path(const char* name) const { return (m_folder / name).string(); }
    std::string written(const char* name, const char* text) const {
        std::ofstream(m_folder / name) << text;
        return path(name);
    }

private slots:
    void itGoesToTfliteAndBack() {
        const auto there = graphstepWith({"convert", m_example, "-o", path("out.tflite"), "--json"});
        QCOMPARE(there.status, 0);
        QCOMPARE(there["operators"]["CONV_2D"], 1);
        QCOMPARE(there["operators"]["HARD_SWISH"], 1);
        QCOMPARE(there["verification"]["outcome"], "equal");
        QCOMPARE(there.spelled(there["verification"]["sizes"]), R"([{"batch":1},{"batch":2}])");
        const auto back = graphstepWith({"convert", path("out.tflite"), "-o", path("back.onnx"), "--json"});
        QCOMPARE(back["opset"], 18);
        QCOMPARE(back["operators"]["Conv"], 1);
        QCOMPARE(graphstepWith({"diff", m_example, path("back.onnx")}).status, 0);
    }

    void anOlderOpsetGetsThePartsOfAnOperator() {
        const auto done = graphstepWith({"convert", m_example, "--opset", "11", "-o", path("old.onnx"), "--json"});
        QCOMPARE(done["verification"]["outcome"], "equal");
        QVERIFY(done["operators"]["HardSwish"].isUndefined());
        QCOMPARE(done["operators"]["HardSigmoid"], 1);
        QCOMPARE(graphstepWith({"diff", m_example, path("old.onnx")}).status, 0);
        QCOMPARE(graphstepWith({"convert", m_example, "--opset", "11", "-o", path("old.tflite")}).status, 2);
        QCOMPARE(graphstepWith({"convert", m_example, "--opset", "999", "-o", path("new.onnx")}).status, 2);
    }

    void branchesAndLoopsGoBothWays() {
        const std::string model = written("branching.graph.json", test::branchingText);
        const auto there = graphstepWith({"convert", model, "-o", path("branching.tflite"), "--json"});
        QCOMPARE(there["verification"]["outcome"], "equal");
        QCOMPARE(there["operators"]["IF"], 1);
        QCOMPARE(there["operators"]["WHILE"], 1);
        const auto back = graphstepWith({"convert", path("branching.tflite"), "-o", path("branching.onnx"), "--json"});
        QCOMPARE(back["verification"]["outcome"], "equal");
        QCOMPARE(back["operators"]["Loop"], 1);
        QCOMPARE(graphstepWith({"diff", model, path("branching.onnx")}).status, 0);
    }

    void everyRefusedNodeIsNamedAndNothingIsWritten() {
        const std::string model = written("det.graph.json", R"({"graphstep": 1, "outputs": ["first", "second"],
            "inputs": {"x": {"dtype": "float32", "shape": [2, 2]}}, "nodes": [{"name": "relu", "op": "Relu", "inputs": ["x"]},
            {"name": "first", "op": "Det", "inputs": ["relu"]}, {"name": "second", "op": "Det", "inputs": ["x"]}]})");
        const auto done = graphstepWith({"convert", model, "-o", path("det.tflite")});
        QCOMPARE(done.status, 2);
        for (const char* said : {"first: this Det cannot be converted", "second: this Det", "--until 'relu'"})
            QVERIFY2(done.errors.find(said) != std::string::npos, done.errors.c_str());
        QVERIFY(!std::filesystem::exists(path("det.tflite")));
        QCOMPARE(graphstepWith({"export", model, "--until", "relu", "-o", path("det.tflite")}).status, 0);
        QCOMPARE(graphstepWith({"info", path("det.tflite"), "--json"})["operators"]["RELU"], 1);
    }

    void aMismatchNamesItsStepAndWritesNothing() {
        const std::string model = GRAPHSTEP_EXAMPLES "/convnet.graph.json";
        const auto done = graphstepWith({"convert", model, "--float16", "--skip", "fold-batchnorm", "--rtol", "1e-5",
                                         "--atol", "1e-6", "-o", path("half.tflite"), "--json"});
        QCOMPARE(done.status, 1);
        QCOMPARE(done["verification"]["pass"], "convert");
        QVERIFY(!std::filesystem::exists(path("half.tflite")));
    }

    void eachNodeIsAStepOfTheTrace() {
        const auto done = graphstepWith({"trace", m_example, "--pass", "convert"});
        QVERIFY2(done.out.find("Gemm becomes FULLY_CONNECTED") != std::string::npos, done.out.c_str());
    }
};

GRAPHSTEP_TEST(ConvertCommandTest)
#include "convert_command_test.moc"
