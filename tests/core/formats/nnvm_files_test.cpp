#include "core/formats/model.h"
#include "core/formats/nnvm/weight_files.h"
#include "core/ir/error.h"
#include "tests/support/suite.h"

#include <QJsonDocument>
#include <QTemporaryDir>

#include <fstream>

using namespace graphstep;

namespace {

template <class... Numbers>
std::string packed(Numbers... numbers) {
    return (std::string(reinterpret_cast<const char*>(&numbers), sizeof(numbers)) + ...);
}

std::string packedNames(const Strings& names) {
    std::string bytes = packed(names.size());
    for (const std::string& name : names) bytes += packed(name.size()) + name;
    return bytes;
}

std::string mxnetParams(const Strings& names, const Strings& arrays) {
    std::string bytes = packed(0x112L, 0L, arrays.size());
    for (const std::string& array : arrays) bytes += array;
    return bytes + packedNames(names);
}

// Each of these is the float32 matrix ((0, 0), (1.5, 2)).
std::string denseTail() {
    return packed(1, 0, 0, 0.0F, 0.0F, 1.5F, 2.0F);
}
std::string denseArray() {
    return packed(0xF993FAC9U, 0, 2, 2L, 2L) + denseTail();
}
std::string rowSparseArray(std::int64_t row) {
    return packed(0xF993FAC9U, 1, 2, 1L, 2L, 2, 2L, 2L, 1, 0, 0, 6, 1, 1L, 1.5F, 2.0F, row);
}
std::string compressedArray() {
    return packed(0xF993FAC9U, 2, 1, 2L, 2, 2L, 2L, 1, 0, 0, 6, 1, 3L, 6, 1, 2L, 1.5F, 2.0F, 0L, 0L, 2L, 0L, 1L);
}
std::string tvmParams() {
    return packed(0xF7E58D4F05049CB7UL, 0L) + packedNames({"w"}) +
           packed(1L, 0xDD5E40F096B4A13FUL, 0L, 1, 0, 2, '\2', ' ', short{1}, 2L, 2L, 16L, 0.0F, 0.0F, 1.5F, 2.0F);
}

constexpr const char* firstGenerationSymbol = R"json({"nodes": [
  {"op": "null", "param": {}, "name": "data", "inputs": [], "backward_source_id": -1},
  {"op": "null", "param": {}, "name": "bn_gamma", "inputs": [], "backward_source_id": -1},
  {"op": "null", "param": {}, "name": "bn_beta", "inputs": [], "backward_source_id": -1},
  {"op": "BatchNorm", "param": {"eps": "0.5"}, "attr": {"gamma_lr_mult": "2"}, "name": "bn",
   "inputs": [[0, 0], [1, 0], [2, 0]], "backward_source_id": -1}],
  "arg_nodes": [0, 1, 2], "heads": [[3, 0]]})json";

constexpr const char* denseSymbol = R"json({"nodes": [
  {"op": "null", "name": "data", "attr": {"__shape__": "(0L, 2L)"}, "inputs": []},
  {"op": "null", "name": "w", "inputs": []},
  {"op": "FullyConnected", "name": "fc", "attr": {"num_hidden": "2", "no_bias": "True"}, "inputs": [[0, 0, 0], [1, 0, 0]]}],
  "arg_nodes": [0, 1], "node_row_ptr": [0, 1, 2, 3], "heads": [[2, 0, 0]], "attrs": {"mxnet_version": ["int", 905]}})json";

constexpr const char* nestedSymbol = R"json({"nodes": [
  {"op": "null", "name": "x", "inputs": []},
  {"op": "Pooling", "name": "pool", "attrs": {"kernel": "(2,2)"}, "inputs": [[0, 0, 0]], "note": [1, {"a": null}]},
  {"op": "_foreach", "name": "loop", "inputs": [[0, 0, 0]], "control_deps": [1, 0], "subgraphs": [{"nodes": [
    {"op": "null", "name": "item", "inputs": []}, {"op": "exp", "name": "e", "inputs": [[0, 0, 0]]}],
    "arg_nodes": [0], "node_row_ptr": [0, 1, 2], "heads": [[1, 0, 0]]}]}],
  "arg_nodes": [0], "node_row_ptr": [0, 1, 3, 5], "heads": [[2, 1, 0], [1, 0, 0]],
  "attrs": {"mxnet_version": ["int", 10700], "is_np_shape": ["int", 1], "owner": ["str", "me"]}})json";

