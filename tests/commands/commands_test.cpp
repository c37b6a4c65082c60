#include "core/formats/tensors/tensor_files.h"
#include "core/ir/symbol.h"
#include "passes/rewritten_model.h"
#include "tests/support/command_line.h"
#include "tests/support/refusal.h"
#include "tests/support/suite.h"

#include <QTemporaryDir>

using namespace graphstep;

using test::CommandOutcome;
using test::graphstepWith;

class CommandsTest : public QObject {
    Q_OBJECT
    QTemporaryDir m_folder;
    std::string m_net;

    std::string path(const char* name) const { return m_folder.filePath(name).toStdString(); }

    std::string saved(const char* name, const Symbol& symbol) const {
        const Model model{.format = "onnx", .graph = std::make_shared<const Graph>(symbol.toGraph())};
        exportModel(rewrittenModel(model, Revision(inferShape(model.graph))), path(name));
        return path(name);
    }

    /// image -> conv -> act -> view, which freezes the batch.
    static Symbol network(const char* activation) {
        const Symbol image = Symbol::variable("image", {DType::Float32, Shape{Dim::symbol("batch"), 2, 4, 5}});
        const Symbol weights = Symbol::constant("weights", Tensor::of<float>({3, 2, 1, 1}, {1, 0, 0, 1, 1, -1}));
        const Symbol act =
            Symbol::functor(activation)({Symbol::functor("Conv")({image, weights}, {}, "conv")}, {}, "act");
        return Symbol::functor("Reshape")({act, Symbol::constant("target", Tensor::list(Ints{1, 60}))}, {}, "view");
    }

private slots:
    void initTestCase() { m_net = saved("net.onnx", network("Relu")); }

    void mistakesExitWithTwo() {
        const std::pair<Strings, const char*> table[] = {
            {{"shapes"}, "MODEL"},
            {{"shapes", path("absent.onnx")}, "absent.onnx"},
            {{"shapes", m_net, "--nonsense"}, "--nonsense"},
            {{"shapes", m_net, "--shape", "image"}, "--shape image: expected a name, then '='"},
            {{"shapes", m_net, "--shape", "image=1,-2"}, "negative"},
            {{"shapes", m_net, "--shape", "image=1,,2"}, "--shape image=1,,2"},
            {{"shapes", m_net, "--shape", "picture=1"}, "it takes image"},
            {{"shapes", m_net, "--dim", "batch=many"}, "whole number"},
            {{"layout", m_net, "--to", "N?"}, "--to N?"},
            {{"trace", m_net, "--pass", "run"}, "infer-shape, simplify, correct-layout or convert"},
            {{"why", m_net, "CON"}, "there is conv"},
            {{"why", m_net, "conv", "--axis", "4"}, "no axis 4"},
            {{"run", m_net, "--repeat", "0"}, "at least 1"},
            {{"run", m_net, "--dim", "batch=2"}, "view (Reshape)"},
            {{"export", m_net}, "--output"},
        };
        for (const auto& [words, cause] : table) {
            const CommandOutcome outcome = graphstepWith(words);
            VERIFY_CONTAINS(outcome.errors, cause);
            QCOMPARE(outcome.status, 2);
        }
    }

    void theWindowGetsItsFlags() {
        Invocation call;
        graphstepWith({"--shape", "a=b=max(n, 2),3", "--shape", "s=", m_net, "--pin", "Conv=NCHW", "--pass", "run",
                       "--step", "3"},
                      &call);
        QCOMPARE(call.setup.model.string(), m_net);
        QCOMPARE(call.setup.infer.shapes.at("a=b").size(), 2U);
        QVERIFY(call.setup.infer.shapes.at("s").empty());
        QCOMPARE(call.setup.layout.pins.at("Conv").text(), "NCHW");
        QVERIFY(call.setup.pass == Stage::run() && call.setup.step == 3U);
        VERIFY_CONTAINS(graphstepWith({"--help"}).out, "shapes");
    }

    void infoAndOperators() {
        const CommandOutcome info = graphstepWith({"info", m_net, "--json", "--nodes"});
        QCOMPARE(info["operators"]["Conv"].toInt(), 1);
        QCOMPARE(info["cost"]["parameters"].toInt(), 6);
        QCOMPARE(info["node_costs"][0]["activation_bytes"].toString(), "240 * batch");
        VERIFY_CONTAINS(graphstepWith({"info", m_net}).out, "image  float32  batch×2×4×5");
        VERIFY_CONTAINS(graphstepWith({"info", m_net}).out, "for image 1×2×4×5");
        VERIFY_CONTAINS(graphstepWith({"operators"}).out, "| `ConcatV2` | all | `x* concat_dim` | Concat | yes |");
    }

    void aFrozenBatchIsReportedAndFreed() {
        const CommandOutcome open = graphstepWith({"shapes", m_net, "--json"});
        QCOMPARE(CommandOutcome::spelled(open["tensors"]["act"]["shape"]), R"(["batch",3,4,5])");
        QCOMPARE(open["assumptions"][0]["text"].toString(), "view (Reshape) fixes batch at 1");
        const CommandOutcome four = graphstepWith({"shapes", m_net, "--dim", "batch=4", "--json"});
        QCOMPARE(four.status, 1);
        QCOMPARE(four["conflicts"][0]["node"].toString(), "view");
        VERIFY_CONTAINS(graphstepWith({"shapes", m_net, "--dim", "batch=4"}).out, "of the constant target");
        QCOMPARE(graphstepWith({"export", m_net, "--free", "batch", "-o", path("free.onnx")}).status, 0);
        const CommandOutcome run = graphstepWith({"run", path("free.onnx"), "--dim", "batch=4", "--json"});
        QCOMPARE(CommandOutcome::spelled(run["tensors"]["view"]["shape"]), "[4,60]");
        QCOMPARE(run["seeded_inputs"][0].toString(), "image");
    }

