#include "core/edit/edit.h"
#include "core/formats/onnx/schema.h"
#include "core/formats/size_names.h"
#include "core/ir/input_default.h"
#include "core/ops/execution.h"
#include "core/ops/shape/transpose.h"
#include "core/runtime/compare.h"
#include "core/runtime/executor.h"
#include "core/runtime/inputs.h"
#include "passes/correct_layout.h"
#include "passes/export/extract.h"
#include "passes/export/size_notes.h"
#include "passes/rewritten_model.h"
#include "tests/passes/network.h"
#include "tests/support/refusal.h"
#include "tests/support/suite.h"

#include <QTemporaryDir>

#include <fstream>

using namespace graphstep;

/// An export takes what the original takes, and computes the same.
class FaithfulExportTest : public QObject {
    Q_OBJECT
    QTemporaryDir m_folder;
    int m_files = 0;
    const Layout nhwc{"NHWC"};

    std::string newPath(const char* suffix) {
        return m_folder.filePath(QString::number(++m_files) + suffix).toStdString();
    }
    Model reopened(const Model& model, const char* suffix = ".onnx") {
        const std::string path = newPath(suffix);
        exportModel(model, path);
        return loadModel(path);
    }
    Model opened(const wire::Message& message) {
        const std::string path = newPath(".onnx");
        std::ofstream(path, std::ios::binary) << message.text();
        return loadModel(path);
    }
    static Model typed(const Model& model) { return rewrittenModel(model, Revision(inferShape(model.graph))); }
    static Revision corrected(const Model& model, const LayoutOptions& options) {
        return Revision(correctLayout(Revision(inferShape(model.graph)), options));
    }
    Model converted(const Model& model, const LayoutOptions& options) {
        return reopened(rewrittenModel(model, corrected(model, options)));
    }
    static const Value& valueOf(const Model& model, const char* name) {
        const ValueId id = model.graph->findValue(name);
        if (!id) throw Error("there is no '{}'", name);
        return model.graph->value(id);
    }
    static ValueId asDefault(test::Network& net, ValueId weight, const char* name, std::optional<Shape> declared = {}) {
        Value& value = net.graph().value(weight);
        if (!declared) declared = Shape(value.weight->extents.begin(), value.weight->extents.end());
        value.name = name;
        value.source = markedAsInputDefault({.dialect = "onnx"}, declared);
        return weight;
    }
    static Tensor drawn(const Extents& extents) {
        test::Network net(17, 7);
        const ValueId weight = net.weight(extents);
        return net.graph().value(weight).weight->load();
    }
    static Tensor resultOf(const Model& model, const std::vector<NamedTensor>& inputs) {
        return Executor(model.graph, inputs).tensor(model.graph->outputs[0]);
    }
    static std::string difference(const Model& model, const Model& other, const std::vector<NamedTensor>& inputs) {
        return compareTensors(resultOf(other, inputs), resultOf(model, inputs)).problem;
    }

