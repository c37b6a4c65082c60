// Which files a load may read and an export may replace.

#include "core/formats/destination.h"
#include "tests/support/model_folder.h"
#include "tests/support/onnx_messages.h"
#include "tests/support/suite.h"

using namespace graphstep;
using namespace graphstep::test;

class OtherFilesTest : public QObject {
    Q_OBJECT

    static std::string bytesOf(const Message& message) {
        std::string bytes;
        for (const SharedBytes& piece : message.pieces()) bytes += piece.text();
        return bytes;
    }
    static std::string contentsOf(const std::filesystem::path& path) { return std::string(mapFile(path).text()); }
    static Model external(const ModelFolder& folder) {
        folder.write("weights.bin", "0123");
        return loadModel(folder.write("external.onnx", bytesOf(externalModel("weights.bin"))));
    }
    /// Its weight is too large to be written inside a .graph.json.
    static Model large(const ModelFolder& folder, const std::string& dialect) {
        const std::string type = dialect == "mxnet" ? "relu" : "Relu";
        return folder.describe(fmt::format(R"("dialect": "{}", "weights": {{"w": {{"dtype": "float32", "shape": [2000],
            "data": [{}]}}}}, "nodes": [{{"op": "{}", "inputs": ["w"], "outputs": ["y"]}}], "outputs": ["y"])",
                                           dialect, fmt::join(Ints(2000, 7), ","), type));
    }

private slots:
    void linksOutOfTheFolderAreNotRead() {
        const ModelFolder source;
        const std::pair<Model, const char*> models[] = {{external(source), "net.onnx"},
                                                        {large(source, "onnx"), "net.graph.json"},
                                                        {large(source, "mxnet"), "net-symbol.json"}};
        for (const auto& [model, name] : models) {
            const ModelFolder folder;
            create_directory(folder / "download");
            const auto files = exportModel(model, folder / "download" / name).files;
            QCOMPARE(files.size(), 2);
            // Its name starts with the folder's, which a comparison of text would take for inside.
            rename(files[1], folder / "download-private");
            create_symlink("../download-private", files[1]);

            const Model opened = loadModel(files[0]);
            VERIFY_CONTAINS(opened.warnings.at(0), "outside the model's folder");
            QCOMPARE(filesOf(opened).size(), 1);
            QVERIFY(outputOf(loadModel(files[0], {.weights = files[1]}), {}) == outputOf(model, {}));
        }
    }

    void aLinkedSubfolderIsNotRead() {
        const ModelFolder folder;
        const ModelFolder elsewhere;
        elsewhere.write("key", "0123");
        create_directory_symlink(elsewhere / "", folder / "data");
        const Model model = loadModel(folder.write("net.onnx", bytesOf(externalModel("data/key"))));
        VERIFY_REFUSED("outside the model's folder", outputOf(model, {}));
    }

    void aCacheOfLinksOpens() {
        const ModelFolder folder;
        create_directories(folder / "snapshots/main");
        create_directory(folder / "blobs");
        folder.write("blobs/1", bytesOf(externalModel("net.data")));
        folder.write("blobs/2", "0123");
        create_symlink("../../blobs/1", folder / "snapshots/main/net.onnx");
        create_symlink("../../blobs/2", folder / "snapshots/main/net.data");
        QCOMPARE(outputOf(loadModel(folder / "snapshots/main/net.onnx"), {}).integers(), (Ints{'1', '2', '3'}));
    }

    void anotherModelsWeightsStay() {
        const ModelFolder folder;
        for (const char* name : {"net.onnx.data", "net.safetensors", "net-0000.params"}) folder.write(name, "theirs");
        for (int round = 0; round < 2; ++round) {
            QCOMPARE(exportModel(external(folder), folder / "net.onnx").files.at(1), folder / "net.onnx.2.data");
            QCOMPARE(exportModel(large(folder, "onnx"), folder / "net.graph.json").files.at(1),
                     folder / "net.2.safetensors");
            VERIFY_REFUSED("would overwrite net-0000.params",
                           exportModel(large(folder, "mxnet"), folder / "net-symbol.json"));
            QCOMPARE(exportModel(large(folder, "mxnet"), folder / "own-symbol.json").files.at(1),
                     folder / "own-0000.params");
        }
        for (const char* name : {"net.onnx.data", "net.safetensors", "net-0000.params"})
            QCOMPARE(contentsOf(folder / name), "theirs");
        QVERIFY(!exists(folder / "net-symbol.json"));
    }

    void tensorsDoNotReplaceTheModelsFiles() {
        const ModelFolder folder;
        const Model model = external(folder);
        create_symlink("weights.bin", folder / "out.npz");
        for (const char* name : {"external.onnx", "weights.bin", "out.npz"})
            VERIFY_REFUSED("which external.onnx needs", requireNotPartOf(model, folder / name));
        requireNotPartOf(model, folder / "other.npz");
    }

    void anotherFormatsSuffixIsRefused() {
        const ModelFolder folder;
        const Model model = external(folder);
        for (const char* name : {"m.tflite", "m.TFLite", "m.pb", "m-symbol.json", "m.pt", "m.safetensors"}) {
            VERIFY_REFUSED("end the name in .onnx or .graph.json", exportModel(model, folder / name));
            QVERIFY(!exists(folder / name));
        }
        VERIFY_REFUSED("end the name in -symbol.json", exportModel(large(folder, "mxnet"), folder / "m.onnx"));
        for (const char* name : {"m.ONNX", "m.bin", "m"}) QCOMPARE(folder.reopened(model, name).format, "onnx");
        QCOMPARE(folder.reopened(model, "M.Graph.JSON").format, "graphstep");

        const Model old = loadModel(folder.write("old.pb", contentsOf(model.path)));
        QCOMPARE(folder.reopened(old, "copy.pb").format, "onnx");
    }
};

GRAPHSTEP_TEST(OtherFilesTest)
#include "other_files_test.moc"
