#include "tests/support/branching_model.h"
#include "tests/support/command_line.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

using namespace graphstep;
using test::graphstepWith;

class SimplifyCommandTest : public QObject {
    Q_OBJECT
    test::ModelFolder m_folder;
    std::string m_example = GRAPHSTEP_EXAMPLES "/exported.graph.json";
    std::string m_out = (m_folder / "out.onnx").string();

private slots:
    void itReportsVerifiesAndWrites() {
        const auto done = graphstepWith({"simplify", m_example, "-o", m_out, "--json"});
        QCOMPARE(done.status, 0);
        QCOMPARE(done["nodes_before"], 17);
        QCOMPARE(done["nodes_after"], 5);
        QCOMPARE(done["rewrites"]["fold-batchnorm"], 1);
        QCOMPARE(done["operators"]["HardSwish"]["after"], 1);
        QCOMPARE(done["verification"]["outcome"], "equal");
        QCOMPARE(done.spelled(done["verification"]["sizes"]), R"([{"batch":1},{"batch":2}])");
        const auto info = graphstepWith({"info", m_out, "--json"});
        QCOMPARE(info["nodes"], 5);
        QCOMPARE(info.spelled(info["outputs"][0]["shape"]), R"(["batch",2])");
        QCOMPARE(graphstepWith({"diff", m_example, m_out}).status, 0);
    }

    void aTracedRewriteCanBeSkipped() {
        const QJsonValue step =
            graphstepWith({"trace", m_example, "--pass", "simplify", "--json"})["steps"].toArray().last();
        QCOMPARE(step["rule"], "fold-pad");
        for (const QString& name :
             {step["rewrite"].toString(), QString::number(step["step"].toInt()), QString("fold-pad")})
            QCOMPARE(graphstepWith({"simplify", m_example, "--skip", name.toStdString(), "--json"})["nodes_after"], 6);
        QCOMPARE(graphstepWith({"simplify", m_example, "--skip", "fold-everything"}).status, 2);
    }

    void aMismatchWritesNothingAndSaysWhatToSkip() {
        const std::string out = (m_folder / "wrong.onnx").string();
        const auto done = graphstepWith({"simplify", m_example, "--rtol", "0", "--atol", "0", "-o", out});
        QCOMPARE(done.status, 1);
        QVERIFY2(done.out.find("--skip 'f") != std::string::npos, done.out.c_str());
        QVERIFY(!std::filesystem::exists(out));
    }

    void itIsOffUntilChosen() {
        const auto padsAfter = [&](Strings flags) {
            flags.insert(flags.begin(), {"layout", m_example, "--to", "NHWC", "--verify", "-o", m_out});
            return graphstepWith(flags).status == 0
                       ? graphstepWith({"info", m_out, "--json"})["operators"]["Pad"].toInt()
                       : -1;
        };
        QCOMPARE(padsAfter({}), 1);
        QCOMPARE(padsAfter({"--simplify"}), 0);
    }

    void aFixedInputTakesItsBranch() {
        const std::string model = m_folder.write("branching.graph.json", test::branchingText).string();
        const auto done = graphstepWith({"simplify", model, "--dim", "n=1", "--value", "x=1", "--json"});
        QCOMPARE(done.status, 2);
        QVERIFY2(done.errors.find("open shape") != std::string::npos, done.errors.c_str());
        QCOMPARE(graphstepWith({"simplify", m_example, "--value", "nothing=1"}).status, 2);
    }
};

GRAPHSTEP_TEST(SimplifyCommandTest)
#include "simplify_command_test.moc"
