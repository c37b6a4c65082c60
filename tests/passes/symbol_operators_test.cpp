#include "core/ir/error.h"
#include "core/runtime/executor.h"
#include "passes/infer_shape.h"
#include "tests/passes/symbol_fixture.h"
#include "tests/support/suite.h"

#include <cmath>

using namespace graphstep;

class SymbolOperatorsTest : public QObject {
    Q_OBJECT

private slots:
    void shapes_data() {
        QTest::addColumn<QString>("dialect");
        QTest::addColumn<QString>("lines");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* dialect, const QString& shape, const QString& lines, const char* expected) {
            const QString key = dialect == QString("mxnet") ? "__shape__" : "shape";
            QTest::newRow(qPrintable(lines))
                << dialect << QString("x = null %1=(%2); %3").arg(key, shape, lines) << expected;
        };
        row("mxnet", "2,4,9,9", "y = Convolution x w b kernel=(3L,3L) num_filter=6 num_group=2 stride=[2,2]",
            "y=2×6×4×4 w=6×2×3×3 b=6");
        row("mxnet", "2,9,9,4", "y = Convolution x w kernel=(3,1) num_filter=6 no_bias=1 layout=NHWC",
            "y=2×7×9×6 w=6×3×1×4");
        row("mxnet", "1,4,5,5", "y = Deconvolution x w kernel=(4,4) num_filter=2 stride=(2,2) pad=(1,1) adj=(1,0)",
            "y=1×2×11×10 w=4×2×4×4");
        row("mxnet", "1,1,8,8", "y = Pooling x kernel=(3,3) stride=(2,2) pooling_convention=full", "y=1×1×4×4");
        row("mxnet", "2,3,4", "f = FullyConnected x w b num_hidden=5; y = SoftmaxOutput f label",
            "w=5×12 y=2×5 label=2");
        row("mxnet", "2,3,4,5", "y = SoftmaxOutput x label multi_output=True", "label=2×20");
        row("mxnet", "6,4,2", "y = Reshape x shape=(4294967295,0) reverse=True", "y=24×2");
        row("mxnet", "6,4,2", "y = Reshape x target_shape=(1,0) keep_highest=True", "y=6×8");
        row("mxnet", "2,3,4", "y = SliceChannel x num_outputs=3 squeeze_axis=1", "y:2=2×4");
        row("mxnet", "7,3,5",
            "s = _zeros shape=(4,0,6); y = RNN x p s mode=gru state_size=6 num_layers=2 bidirectional=True",
            "s=4×3×6 y=7×3×12 p=1188");
        row("mxnet", "1,3,4,5", "y = _contrib_MultiBoxPrior x sizes=(0.1,0.2) ratios=(1,2,0.5)", "y=1×80×4");
        row("mxnet", "1,3,4,5", "y = UpSampling x w scale=3 sample_type=bilinear num_filter=3",
            "y=1×3×12×15 w=3×1×5×5");
        row("nnvm", "1,2,9,9,4",
            "y = conv2d x w b channels=16 kernel_size=[3,3] layout=NCHW4c kernel_layout=OIHW4i8o out_layout=NCHW8c",
            "y=1×2×7×7×8 w=2×2×3×3×4×8 b=2×8");
        row("nnvm", "2,6", "y = split x indices_or_sections=2; z = split x indices_or_sections=[2]", "y:1=2×3 z:1=2×4");
        row("nnvm", "2,6", "y = expand_dims x axis=-1 num_newaxis=2; z = sum x axis=()", "y=2×6×1×1 z=1");
        row("nnvm", "2,6", "y = pad x pad_width=((0,1),(2,3))", "y=3×11");
        row("nnvm", "2,3,4", "y = dense x w units=5 use_bias=False; z = batch_norm y g b m v axis=2", "w=5×4 z:2=5");
    }

    void shapes() {
        QFETCH(QString, dialect);
        QFETCH(QString, lines);
        QFETCH(QString, expected);
        const GraphPtr graph = test::symbolModel(dialect, lines).graph;
        const Revision inferred(inferShape(graph));
        for (const Problem& problem : inferred.history().problems()) QFAIL(problem.message.c_str());
        for (const QString& item : expected.split(' '))
            QCOMPARE(inferred.fact(graph->findValue(item.section('=', 0, 0).toStdString())).shapeText().c_str(),
                     item.section('=', 1));
    }

    void results_data() {
        QTest::addColumn<QString>("lines");
        QTest::addColumn<Reals>("expected");
        const auto row = [](const char* lines, const Reals& expected) { QTest::newRow(lines) << lines << expected; };
        // x is ((1, -2, 3), (4, 5, -6)).
        row("y = LeakyReLU x", {1, -0.5, 3, 4, 5, -1.5});
        row("y = _rminus_scalar x scalar=1", {0, 3, -2, -3, -4, 7});
        row("y = _greater_scalar x scalar=3", {0, 0, 0, 1, 1, 0});
        row("y = LinearRegressionOutput x label", {1, -2, 3, 4, 5, -6});
        row("flat = Reshape label shape=(-1,); y = MAERegressionOutput x flat", {1, -2, 3, 4, 5, -6});
        row("o = _ones shape=(3,); g = _mul_scalar o scalar=9; y = BatchNorm x g o o o eps=3",
            {1, -0.5, 2, 2.5, 3, -2.5});
        row("y = slice x begin=(1,None) end=(None,None) step=(1,-2)", {-6, 4});
        row("y = repeat x repeats=2 axis=0", {1, -2, 3, 1, -2, 3, 4, 5, -6, 4, 5, -6});
        row("y = stack x x axis=1 num_args=2", {1, -2, 3, 1, -2, 3, 4, 5, -6, 4, 5, -6});
        row("y = topk x k=2", {2, 0, 1, 0});
        row("i = argmin x axis=1; y = pick x i", {-2, -6});
        row("n = _arange start=1 stop=3; y = SequenceMask x n use_sequence_length=1 axis=1 value=9",
            {1, 9, 9, 4, 5, 9});
        row("y = smooth_l1 x scalar=0.5", {0.125, 0.5, 1.125, 2, 3, 4});
        row("s = _ones shape=(0,3); y = elemwise_add x s", {2, -1, 4, 5, 6, -5});
        row("i = Reshape x shape=(1,1,2,3); y = _contrib_AdaptiveAvgPooling2D i output_size=(1,2)", {2, 0});
        // With all parameters 1, each step is relu(the sum of its features + the state + 2).
        row("t = expand_dims x axis=1; p = _ones shape=(6,); s = _zeros shape=(1,0,1); y = RNN t p s mode=rnn_relu "
            "state_size=1 num_layers=1",
            {4, 9});
        // Rows (0, 1, 2, 3, 4, 5) and (6 … 11): the boxes do not meet, and the second has the better score.
        row("r = _arange start=12; b = Reshape r shape=(2,6); y = _contrib_box_nms b topk=1",
            {6, 7, 8, 9, 10, 11, -1, -1, -1, -1, -1, -1});
    }

    void results() {
        QFETCH(QString, lines);
        QFETCH(Reals, expected);
        const GraphPtr graph = test::symbolModel("mxnet", lines).graph;
        std::vector<NamedTensor> inputs;
        if (graph->findValue("x")) inputs.push_back({"x", Tensor::of<float>({2, 3}, {1, -2, 3, 4, 5, -6})});
        try {
            const Reals found = Executor(graph, inputs).tensor(graph->outputs[0]).reals();
            QVERIFY2(std::ranges::equal(found, expected, [](double a, double b) { return std::abs(a - b) < 1e-6; }),
                     textOf(found).c_str());
        } catch (const Error& error) {
            QFAIL(error.what());
        }
    }
};

GRAPHSTEP_TEST(SymbolOperatorsTest)
#include "symbol_operators_test.moc"
