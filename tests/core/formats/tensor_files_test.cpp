#include "core/base/files.h"
#include "core/formats/tensors/npy.h"
#include "core/formats/tensors/tensor_files.h"
#include "core/ir/error.h"
#include "tests/support/suite.h"

#include <QTemporaryDir>

#include <random>

using namespace graphstep;
using namespace std::string_literals;

namespace {

Tensor fromNpyParts(const std::string& dictionary, const std::string& data) {
    return decodeNpy(
        SharedBytes::holding("\x93NUMPY\x02\0"s + char(dictionary.size()) + "\0\0\0"s + dictionary + data));
}

std::vector<NamedTensor> assortedTensors() {
    return {{"layer/0/weight", Tensor::of<float>({2, 3}, {1, 2, 3, 4, 5, 6})},
            {"mask", Tensor::list<bool>({true, false, true})},
            {"größe", Tensor::scalar<std::int64_t>(-7)},
            {"empty", Tensor::zeros(DType::Float64, {0, 4})},
            {"half", Tensor::list<float>({0.5F}).cast(DType::Float16)}};
}

}  // namespace

class TensorFilesTest : public QObject {
    Q_OBJECT
    QTemporaryDir m_folder;

    std::filesystem::path pathOf(const std::string& name) const { return m_folder.path().toStdString() + "/" + name; }
    void save(const std::string& name, std::string_view bytes) const {
        AtomicFile file(pathOf(name));
        file.write(bytes);
        file.commit();
    }
    std::string refusalOf(const std::string& name) const {
        try {
            readTensors(pathOf(name));
        } catch (const Error& error) {
            return error.what();
        }
        return {};
    }

private slots:
    void roundTrips() {
        for (const auto* name : {"a.npz", "a.safetensors"}) {
            const auto written = assortedTensors();
            writeTensors(pathOf(name), written);
            const auto read = readTensors(pathOf(name));
            QCOMPARE(read.size(), written.size());
            for (const NamedTensor& named : written)
                QVERIFY(std::ranges::find(read, named.name, &NamedTensor::name)->tensor == named.tensor);
            writeTensors(pathOf(name), {});
            QVERIFY(readTensors(pathOf(name)).empty());
        }
    }
    void keepsOrWidensUnusualTypes() {
        const std::vector<NamedTensor> narrow{{"q", Tensor::list<float>({-8, 7}).cast(DType::Int4)}};
        writeTensors(pathOf("q.safetensors"), narrow);
        QVERIFY(readTensors(pathOf("q.safetensors"))[0].tensor == narrow[0].tensor);
        writeTensors(pathOf("q.npy"), narrow);
        QVERIFY(readTensors(pathOf("q.npy"))[0].tensor == Tensor::list<std::int8_t>({-8, 7}));

        const std::vector<NamedTensor> words{{"w", Tensor::ofStrings({3}, {"", "naïve €", "🙂"})}};
        writeTensors(pathOf("w.npy"), words);
        QVERIFY(readTensors(pathOf("w.npy"))[0].tensor == words[0].tensor);
    }
    void convertsFortranOrderAndBigEndian() {
        QVERIFY(fromNpyParts("{'descr': '>i2', 'fortran_order': True, 'shape': (2L, 3L), }",
                             "\0\1\0\4\0\2\0\5\0\3\1\0"s) == Tensor::of<std::int16_t>({2, 3}, {1, 2, 3, 4, 5, 256}));
        QVERIFY_THROWS_EXCEPTION(Error, fromNpyParts("{'descr': '|O', 'fortran_order': False, 'shape': (), }", "x"));
        QVERIFY_THROWS_EXCEPTION(
            Error, fromNpyParts("{'descr': '<f4', 'fortran_order': False, 'shape': (4294967296, 4294967296)}", ""));
    }
    void readsAnOnnxTensor() {
        // dims 2, type uint8, name "x", raw data 7 and 9.
        save("input_0.pb", "\x08\x02\x10\x02\x42\x01x\x4A\x02\x07\x09");
        const NamedTensor read = readTensors(pathOf("input_0.pb")).at(0);
        QCOMPARE(read.name, "x");
        QVERIFY(read.tensor == Tensor::list<std::uint8_t>({7, 9}));
    }
    void namesTheFileAndTheCause() {
        QVERIFY(refusalOf("absent.npy").ends_with("absent.npy: no such file"));
        QVERIFY(refusalOf("").ends_with("is a folder, not a file"));
        save("text.npy", "hello");
        QVERIFY(refusalOf("text.npy").ends_with("text.npy: is not a .npy, .npz, .safetensors or .pb file"));
    }
    void survivesDamage() {
        std::mt19937 random(1);
        for (const std::string extension : {".npy", ".npz", ".safetensors"}) {
            auto tensors = assortedTensors();
            if (extension == ".npy") tensors.resize(1);
            writeTensors(pathOf("whole" + extension), tensors);
            const std::string whole(mapFile(pathOf("whole" + extension)).text());
            for (int trial = 0; trial < 200; ++trial) {
                std::string bytes = whole;
                const bool cut = trial % 2 == 0;
                if (cut)
                    bytes.resize(random() % bytes.size());
                else
                    bytes[random() % bytes.size()] = char(random());
                save("damaged", bytes);
                const std::string refusal = refusalOf("damaged");
                QVERIFY(refusal.starts_with(pathOf("damaged").string()) || (!cut && refusal.empty()));
                std::filesystem::remove(pathOf("damaged"));
            }
        }
    }
    void replacesOnlyAtCommit() {
        std::filesystem::create_directory(pathOf("atomic"));
        save("atomic/file", "old");
        const SharedBytes mapped = mapFile(pathOf("atomic/file"));
        AtomicFile(pathOf("atomic/file")).write("abandoned");
        QCOMPARE(mapFile(pathOf("atomic/file")).text(), "old");
        save("atomic/file", "new");
        QCOMPARE(mapFile(pathOf("atomic/file")).text(), "new");
        QCOMPARE(mapped.text(), "old");
        QCOMPARE(std::distance(std::filesystem::directory_iterator(pathOf("atomic")), {}), 1);
    }
};

GRAPHSTEP_TEST(TensorFilesTest)
#include "tensor_files_test.moc"