constexpr const char* compiledSymbol = R"json({"nodes": [
  {"op": "null", "name": "x", "inputs": []},
  {"op": "tvm_op", "name": "f", "attrs": {"func_name": "fuse_exp", "num_inputs": "1", "num_outputs": "1"}, "inputs": [[0, 0, 0]]}],
  "arg_nodes": [0], "node_row_ptr": [0, 1, 2], "heads": [[1, 0, 0]], "attrs": {"storage_id": ["list_int", [1, 0]],
  "dltype": ["list_str", ["int8", "float32"]], "shape": ["list_shape", [[2, 3], [6]]], "layout": ["list_layout", ["HW", "__undef__"]]}})json";

}  // namespace

class NnvmFilesTest : public QObject {
    Q_OBJECT

    std::unique_ptr<QTemporaryDir> m_folder;

    std::filesystem::path at(const char* name) const { return m_folder->filePath(name).toStdString(); }
    std::filesystem::path put(const char* name, const std::string& bytes) const {
        std::ofstream(at(name), std::ios::binary) << bytes;
        return at(name);
    }
    static QString failureOf(const std::function<void()>& action) {
        try {
            action();
        } catch (const Error& error) {
            return error.what();
        }
        return {};
    }
    static const Value& valueOf(const Model& model, const char* name) {
        return model.graph->value(model.graph->findValue(name));
    }
    static Tensor matrix() { return Tensor::of<float>({2, 2}, {0, 0, 1.5F, 2}); }

private slots:
    void init() { m_folder = std::make_unique<QTemporaryDir>(); }

    void readsEveryFormOfArrayAndWritesItBack() {
        const auto model = put("net-symbol.json", denseSymbol);
        for (const std::string& array :
             {packed(2, 2, 2) + denseTail(), packed(0xF993FAC8U, 2, 2L, 2L) + denseTail(), denseArray(),
              packed(0xF993FACAU, 0, 2, 2L, 2L) + denseTail(), rowSparseArray(1), compressedArray()}) {
            const std::string bytes = mxnetParams({"arg:w", "aux:spare"}, {array, denseArray()});
            put("net-0007.params", bytes);
            const Model loaded = loadModel(model);
            QVERIFY(valueOf(loaded, "w").weight->load() == matrix());
            QCOMPARE(exportModel(loaded, at("copy-symbol.json")).files.back(), at("copy-0007.params"));
            QCOMPARE(mapFile(at("copy-0007.params")).text(), bytes);
        }
    }

