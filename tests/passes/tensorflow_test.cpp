#include "core/edit/edit.h"
#include "passes/compare/verify.h"
#include "passes/correct_layout.h"
#include "passes/export/extract.h"
#include "passes/infer_shape.h"
#include "passes/rewritten_model.h"
#include "tests/support/graph_def.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

#include <numeric>

using namespace graphstep;
using namespace graphstep::test;
using namespace std::string_literals;

class TensorflowTest : public QObject {
    Q_OBJECT

    ModelFolder m_folder;
    const GraphDef::Setting m_floats{"T", DType::Float32};

    Model opened(const GraphDef& graph) const { return loadModel(m_folder.write("model.pb", graph.bytes())); }
    static Tensor ramp(const Extents& extents) {
        std::vector<float> elements(elementCount(extents));
        std::iota(elements.begin(), elements.end(), -3.0F);
        return Tensor::of(extents, elements);
    }
    static std::string shapeOf(const Model& model, std::string_view tensor) {
        const Revision inferred(inferShape(model.graph));
        return inferred.history().hasConflict() ? "a conflict"
                                                : inferred.fact(model.graph->findValue(tensor)).shapeText();
    }
    static const Node& nodeNamed(const Model& model, std::string_view name) {
        return model.graph->node(model.graph->findNode(name));
    }
    static std::string attributeOf(const Model& model, std::string_view node, std::string_view name) {
        const AttributeValue* value = nodeNamed(model, node).source->find(name);
        return value ? textOf(*value) : "absent";
    }
    static Model inLayout(const Model& model, const LayoutOptions& options) {
        return rewrittenModel(model, Revision(correctLayout(Revision(inferShape(model.graph)), options)));
    }
    static Model part(const Model& model, const Strings& from, const Strings& until) {
        std::vector<ValueId> ends[2];
        for (const std::string& name : from) ends[0].push_back(model.graph->findValue(name));
        for (const std::string& name : until) ends[1].push_back(model.graph->findValue(name));
        return extractPart(model, Revision(inferShape(model.graph)), ends[0], ends[1]);
    }
    Model throughOwnFormat(const Model& model) const {
        return m_folder.reopened(m_folder.reopened(model, "own.graph.json"), "back.pb");
    }

    GraphDef network() const {
        const GraphDef::Setting strides{"strides", Ints{1, 2, 1, 1}};
        return GraphDef()
            .input("x", "?, 6, 5, 2")
            .constant("w", ramp({3, 3, 2, 4}))
            .constant("b", ramp({4}))
            .node("conv", "Conv2D", {"x", "w"},
                  {m_floats, strides, {"padding", "SAME"s}, {"_output_shapes", Strings{"shape(?, 3, 5, 4)"}}})
            .node("bias", "BiasAdd", {"conv:0", "b"}, {m_floats, {"_class", Strings{"loc:@w"}}})
            .constant("pads", Tensor::of<std::int32_t>({4, 2}, {0, 0, 1, 0, 0, 2, 0, 0}))
            .node("pad", "Pad", {"bias", "pads"}, {m_floats})
            .node("pool", "AvgPool", {"pad"}, {m_floats, strides, {"ksize", Ints{1, 3, 2, 1}}, {"padding", "SAME"s}})
            .constant("axis", Tensor::scalar<std::int32_t>(3))
            .node("halves", "Split", {"axis", "pool"}, {m_floats, {"num_split", 2}})
            .node("y", "Sub", {"halves", "halves:1", "^x"}, {m_floats});
    }

