#include "core/formats/tensors/tensor_files.h"
#include "tests/support/command_line.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

namespace graphstep::test {

class AccuracyCommandTest : public QObject {
    Q_OBJECT
    ModelFolder m_folder;
    const std::string m_examples = GRAPHSTEP_EXAMPLES;

    CommandOutcome diffOfExample(Strings flags) const {
        if (std::ranges::count(flags, "--inputs") == 0)
            flags.insert(flags.end(), {"--inputs", m_examples + "/convnet-inputs.npz"});
        flags.insert(flags.begin(),
                     {"diff", m_examples + "/convnet.graph.json", m_examples + "/convnet-int8.graph.json"});
        return graphstepWith(flags);
    }

private slots:
    void theReportLeadsWithTheOutputsAndFitsOnAScreen() {
        const CommandOutcome outcome = diffOfExample({});
        QCOMPARE(outcome.status, 1);
        QVERIFY(outcome.out.starts_with("Outputs"));
        QCOMPARE_LE(std::ranges::count(outcome.out, '\n'), 24);
        VERIFY_CONTAINS(outcome.out, "lost in stem/conv (Conv + Relu)");
        VERIFY_CONTAINS(outcome.out, "The range is too narrow");
    }

    void jsonHasTheWorstLayerFirst() {
        const CommandOutcome outcome = diffOfExample({"--json"});
        const QJsonValue worst = outcome["layers"][0];
        QCOMPARE(CommandOutcome::spelled(worst["nodes"]), R"(["stem/conv","stem/relu"])");
        QCOMPARE_LT(worst["own_sqnr_db"].toDouble() + 20, outcome["layers"][1]["own_sqnr_db"].toDouble());
        QCOMPARE_GT(worst["clipped"].toDouble(), 0.05);
        QVERIFY(worst["sqnr_db"].isDouble());
        QCOMPARE(outcome["health"], "faulty_layer");
    }

    void theMixedModelIsWrittenAndHealthy() {
        const std::string mixed = m_folder / "mixed.graph.json";
        QCOMPARE(diffOfExample({"--json", "--keep-float", "stem/conv", "-o", mixed})["mixed"]["health"], "healthy");
        const CommandOutcome again = graphstepWith(
            {"diff", m_examples + "/convnet.graph.json", mixed, "--inputs", m_examples + "/convnet-inputs.npz"});
        VERIFY_CONTAINS(again.out, "Healthy");
        QCOMPARE(diffOfExample({"--keep-float", "absent"}).status, 2);
    }

    void aFolderHoldsSamples() {
        const std::filesystem::path folder = m_folder / "samples";
        create_directory(folder);
        VERIFY_CONTAINS(diffOfExample({"--inputs", folder}).errors, "no sample");
        for (const char* name : {"a.npz", "b.NPZ"})
            copy_file(std::filesystem::path(m_examples) / "convnet-inputs.npz", folder / name);
        m_folder.write("samples/notes.txt", "not a sample");
        const CommandOutcome outcome = diffOfExample({"--inputs", folder, "--json"});
        QCOMPARE(outcome["samples"], 2);
        QCOMPARE(outcome["outputs"][0]["compared"], 2);
        writeTensors(folder / "c.npz", std::vector<NamedTensor>{{"image", Tensor::list<float>({1})}});
        VERIFY_CONTAINS(diffOfExample({"--inputs", folder}).errors, "the sample c.npz");
        VERIFY_CONTAINS(graphstepWith({"run", m_examples + "/convnet.graph.json", "--inputs", folder}).errors,
                        "is a folder");
    }

    void aRunStopsAtAnOverflowButNotAtAMask() {
        const Strings call{"run", m_examples + "/nan-hunt.graph.json", "--inputs", m_examples + "/nan-hunt-inputs.npz",
                           "--json"};
        const auto with = [&](const char* flag) {
            Strings words = call;
            words.emplace_back(flag);
            return graphstepWith(words);
        };
        const CommandOutcome stopped = with("--stop-on-inf");
        QCOMPARE(stopped.status, 1);
        QCOMPARE(stopped["first_inf"], "exp");
        QVERIFY(stopped["first_nan"].isNull());
        QCOMPARE(graphstepWith(call).status, 0);
        QCOMPARE(with("--check-float16")["float16"][0]["kind"], "overflow");
    }
};

GRAPHSTEP_TEST(AccuracyCommandTest)

}  // namespace graphstep::test

#include "accuracy_command_test.moc"
