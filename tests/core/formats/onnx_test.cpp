#include "core/formats/dialects.h"
#include "core/formats/onnx/attributes.h"
#include "core/formats/onnx/layouts.h"
#include "core/formats/onnx/tensor_writer.h"
#include "core/formats/onnx/types.h"
#include "core/ops/execution.h"
#include "core/ops/shape/layout_transform.h"
#include "tests/support/model_folder.h"
#include "tests/support/onnx_messages.h"
#include "tests/support/suite.h"

#include <numeric>

namespace graphstep::onnx {

using namespace test;

namespace {

Message branchProto(std::string_view name, std::string_view type, const Strings& inputs) {
    return Message()
        .bytes(attribute_field::Name, name)
        .message(attribute_field::Graph,
                 graphProto({nodeProto(type, inputs, {"inner"})}, {}, {infoProto("inner", {2})}))
        .integer(attribute_field::Kind, static_cast<int>(AttributeKind::Graph));
}

/// Unsorted, with an If that captures, an unknown operator, and fields that no version of ONNX has.
std::string branchingModel() {
    const Message unknown = nodeProto("Mystery", {"y"}, {"z"}, {plainAttribute("gain", 0.5, AttributeKind::Float)})
                                .bytes(node_field::Domain, "org.example")
                                .bytes(77, "of the node");
    const Message branch = nodeProto(
        "If", {"c"}, {"y"}, {branchProto("then_branch", "Add", {"r", "w"}), branchProto("else_branch", "Neg", {"r"})});
    const Message graph = graphProto({unknown, branch, nodeProto("Relu", {"x"}, {"r"})},
                                     {infoProto("x", {2}), infoProto("c", {}, DType::Bool)},
                                     {infoProto("y", {2}), infoProto("z", {Dim::symbol("n")})},
                                     {inlineTensor(Tensor::list<float>({10, 20})).bytes(tensor_field::Name, "w")})
                              .message(graph_field::ValueInfo, infoProto("r", {7}))
                              .message(graph_field::ValueInfo, infoProto("gone", {1}));
    return modelProto(graph).message(model_field::Opset, opsetEntry("org.example", 2)).bytes(78, "of the model").text();
}

Reals branchResult(const Model& model, bool condition) {
    return outputOf(model, {{"x", Tensor::list<float>({-1, 2})}, {"c", Tensor::scalar(condition)}}).reals();
}

Model editedModel(Model model, const std::function<void(Graph&)>& edit) {
    Graph graph = *model.graph;
    edit(graph);
    bindGraph(graph);
    model.graph = std::make_shared<const Graph>(std::move(graph));
    return model;
}

Tensor countingTensor(const Extents& extents) {
    std::vector<float> elements(elementCount(extents));
    std::iota(elements.begin(), elements.end(), 0.F);
    return Tensor::of(extents, elements);
}

}  // namespace

class OnnxTest : public QObject {
    Q_OBJECT
    ModelFolder m_folder;

    Model open(const Message& model) { return loadModel(m_folder.write("model.onnx", model.text())); }

private slots:
    void copiesAnUntouchedModel() {
        const Model model = loadModel(m_folder.write("if.onnx", branchingModel()));
        QCOMPARE(model.graph->node(NodeId(0)).meaning.status, Meaning::Status::Unknown);
        QCOMPARE(model.graph->node(NodeId(1)).captureCount, 2);
        QCOMPARE(branchResult(model, true), (Reals{10, 22}));
        QVERIFY(previewExport(model, model.path).front().ends_with("not standard ONNX: org.example.Mystery."));
        QCOMPARE(m_folder.reopened(model, "copy.onnx").record.text(), model.record.text());
    }

    void overlaysWhatChanged() {
        const Model model = editedModel(loadModel(m_folder.write("if.onnx", branchingModel())), [](Graph& graph) {
            Value& value = graph.value(graph.findValue("r"));
            value.name = "inner";  // Which both branches define too.
            value.stored = Fact::of(DType::Float32, {2});
            value.storedLayout = Layout("C");
            graph.value(graph.findValue("w")).weight = Weight::holding(Tensor::list<float>({30, 40}));
        });
        const Model copy = m_folder.reopened(model, "if.onnx");
        QCOMPARE(copy.graph->node(NodeId(0)).source->type, "Relu");
        QCOMPARE(branchResult(copy, true), (Reals{30, 42}));
        QCOMPARE(branchResult(copy, false), (Reals{0, -2}));
        const Value& renamed = copy.graph->value(copy.graph->findValue("inner"));
        QCOMPARE(renamed.stored.shapeText(), "2");
        QCOMPARE(renamed.storedLayout, Layout("C"));
        const std::string_view bytes = copy.record.text();
        QVERIFY(bytes.find("of the node") != bytes.npos && bytes.find("of the model") != bytes.npos);
        QVERIFY(bytes.find("gone") == bytes.npos);
        QVERIFY(copy.warnings.empty());
    }