    /// Carries one tensor that keeps its shape, and one that gains rows at each turn.
    GraphDef wiredLoop() const {
        GraphDef graph;
        graph.input("x", "2, 4, 4, 3").input("go", "", DType::Bool).constant("w", ramp({1, 1, 3, 3}));
        for (const std::string name : {"go", "w"}) graph.node(name + "/in", "Enter", {name}, {{"is_constant", true}});
        for (const std::string name : {"same", "grows"})
            graph.node(name + "/in", "Enter", {"x"})
                .node(name + "/merge", "Merge", {name + "/in", name + "/next"})
                .node(name + "/switch", "Switch", {name + "/merge", "go/in"})
                .node(name + "/body", "Identity", {name + "/switch:1"})
                .node(name + "/next", "NextIteration", {name + "/turn"})
                .node(name, "Exit", {name + "/switch"});
        return graph.constant("axis", Tensor::scalar<std::int32_t>(0), {"^grows/body"})
            .node("grows/turn", "ConcatV2", {"grows/body", "same/body", "axis"})
            .node("same/turn", "Conv2D", {"same/body", "w/in"}, {{"strides", Ints{1, 1, 1, 1}}, {"padding", "SAME"s}});
    }

private slots:
    void placeholdersAreInputsAndUnreadNodesOutputs() {
        const Model model = opened(network().constant("spare", ramp({1})).node("wait", "NoOp", {"^conv"}));
        QCOMPARE(model.format, "tensorflow");
        QCOMPARE(model.graph->inputs, std::vector{model.graph->findValue("x")});
        QCOMPARE(model.graph->outputs, std::vector{model.graph->findValue("y")});
        QCOMPARE(nodeNamed(model, "wait").controlInputs, std::vector{model.graph->findNode("conv")});
        QCOMPARE(shapeOf(model, "halves:1"), "x_dim0×2×7×2");
    }

    void anEmptyShapeIsUnknownInOldFiles() {
        const GraphDef graph = GraphDef().input("x", "").node("y", "Relu", {"x"});
        QCOMPARE(shapeOf(opened(graph), "y"), "scalar");
        QCOMPARE(shapeOf(loadModel(m_folder.write("old.pb", graph.bytes(21))), "y"), "?");
    }

    void aShortListRepeatsItsLastElement() {
        using namespace tensorflow;
        wire::Message tensor;
        tensor.integer(tensor_field::Type, 3).message(tensor_field::Shape, shapeMessage(Shape{4}));
        QVERIFY(readTensor(SharedBytes::holding(tensor.text()))->load() == Tensor::zeros(DType::Int32, {4}));
        tensor.integer(tensor_field::Int32s, 5).integer(tensor_field::Int32s, -2);
        QCOMPARE(readTensor(SharedBytes::holding(tensor.text()))->load().integers(), (Ints{5, -2, -2, -2}));
        VERIFY_REFUSED("bytes",
                       readTensor(SharedBytes::holding(tensor.bytes(tensor_field::Content, "abc").text()))->load());
    }

    void sizesFlowThroughSlicesOfAShape() {
        GraphDef graph;
        graph.input("x", "?, ?, 6").node("shape", "Shape", {"x"}).integers("one", {1}).integers("back", {-1});
        graph.node("width", "StridedSlice", {"shape", "one", "one", "one"}, {{"shrink_axis_mask", 1}});
        graph.node("twice", "Pack", {"width", "width"});
        graph.node("reversed", "StridedSlice", {"shape", "one", "one", "back"}, {{"begin_mask", 1}, {"end_mask", 1}});
        graph.node("rank", "Rank", {"shape"})
            .node("axis", "Neg", {"rank"})
            .node("sizes", "ConcatV2", {"twice", "reversed", "axis"});
        graph.constant("zero", Tensor::scalar(0.0F)).node("y", "Fill", {"sizes", "zero"});
        QCOMPARE(shapeOf(opened(graph), "y"), "x_dim1×x_dim1×6×x_dim1×x_dim0");
    }

