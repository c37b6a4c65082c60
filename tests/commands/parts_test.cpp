#include "core/formats/tensors/tensor_files.h"
#include "tests/support/archives.h"
#include "tests/support/command_line.h"
#include "tests/support/graph_def.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

namespace graphstep::test {

/// Files that hold several models: archives and SavedModels.
class PartsTest : public QObject {
    Q_OBJECT
    ModelFolder m_folder;

    static std::string applying(const char* type) { return GraphDef().input("x", "2").node("y", type, {"x"}).bytes(); }

    static QStringList operatorsOf(const std::filesystem::path& file, Strings flags = {}) {
        flags.insert(flags.begin(), {"info", file, "--json"});
        return graphstepWith(flags)["operators"].toObject().keys();
    }

    std::filesystem::path savedModel() const {
        const auto entry = [](const char* key, const wire::Message& value) {
            return wire::Message().bytes(1, key).message(2, value);
        };
        const auto signature = [&](const char* name, const char* result) {
            return entry(name, wire::Message()
                                   .message(1, entry("features", wire::Message().bytes(1, "x:0")))
                                   .message(2, entry("scores", wire::Message().bytes(1, result))));
        };
        const std::string graph = GraphDef().input("x", "2").node("a", "Abs", {"x"}).node("n", "Neg", {"x"}).bytes();
        const wire::Message metaGraph = wire::Message()
                                            .message(1, wire::Message().bytes(4, "serve"))
                                            .bytes(2, graph)
                                            .message(5, signature("negate", "n:0"))
                                            .message(5, signature("serving_default", "a:0"));
        create_directories(m_folder / "saved");
        m_folder.write("saved/saved_model.pb", wire::Message().integer(1, 1).message(2, metaGraph).text());
        return m_folder / "saved";
    }

private slots:
    void anArchiveOpensAtItsFirstModelAndSaysSo() {
        for (const bool compresses : {false, true}) {
            const auto file = writeZip(m_folder / "two.task",
                                       {{"labels.txt", "cat"},
                                        {"__MACOSX/._a.pb", "?"},
                                        {"a.pb", applying("Abs")},
                                        {"parts/N.PB", applying("Neg")}},
                                       compresses);
            const CommandOutcome first = graphstepWith({"shapes", file});
            QCOMPARE(first.status, 0);
            VERIFY_CONTAINS(first.out, "a.pb");
            VERIFY_CONTAINS(first.out, "parts/N.PB");
            QCOMPARE(operatorsOf(file), QStringList{"Abs"});
            QCOMPARE(operatorsOf(file, {"--member", "parts/N.PB"}), QStringList{"Neg"});
            const CommandOutcome wrong = graphstepWith({"info", file, "--member", "b.pb"});
            QCOMPARE(wrong.status, 2);
            VERIFY_CONTAINS(wrong.errors, "parts/N.PB");
        }
    }

    void anExportDoesNotReplaceTheArchive() {
        const auto file = writeZip(m_folder / "bundle.zip", {{"a.pb", applying("Abs")}, {"n.pb", applying("Neg")}});
        const std::string before(mapFile(file).text());
        QCOMPARE(graphstepWith({"export", file, "-o", file}).status, 2);
        QCOMPARE(mapFile(file).text(), before);
        QCOMPARE(graphstepWith({"export", file, "-o", m_folder / "member.pb"}).status, 0);
        QCOMPARE(mapFile(m_folder / "member.pb").text(), applying("Abs"));
    }

    void gzipIsUnpackedOrNamedAsDamaged() {
        const auto file = writeGzip(m_folder / "model.pb.gz", applying("Neg"));
        QCOMPARE(operatorsOf(file), QStringList{"Neg"});
        const std::string packed(mapFile(file).text());
        VERIFY_REFUSED("truncated or damaged",
                       loadModel(m_folder.write("cut.pb.gz", packed.substr(0, packed.size() - 9))));
        VERIFY_REFUSED("zip archive with no", loadModel(writeZip(m_folder / "none.zip", {{"labels.txt", "cat"}})));
    }

    void aSignatureNamesTheInputsAndOutputs() {
        const auto folder = savedModel();
        const std::vector<NamedTensor> inputs{{"features", Tensor::list<float>({-1, 2})}};
        QCOMPARE(outputOf(loadModel(folder), inputs).reals(), (Reals{1, 2}));
        const Model negating = loadModel(folder / "saved_model.pb", {.part = "negate"});
        QCOMPARE(negating.graph->value(negating.graph->outputs.at(0)).name, "scores");
        QCOMPARE(outputOf(m_folder.reopened(negating, "frozen.pb"), inputs).reals(), (Reals{1, -2}));
        VERIFY_CONTAINS(graphstepWith({"info", folder, "--signature", "other"}).errors, "negate");
    }

    void textGivesTheSameGraphHoweverItIsSaved() {
        const std::string text = "\xEF\xBB\xBF# a comment\r\nnode { name: 'x' op: 'Placeholder'\r\n"
                                 "  attr { key: 'dtype' value { type: DT_FLOAT } } }\r\n"
                                 "node: < name: 'y', op: 'N' 'eg'; input: ['x'] >\r\n";
        QCOMPARE(outputOf(loadModel(m_folder.write("graph.pbtxt", text)), {{"x", Tensor::list<float>({3})}}).reals(),
                 Reals{-3});
    }
};

GRAPHSTEP_TEST(PartsTest)

}  // namespace graphstep::test

#include "parts_test.moc"