    /// One node from x to y, where x is a float tensor with named dims.
    static wire::Message oneNodeFile(const char* domain, int version, const char* type, const Strings& dims) {
        using namespace onnx;
        wire::Message shape;
        for (const std::string& name : dims)
            shape.message(shape_field::Dim, wire::Message().bytes(dim_field::Param, name));
        const auto described = [](const char* name, const wire::Message& tensor) {
            return wire::Message()
                .bytes(value_field::Name, name)
                .message(value_field::Type, wire::Message().message(type_field::Tensor, tensor));
        };
        const wire::Message floats = wire::Message().integer(tensor_type_field::Element, 1);
        wire::Message node;
        node.bytes(node_field::Input, "x").bytes(node_field::Output, "y").bytes(node_field::Type, type);
        wire::Message graph;
        graph.message(graph_field::Node, node.bytes(node_field::Domain, domain))
            .message(graph_field::Input, described("x", wire::Message(floats).message(tensor_type_field::Shape, shape)))
            .message(graph_field::Output, described("y", floats));
        return wire::Message()
            .integer(model_field::IrVersion, 8)
            .message(model_field::Graph, graph)
            .message(model_field::Opset, opsetEntry(domain, version));
    }

private slots:
    void anInputThatNoOperatorLaysOutIsConverted() {
        test::Network net;
        const ValueId rows = net.add("Reshape", {net.input("x", "1,3,8,6"), net.integers({1, 12, 4, 3})});
        const Model model = net.model({net.conv(rows, 12, 2)});
        const Tensor image = drawn({1, 3, 8, 6});
        const Tensor moved = compute(Transpose{Ints{0, 2, 3, 1}}, {image});
        for (const Planner planner : {Planner::FewestBytes, Planner::Classic}) {
            const LayoutOptions options{.to = nhwc, .inputs = {{"x", nhwc}}, .planner = planner};
            VERIFY_CONTAINS(corrected(model, options).history().problems().at(0).message, "written as NCHW");
            const Model result = converted(model, options);
            QCOMPARE(valueOf(result, "x").stored.shapeText(), "1×8×6×3");
            QCOMPARE(compareTensors(resultOf(result, {{"x", moved}}), resultOf(model, {{"x", image}})).problem, "");
        }
        QVERIFY_THROWS_EXCEPTION(Error, corrected(model, {.inputs = {{"x", Layout("ABCD")}}}));
    }

    void anInputWithADefaultStaysFeedable() {
        test::Network net;
        const ValueId state = asDefault(net, net.weight({1, 4, 8, 6}), "state", Shape{Dim::symbol("n"), 4, 8, 6});
        const ValueId sum = net.add("Add", {net.conv(net.input("x", "1,4,8,6"), 4, 4), state}, {}, "sum");
        const Model model = reopened(typed(net.model({net.conv(sum, 4, 2)})));
        const Revision inferred(inferShape(model.graph));
        const Model renamed = withTensorName(model, model.graph->findValue("state"), "memory");
        QVERIFY(isInputDefault(valueOf(reopened(renamed), "memory")));
        const std::vector<NamedTensor> fed{{"x", drawn({1, 4, 8, 6})}, {"state", drawn({3, 4, 8, 6})}};
        for (const Model& result :
             {converted(model, {.to = nhwc}), converted(model, {.to = nhwc, .planner = Planner::Classic}),
              converted(model, {.to = Layout("NCHW2c")}), reopened(typed(reopened(model, ".graph.json"))),
              reopened(extractPart(model, inferred, {}, model.graph->outputs))}) {
            QVERIFY(isInputDefault(valueOf(result, "state")));
            QCOMPARE(Fact{.shape = shapeOfDefaultedInput(valueOf(result, "state"))}.shapeText(), "n×4×8×6");
            QVERIFY(!valueOf(result, "sum").stored.shape->front().constant());
            QCOMPARE(difference(model, result, fed), "");
        }
    }

    void defaultsThatAreParametersOrDenseWeightsStayInEffect() {
        test::Network net;
        const ValueId pads = asDefault(net, net.integers({0, 0, 1, 0, 0, 0, 0, 0}), "pads");
        const ValueId padded = net.conv(net.add("Pad", {net.conv(net.input("x", "1,3,5,4"), 3, 2), pads}), 2, 2);
        const Model padding = net.model({padded});
        const NamedTensor image{"x", drawn({1, 3, 5, 4})};
        QCOMPARE(difference(padding, converted(padding, {.to = nhwc}),
                            {image, {"pads", Tensor::list(Ints{0, 0, 0, 2, 0, 0, 0, 1})}}),
                 "");

        test::Network dense;
        const ValueId flat = dense.add("Flatten", {dense.conv(dense.input("x", "1,3,5,4"), 3, 2)});
        const Model model = dense.model({dense.add("MatMul", {flat, asDefault(dense, dense.weight({40, 3}), "w")})});
        QCOMPARE(difference(model, converted(model, {.to = nhwc}), {image, {"w", drawn({40, 3})}}), "");
    }

