#include "core/ir/error.h"
#include "passes/correct_layout.h"
#include "tests/support/suite.h"
#include "tests/views/canvas/desk.h"
#include "tests/views/canvas/sketch.h"
#include "views/canvas/scene_painter.h"

#include "views/canvas/picture.h"
#include <QBuffer>
#include <QPainter>
#include <QSvgGenerator>

#include <QDir>
#include <QPointingDevice>

using namespace graphstep;
using test::Desk;
using test::Sketch;

namespace {

/// x → a → {b, c} → sum, with a weight on b.
Sketch diamond() {
    Sketch sketch;
    const ValueId a = sketch.add("Relu", "a", {sketch.input("x")});
    const ValueId scale = sketch.graph.addWeight("scale", Weight::holding(Tensor::zeros(DType::Float32, {3, 1, 1})));
    const ValueId b = sketch.add("Mul", "b", {a, scale});
    sketch.graph.outputs = {sketch.add("Add", "sum", {b, sketch.add("Tanh", "c", {a})})};
    return sketch;
}

/// Step 1 puts a transform before b, and step 2 takes c out.
void rewriteDiamond(const std::shared_ptr<History>& history) {
    const Graph& graph = *history->base();
    const auto rewire = [&](const char* reader, int port, ValueId value) {
        Node node = graph.node(graph.findNode(reader));
        node.inputs[port] = value;
        history->setNode(graph.findNode(reader), node);
    };
    history->beginStep({.kind = Step::Kind::Inserted, .node = graph.findNode("b")});
    const ValueId moved = history->addValue({.name = "moved", .producer = NodeId(history->nodeCount())});
    history->addNode({.name = "transform",
                      .inputs = {graph.findValue("a")},
                      .outputs = {moved},
                      .source = std::make_shared<Source>(Source{.type = "Transpose"}),
                      .transform = LayoutChange{Layout("NCHW"), Layout("NHWC")}});
    history->setFact(moved, Fact::of(DType::Float32, {1, 8, 8, 3}));
    history->setLayout(moved, Layout("NHWC"));
    rewire("b", 0, moved);

    history->beginStep({.kind = Step::Kind::Removed, .node = graph.findNode("c")});
    Node removed = graph.node(graph.findNode("c"));
    removed.removed = true;
    history->setNode(graph.findNode("c"), removed);
    rewire("sum", 1, graph.findValue("a"));
}

Sketch layers(int count, bool named) {
    Sketch sketch;
    sketch.addLayers(count, named);
    return sketch;
}

}  // namespace

