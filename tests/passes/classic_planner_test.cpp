#include "core/ir/error.h"
#include "core/ops/layers.h"
#include "core/runtime/executor.h"
#include "core/runtime/inputs.h"
#include "passes/correct_layout.h"
#include "passes/infer_shape.h"
#include "passes/layout/transforms.h"
#include "passes/rewritten_model.h"
#include "tests/passes/symbol_fixture.h"
#include "tests/support/suite.h"

#include "passes/inputs/complete_inputs.h"
#include <set>

using namespace graphstep;

namespace {

/// `given` is such as "x=NHWC y=C"; `to=NHWC` asks the operators.
Revision classicRun(const Model& model, const QString& given) {
    LayoutOptions options{.planner = Planner::Classic};
    for (const QString& item : given.split(' ', Qt::SkipEmptyParts)) {
        const std::string name = item.section('=', 0, 0).toStdString();
        (name == "to" ? options.to : options.inputs[name]) = Layout(item.section('=', 1).toStdString());
    }
    return Revision(correctLayout(Revision(inferShape(model.graph)), options));
}

QString transformNames(const Revision& revision) {
    QStringList names;
    for (const TransformInfo& transform : listTransforms(revision))
        names.append(revision.node(transform.node).name.c_str());
    return names.join(' ');
}

}  // namespace

class ClassicPlannerTest : public QObject {
    Q_OBJECT

private slots:
    void runs_data() {
        for (const char* column : {"dialect", "lines", "runs", "transforms", "output", "problem"})
            QTest::addColumn<QString>(column);
        // Runs are parted by |, and the rest describes the last one.
        const auto row = [](const char* name, const QString& lines, const char* runs, const char* transforms,
                            const char* output, const char* problem = "") {
            const bool mxnet = QString(name).startsWith("mxnet");
            QTest::newRow(name) << (mxnet ? "mxnet" : "nnvm")
                                << QString("x = null %1=(1,8,4,6); ").arg(mxnet ? "__shape__" : "shape") + lines << runs
                                << transforms << output << problem;
        };
        const QString conv = "c = conv2d x w b channels=8 kernel_size=(1,1)";
        row("labels insert nothing", conv, "", "", "NCHW 1×8×4×6");
        row("each edge has its own", conv + "; d = max_pool2d x pool_size=(1,1); y = elemwise_add c d", "x=NHWC",
            "x_NCHW x_NCHW", "NCHW 1×8×4×6");
        row("right becomes left", conv + "; y = elemwise_add x c", "x=NHWC", "x_NCHW c_NHWC", "NHWC 1×4×6×8");
        row("transforms chain", conv, "|x=NHWC|x=NCHW4c", "x_NHWC", "NCHW 1×8×4×6");
        row("a first run does not pin", "y = flatten x", "x=NHWC", "", "__undef__ 1×192");
        row("a second run does", "y = flatten x", "x=NCHW|x=NHWC", "x_NCHW", "__undef__ 1×192");
        row("pooling keeps blocks", "y = max_pool2d x pool_size=(2,2)", "|x=NCHW4c", "", "NCHW4c 1×2×3×5×4");
        row("batch norm", "y = batch_norm x g b m v", "x=NCHW|x=NCHW4c", "g_C4c b_C4c m_C4c v_C4c", "NCHW4c 1×2×4×6×4");
        row("broadcast", "s = null shape=(8,1,1); y = broadcast_mul s x", "x=NCHW s=CHW|x=NHWC", "s_HWC",
            "NHWC 1×4×6×8");
        row("transpose", "y = transpose x axes=(0,2,3,1)", "x=NCHW|x=NCHW2c", "x_NCHW", "NHWC 1×4×6×8");
        row("shapes after a needed transform", conv + "; y = conv2d c v a channels=2 kernel_size=(3,1) layout=NHWC", "",
            "c_NHWC", "NHWC 1×2×6×2");
        row("softmax keeps its axis", "y = softmax x axis=0", "x=NCHW|x=NHWC", "", "NHWC 1×4×6×8");
        row("softmax would change", "y = softmax x", "x=NCHW|x=NHWC", "x_NCHW", "NCHW 1×8×4×6", "changes its result");
        row("no rule would change", "y = flip x axis=1", "x=NCHW|x=NHWC", "x_NCHW", "__undef__ 1×8×4×6",
            "changes its result");
        row("a false label", conv + "; z = null shape=(1,8,4,6); y = elemwise_add x z", "x=NHWC", "x_NCHW z_NHWC",
            "NHWC 1×4×6×8", "would label 'z'");
        row("impossible broadcast", "s = null shape=(1,6); y = broadcast_add x s", "x=NCHW s=NC", "",
            "__undef__ 1×8×4×6", "cannot be lined up");
        row("impossible transform", conv, "x=ABCD", "", "NCHW 1×8×4×6", "no transform converts");
        row("unlike parts", "z = null shape=(1,8,4,6); y = concatenate x z", "x=NCHW z=NHWC", "", "__undef__ 1×16×4×6",
            "does not make them agree");
        const QString net =
            "r = relu x; c = Convolution r w kernel=(1,1) num_filter=8 no_bias=1; a = sigmoid c; y = Flatten a";
        row("mxnet as written", net, "x=NHWC", "r_NCHW", "__undef__ 1×192");
        row("mxnet asked for NHWC", net, "to=NHWC", "r_NHWC w_OHWI a_NCHW", "__undef__ 1×192");
    }