    void blocksNeedChannelsThatAreKnownToDivide() {
        const Layout blocked("NCHW4c");
        for (const auto& [shape, divides] : {std::pair{"1,c,4,4", false}, {"1,4*k,4,4", true}}) {
            test::Network net;
            const ValueId pool = net.add("MaxPool", {net.input("x", shape)}, {{"kernel_shape", Ints{2, 2}}}, "y");
            const Model model = net.model({pool});
            for (const Planner planner : {Planner::FewestBytes, Planner::Classic}) {
                const Revision end = corrected(model, {.to = blocked, .planner = planner});
                QCOMPARE(end.layout(pool) == blocked, divides);
                QCOMPARE(end.history().problems().empty(), divides);
                if (!divides)
                    QVERIFY_THROWS_EXCEPTION(Error,
                                             corrected(model, {.outputs = {{"y", blocked}}, .planner = planner}));
            }
        }
    }

    void noSizeIsStoredThatOnnxWouldInferOtherwise() {
        for (const auto& [opset, width, stored] : {std::tuple{17, 5, "?×?×?"}, {22, 5, "1×2×3"}, {17, 6, "1×2×4"}}) {
            test::Network net(opset);
            const ValueId pool = net.add("MaxPool", {net.input("x", "1,2," + std::to_string(width))},
                                         {{"kernel_shape", Ints{2}},
                                          {"strides", Ints{2}},
                                          {"pads", Ints{1, 1}},
                                          {"ceil_mode", std::int64_t{1}}});
            const ValueId after = net.add("Relu", {pool}, {}, "after");
            const Model model = net.model({net.add("Relu", {after})});
            QCOMPARE(valueOf(reopened(typed(model)), "after").stored.shapeText(), stored);
            const Model cut = extractPart(model, Revision(inferShape(model.graph)), {}, {after});
            QCOMPARE(valueOf(reopened(cut), "after").stored.shapeText(), stored);
        }
    }

    void aSizeKeepsTheNameThatTheFileGivesIt() {
        const Model model = opened(oneNodeFile("", 17, "Flatten", {"a_b", "a.b", "dyn.1"}));
        QCOMPARE(symbolSpelled(*model.graph, "dyn.1"), "dyn_1");
        QCOMPARE(symbolSpelled(*model.graph, "a.b"), valueOf(model, "x").stored.shape->at(1).text());
        QVERIFY(symbolSpelled(*model.graph, "a.b") != "a_b");
        const Model result = reopened(typed(model));
        QVERIFY(result.record.text().find("dyn_1") == std::string::npos);
        QVERIFY(result.record.text().find("a.b * dyn.1") != std::string::npos);
        QCOMPARE(valueOf(result, "y").stored.shapeText(), valueOf(typed(model), "y").stored.shapeText());
    }

    void aModelWithNoStandardOperatorGainsNoOpset() {
        const Model model = opened(oneNodeFile("ai.onnx.ml", 1, "Binarizer", {"n"}));
        for (const Model& result : {reopened(typed(model)), reopened(typed(reopened(model, ".graph.json")))}) {
            Strings domains;
            for (const wire::Field& field : wire::Fields(result.record.text()))
                if (field.number == onnx::model_field::Opset)
                    domains.emplace_back(wire::bytesAt(field.bytes(), onnx::opset_field::Domain));
            QCOMPARE(domains, Strings{"ai.onnx.ml"});
        }
    }

    void chosenSizesAreNoted() {
        test::Network net;
        const Model model = net.model({net.add("Add", {net.input("x", "n,3"), net.input("y", "m,3")})});
        QCOMPARE(chosenSizeNotes(*model.graph, {.shapes = {{"y", {1, 3}}}, .symbols = {{"n", 4}}}),
                 (Strings{"'y' is fixed at 1×3 in the file; the original has m×3.", "n is fixed at 4 in the file."}));
        QVERIFY(chosenSizeNotes(*model.graph, {.shapes = {{"x", {Dim::symbol("n"), 3}}}}).empty());
    }
};

GRAPHSTEP_TEST(FaithfulExportTest)
#include "faithful_export_test.moc"