    void readsAndWritesTvmParams() {
        put("deploy_param.params", tvmParams());
        const Model model = loadModel(put("deploy_graph.json", R"({"nodes": [{"op": "null", "name": "w", "inputs": []},
            {"op": "copy", "name": "c", "inputs": [[0, 0, 0]]}], "arg_nodes": [0], "heads": [[1, 0, 0]]})"));
        QCOMPARE(model.format, "nnvm");
        QVERIFY(valueOf(model, "w").weight->load() == matrix());
        exportModel(model, at("copy.json"));
        QCOMPARE(mapFile(at("copy.params")).text(), tvmParams());
    }

    void everyTruncationOfAParameterFileIsAnError() {
        for (const std::string& whole :
             {mxnetParams({"a", "b", "c"}, {denseArray(), rowSparseArray(1), compressedArray()}), tvmParams()})
            for (std::size_t size = 0; size < whole.size(); ++size)
                QVERIFY(failureOf([&] {
                            readWeightFile(put("cut.params", whole.substr(0, size)));
                        }).contains("cut.params"));
        const auto damaged = readWeightFile(put("index.params", mxnetParams({"a"}, {rowSparseArray(2)})));
        QVERIFY(failureOf([&] { damaged[0].weight->load(); }).contains("outside"));
    }

    void findsWeightsWithoutGuessing() {
        const auto model = put("net-symbol.json", denseSymbol);
        const std::string bytes = mxnetParams({"w"}, {denseArray()});
        put("other-0000.params", bytes);
        QVERIFY(valueOf(loadModel(model), "w").weight);
        put("other-symbol.json", denseSymbol);
        QVERIFY(!valueOf(loadModel(model), "w").weight);

        put("net-0001.params", bytes);
        put("net-0002.params", bytes);
        const Model ambiguous = loadModel(model);
        QCOMPARE(valueOf(ambiguous, "w").kind, Value::Kind::Weight);
        QVERIFY(!valueOf(ambiguous, "w").weight);
        QVERIFY(QString::fromStdString(ambiguous.warnings.at(0)).contains("net-0001.params, net-0002.params"));
        QVERIFY(valueOf(loadModel(model, {.weights = at("net-0002.params")}), "w").weight);
    }

    void readsWhatEachGenerationSays() {
        const Model old = loadModel(put("old.json", std::string("\xEF\xBB\xBF\r\n") + firstGenerationSymbol));
        const Node& norm = old.graph->node(old.graph->findNode("bn"));
        QCOMPARE(norm.meaning.status, Meaning::Status::Whole);
        QCOMPARE(old.graph->value(norm.inputs.at(4)).name, "bn_moving_var");
        QCOMPARE(old.graph->inputs.size(), 1);
        QCOMPARE(valueOf(loadModel(put("dense.json", denseSymbol)), "data").stored.shapeText(), "?×2");

        const Model nested = loadModel(put("nested.json", nestedSymbol));
        const Node& loop = nested.graph->node(nested.graph->findNode("loop"));
        QCOMPARE(loop.controlInputs, std::vector{nested.graph->findNode("pool")});
        QCOMPARE(loop.source->regions().at(0).second.graph->nodeCount(), 1);
        QCOMPARE(nested.graph->value(nested.graph->outputs[0]).name, "loop:1");

        const Model compiled = loadModel(put("compiled.json", compiledSymbol));
        QVERIFY(valueOf(compiled, "x").stored == Fact::of(DType::Int8, {2, 3}));
        QCOMPARE(valueOf(compiled, "x").storedLayout.text(), "HW");
        QVERIFY(valueOf(compiled, "f").stored == Fact::of(DType::Float32, {6}));
    }

    void exportLosesNothing() {
        for (const char* text : {firstGenerationSymbol, denseSymbol, nestedSymbol, compiledSymbol}) {
            exportModel(loadModel(put("in.json", text)), at("out.json"));
            const auto parsed = [](std::string_view json) {
                return QJsonDocument::fromJson(QByteArray(json.data(), std::ssize(json)));
            };
            QVERIFY(parsed(text).isObject());
            QCOMPARE(parsed(mapFile(at("out.json")).text()), parsed(text));
        }
    }

    void namesThePlaceOfAMistake() {
        const std::array<std::array<QString, 3>, 7> mistakes{{
            {"[1, 0, 0]]}]", "[9, 0, 0]]}]", "node 2 ('fc'): input 1 names node 9"},
            {"[[2, 0, 0]]", "[[2, 1, 0]]", "output 1 of node 2 ('fc')"},
            {"[[2, 0, 0]]", "[[2]]", "head 0 is [2]"},
            {R"("op": "FullyConnected", )", "", "'op' is missing"},
            {"2, 3], ", "2, 99999999999], ", "outputs; the limit is"},
            {"905]}}", "905", "truncated"},
            {"905", QString(500, '['), "nested"},
        }};
        for (const auto& mistake : mistakes) {
            const QString said = failureOf([&] {
                loadModel(put("bad.json", QString(denseSymbol).replace(mistake[0], mistake[1]).toStdString()));
            });
            QVERIFY2(said.contains("bad.json") && said.contains(mistake[2]), qPrintable(said));
        }
    }
};

GRAPHSTEP_TEST(NnvmFilesTest)
#include "nnvm_files_test.moc"
