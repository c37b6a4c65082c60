#include "core/formats/rules.h"
#include "core/formats/tensors/tensor_files.h"
#include "core/ops/inference.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

#include <QJsonDocument>

using namespace graphstep;
using namespace graphstep::test;

namespace {

constexpr const char* nestedBlocks =
    R"("inputs": {"left": {"dtype": "float32", "shape": []}, "right": {"dtype": "float32", "shape": []}},
    "blocks": {
        "Flip": {"nodes": [{"name": "neg", "op": "Neg", "inputs": ["left"]}], "outputs": {"out": "neg"}},
        "Pair": {"nodes": [{"name": "a", "block": "Flip"}, {"name": "b", "block": "Flip", "inputs": {"left": "right"}},
                           {"name": "gap", "op": "Sub", "inputs": {"B": "b.out", "A": "a.out"}}],
                 "outputs": {"gap": "gap"}}},
    "nodes": [{"name": "pair", "block": "Pair"}], "outputs": ["pair.gap"])";

constexpr const char* shrinkRule = R"({"operators": {"Shrink2": {"inputs": ["X"], "attrs": {"by": null, "pad": [0, 1]},
    "outputs": {"Y": {"dtype": "X", "shape": ["X[0]", "(X[-1] + pad[1]) // by", 3]}}}}})";

}  // namespace

class GraphJsonTest : public QObject {
    Q_OBJECT
    ModelFolder m_folder;

private slots:
    void fetchesKeysThroughNestedBlocks() {
        const Model described = m_folder.describe(nestedBlocks);
        for (const Model& model : {described, m_folder.reopened(described, "flat.graph.json")}) {
            const Graph& graph = *model.graph;
            QCOMPARE(outputOf(model, {{"left", Tensor::scalar(1.F)}, {"right", Tensor::scalar(5.F)}}).reals(),
                     Reals{4});
            QCOMPARE(graph.node(graph.findNode("pair/b/neg")).scope, (Strings{"pair", "b"}));
            QCOMPARE(graph.blocks.size(), 3);
            QCOMPARE(graph.blocks[1].reads.size(), 1);
            QCOMPARE(graph.blocks[1].reads[0].second, graph.findValue("right"));
            QCOMPARE(graph.blocks[2].reads.size(), 2);
        }
    }