    void operatorsHaveTensorflowsMeaning() {
        struct Sample {
            const char* type;
            std::vector<GraphDef::Setting> settings;
            std::vector<Tensor> inputs;
            Extents extents;
            Reals expected;
        };
        const auto list = [](const std::vector<std::int32_t>& items) { return Tensor::list(items); };
        const auto one = [](std::int32_t item) { return Tensor::scalar(item); };
        const Tensor pair = Tensor::of<std::int32_t>({1, 2}, {1, 0});
        const GraphDef::Setting same{"padding", "SAME"s};
        const GraphDef::Setting still{"strides", Ints{1, 1, 1, 1}};
        const GraphDef::Setting skips{"strides", Ints{1, 1, 2, 1}};
        // ramp() counts up from -3.
        const Sample samples[] = {
            {"AvgPool",
             {same, still, {"ksize", Ints{1, 1, 2, 1}}},
             {ramp({1, 1, 3, 1})},
             {1, 1, 3, 1},
             {-2.5, -1.5, -1}},
            {"DepthwiseConv2dNative",
             {same, still},
             {ramp({1, 1, 1, 2}), ramp({1, 1, 2, 2})},
             {1, 1, 1, 4},
             {9, 6, 2, 0}},
            {"Conv2DBackpropInput",
             {same, skips},
             {list({1, 1, 3, 1}), ramp({1, 3, 1, 1}), ramp({1, 1, 2, 1})},
             {1, 1, 3, 1},
             {6, 9, 4}},
            {"StridedSlice",
             {{"ellipsis_mask", 2}, {"new_axis_mask", 1}, {"end_mask", 4}},
             {ramp({2, 3}), list({0, 0, -1}), list({0, 0, 0}), list({1, 1, -2})},
             {1, 2, 2},
             {-1, -3, 2, 0}},
            {"StridedSlice", {{"end_mask", 1}}, {ramp({3}), list({-9}), list({0}), list({-1})}, {0}, {}},
            {"Slice", {}, {ramp({2, 3}), list({1, 1}), list({1, -1})}, {1, 2}, {1, 2}},
            {"SpaceToBatchND", {}, {ramp({1, 3}), list({2}), pair}, {2, 2}, {0, -2, -3, -1}},
            {"BatchToSpaceND", {}, {ramp({2, 2}), list({2}), pair}, {1, 3}, {-1, -2, 0}},
            {"GatherV2", {{"batch_dims", 1}}, {ramp({2, 3}), list({2, 1}), one(1)}, {2}, {-1, 1}},
            {"ResizeBilinear", {}, {ramp({1, 1, 2, 1}), list({1, 4})}, {1, 1, 4, 1}, {-3, -2.5, -2, -2}},
            {"ResizeNearestNeighbor",
             {{"align_corners", true}},
             {ramp({1, 1, 2, 1}), list({1, 3})},
             {1, 1, 3, 1},
             {-3, -2, -2}},
            {"FloorDiv", {}, {list({-7, 7}), one(2)}, {2}, {-4, 3}},
            {"Roll", {}, {ramp({3}), one(-4), one(0)}, {3}, {-2, -1, -3}},
            {"MatrixBandPart", {}, {ramp({2, 3}), one(0), one(1)}, {2, 3}, {-3, -2, 0, 0, 1, 2}},
            {"UnsortedSegmentSum", {}, {ramp({3}), list({2, -1, 2}), one(3)}, {3}, {0, 0, -4}},
            {"FakeQuantWithMinMaxArgs",
             {{"min", -2.9}, {"max", 3.1}, {"num_bits", 2}},
             {ramp({7})},
             {7},
             {-2, -2, 0, 0, 2, 2, 4}},
            {"Dequantize",
             {},
             {Tensor::list<std::uint8_t>({0, 255}), Tensor::scalar(-1.0F), Tensor::scalar(254.0F)},
             {2},
             {-1, 254}},
            {"AudioSpectrogram", {{"window_size", 2}, {"stride", 2}}, {ramp({4, 1})}, {1, 2, 2}, {2, 2, 0, 0}},
            {"NonMaxSuppressionV2",
             {},
             {Tensor::of<float>({3, 4}, {0, 0, 1, 1, 5, 5, 6, 6, 0, 0, 1, 1}), ramp({3}), one(9), Tensor::scalar(0.5F)},
             {2},
             {2, 1}},
        };
        for (const Sample& sample : samples) {
            GraphDef graph;
            Strings names;
            for (const Tensor& input : sample.inputs)
                graph.constant(names.emplace_back("c" + std::to_string(names.size())), input);
            const Tensor result = outputOf(opened(graph.node("y", sample.type, names, sample.settings)), {});
            QVERIFY2(result.extents() == sample.extents && result.reals() == sample.expected, sample.type);
        }
    }