    void runs() {
        QFETCH(QString, dialect);
        QFETCH(QString, lines);
        QFETCH(QString, runs);
        QFETCH(QString, transforms);
        QFETCH(QString, output);
        QFETCH(QString, problem);
        Model model = test::symbolModel(dialect, lines);
        Revision last;
        for (const QString& given : runs.split('|')) {
            last = classicRun(model, given);
            model = test::reloaded(rewrittenModel(model, last));
        }
        QCOMPARE(transformNames(last), transforms);
        QCOMPARE((last.layout(last.outputs()[0]).text() + " " + last.fact(last.outputs()[0]).shapeText()).c_str(),
                 output);
        const auto& problems = last.history().problems();
        QCOMPARE(problems.size(), problem.isEmpty() ? 0 : 1);
        if (!problem.isEmpty())
            QVERIFY2(QString(problems[0].message.c_str()).contains(problem), problems[0].message.c_str());
    }

    void blocksAreRefusedInMxnet() {
        const Model model = test::symbolModel("mxnet", "x = null __shape__=(1,8,4,6); y = Pooling x kernel=(2,2)");
        try {
            test::reloaded(rewrittenModel(model, classicRun(model, "x=NCHW4c")));
            QFAIL("it was exported");
        } catch (const Error& error) {
            QVERIFY2(QString(error.what()).contains("'x_NCHW'") && QString(error.what()).contains(".graph.json"),
                     error.what());
        }
    }

    void theExampleMeetsEveryBranchAndKeepsItsResults() {
        const Model model = loadModel(std::filesystem::path(GRAPHSTEP_EXAMPLES) / "classic.json");
        const Revision done = classicRun(model, "image=NCHW4c");
        std::set<int> lines;
        for (std::size_t step = 1; step <= done.step().index(); ++step)
            lines.insert(done.at(StepId(step)).describe().line);
        QCOMPARE(lines, (std::set{0, 6, 7, 8, 9}));

        const GraphPtr after = test::reloaded(rewrittenModel(model, done)).graph;
        QVERIFY(inferShape(after)->problems().empty());
        const Tensor image = completeInputs(model.graph, {}).tensors.at(0).tensor;
        Executor original(model.graph, {{"image", image}});
        Executor rewritten(after, {{"image", relaid(image, {Layout("NCHW"), Layout("NCHW4c")})}});
        for (std::size_t index = 0; index < after->outputs.size(); ++index)
            QVERIFY(std::ranges::equal(original.tensor(model.graph->outputs[index]).reals(),
                                       rewritten.tensor(after->outputs[index]).reals(),
                                       [](double a, double b) { return std::abs(a - b) < 1e-5; }));
    }
};

GRAPHSTEP_TEST(ClassicPlannerTest)
#include "classic_planner_test.moc"
