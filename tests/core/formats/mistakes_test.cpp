#include "core/formats/nnvm/weight_files.h"
#include "core/formats/tensors/npy.h"
#include "core/formats/tensors/tensor_files.h"
#include "tests/support/model_folder.h"
#include "tests/support/onnx_messages.h"
#include "tests/support/suite.h"

#include <fmt/format.h>

using namespace graphstep;
using namespace graphstep::test;
using namespace std::string_view_literals;

namespace {

constexpr std::pair<std::string_view, const char*> standIns[] = {
    {"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS pointer"},
    {"\n<!DOCTYPE html><html>", "saved web page"},
    {"<?xml version=\"1.0\"?><Error><Code>AccessDenied</Code></Error>", "server's error message"},
    {"Entry not found", "server's error message"},
};
constexpr std::pair<std::string_view, const char*> otherWrongFiles[] = {
    {"", "the file is empty"},
    {"\0\0\0\0\0\0\0\0\0\0"sv, "unfinished download"},
    {"PK\3\4 archive/data.pkl", "PyTorch checkpoint"},
    {"\x80\x02\x8a\x0a", "PyTorch checkpoint"},
};

constexpr std::string_view weightedSymbol =
    R"({"nodes": [{"op": "null", "name": "x", "inputs": []}, {"op": "null", "name": "w", "inputs": []},
    {"op": "FullyConnected", "name": "y", "attrs": {"num_hidden": "1", "no_bias": "True"}, "inputs": [[0, 0], [1, 0]]}],
    "arg_nodes": [0, 1], "heads": [[2, 0]]})";
constexpr std::string_view weightedGraph =
    R"({"graphstep": 1, "weights_file": "net.data", "weights": {"w": {}}, "nodes": [], "outputs": ["w"]})";

}  // namespace

class MistakesTest : public QObject {
    Q_OBJECT
    ModelFolder m_folder;

    std::string warningOf(const std::string& name, std::string_view bytes) const {
        return fmt::format("{}", fmt::join(loadModel(m_folder.write(name, bytes)).warnings, " "));
    }

private slots:
    void namesAWrongFileWhereverItIsGiven() {
        for (const auto cases : {std::span(standIns), std::span(otherWrongFiles)})
            for (const auto& each : cases) {
                const auto file = m_folder.write("net.data", each.first);
                m_folder.write("net.params", each.first);
                VERIFY_REFUSED(each.second, loadModel(file));
                VERIFY_REFUSED(each.second, readTensors(file));
                VERIFY_REFUSED(each.second, readWeightFile(file));
                // Weights that were not asked for by name do not keep the graph from opening.
                VERIFY_CONTAINS(warningOf("net.json", weightedSymbol), each.second);
                VERIFY_CONTAINS(warningOf("net.graph.json", weightedGraph), each.second);
            }
    }

    void namesWhatIsWrongWithExternalData() {
        const std::string model = externalModel("raw").text();
        VERIFY_CONTAINS(warningOf("m.onnx", model), "raw: no such file");
        m_folder.write("raw", "\1");
        VERIFY_CONTAINS(warningOf("m.onnx", model), "raw: truncated");
        for (const auto& each : standIns) {
            m_folder.write("raw", each.first);
            VERIFY_CONTAINS(warningOf("m.onnx", model), each.second);
        }
        // Raw data may start with anything.
        m_folder.write("raw", "\x80\x02\0\0"sv);
        QCOMPARE(warningOf("m.onnx", model), "");
    }

    void takesNoTensorFileForAPickle() {
        std::string header = R"({"a": {"dtype": "U8", "shape": [], "data_offsets": [0, 1]}})";
        header.resize(0x280, ' ');
        const auto file = m_folder.write("a.safetensors", std::string("\x80\x02\0\0\0\0\0\0"sv) + header + "\7");
        QCOMPARE(readTensor(file, "a").integers(), Ints{7});
        VERIFY_REFUSED("holds tensors but no graph", loadModel(file));
    }

    void namesAHalfDownloadedModel() {
        const std::string onnx =
            modelOfWeight(weightProto(DType::Int8, 200).bytes(tensor_field::Raw, std::string(200, 1))).text();
        for (const std::string_view whole : {std::string_view(onnx), weightedSymbol, weightedGraph})
            for (std::size_t size = 3; size < whole.size() - 20; size += 7) {
                std::string part(whole.substr(0, size));
                VERIFY_REFUSED("truncated", loadModel(m_folder.write("half", part)));
                // Some download managers make the file at its full length first.
                part.resize(whole.size() + 100);
                VERIFY_REFUSED("unfinished download", loadModel(m_folder.write("half", part)));
            }
    }

    void namesTextBeforeAGraph() {
        for (const std::string_view graph : {weightedSymbol, weightedGraph})
            VERIFY_REFUSED("text before its opening brace",
                           loadModel(m_folder.write("fenced", "```json\n" + std::string(graph))));
    }

    void exportsAGraphWhoseAttributesAreNoMap() {
        const Model model =
            loadModel(m_folder.write("list.json", R"({"attrs": [1], )" + std::string(weightedSymbol.substr(1))));
        VERIFY_CONTAINS(model.warnings.at(0), "'attrs' is not a map");
        QCOMPARE(m_folder.reopened(model, "copy.json").graph->nodeCount(), 1);
    }

    void neverUnpicklesAnArray() {
        std::string header = encodeNpy(Tensor::scalar(1.F)).header;
        header.replace(header.find("'<f4'"), 5, "'|O' ");
        VERIFY_REFUSED("pickled Python objects", readTensors(m_folder.write("objects.npy", header + "\x80\x04N.")));
    }

    void keepsNamedWeightsInsideTheModelsFolder() {
        for (const std::string& name : Strings{"../w", "a/../../w", (m_folder / "w").string()})
            VERIFY_REFUSED("inside the model's folder",
                           m_folder.describe(fmt::format(R"("weights_file": "{}", "nodes": [], "outputs": [])", name)));
    }

    /// There every file is a link to a blob that has no telling name and no neighbours.
    void opensAndRunsInAHuggingFaceCache() {
        std::filesystem::create_directories(m_folder / "blobs");
        std::filesystem::create_directories(m_folder / "snapshots/main");
        const auto cached = [&](const std::string& name, std::string_view bytes) {
            const std::string blob = fmt::format("blobs/{:x}", std::hash<std::string>()(name));
            m_folder.write(blob, bytes);
            std::filesystem::create_symlink("../../" + blob, m_folder / "snapshots/main" / name);
            return m_folder / "snapshots/main" / name;
        };
        cached("m.onnx_data", "\1\2\3\4");
        QCOMPARE(outputOf(loadModel(cached("m.onnx", externalModel("m.onnx_data").text())), {}).integers(),
                 (Ints{2, 3, 4}));

        writeTensors(m_folder / "w.npz", std::vector<NamedTensor>{{"w", Tensor::of<float>({1, 1}, {3})}});
        for (const char* name : {"net.data", "net.params"}) cached(name, mapFile(m_folder / "w.npz").text());
        QCOMPARE(outputOf(loadModel(cached("net.graph.json", weightedGraph)), {}).reals(), Reals{3});
        QCOMPARE(
            outputOf(loadModel(cached("net.json", weightedSymbol)), {{"x", Tensor::of<float>({1, 1}, {2})}}).reals(),
            Reals{6});
    }
};

GRAPHSTEP_TEST(MistakesTest)
#include "mistakes_test.moc"