    void functionsRunAndSurviveOurFormat() {
        const auto call = GraphDef::function;
        GraphDef graph;
        graph.define(
            "best", {"v"},
            GraphDef().constant("k", Tensor::scalar<std::int32_t>(1)).node("top", "TopKV2", {"v", "k:output:0"}),
            {"top:values:0"});
        graph.define("twice", {"v"}, GraphDef().node("sum", "AddV2", {"v", "v"}), {"sum:z:0"});
        graph.define("small", {"v"},
                     GraphDef()
                         .node("top", "best", {"v"})
                         .constant("limit", Tensor::scalar(20.0F))
                         .node("less", "Less", {"top:out0:0", "limit:output:0"}),
                     {"less:z:0"}, 10);
        graph.input("x", "3").input("pick", "", DType::Bool);
        graph.node("grown", "StatelessWhile", {"x"},
                   {{"T", Strings{"DT_FLOAT"}}, call("cond", "small"), call("body", "twice")});
        graph.node("either", "If", {"pick", "grown"},
                   {{"Tout", Strings{"DT_FLOAT"}}, call("then_branch", "best"), call("else_branch", "twice")});
        graph.node("y", "StatefulPartitionedCall", {"either"}, {{"Tout", Strings{"DT_FLOAT"}}, call("f", "twice")});
        const Model model = opened(graph);
        QCOMPARE(shapeOf(model, "grown"), "3");
        for (const Model& each : {model, throughOwnFormat(model)})
            for (const bool pick : {true, false})
                QCOMPARE(
                    outputOf(each, {{"x", Tensor::list<float>({1, 3, 2})}, {"pick", Tensor::scalar(pick)}}).reals(),
                    (pick ? Reals{48} : Reals{32, 96, 64}));
        VERIFY_REFUSED("'again' calls itself",
                       opened(GraphDef()
                                  .define("again", {"v"}, GraphDef().node("n", "again", {"v"}), {"n:out0:0"})
                                  .input("x", "")
                                  .node("y", "again", {"x"})));
    }

    void aListTakesTheShapeOfItsItems() {
        const GraphDef::Setting items{"element_dtype", DType::Float32};
        GraphDef graph;
        graph.input("x", "2")
            .integers("open", {-1})
            .constant("one", Tensor::scalar<std::int32_t>(1))
            .constant("three", Tensor::scalar<std::int32_t>(3));
        graph.node("list", "TensorListReserve", {"open", "three"}, {items})
            .node("set", "TensorListSetItem", {"list", "one", "x"}, {items});
        const Model model = opened(graph.node("y", "TensorListStack", {"set", "open"}, {items}));
        QCOMPARE(shapeOf(model, "y"), "3×2");
        QCOMPARE(outputOf(model, {{"x", ramp({2})}}).reals(), (Reals{0, 0, -3, -2, 0, 0}));
    }

    void aListOfListsIsNotRun() {
        const GraphDef::Setting items{"element_dtype", DType::Float32};
        GraphDef graph;
        graph.integers("open", {-1}).constant("one", Tensor::scalar<std::int32_t>(1));
        graph.node("list", "TensorListReserve", {"open", "one"}, {items})
            .node("nested", "TensorListPushBack", {"list", "list"}, {items});
        const Model model = opened(graph.node("y", "TensorListLength", {"nested"}));
        VERIFY_REFUSED("lists of lists", outputOf(model, {}));
    }

    void aWiredConditionRunsOneSide() {
        GraphDef graph;
        graph.input("x", "3")
            .constant("no", Tensor::scalar(false))
            .node("pick", "PlaceholderWithDefault", {"no"}, {{"dtype", DType::Bool}});
        graph.node("gate", "Switch", {"pick", "pick"})
            .node("chosen", "Identity", {"gate:1"})
            .node("wait", "NoOp", {"^chosen"})
            .constant("fixed", Tensor::list<float>({7, 8, 9}), {"^wait"});
        graph.node("sides", "Switch", {"x", "pick"})
            .node("negated", "Neg", {"sides"})
            .node("y", "Merge", {"fixed", "negated"});
        const Model model = opened(graph);
        QCOMPARE(shapeOf(model, "y"), "3");
        QCOMPARE(Revision(inferShape(model.graph, {{{"pick:0", Shape{1}}}}))
                     .fact(model.graph->findValue("gate"))
                     .shapeText(),
                 "1");
        for (const Model& each : {model, m_folder.reopened(part(model, {}, {"y"}), "cut.pb")}) {
            QCOMPARE(outputOf(each, {{"x", ramp({3})}}).reals(), (Reals{3, 2, 1}));
            QCOMPARE(outputOf(each, {{"x", ramp({3})}, {"pick", Tensor::scalar(true)}}).reals(), (Reals{7, 8, 9}));
        }
    }