    void placesEveryMistake() {
        const std::pair<const char*, const char*> cases[] = {
            {R"("nodes": [], "outputs": [], "input": {})", "line 2, column 38: unknown key 'input'"},
            {R"("nodes": [], "nodes": [])", "line 2, column 23: the key 'nodes' is given twice"},
            {R"("nodes": [], "outputs": [],)", "line 2, column 28: invalid JSON"},
            {R"("nodes": [-Infinity])", "write \"nan\" or \"inf\" in quotes"},
            {R"("nodes": [])", "expected the key 'outputs'"},
            {R"("nodes": 7, "outputs": [])", "line 2, column 10: expected a list for 'nodes', not 7"},
            {R"("inputs": {"x": {"dtype": "flaot"}}, "nodes": [], "outputs": [])", "expected an element type"},
            {R"("inputs": {"x": {"shape": [2.5]}}, "nodes": [], "outputs": [])", "expected a whole number"},
            {R"("inputs": {"x": {"position": 0}, "y": {"position": 0}}, "nodes": [], "outputs": [])",
             "no other entry has"},
            {R"("inputs": {"x": {}}, "nodes": [], "outputs": ["y"])",
             "needs the key 'y', but the available keys are x. If it is a weight: "},
            {R"("nodes": [{"name": "a", "op": "Relu", "inputs": {"Z": "a"}}], "outputs": [])", "Relu has no input 'Z'"},
            {R"("weights": {"w": {"dtype": "int8", "data": [300]}}, "nodes": [], "outputs": [])", "does not fit"},
            {R"("weights": {"w": {"dtype": "int8", "data": [[1], [2, 3]]}}, "nodes": [], "outputs": [])",
             "expected 1 items"},
            {R"("weights_file": "../w", "nodes": [], "outputs": [])", "inside the model's folder"},
            {R"("blocks": {"A": {"nodes": [{"name": "b", "block": "B"}]}, "B": {"nodes": [{"name": "a", "block": "A"}]}},
                "nodes": [], "outputs": [])",
             "the block 'A' uses itself, through 'B'"},
            {R"("blocks": {"A": {"nodes": [], "outputs": {"y": "x"}}}, "nodes": [{"name": "a", "block": "A"}], "outputs": [])",
             "a (block A) needs the key 'x'"},
            {R"("blocks": {"A": {"nodes": []}}, "nodes": [{"name": "a", "block": "A", "inputs": {"x": "y"}}], "outputs": [])",
             "reads no key 'x'"},
            {R"("operators": {"U": {"outputs": {"Y": {"shape": ["Z[0]"]}}}}, "nodes": [], "outputs": [])", "'Z' in"},
        };
        for (const auto& each : cases) VERIFY_REFUSED(each.second, m_folder.describe(each.first));
        for (const char* ports : {R"("inputs": [])", R"("inputs": [null])", R"("inputs": ["x"], "outputs": [null])"})
            VERIFY_REFUSED("a transform needs an input and an output",
                           m_folder.describe(fmt::format(R"("inputs": {{"x": {{}}}}, "outputs": [],
                "nodes": [{{"name": "t", "op": "Transpose", "transform": ["NC", "CN"], {}}}])",
                                                         ports)));
    }

    void readsWindowsTextAndReportsTruncation() {
        const std::string text =
            "\xEF\xBB\xBF{\r\n\"graphstep\": 1,\r\n\"inputs\": {\"é\": {}}, \"nodes\": [], \"outputs\": [\"é\"]}";
        QVERIFY(loadModel(m_folder.write("bom.graph.json", text)).graph->findValue("é"));
        for (std::size_t size = text.find(':'); size < text.size(); ++size)
            VERIFY_REFUSED("truncated",
                           loadModel(m_folder.write(fmt::format("cut{}.graph.json", size), text.substr(0, size))));
    }

    void losesNothing() {
        const Model model = m_folder.describe(R"("version": 13, "metadata": {"note": ["one", "two"]},
            "inputs": {"x": {"dtype": "float16", "shape": ["n + 1", null], "layout": "NC", "variable": {"op": "null", "attrs": {"lr": "2"}}}},
            "weights": {"big": {"dtype": "float64", "data": [[0.1, "-inf"]]}, "lost": {"dtype": "int8", "shape": [3], "missing": "why"},
                        "bare": {"data": null}, "words": {"dtype": "string", "data": ["a"]}},
            "undefined": ["ghost"],
            "nodes": [{"name": "n", "op": "Odd.Name", "dialect": "mxnet", "version": 3, "inputs": ["later", null, "ghost"], "outputs": [null, "y"],
                       "attrs": {"inf": {"float": "inf"}, "none": null, "empty": {"floats": []}, "whole": 2.0, "type": {"type": "int8"}}, "after": [1]},
                      {"name": "n", "op": "Transpose", "inputs": ["x"], "outputs": ["later"], "scope": ["s"], "transform": ["NC", "CN"]}],
            "outputs": ["y"], "tensors": {"later": {"name": "y", "layout": "CN"}})");
        const Model copy = m_folder.reopened(model, "all.graph.json");
        QCOMPARE(m_folder.reopened(copy, "all.graph.json").record.text(), copy.record.text());
        QCOMPARE(copy.metadata, model.metadata);
        for (const ValueId id : model.graph->values()) {
            const Value& before = model.graph->value(id);
            const Value& after = copy.graph->value(id);
            QVERIFY(before.name == after.name && before.kind == after.kind &&
                    before.storedLayout == after.storedLayout);
            QVERIFY(!before.weight == !after.weight && !before.source == !after.source);
            QVERIFY(before.weight ? before.weight->loadIfSmall(9) == after.weight->loadIfSmall(9)
                                  : before.stored == after.stored);
        }
        for (const NodeId id : model.graph->nodes()) {
            const Node& before = model.graph->node(id);
            const Node& after = copy.graph->node(id);
            QVERIFY(before.inputs == after.inputs && before.outputs == after.outputs &&
                    before.controlInputs == after.controlInputs);
            QVERIFY(before.scope == after.scope && before.transform == after.transform);
            QVERIFY(before.source->type == after.source->type && before.source->version == after.source->version);
            for (const Attribute& attribute : before.source->attributes)
                QVERIFY(*after.source->find(attribute.name) == attribute.value);
        }
        QCOMPARE(copy.graph->node(NodeId(0)).controlInputs, std::vector{NodeId(1)});
    }

    void anExportMeansTheSameWithItsKeysSorted() {
        const Model model = m_folder.describe(R"("inputs": {"y": {"dtype": "float32"}, "x": {"dtype": "float32"}},
            "functions": {"F": {"inputs": {"b": {}, "a": {}}, "outputs": ["gap"],
                                "nodes": [{"name": "gap", "op": "Sub", "inputs": ["b", "a"]}]}},
            "nodes": [{"name": "call", "op": "local.F", "function": "F", "inputs": ["y", "x"]}], "outputs": ["call"])");
        const Model exported = m_folder.reopened(model, "unsorted.graph.json");
        const QByteArray text = QJsonDocument::fromJson(QByteArrayView(exported.record.text()).toByteArray()).toJson();
        const Model sorted = loadModel(m_folder.write("sorted.graph.json", text.toStdString()));
        QCOMPARE(sorted.graph->inputs.front(), sorted.graph->findValue("y"));
        QCOMPARE(outputOf(sorted, {{"y", Tensor::scalar(5.F)}, {"x", Tensor::scalar(1.F)}}).reals(), Reals{4});
    }

    void findsWeightsAndSparesOtherFiles() {
        const Tensor weight = Tensor::list(std::vector<float>(20, -1));
        writeTensors(m_folder / "net.safetensors", std::vector<NamedTensor>{{"w", weight}});
        const Model model =
            loadModel(m_folder.write("net.graph.json", R"({"graphstep": 1, "nodes": [], "outputs": ["w"]})"));
        const auto foreign = m_folder.write("other.safetensors", "not ours");
        for (int round = 0; round < 2; ++round)
            QCOMPARE(exportModel(model, m_folder / "other.graph.json").files.back(), m_folder / "other.2.safetensors");
        QCOMPARE(mapFile(foreign).text(), "not ours");
        QCOMPARE(outputOf(loadModel(m_folder / "other.graph.json"), {}), weight);
        std::filesystem::remove(m_folder / "other.2.safetensors");
        QCOMPARE(loadModel(m_folder / "other.graph.json").warnings.size(), 1);
    }

    void ordersARulesOutputsByPosition() {
        const Model model = m_folder.describe(R"("inputs": {"x": {}}, "outputs": [],
            "operators": {"Fan": {"inputs": ["X"], "outputs": {
                "A": {"shape": [3]}, "B": {"shape": [2], "position": 1}, "C": {"shape": [1], "position": 0}}}},
            "nodes": [{"name": "fan", "op": "Fan", "inputs": ["x"]}])");
        Strings shapes;
        for (const Fact& fact : inferOutputs(*model.graph->node(NodeId(0)).meaning.op, {Fact()}, 3))
            shapes.push_back(fact.shapeText());
        QCOMPARE(shapes, (Strings{"1", "2", "3"}));
    }

    void bindsRulesInsideRegionsToo() {
        const Model model = m_folder.describe(R"("inputs": {"x": {}}, "outputs": [],
            "functions": {"F": {"inputs": {"a": {}}, "nodes": [{"name": "b", "op": "Shrink2", "inputs": ["a"], "attrs": {"by": 2, "other": 1}}], "outputs": ["b"]}},
            "nodes": [{"name": "call", "op": "local.F", "function": "F", "inputs": ["x"]}, {"name": "bad", "op": "Shrink2", "inputs": ["x"]}])");
        const Model ruled =
            withRules(withRules(model, shrinkRule), R"({"operators": {"Other": {"outputs": {"Y": {}}}}})");
        for (const Model& each : {ruled, m_folder.reopened(ruled, "ruled.graph.json"),
                                  loadModel(model.path, {.rules = m_folder.write("rules.json", ruled.rulesText)})}) {
            const Meaning& inner = each.graph->node(NodeId(0)).source->body->graph->node(NodeId(0)).meaning;
            QCOMPARE(inner.status, Meaning::Status::Whole);
            const Fact result = inferOutputs(*inner.op, {{DType::Int8, Shape{5, Dim::symbol("w")}}}).front();
            QCOMPARE(result, (Fact{DType::Int8, Shape{5, Dim::parse("(w + 1) // 2"), 3}}));
            QCOMPARE(each.graph->node(NodeId(1)).meaning.problem, "the attribute 'by' is missing");
        }
    }
};

GRAPHSTEP_TEST(GraphJsonTest)
#include "graph_json_test.moc"