    void survivesTheOwnFormat() {
        const Model own = m_folder.reopened(loadModel(m_folder.write("if.onnx", branchingModel())), "if.graph.json");
        const Model back = m_folder.reopened(own, "back.onnx");
        QCOMPARE(branchResult(own, false), (Reals{0, -2}));
        QCOMPARE(branchResult(back, true), (Reals{10, 22}));
        const Source& unknown = *back.graph->node(NodeId(2)).source;
        QCOMPARE(unknown.qualifiedType(), "org.example.Mystery");
        QCOMPARE(unknown.version, 2);
        QVERIFY(*unknown.find("gain") == AttributeValue(0.5));
    }

    void reportsTruncationAtEveryByte() {
        const std::string intact = branchingModel();
        int opened = 0;
        for (std::size_t size = 1; size < intact.size(); ++size) {
            const auto path = m_folder.write(fmt::format("cut{}.onnx", size), intact.substr(0, size));
            const std::string refusal = refusalOf([&] { opened += loadModel(path).graph->nodeCount() == 3 ? 1 : 0; });
            if (refusal != "nothing was thrown") VERIFY_CONTAINS(refusal, ".onnx: truncated");
        }
        QCOMPARE(opened, 3);  // After the graph and after each operator set, it is a whole message.
    }

    void survivesDamageAtEveryByte() {
        const std::string intact = branchingModel();
        int refused = 0;
        for (std::size_t place = 0; place < intact.size(); ++place) {
            std::string bytes = intact;
            bytes[place] = static_cast<char>(bytes[place] ^ (1 << place % 8));
            const auto path = m_folder.write(fmt::format("damaged{}.onnx", place), bytes);
            const std::string refusal =
                refusalOf([&] { previewExport(editedModel(loadModel(path), [](Graph&) {}), path); });
            refused += refusal.find("damaged") != std::string::npos ? 1 : 0;
        }
        QVERIFY(refused > 0);
    }

    void namesOrdinaryMistakes() {
        using namespace std::string_view_literals;
        const std::pair<std::string_view, const char*> cases[] = {
            {"", "empty"},
            {"version https://git-lfs.github.com/spec/v1\n", "Git LFS"},
            {"\n<!DOCTYPE html><html>", "web page"},
            {"PK\3\4 archive/data.pkl", "PyTorch"},
            {"\2\0\0\0\0\0\0\0{}"sv, "no graph"},
            {"\x1c\0\0\0TFL3"sv, "truncated"},
            {"\x08\x01\x12\x02\n\0"sv, "SavedModel has no signature"},
            {"\x14\0\0\0ORTM\0\0\0\0"sv, "open the .onnx file"},
            {"PK\3\4 archive/code/model.py", "TorchScript"},
            {"hello", "not a recognized model"},
        };
        for (const auto& each : cases) VERIFY_REFUSED(each.second, loadModel(m_folder.write("wrong.onnx", each.first)));
        VERIFY_REFUSED("absent.onnx: no such file", loadModel(m_folder / "absent.onnx"));
    }

    void readsEveryTensorEncoding() {
        using namespace tensor_field;
        const std::pair<Message, Reals> cases[] = {
            {weightProto(DType::Float32, 2).real(Floats, 1.5F).real(Floats, -2), {1.5, -2}},
            {weightProto(DType::Int8, 2).integer(Int32s, -3).integer(Int32s, 4), {-3, 4}},
            {weightProto(DType::Int64, 2).bytes(Int64s, "\x05\x81\x01"), {5, 129}},
            {weightProto(DType::Float16, 1).integer(Int32s, 0x3C00), {1}},
            {weightProto(DType::Int4, 3).bytes(Raw, "\x7F\x08"), {-1, 7, -8}},
            {weightProto(DType::UInt2, 3).integer(Int32s, 0b10'01'11), {3, 1, 2}},
        };
        for (const auto& [weight, expected] : cases) {
            const Model model = open(modelOfWeight(weight));
            QCOMPARE(outputOf(model, {}).reals(), expected);
            const Model own = m_folder.reopened(model, "weight.graph.json");
            QCOMPARE(outputOf(m_folder.reopened(own, "weight.onnx"), {}), outputOf(model, {}));
        }
        VERIFY_REFUSED("needs 8 bytes",
                       outputOf(open(modelOfWeight(weightProto(DType::Float32, 2).real(Floats, 1))), {}));

        const Message sparse =
            Message()
                .message(sparse_field::Values, weightProto(DType::Float32, 1).real(Floats, 7))
                .message(sparse_field::Indices, inlineTensor(Tensor::of<std::int64_t>({1, 2}, {1, 0})))
                .bytes(sparse_field::Dims, "\x02\x02");
        const Model model = open(
            modelProto(graphProto({}, {}, {infoProto("w", {2, 2})}).message(graph_field::SparseInitializer, sparse)));
        QCOMPARE(outputOf(m_folder.reopened(model, "sparse.onnx"), {}).reals(), (Reals{0, 0, 7, 0}));
    }