    void aMergeOfConstantsIsNeitherOfThem() {
        GraphDef graph;
        graph.integers("two", {2})
            .integers("three", {3})
            .node("size", "Merge", {"two", "three"})
            .constant("zero", Tensor::scalar(0.0F));
        QCOMPARE(shapeOf(opened(graph.node("y", "Fill", {"size", "zero"})), "y"), "y_dim0");
    }

    void aWiredLoopKeepsOnlyWhatNoIterationChanges() {
        const Model model = opened(wiredLoop());
        QCOMPARE(shapeOf(model, "same"), "2×4×4×3");
        QCOMPARE(shapeOf(model, "grows"), "?×4×4×3");
        VERIFY_REFUSED("TensorFlow 1 loop",
                       outputOf(model, {{"x", ramp({2, 4, 4, 3})}, {"go", Tensor::scalar(false)}}));
        QCOMPARE(shapeOf(opened(GraphDef().node("a", "Neg", {"b"}).node("b", "Neg", {"a"})), "a"), "a conflict");
    }

    void whatIsAddedToAWiredLoopStaysInsideIt() {
        const Model model = opened(wiredLoop());
        const Model moved = m_folder.reopened(inLayout(model, {.to = Layout("NCHW")}), "moved.pb");
        const Node& transpose = moved.graph->node(moved.graph->value(nodeNamed(moved, "same/turn").inputs[0]).producer);
        QCOMPARE(transpose.source->type, "Transpose");
        QCOMPARE(moved.graph->node(moved.graph->value(transpose.inputs[1]).producer).controlInputs.size(), 1);
        VERIFY_REFUSED("'same/turn' is inside a loop",
                       exportModel(part(model, {}, {"same/turn"}), m_folder / "cut.pb"));
    }

    void untouchedRecordsAreCopied() {
        const Model model = opened(network().define("unused", {"v"}, {}, {"v"}));
        QCOMPARE(m_folder.reopened(model, "copy.pb").record.text(), model.record.text());
        const Model edited =
            m_folder.reopened(withAttribute(model, model.graph->findNode("pool"), "padding", "VALID"), "edited.pb");
        QCOMPARE(attributeOf(edited, "pool", "padding"), "VALID");
        for (const char* name : {"w", "conv", "bias", "y"})
            QCOMPARE(nodeNamed(edited, name).source->record.text(), nodeNamed(model, name).source->record.text());
        QCOMPARE(wire::bytesAt(nodeNamed(edited, "pool").source->record.text(), GraphDef::unknownField), "kept");
        for (const std::uint32_t field : {2U, 4U, GraphDef::unknownField})
            QCOMPARE(wire::bytesAt(edited.record.text(), field), wire::bytesAt(model.record.text(), field));
    }

    void anotherLayoutIsDataFormatAndTranspose() {
        const Model model = opened(network());
        const Tensor image = ramp({2, 6, 5, 2});
        const Model first = m_folder.reopened(inLayout(model, {.to = Layout("NCHW")}), "first.pb");
        for (const char* name : {"conv", "bias", "pool"}) QCOMPARE(attributeOf(first, name, "data_format"), "NCHW");
        VERIFY_CONTAINS(attributeOf(first, "conv", "_output_shapes"), "shape(?, 4, 3, 5)");
        QCOMPARE(attributeOf(first, "x_NCHW", "T") + attributeOf(first, "x_NCHW", "Tperm"), "float32int32");
        QCOMPARE(first.graph->value(first.graph->findValue("conv")).storedLayout, Layout("NCHW"));
        const Model back = m_folder.reopened(inLayout(first, {.to = Layout("NHWC")}), "second.pb");
        QCOMPARE(attributeOf(back, "bias", "data_format"), "NHWC");
        QVERIFY(!back.graph->findNode("x_NCHW"));
        for (const Model& each : {first, back, throughOwnFormat(first)})
            QVERIFY(outputOf(each, {{"x", image}}) == outputOf(model, {{"x", image}}));
        const Model fed = m_folder.reopened(inLayout(model, {.inputs = {{"x", Layout("NCHW")}}}), "fed.pb");
        QCOMPARE(shapeOf(fed, "x"), "x_dim0×2×6×5");
    }

