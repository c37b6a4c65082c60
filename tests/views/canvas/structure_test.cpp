#include "tests/support/suite.h"
#include "tests/views/canvas/sketch.h"
#include "views/canvas/captions.h"
#include "views/canvas/shape_text.h"
#include "views/search/matches.h"

using namespace graphstep;
using test::Sketch;

namespace {

/// Each group's title, with its size.
QStringList groupsIn(Sketch& sketch) {
    QStringList found;
    const canvas::Structure structure(sketch.analysis().joined);
    for (const canvas::Group& group : structure.groups)
        found << QString::fromStdString(group.title + ':' + std::to_string(group.nodeCount));
    return found;
}

/// Makes each Relu feed the next.
ValueId addChain(Sketch& sketch, ValueId last, const QStringList& names) {
    for (const QString& name : names) last = sketch.add("Relu", name.toStdString(), {last});
    return last;
}

void respell(Sketch& sketch, const char* dialect) {
    for (const NodeId id : sketch.graph.nodes())
        sketch.graph.node(id).source = std::make_shared<Source>(Source{.dialect = dialect, .type = "Unheard"});
}

}  // namespace

class StructureTest : public QObject {
    Q_OBJECT
private slots:
    void gathersInterleavedScopes() {
        Sketch sketch;
        ValueId left = sketch.input("x");
        ValueId right = left;
        for (int i = 0; i < 3; ++i) {
            right = sketch.add("Tanh", "both/right/tanh", {right});
            left = sketch.add("Relu", "both/left/relu", {left});
        }
        // The scope that comes first in the file needs the other's result.
        const ValueId joined = sketch.add("Add", "both/right/add", {right, left});
        sketch.graph.outputs = {sketch.add("Relu", "end", {joined})};
        QCOMPARE(groupsIn(sketch), (QStringList{"both:7", "left:3", "right:4"}));
        const canvas::Structure structure(sketch.analysis().joined);
        for (const canvas::Wire& wire : structure.wires) QVERIFY(wire.from < wire.to);
    }
    void namesGroups_data() {
        QTest::addColumn<QString>("dialect");
        QTest::addColumn<QString>("names");
        QTest::addColumn<QStringList>("groups");
        QTest::newRow("left and entered again")
            << "onnx" << "a/1 a/2 a/3 b/1 a/4 a/5 a/6" << QStringList{"a (1 of 2):3", "a (2 of 2):3"};
        QTest::newRow("one inside another") << "onnx" << "a/b/1 a/b/2 a/b/3 /end" << QStringList{"a:3"};
        QTest::newRow("numbered") << "onnx" << "a/0/1 a/0/2 a/0/3 a/end" << QStringList{"a.0:3"};
        QTest::newRow("underscores") << "mxnet" << "mixed_3_conv pool_mixed_3_max mixed_3_relu end"
                                     << QStringList{"mixed_3:3"};
        QTest::newRow("repeated") << "onnx" << "h.8/a h.8/b h.8/c h.9/a h.9/b h.9/c h.10/a h.10/b h.10/c /end"
                                  << QStringList{"h.8–10:9", "h.8:3", "h.9:3", "h.10:3"};
    }
    void namesGroups() {
        QFETCH(QString, dialect);
        QFETCH(QString, names);
        QFETCH(QStringList, groups);
        Sketch sketch;
        sketch.graph.outputs = {addChain(sketch, sketch.input("x"), names.split(' '))};
        respell(sketch, qPrintable(dialect));
        QCOMPARE(groupsIn(sketch), groups);
    }
    void shortensNamesAndSymbols() {
        const auto shortName = [](const char* dialect, const char* name, std::vector<std::string> scope = {}) {
            const auto source = std::make_shared<Source>(Source{.dialect = dialect, .type = "Conv"});
            return canvas::shortName({.name = name, .scope = std::move(scope), .source = source}, {});
        };
        QCOMPARE(shortName("onnx", "/stem/stem.0/Conv"), "stem.0");
        QCOMPARE(shortName("onnx", "node_7", {"layer1", "0"}), "layer1.0/node_7");
        QCOMPARE(shortName("tflite", "net/net/block/Relu6;net/norm/FusedBatchNorm", {"net"}), "net/block");
        const Shape shape{Dim::parse("IteratorGetNext_dim0"), Dim::parse("IteratorGetNext_dim1"), Dim(640)};
        QCOMPARE(canvas::shortShape({DType::Float32, shape}, {}), "Ite…t_dim0×Ite…t_dim1×640");
    }
    void findsAScopeByItsWeight() {
        Sketch sketch;
        const ValueId weight =
            sketch.graph.addWeight("stem.conv.weight", Weight::holding(Tensor::zeros(DType::Float32, {3, 3, 1, 1})));
        const ValueId fused = sketch.add("Conv", "node_7", {sketch.input("x"), weight});
        sketch.graph.outputs = {addChain(sketch, fused, {"stem/a", "stem/b", "end"})};
        QCOMPARE(groupsIn(sketch), QStringList{"stem:3"});
        QCOMPARE(canvas::groupCaption(canvas::Structure(sketch.analysis().joined), 0).layers, "1 Conv");

        // It is no part of an activation that is called both before and after it.
        const ValueId again =
            sketch.add("Conv", "node_9", {addChain(sketch, sketch.graph.outputs[0], {"stem/relu/a"}), weight});
        sketch.graph.outputs = {addChain(sketch, again, {"stem/relu/b", "/last"})};
        QVERIFY(groupsIn(sketch).filter("relu").isEmpty());
    }
    void foldsTheNodesThatUnpackAWeight() {
        Sketch sketch;
        const auto weight = [&](DType type, const Extents& extents) {
            return sketch.graph.addWeight("stored", Weight::holding(Tensor::zeros(type, extents)));
        };
        const ValueId scale = sketch.add("Identity", "scale", {weight(DType::Float32, {})});
        const ValueId unpacked = sketch.add("DequantizeLinear", "unpacked", {weight(DType::Int8, {3, 1, 1}), scale});
        const ValueId data = sketch.add("DequantizeLinear", "data",
                                        {sketch.graph.addInput("x", Fact::of(DType::Int8, {3, 8, 8})), scale});
        sketch.graph.outputs = {sketch.add("Mul", "product", {data, unpacked})};
        const Revision end = sketch.analysis().end();
        const canvas::Structure structure(end.sharedHistory());
        QCOMPARE(structure.items.size(), 4);
        const int reader = structure.itemOf(sketch.graph.findNode("product"));
        QCOMPARE(structure.itemOf(sketch.graph.findNode("unpacked")), reader);
        QCOMPARE(canvas::itemCaption(structure, reader, end).note, "B 3×1×1");
    }
    void bundlesTheOutputsOfANodeForAClosedGroup() {
        Sketch sketch;
        const ValueId first = sketch.add("Split", "split", {sketch.input("x", {6, 2})});
        for (int i = 1; i < 6; ++i)
            sketch.graph.node(NodeId(0)).outputs.push_back(
                sketch.graph.addValue({.name = "part", .producer = NodeId(0)}));
        const ValueId sum = sketch.add("Sum", "join/sum", sketch.graph.node(NodeId(0)).outputs);
        sketch.graph.outputs = {addChain(sketch, sum, {"join/a", "join/b"})};
        const auto structure = std::make_shared<const canvas::Structure>(sketch.analysis().joined);
        const Revision end(structure->history);
        const canvas::Scene closed(structure, {{canvas::Fold::Closed}});
        QCOMPARE(closed.edges.size(), 3);
        QCOMPARE(closed.portOf(first, end), -1);
        QCOMPARE(closed.wiresOf({canvas::Hit::Kind::Port, 1}, end).size(), 6);
        QCOMPARE(canvas::Scene(structure, {{canvas::Fold::Open}}).edges.size(), 10);
    }
    void beginsALoopAtItsMerge() {
        Sketch sketch;
        const ValueId merge = sketch.add("Merge", "merge", {sketch.input("x"), {}});
        const ValueId step = sketch.add("Relu", "step", {merge});
        const ValueId next = sketch.add("NextIteration", "next", {step});
        sketch.graph.node(NodeId(0)).inputs[1] = next;
        sketch.graph.outputs = {sketch.add("Exit", "exit", {merge})};
        const auto structure = std::make_shared<const canvas::Structure>(sketch.analysis().joined);
        const canvas::Scene scene(structure, {});
        QStringList stubs;
        for (int edge = 0; edge < std::ssize(scene.edges); ++edge)
            if (const canvas::ScenePort& port = scene.ports[scene.edges[edge].port]; scene.placed.edges[edge].tag >= 0)
                stubs << canvas::sourceCaption(*structure, port.item, 0, Revision(structure->history));
        QCOMPARE(stubs, QStringList{"next"});
    }
    void findsChainsAndLongNames() {
        Sketch sketch;
        const ValueId first = sketch.add("Tanh", "first", {sketch.input("x")});
        const ValueId second = sketch.add("Relu", std::string(300, 'a') + ";<lambda>_1", {first});
        sketch.graph.outputs = {sketch.add("Sigmoid", "third", {second})};
        const Revision end = sketch.analysis().end();
        const Matches chains = findMatches(end, {}, "/^ta/ > Relu > Sigmoid", {});
        QCOMPARE(chains.count, 1);
        QCOMPARE(chains.best[0].selection.node, NodeId(0));
        QCOMPARE(chains.all.nodes.size(), 3);
        QCOMPARE(findMatches(end, {}, "Relu > Tanh", {}).count, 0);
        QCOMPARE(findMatches(end, {}, "<lambda>_1", {}).all.nodes, std::vector{NodeId(1)});
    }
};

GRAPHSTEP_TEST(StructureTest)
#include "structure_test.moc"