    void keepsExternalDataInsideItsFolder() {
        const auto data = m_folder.write("blob", "\1\2\3\4");
        std::filesystem::create_directory(m_folder / "cache");
        std::filesystem::create_symlink(m_folder.write("cache/blob", "\1\2\3\4"), m_folder / "cache/link");
        const auto openWith = [&](const std::string& location) {
            return loadModel(m_folder.write("cache/m.onnx", externalModel(location).text()));
        };
        for (const std::string& location : Strings{"../blob", "x/../../blob", data.string()})
            VERIFY_REFUSED("outside the model's folder", outputOf(openWith(location), {}));

        Model model = openWith("link");
        for (int round = 0; round < 2; ++round) model = m_folder.reopened(model, "cache/m.onnx");
        QCOMPARE(outputOf(model, {}).integers(), (Ints{2, 3, 4}));
        QCOMPARE(std::filesystem::file_size(m_folder / "cache/m.onnx.data"), 3);

        const Model lacking = openWith("absent");
        QCOMPARE(lacking.warnings.size(), 1);
        QCOMPARE(previewExport(lacking, m_folder / "out.onnx").size(), 2);
        QCOMPARE(m_folder.reopened(lacking, "out.onnx").record.text(), lacking.record.text());
    }

    void readsTheFirstIrVersion() {
        const Message untagged = Message().bytes(attribute_field::Name, "alpha").real(attribute_field::Float, 0.5F);
        const Message graph =
            graphProto({nodeProto("LeakyRelu", {"w"}, {"y"}, {untagged})}, {infoProto("w", {1})}, {infoProto("y", {1})},
                       {weightProto(DType::Float32, 1).real(tensor_field::Floats, -4)});
        const Model model = open(Message().integer(model_field::IrVersion, 1).message(model_field::Graph, graph));
        QCOMPARE(model.graph->version, 1);
        QVERIFY(model.graph->inputs.empty());
        QCOMPARE(outputOf(model, {}).reals(), Reals{-2});

        const Model more =
            editedModel(model, [](Graph& edited) { edited.addWeight("v", Weight::holding(Tensor::scalar(1.F))); });
        const Model copy = m_folder.reopened(more, "old.onnx");
        QCOMPARE(wire::bytesAt(wire::bytesAt(copy.graph->record.text(), graph_field::Input), value_field::Name), "v");
    }

    void tellsDimNamesFromExpressions() {
        Message shape;
        for (const char* name : {"batch size", "batch_size", "seq + 1", "left-right", "?"})
            shape.message(shape_field::Dim, Message().bytes(dim_field::Param, name));
        const std::string type =
            Message()
                .message(type_field::Tensor, Message().integer(1, 1).message(tensor_type_field::Shape, shape))
                .text();
        Types types;
        const Shape dims = *types.read(type).shape;
        QVERIFY(dims[0].symbolName() && dims[1].symbolName() && dims[0] != dims[1]);
        QCOMPARE(dims[2], Dim::symbol("seq") + 1);
        QCOMPARE(dims[3], Dim::symbol("left_right"));
        QVERIFY(!dims[4].known());
        QVERIFY(types.write(types.read(type)).text().find("batch size") != std::string::npos);
    }

    void fillsInFunctionsForEachCall() {
        const Message reference =
            Message().bytes(attribute_field::Name, "alpha").bytes(attribute_field::Reference, "slope");
        const Message leak = functionProto("Leak", {nodeProto("LeakyRelu", {"a"}, {"b"}, {reference})})
                                 .message(function_field::Default, plainAttribute("slope", 2.0, AttributeKind::Float));
        const Message graph =
            graphProto({callProto("Leak", "x", "p"), callProto("Leak", "p", "q"),
                        callProto("Leak", "q", "y", {plainAttribute("slope", 3.0, AttributeKind::Float)})},
                       {infoProto("x", {})}, {infoProto("y", {})});
        const Model model = open(modelProto(graph).message(model_field::Function, leak));
        QVERIFY(model.graph->node(NodeId(0)).source->body == model.graph->node(NodeId(1)).source->body);
        const Model own = m_folder.reopened(model, "calls.graph.json");
        for (const Model& each : {model, own, m_folder.reopened(own, "calls.onnx")})
            QCOMPARE(outputOf(each, {{"x", Tensor::scalar(-1.F)}}).reals(), Reals{-12});
    }