    void anOperandThatGainsAxesIsVerified() {
        GraphDef graph = network().node("scale", "Neg", {"b"}).node("scaled", "Mul", {"bias", "scale"});
        const GraphDef::Setting ones{"strides", Ints{1, 1, 1, 1}};
        const Model model =
            opened(graph.node("z", "MaxPool", {"scaled"}, {ones, {"ksize", ones.value}, {"padding", "SAME"s}}));
        const Revision corrected(correctLayout(Revision(inferShape(model.graph)), {.to = Layout("NCHW")}));
        QVERIFY(corrected.graph()->findValue("scale_CHW"));
        VERIFY_CONTAINS(verifyRewrite(model, corrected).message, "equal the original");
    }

    void aCutGetsPlaceholdersAndKeepsItsOutputs() {
        const Model model = opened(network());
        const Model middle = m_folder.reopened(part(model, {"conv"}, {"pool", "bias"}), "middle.pb");
        QCOMPARE(shapeOf(middle, "conv"), "conv_dim0×3×5×4");
        QCOMPARE(attributeOf(middle, "bias", "_class"), "absent");
        QCOMPARE(middle.graph->outputs,
                 (std::vector{middle.graph->findValue("pool"), middle.graph->findValue("bias")}));
        VERIFY_CONTAINS(previewExport(part(model, {"halves:1"}, {}), m_folder / "tail.pb").back(),
                        "'halves:1' is named 'halves_1'");
    }

    void anEditUpdatesTheTypesAfterIt() {
        GraphDef graph;
        graph.input("x", "2").node("cast", "Cast", {"x"}, {{"SrcT", DType::Float32}, {"DstT", DType::Int32}});
        Model model = opened(graph.integers("times", {2}).node("y", "Tile", {"cast", "times"}, {{"T", DType::Int32}}));
        model = withAttribute(model, model.graph->findNode("cast"), "DstT", "int64");
        model = m_folder.reopened(withConstant(model, model.graph->findValue("times"), "3"), "edited.pb");
        QCOMPARE(attributeOf(model, "y", "T"), "int64");
        QCOMPARE(shapeOf(model, "y"), "6");
    }

    void whatCannotBeSpelledIsRefusedByName() {
        const Model foreign = m_folder.describe(R"("dialect": "tensorflow", "inputs": {"x": {"dtype": "float32"}},
            "nodes": [{"name": "odd", "op": "onnx.Mish", "inputs": ["x"]}], "outputs": ["odd"])");
        VERIFY_REFUSED("the node 'odd'", exportModel(foreign, m_folder / "foreign.pb"));
        VERIFY_REFUSED(".graph.json", exportModel(foreign, m_folder / "foreign.pb"));
        QVERIFY(!exists(m_folder / "foreign.pb"));
    }

    void otherFilesAreToldHowToConvert() {
        const std::string metaGraph = wire::Message()
                                          .bytes(1, "\x2a\x01"
                                                    "2")
                                          .bytes(2, network().bytes())
                                          .text();
        const std::tuple<const char*, std::string, const char*> files[] = {
            {"saved_model.pb", wire::Message().integer(1, 1).bytes(2, metaGraph).text(), "SavedModel"},
            {"model.meta", metaGraph, "MetaGraph"},
            {"model.index", "\0\0\x57\xFB\x80\x8B\x24\x75\x47\xDB"s, "checkpoint"},
            {"model.data-00000-of-00001", "\x7f\x7f", "checkpoint"},
            {"model.pbtxt", "node {\n  name: \"x\"\n  op: \"Placeholder\n}\n", "line 3"},
            {"model.h5", "\x89HDF\r\n", "Keras"},
            {"model.keras", "PK\3\4metadata.json", "Keras"},
        };
        for (const auto& [name, bytes, kind] : files) VERIFY_REFUSED(kind, loadModel(m_folder.write(name, bytes)));
        VERIFY_REFUSED("no signature", loadModel(m_folder / ""));
    }

    void aFileThatIsCutShortSaysSo() {
        const std::string file = network().bytes();
        for (const std::size_t size : {std::size_t{20}, file.size() / 3, file.size() - 1})
            VERIFY_REFUSED("truncated", loadModel(m_folder.write("short.pb", file.substr(0, size))));
        QCOMPARE(shapeOf(opened(network().node("z", "Relu", {"y:1"})), "z"), "a conflict");
    }
};

GRAPHSTEP_TEST(TensorflowTest)
#include "tensorflow_test.moc"