    void whyAndTrace() {
        QCOMPARE(graphstepWith({"why", m_net, "act", "--axis", "-1", "--json"})["steps"][0]["text"].toString(),
                 "5 is axis 3 of the input image");
        QCOMPARE(graphstepWith({"trace", m_net, "--pass", "infer-shape", "--json"})["steps"][1]["node"].toString(),
                 "act");
        VERIFY_CONTAINS(graphstepWith({"trace", m_net, "--pass", "correct-layout", "--to", "nhwc"}).out, "NHWC");
    }

    void layoutVerifiesAndWrites() {
        const CommandOutcome layout =
            graphstepWith({"layout", m_net, "--to", "NHWC", "--verify", "-o", path("nhwc.onnx"), "--json"});
        QCOMPARE(layout.status, 0);
        QCOMPARE(layout["layouts"]["conv"].toString(), "NHWC");
        QCOMPARE(layout["transforms"][0]["from"].toString(), "NCHW");
        QCOMPARE(layout["verification"]["outcome"].toString(), "equal");
        const CommandOutcome diff = graphstepWith({"diff", m_net, path("nhwc.onnx"), "--json"});
        QCOMPARE(diff.status, 0);
        QVERIFY(diff["first_divergence"].isNull() && !diff["changes"].toArray().empty());
        QCOMPARE(graphstepWith({"layout", m_net, "--to", "NHWC", "--pin", "Conv=NCHW", "--json"})["layouts"]["conv"]
                     .toString(),
                 "NCHW");
    }

    void runFindsTheFirstNan() {
        const std::string model = saved("root.onnx", network("Sqrt"));
        const CommandOutcome plain = graphstepWith({"run", model});
        QCOMPARE(plain.status, 0);
        VERIFY_CONTAINS(plain.out, "The first NaN is in act, from act (Sqrt). The NaN is made here");
        const CommandOutcome stopped = graphstepWith({"run", model, "--all", "--stop-on-nan", "--json"});
        QCOMPARE(stopped.status, 1);
        QCOMPARE(stopped["first_nan"].toString(), "act");
        QCOMPARE(stopped["tensors"].toObject().keys(), (QStringList{"act", "conv"}));
    }

    void savedTensorsAreComparedAndReproduced() {
        const std::string other = saved("other.onnx", network("Abs"));
        QCOMPARE(graphstepWith({"run", other, "--all", "--tensor", "image", "-o", path("device.npz")}).status, 0);
        QCOMPARE(readTensors(path("device.npz")).size(), 4U);
        QCOMPARE(graphstepWith({"run", other, "--all", "--memory", "0", "-o", path("tight.npz")}).status, 0);
        QVERIFY(readTensor(path("tight.npz"), "act") == readTensor(path("device.npz"), "act"));
        const CommandOutcome diff =
            graphstepWith({"diff", m_net, path("device.npz"), "-o", path("node.onnx"), "--json"});
        QCOMPARE(diff.status, 1);
        QCOMPARE(diff["first_divergence"].toString(), "act");
        const CommandOutcome again =
            graphstepWith({"run", path("node.onnx"), "--inputs", path("node.inputs.npz"), "--json"});
        QCOMPARE(again["tensors"]["act"]["min"].toDouble(-1), 0.0);
        QVERIFY(again["seeded_inputs"].toArray().empty());
        VERIFY_CONTAINS(graphstepWith({"diff", m_net, other}).out, "operator: Relu → Abs");
    }

    void exportCutsOutAPart() {
        QCOMPARE(graphstepWith({"export", m_net, "--from", "conv", "--until", "act", "-o", path("part.onnx")}).status,
                 0);
        const CommandOutcome info = graphstepWith({"info", path("part.onnx"), "--json"});
        QCOMPARE(info["operators"].toObject().keys(), QStringList{"Relu"});
        QCOMPARE(CommandOutcome::spelled(info["inputs"][0]["shape"]), R"(["batch",3,4,5])");
    }

    void wideLettersKeepColumnsAligned() {
        const Symbol input = Symbol::variable("画像", Fact::of(DType::Float32, {1}));
        const std::string table = graphstepWith({"shapes", saved("wide.onnx", Symbol::functor("Relu")({input}))}).out;
        const auto bytesBeforeType = [&](std::size_t type) { return type - table.rfind('\n', type); };
        // Each of the two letters takes three bytes and two columns.
        QCOMPARE(bytesBeforeType(table.find("float32")), bytesBeforeType(table.rfind("float32")) + 2);
    }

    void oddNamesStayPlainText() {
        const std::string model = saved(
            "odd.onnx", Symbol::functor("Relu")({Symbol::variable("a\xff\"\x1b[2J", Fact::of(DType::Float32, {1}))}));
        QVERIFY(graphstepWith({"shapes", model, "--json"})["tensors"].toObject().contains(
            QString::fromUtf8("a\uFFFD\"\x1b[2J")));
        VERIFY_CONTAINS(graphstepWith({"shapes", model}).out, "\\x1b[2J");
    }
};

GRAPHSTEP_TEST(CommandsTest)
#include "commands_test.moc"