    void writesWrappedNodesAsSharedFunctions() {
        const std::string wrapping =
            R"("wrapping": {"change": ["NCHW", "NHWC"], "inputs": [["NCHW", "NHWC"]], "outputs": [["NCHW", "NHWC"]]})";
        const Model model = m_folder.describe(
            fmt::format(R"("version": 9, "inputs": {{"x": {{"dtype": "float32", "shape": [1, 3, 4, 2]}}}},
            "nodes": [{{"name": "p", "op": "MaxPool", "inputs": ["x"], "attrs": {{"kernel_shape": [2, 1]}}, {0}}},
                      {{"name": "q", "op": "MaxPool", "inputs": ["p"], "attrs": {{"kernel_shape": [1, 3]}}, {0}}}], "outputs": ["q"])",
                        wrapping));
        QVERIFY(previewExport(model, m_folder / "nhwc.onnx").front().find("not plain ONNX") != std::string::npos);
        const Model copy = m_folder.reopened(model, "nhwc.onnx");
        QVERIFY(copy.graph->node(NodeId(1)).source->wrapping == model.graph->node(NodeId(1)).source->wrapping);
        QCOMPARE(wire::integerAt(copy.record.text(), model_field::IrVersion), 8);
        std::string bytes(copy.record.text());
        QVERIFY(bytes.find("MaxPool_NHWC_2") == bytes.npos);

        // With its description spoilt, the wrapper is run as the ordinary function that other runtimes see.
        bytes[bytes.find(":MaxPool ")] = '?';
        const Model ordinary = loadModel(m_folder.write("ordinary.onnx", bytes));
        QVERIFY(ordinary.graph->node(NodeId(0)).source->body);
        const std::vector<NamedTensor> inputs{{"x", countingTensor({1, 3, 4, 2})}};
        QCOMPARE(outputOf(ordinary, inputs), outputOf(model, inputs));
    }

    void spellsAnyLayoutChange() {
        const std::tuple<const char*, const char*, Extents> cases[] = {{"NCHW", "NCHW2c", {2, 6, 3, 5}},
                                                                       {"NCHW2c", "NHWC", {2, 3, 4, 5, 2}},
                                                                       {"NCW2c", "NCW3c", {2, 3, 5, 2}},
                                                                       {"C", "CHW", {4}}};
        for (const auto& [from, to, extents] : cases) {
            const LayoutChange change{Layout(from), Layout(to)};
            int serial = 0;
            const Messages nodes =
                layoutChangeNodes(change, "x", "y", 17, [&](const std::string&) { return std::to_string(++serial); });
            const Model model =
                open(modelProto(graphProto(nodes, {infoProto("x", Shape(extents.size()))}, {infoProto("y", {})})));
            QCOMPARE(outputOf(model, {{"x", countingTensor(extents)}}),
                     compute(LayoutTransform{change}, {countingTensor(extents)}));
        }
    }

    void givesTypedAttributesTheirKinds() {
        const Model model = m_folder.describe(R"("inputs": {"x": {"dtype": "float32"}}, "outputs": ["a"], "nodes": [
            {"name": "a", "op": "Gemm", "inputs": ["x", "x"], "attrs": {"alpha": 1, "transA": true, "transB": 1.0}},
            {"name": "b", "op": "Cast", "inputs": ["x"], "attrs": {"to": "int32"}}])");
        const Model copy = m_folder.reopened(model, "kinds.onnx");
        const Source& gemm = *copy.graph->node(NodeId(0)).source;
        QVERIFY(*gemm.find("alpha") == AttributeValue(1.0));
        QVERIFY(*gemm.find("transA") == AttributeValue(std::int64_t{1}) &&
                *gemm.find("transB") == *gemm.find("transA"));
        QCOMPARE(toInteger(*copy.graph->node(NodeId(1)).source->find("to")), onnxCodeOf(DType::Int32));
    }

    void refusesWhatOnnxCannotSpell() {
        const auto kept = m_folder.write("kept.onnx", "as it was");
        const std::string start =
            R"("inputs": {"x": {}}, "outputs": ["b"], "nodes": [{"name": "a", "op": "Relu", "inputs": ["x"]},)";
        VERIFY_REFUSED(
            "the node 'b': ONNX has no control dependencies",
            exportModel(m_folder.describe(start + R"({"name": "b", "op": "Neg", "inputs": ["x"], "after": ["a"]}])"),
                        kept));
        VERIFY_REFUSED(".graph.json",
                       exportModel(m_folder.describe(
                                       start + R"({"name": "b", "op": "relu", "dialect": "mxnet", "inputs": ["x"]}])"),
                                   kept));
        QCOMPARE(mapFile(kept).text(), "as it was");
    }
};

GRAPHSTEP_TEST(OnnxTest)

}  // namespace graphstep::onnx

#include "onnx_test.moc"