class CanvasTest : public QObject {
    Q_OBJECT
private slots:
    void selectsByMouse() {
        Desk desk(diamond().analysis());
        desk.click(desk.rectOf("b").center());
        QCOMPARE(desk.cursor.selection(), desk.node("b"));
        desk.click(desk.rectOf("a").center() - QPointF(0, desk.rectOf("a").height() / 2 + 8));
        QCOMPARE(desk.cursor.selection(), desk.value("x"));

        const QRectF label = desk.canvas.viewRectOf(desk.value("a"));
        const double offset = canvas::TypeFaces().label.width("1×3×") + 3;
        desk.click({label.left() + offset * desk.canvas.camera().zoom(), label.center().y()});
        QCOMPARE(desk.cursor.selection(), desk.value("a"));
        QCOMPARE(desk.cursor.question(), (DimChoice{desk.value("a").value, 2}));

        const QRectF before = desk.rectOf("a");
        QTest::mousePress(&desk.canvas, Qt::LeftButton, {}, {10, 300});
        QTest::mouseMove(&desk.canvas, {50, 330});
        QTest::mouseRelease(&desk.canvas, Qt::LeftButton, {}, {50, 330});
        QCOMPARE(desk.rectOf("a"), before.translated(40, 30));
        QCOMPARE(desk.cursor.selection(), desk.value("a"));
        desk.click({5, 300});
        QVERIFY(desk.cursor.selection().empty());
    }
    void zoomsAroundThePointer() {
        Desk desk(diamond().analysis());
        const QRectF before = desk.rectOf("a");
        QWheelEvent wheel(before.center(), {}, {}, {0, 240}, {}, Qt::ControlModifier, Qt::NoScrollPhase, false);
        QCoreApplication::sendEvent(&desk.canvas, &wheel);
        QVERIFY(desk.rectOf("a").width() > 1.4 * before.width());
        QVERIFY(QLineF(desk.rectOf("a").center(), before.center()).length() < 2);
        desk.command("actualSize");
        QCOMPARE(desk.canvas.camera().zoom(), 1.0);
    }
    void followsATrackpad() {
        Desk desk(diamond().analysis());
        const QPointingDevice* pad = QPointingDevice::primaryPointingDevice();
        const QRectF before = desk.rectOf("a");
        const auto gesture = [&](Qt::NativeGestureType type, double value, QPointF delta) {
            QNativeGestureEvent event(type, pad, 2, before.center(), before.center(), before.center(), value, delta);
            QCoreApplication::sendEvent(&desk.canvas, &event);
        };
        gesture(Qt::ZoomNativeGesture, 0.5, {});
        QCOMPARE(desk.rectOf("a").size(), 1.5 * before.size());
        QVERIFY(QLineF(desk.rectOf("a").center(), before.center()).length() < 2);
        gesture(Qt::ZoomNativeGesture, -1, {});
        QVERIFY(desk.canvas.camera().zoom() > 0);
        desk.command("actualSize");

        const QRectF start = desk.rectOf("a");
        gesture(Qt::PanNativeGesture, 0, {12, -30});
        QCOMPARE(desk.rectOf("a"), start.translated(12, -30));
        QWheelEvent twoFingers(before.center(), {}, {-5, 9}, {-10, 18}, {}, {}, Qt::ScrollUpdate, false);
        QCoreApplication::sendEvent(&desk.canvas, &twoFingers);
        QCOMPARE(desk.rectOf("a"), start.translated(7, -21));
    }
    void walksAlongEdges() {
        Desk desk(diamond().analysis());
        const std::vector<std::tuple<Qt::Key, Qt::KeyboardModifiers, Selection>> walk{
            {Qt::Key_Down, {}, desk.value("x")},  {Qt::Key_Down, {}, desk.node("a")},
            {Qt::Key_Down, {}, desk.node("b")},   {Qt::Key_Right, {}, desk.node("c")},
            {Qt::Key_Right, {}, desk.node("c")},  {Qt::Key_Down, Qt::ShiftModifier, desk.value("c")},
            {Qt::Key_Down, {}, desk.node("sum")}, {Qt::Key_Down, {}, desk.value("sum")},
            {Qt::Key_Up, {}, desk.node("sum")},   {Qt::Key_Escape, {}, {}}};
        for (const auto& [key, modifiers, expected] : walk) {
            desk.press(key, modifiers);
            QCOMPARE(desk.cursor.selection(), expected);
        }
    }
    void movesNothingWhileTransformsComeAndGo() {
        Desk desk(diamond().analysis(rewriteDiamond));
        const auto places = [&] { return QList{desk.rectOf("a"), desk.rectOf("b"), desk.rectOf("sum")}; };
        const QList<QRectF> before = places();
        QVERIFY(desk.texts().contains("B 3×1×1"));
        desk.cursor.setStage(layoutPass());
        const QPointF slot = desk.rectOf("transform").center();
        for (const int step : {0, 1, 2, 1, 0}) {
            desk.stepTo(StepId(step));
            QCOMPARE(places(), before);
            QCOMPARE(desk.texts().contains("+ NCHW → NHWC"), step >= 1);
            QCOMPARE(desk.texts().contains("1×8×8×3"), step >= 1);
            QCOMPARE(desk.texts().contains("Tanh"), step < 2);
            // Before the transform exists, its input runs straight through its place.
            desk.click(slot);
            QCOMPARE(desk.cursor.selection(), step >= 1 ? desk.node("transform") : desk.value("a"));
        }
        QCOMPARE(desk.canvas.scene()->edges.size(), 7);
    }
    void followsOnlyWhatLeavesTheView() {
        Desk desk(layers(8, false).analysis());
        const History& shapes = *desk.document.analysis().histories.front();
        const QPointF start = desk.canvas.camera().centre();
        desk.stepTo(shapes.firstVisit(desk.node("n1").node));
        QCOMPARE(desk.canvas.camera().centre(), start);
        QCOMPARE(desk.fillOf("n0"), Theme::current().surface);
        QVERIFY(desk.fillOf("n2") != Theme::current().surface);
        QVERIFY(desk.texts().contains("faded: not reached yet"));
        desk.stepTo(shapes.firstVisit(desk.node("n30").node));
        QVERIFY(desk.comesIntoView("n30"));
    }
    void opensOnTheFirstConflict() {
        Sketch sketch = layers(60, true);
        const ValueId wrong =
            sketch.add("Add", "head/mix/wrong", {sketch.graph.outputs[0], sketch.input("other", {5})});
        sketch.graph.outputs = {sketch.add("Relu", "head/mix/b", {sketch.add("Relu", "head/mix/a", {wrong})})};
        Desk desk(sketch.analysis());
        QVERIFY(desk.hasOwnBox("head/mix/wrong"));
        QVERIFY(desk.comesIntoView("head/mix/wrong"));
        QCOMPARE(desk.fillOf("head/mix/wrong"), Theme::current().problemFill);
        desk.command("foldAll");
        QVERIFY(desk.texts().contains("1 problem"));
    }
    void opensOnAnUnknownOperator() {
        for (const int count : {20, 60}) {
            Sketch sketch = layers(count, true);
            sketch.graph.outputs = {sketch.add("Unheard", "layers.59/odd", sketch.graph.outputs)};
            const Desk desk(sketch.analysis());
            QVERIFY(desk.hasOwnBox("layers.59/odd") && desk.comesIntoView("layers.59/odd"));
        }
    }
    void restoresFoldsInAChangedModel() {
        Desk desk(layers(80, true).analysis());
        QCOMPARE(desk.canvas.foldState(), QStringList());
        desk.cursor.reveal(desk.node("layers.7/out"));
        desk.settle();
        const QStringList state = desk.canvas.foldState();
        desk.stepTo(desk.document.analysis().inferred().history().firstVisit(desk.node("layers.40/sum").node));
        QCOMPARE(desk.canvas.foldState(), state);

        Sketch longer = layers(80, true);
        longer.graph.outputs = {longer.add("Tanh", "last", longer.graph.outputs)};
        Desk other(diamond().analysis());
        other.document.publish(longer.analysis(), true);
        other.canvas.restoreFolds(state + QStringList{"open /gone"});
        other.settle();
        QVERIFY(other.hasOwnBox("layers.7/out") && !other.hasOwnBox("layers.8/out"));
        other.command("unfoldAll");
        QCOMPARE(other.canvas.foldState().size(), 1);
        desk.canvas.restoreFolds(other.canvas.foldState());
        desk.settle();
        QVERIFY(desk.hasOwnBox("layers.8/out"));
    }
    void foldsRepeats_data() {
        QTest::addColumn<bool>("named");
        QTest::addColumn<QString>("title");
        QTest::newRow("scopes") << true << "layers.0–79";
        QTest::newRow("no names") << false << "Tanh, Sigmoid, Relu +2";
    }
    void foldsRepeats() {
        QFETCH(bool, named);
        QFETCH(QString, title);
        Desk desk(layers(80, named).analysis());
        QCOMPARE(desk.canvas.scene()->boxes.size(), 4);
        QVERIFY(desk.texts().contains(title) && desk.texts().contains("×80") && desk.texts().contains("400 nodes"));

        const char* first = named ? "layers.0/attend/scores" : "n0";
        const QRectF closed = desk.rectOf(first);
        desk.doubleClick(closed.center());
        QCOMPARE(desk.canvas.scene()->boxes.size(), 83);
        QVERIFY(std::abs(desk.rectOf(first).top() - closed.top()) <= 1);
        desk.click(desk.canvas.camera().toView(desk.canvas.scene()->frameTitleRect(0).center()));
        QCOMPARE(desk.canvas.scene()->boxes.size(), 4);

        desk.open(layers(30, named).analysis(), true);
        QCOMPARE(desk.canvas.scene()->boxes.size(), 153);
    }
    void beginsARepeatWhereFewestEdgesAreCut() {
        Sketch sketch;
        ValueId last = sketch.add("Add", "sum", {sketch.input("x"), sketch.input("y")});
        for (int i = 0; i < 70; ++i)
            last = sketch.add("Add", "sum", {last, sketch.add("Relu", "b", {sketch.add("Tanh", "a", {last})})});
        sketch.graph.outputs = {last};
        QVERIFY(Desk(sketch.analysis()).texts().contains("Tanh, Relu, Add"));
    }
    void flowsFromLeftToRight() {
        Desk desk(layers(2, true).analysis());
        desk.command("sideways");
        desk.command("fit");
        const QRectF first = desk.rectOf("layers.0/out");
        const QRectF second = desk.rectOf("layers.1/out");
        QVERIFY(second.left() > first.right() && std::abs(second.top() - first.top()) < 1 &&
                first.width() > first.height());
        desk.click(first.center());
        QVERIFY(desk.cursor.selection() == desk.node("layers.0/out"));
        desk.press(Qt::Key_Right);
        QVERIFY(desk.cursor.selection() == desk.node("layers.1/attend/scores"));
    }
    void anOverviewKeepsLabelsOfReadableSize() {
        Desk desk(layers(30, true).analysis());
        const canvas::Scene& scene = *desk.canvas.scene();
        for (const double zoom : {0.3, 0.02}) {
            QBuffer picture;
            QSvgGenerator svg;
            svg.setOutputDevice(&picture);
            QPainter painter(&svg);
            painter.scale(zoom, zoom);
            paintScene(painter, scene, {.at = Revision(scene.structure->history)}, {}, scene.bounds(), zoom);
            painter.end();
            QVERIFY(picture.data().contains(zoom < 0.1 ? ">layers.1" : ">Tanh<"));
            const QByteArray beforeText = picture.data().left(picture.data().indexOf("<text"));
            QVERIFY(beforeText.mid(beforeText.lastIndexOf("transform=")).startsWith("transform=\"matrix(1,0,0,1,"));
        }
    }
    void shortNamesStayDistinct() {
        const canvas::TypeFace face(11, QFont::Normal);
        QSet<QString> shown;
        for (const char* layer : {"layer.1", "layer.11"})
            for (const char* part :
                 {"attention/output/dense", "intermediate/dense", "output/dense", "attention/self/query"})
                shown << face.fittedPath(QString("bert/encoder/%1/%2").arg(layer, part), 120);
        QCOMPARE(shown.size(), 8);
    }
    void opensTheWayToTheCurrentNode() {
        Desk desk(layers(80, true).analysis());
        const auto stepToNode = [&](const char* name) {
            desk.stepTo(desk.document.analysis().inferred().history().firstVisit(desk.node(name).node));
        };
        stepToNode("layers.40/attend/masked");
        QVERIFY(desk.hasOwnBox("layers.40/attend/masked") && desk.comesIntoView("layers.40/attend/masked"));
        stepToNode("layers.41/sum");
        QVERIFY(desk.hasOwnBox("layers.41/sum") && !desk.hasOwnBox("layers.40/sum"));

        desk.cursor.reveal(desk.node("layers.7/out"));
        desk.settle();
        QVERIFY(desk.comesIntoView("layers.7/out"));
        desk.open(layers(80, true).analysis(), false);
        QVERIFY(desk.hasOwnBox("layers.7/out") && desk.comesIntoView("layers.7/out"));
        desk.command("closeGroup");
        QVERIFY(!desk.hasOwnBox("layers.7/out"));
    }
    void followsAStubToItsSource() {
        Desk desk(layers(80, true).analysis());
        desk.command("unfoldAll");
        desk.cursor.reveal(desk.node("layers.70/attend/masked"));
        const canvas::Scene& scene = *desk.canvas.scene();
        const int edge = scene.edgesInto[scene.boxOf(scene.structure->itemOf(desk.cursor.selection().node))][1];
        QVERIFY(scene.placed.edges[edge].tag >= 0);
        desk.doubleClick(
            desk.canvas.camera().toView(canvas::toQRect(scene.placed.tags[scene.placed.edges[edge].tag]).center()));
        QCOMPARE(desk.cursor.selection(), desk.value("mask"));
        QVERIFY(QRectF(desk.canvas.rect()).contains(desk.canvas.viewRectOf(desk.value("mask"))));
    }
    void bundlesTheManyTensorsBetweenGroups() {
        Sketch sketch = layers(50, true);
        std::vector<ValueId> parts(12);
        for (ValueId& part : parts) part = sketch.add("Relu", "fan/part", {sketch.graph.outputs[0]});
        for (ValueId& part : parts) part = sketch.add("Tanh", "join/part", {part});
        sketch.graph.outputs = {sketch.add("Sum", "join/sum", parts)};
        Desk desk(sketch.analysis());
        QVERIFY(desk.texts().contains("12 tensors"));
        QCOMPARE(desk.canvas.scene()->edges.size(), 5);

        // A bundle may end at a node too, and tells what it holds.
        desk.cursor.reveal(desk.node("join/sum"));
        desk.settle();
        QVERIFY(desk.hasOwnBox("join/sum") && desk.texts().filter("tensors").isEmpty());
        sketch.graph.node(desk.node("join/sum").node).name = "total";
        desk.open(sketch.analysis(), true);
        QVERIFY(desk.hasOwnBox("total"));
        QCOMPARE(desk.texts().count("12 tensors"), 2);
        const canvas::Scene& scene = *desk.canvas.scene();
        const auto edges = scene.edgesInto[scene.boxOf(scene.structure->itemOf(desk.node("total").node))];
        QCOMPARE(edges.size(), 1);
        const QPointF label =
            desk.canvas.camera().toView(canvas::toQRect(scene.output(scene.edges[edges[0]].port).label).center());
        QCOMPARE(desk.tipAt(label).count("join/part  1×3×8×8"), 12);
        desk.click(label);
        QVERIFY(desk.cursor.selection().empty());
    }
    void marksAConvertedConstantOnItsReader() {
        Sketch sketch;
        const auto weight = [&](const char* name, const Extents& extents) {
            return sketch.graph.addWeight(name, Weight::holding(Tensor::zeros(DType::Float32, extents)));
        };
        const ValueId first = sketch.add("Conv", "first", {sketch.input("x"), weight("u", {4, 3, 1, 1})});
        const ValueId scaled = sketch.add("Mul", "scaled", {first, weight("v", {4, 8, 1})});
        sketch.graph.outputs = {sketch.add("Conv", "second", {scaled, weight("w", {2, 4, 1, 1})})};
        Analysis analysis = sketch.analysis();
        analysis = analyze(analysis.model, {.layout = {.to = Layout("NHWC")}});
        Desk desk(analysis);
        const QRectF place = desk.rectOf("scaled");
        QVERIFY(desk.texts().contains("B 4×8×1") && desk.texts().contains("NCHW"));
        desk.cursor.setStage(layoutPass());
        QCOMPARE(desk.rectOf("scaled"), place);
        QCOMPARE(desk.texts().filter("→"), (QStringList{"+ NCHW → NHWC", "+ NHWC → NCHW"}));
        QVERIFY2(desk.texts().contains("+ B 8×1×4"), qPrintable(desk.texts().join(" | ")));
    }
    void showsTheKeysThatABlockReads() {
        Sketch sketch = diamond();
        for (const char* name : {"b", "c"})
            sketch.graph.node(sketch.graph.findNode(name)).scope = {std::string("in ") + name};
        sketch.graph.blocks = {
            {{"in b"}, "Scale", {{"image", sketch.graph.findValue("a")}}, {{"scaled", sketch.graph.findValue("b")}}}};
        const QStringList texts = Desk(sketch.analysis()).texts();
        for (const char* text : {"in b", "Scale", "reads image", "scaled: 1×3×8×8"})
            QVERIFY2(texts.contains(text), text);
    }
    void narrowsThePicture() {
        Sketch sketch = layers(4, false);
        const ValueId last = sketch.graph.outputs[0];
        sketch.graph.outputs = {sketch.add("Reshape", "reshape", {last, sketch.add("Shape", "shape", {last})})};
        Desk desk(sketch.analysis());
        desk.command("dataPath");
        QVERIFY(!desk.hasOwnBox("shape") && desk.hasOwnBox("reshape"));

        desk.cursor.select(desk.node("n1"));
        desk.command("upstream");
        QCOMPARE(desk.cursor.highlight().nodes, (std::vector{desk.node("n0").node, desk.node("n1").node}));
        desk.press(Qt::Key_Escape);
        QVERIFY(desk.cursor.highlight().empty());
        desk.command("neighbourhood");
        QVERIFY(desk.hasOwnBox("n4") && !desk.hasOwnBox("n5"));
        desk.press(Qt::Key_Escape);
        QVERIFY(desk.hasOwnBox("n5"));
    }
    void coloursNodesByAnOverlay() {
        Desk desk(diamond().analysis());
        desk.cursor.setOverlay({"Time", {4, NAN, 1, 2}, "4 ms"});
        QCOMPARE(desk.fillOf("a").rgb(), Theme::current().heatColour(1).rgb());
        QCOMPARE(desk.fillOf("b"), Theme::current().surface);
        QVERIFY(desk.texts().contains("Time, up to 4 ms"));
    }
    void entersABody() {
        Sketch outer;
        const Region body{diamond().analysis().model->graph};
        outer.graph.outputs = {outer.add("Unheard", "choice", {outer.input("flag")}, {{"body", body}})};
        Desk desk(outer.analysis());
        desk.doubleClick(desk.rectOf("choice").center());
        QVERIFY(desk.texts().contains("Tanh") && !desk.texts().contains("?"));
        desk.press(Qt::Key_Down);
        QCOMPARE(desk.cursor.subgraph(), SubgraphPath{{desk.node("choice").node}});
        QVERIFY(!desk.cursor.selection().empty());
        desk.press(Qt::Key_Escape);
        QCOMPARE(desk.cursor.selection(), desk.node("choice"));
        QVERIFY(desk.texts().contains("Unheard") && desk.texts().contains("?"));
    }
    void drawsABrokenGraph() {
        Sketch sketch;
        const ValueId undefined = sketch.graph.addValue({.name = "undefined"});
        const ValueId a = sketch.add("Add", "a", {undefined, {}});
        const ValueId b = sketch.add("Add", "b", {a, {}});
        sketch.graph.node(NodeId(0)).inputs[1] = b;
        sketch.graph.node(NodeId(1)).inputs[1] = b;
        sketch.add("Relu", "after", {});
        sketch.graph.node(NodeId(2)).controlInputs = {NodeId(0)};
        sketch.graph.outputs = {b, b, undefined};
        Desk desk(sketch.analysis());
        for (const char* text : {"undefined", "↺ 2 tensors", "control edge"})
            QVERIFY2(desk.texts().contains(text), text);
        desk.open(Sketch().analysis(), true);
        desk.press(Qt::Key_Down);
        QVERIFY(desk.canvas.scene()->boxes.empty() && !desk.canvas.grab().isNull());
    }
    void keepsAModelsTextPlain() {
        Sketch sketch;
        sketch.graph.outputs = {sketch.add("Relu", "a", {sketch.input("<b>&lt;\"\\N\x01%1")})};
        Desk desk(sketch.analysis());
        QVERIFY(desk.texts().contains("<b>&lt;\"\\N %1"));
        QVERIFY(desk.saved("graph.dot").contains("<b>&amp;lt;\\\"\\\\N %1"));
        const QString tip = desk.tipAt(desk.canvas.viewRectOf({.value = sketch.graph.inputs[0]}).center());
        for (const char* text : {"&lt;b&gt;&amp;lt;", "float32 1×3×8×8", "768 bytes"})
            QVERIFY2(tip.contains(text), text);
    }
    void shortensLongExpressionsAndMarksStoredShapes() {
        Sketch sketch;
        const ValueId x = sketch.graph.addInput(
            "x", {DType::Float32, Shape{Dim::parse("h // 2"), Dim::parse("(h + 15) // 16"), Dim::parse("(h + 3) // 8"),
                                        Dim::parse("(h + 30) // 32 + (w + 3) // 7")}});
        sketch.graph.outputs = {sketch.add("Unheard", "y", {x})};
        sketch.graph.value(sketch.graph.outputs[0]).stored = Fact::of(DType::Float32, {2, 5});
        const QStringList texts = Desk(sketch.analysis()).texts();
        QVERIFY2(texts.join("").contains("⌊h/2⌋×⌈h/16⌉×⌊(h+3)/8⌋×ƒ(h,w)") && texts.contains("2×5 (stored)"),
                 qPrintable(texts.join(" | ")));
    }
    void writesPictures() {
        const QTemporaryDir folder;
        const Revision at(diamond().analysis(rewriteDiamond).joined, StepId(1));
        for (const auto& [name, mark] :
             {std::pair("a.png", "PNG"), {"a.pdf", "%PDF"}, {"a.SVG", "NHWC"}, {"a.dot", "1×8×8×3\\nNHWC"}}) {
            QCOMPARE(writePicture(folder.filePath(name).toStdString(), at), "");
            QFile file(folder.filePath(name));
            QVERIFY2(file.open(QIODevice::ReadOnly) && file.readAll().contains(mark), name);
        }
        QVERIFY_THROWS_EXCEPTION(Error, writePicture(folder.filePath("a.gif").toStdString(), at));
        QVERIFY_THROWS_EXCEPTION(Error, writePicture(folder.filePath("none/a.png").toStdString(), at));
        const Revision tall(layers(300, true).analysis().histories.front());
        QVERIFY(writePicture(folder.filePath("tall.png").toStdString(), tall).starts_with("Groups are folded"));
    }
    void leavesNoPictureWhenCancelled() {
        const Desk desk(diamond().analysis());
        for (const char* name : {"a.png", "a.svg", "a.pdf", "a.dot"}) {
            std::stop_source source;
            const Progress progress{source.get_token(), [&](double) { source.request_stop(); }};
            if (QString(name).endsWith("dot")) source.request_stop();
            QVERIFY_THROWS_EXCEPTION(
                Cancelled, desk.canvas.pictureWriter(true)(desk.folder.filePath(name).toStdString(), progress));
        }
        QVERIFY(QDir(desk.folder.path()).isEmpty(QDir::Files | QDir::Hidden));
    }
};

GRAPHSTEP_TEST(CanvasTest)
#include "canvas_test.moc"
