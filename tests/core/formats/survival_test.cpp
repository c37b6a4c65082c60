// What happens to models and exports when the disk or another program misbehaves.

#include "core/formats/tensors/tensor_files.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/mapping.h"
#include <csignal>
#include <fstream>

using namespace graphstep;
using namespace graphstep::test;

namespace {

namespace fs = std::filesystem;

/// More floats than mapFile() copies.
constexpr std::int64_t mappedCount = 300'000;

/// Adds a weight to its input. The graph and the weight both say which generation they are of.
Model modelOfGeneration(int generation, const std::string& fileName, std::int64_t count) {
    const ModelFolder folder;
    const NamedTensor weight{"w", Tensor::list(std::vector(count, static_cast<float>(generation)))};
    writeTensors(folder / "described.safetensors", {&weight, 1});
    const bool mxnet = fileName.ends_with("-symbol.json");
    return folder.describe(fmt::format(R"("dialect": "{0}", "inputs": {{"x": {{"dtype": "float32", "shape": [{2}]}}}},
        "nodes": [{{"name": "sum{3}", "op": "{1}", "inputs": ["x", "w"]}}], "outputs": ["sum{3}"])",
                                       mxnet ? "mxnet" : "onnx", mxnet ? "elemwise_add" : "Add", count, generation));
}

std::string protobufField(int number, const std::string& bytes) {
    return std::string{static_cast<char>(number << 3 | 2), static_cast<char>(bytes.size())} + bytes;
}

/// ONNX keeps a small model's weights outside only if they were so already, so that model is spelt out here.
Model externalModelOfGeneration(int generation, const ModelFolder& folder, std::int64_t count) {
    std::string size;
    for (std::int64_t rest = count; rest > 0; rest >>= 7) size += static_cast<char>((rest & 127) | (rest > 127) << 7);
    const std::string sum = fmt::format("sum{}", generation);
    const std::string node =
        protobufField(1, "w") + protobufField(2, sum) + protobufField(3, sum) + protobufField(4, "Abs");
    const std::string weight = "\x08" + size + "\x10\x01" + protobufField(8, "w") +
                               protobufField(13, protobufField(1, "location") + protobufField(2, "w.bin")) + "\x70\x01";
    const std::string graph =
        protobufField(1, node) + protobufField(5, weight) + protobufField(12, protobufField(1, sum));
    const std::vector elements(count, static_cast<float>(generation));
    folder.write("w.bin", {reinterpret_cast<const char*>(elements.data()), count * sizeof(float)});
    return loadModel(
        folder.write("external.onnx", "\x08\x08" + protobufField(7, graph) + protobufField(8, "\x10\x11")));
}

std::vector<NamedTensor> zerosFor(const Model& model) {
    if (model.graph->inputs.empty()) return {};
    return {{"x", Tensor::zeros(DType::Float32, {mappedCount})}};
}

/// A model that an export under `fileName` writes as two files, unless the name is inline.onnx.
Model modelToExport(int generation, const std::string& fileName, std::int64_t count = mappedCount) {
    return fileName == "net.onnx" ? externalModelOfGeneration(generation, ModelFolder(), count)
                                  : modelOfGeneration(generation, fileName, count);
}

const Weight& onlyWeight(const Model& model) {
    return *model.graph->value(model.graph->findValue("w")).weight;
}

/// Such as "sum2 with 2": the generations of the graph and of the weight on disk.
std::string generationsIn(const fs::path& path) {
    const Model model = loadModel(path);
    const Reals elements = onlyWeight(model).load().reals();
    const auto [least, most] = std::ranges::minmax(elements);
    return fmt::format("{} with {}", model.graph->node(NodeId(0)).name, least == most ? least : -1);
}

std::ptrdiff_t filesIn(const ModelFolder& folder) {
    return std::distance(fs::directory_iterator(folder / "."), {});
}

/// Keeps the size and the inode, as a program that saves over a file does once it is done.
void overwriteInPlace(const fs::path& path) {
    const auto before = fs::last_write_time(path);
    std::fstream(path, std::ios::in | std::ios::out).seekp(100'000) << std::string(100'000, '\1');
    fs::last_write_time(path, before + std::chrono::seconds(1));  // The clock may not have ticked yet.
}

/// Makes every write past `bytes` fail.
class FullDisk {
public:
    explicit FullDisk(rlim_t bytes) : m_handler(std::signal(SIGXFSZ, SIG_IGN)) {
        ::getrlimit(RLIMIT_FSIZE, &m_usual);
        const rlimit limit{bytes, m_usual.rlim_max};
        ::setrlimit(RLIMIT_FSIZE, &limit);
    }
    ~FullDisk() {
        ::setrlimit(RLIMIT_FSIZE, &m_usual);
        std::signal(SIGXFSZ, m_handler);
    }

private:
    sighandler_t m_handler;
    rlimit m_usual{};
};

enum class ChildEnd { Killed, Finished, NotTraceable };

/// Runs `work` in a child, and kills the child's group when it has entered or left the system `stops` times.
ChildEnd killAfterSystemCalls(int stops, const std::function<void()>& work) {
    int alive[2];
    if (::pipe(alive) != 0) qFatal("no pipe");
    const pid_t child = ::fork();
    if (child == 0) {
        ::setpgid(0, 0);
        if (::ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0 && ::raise(SIGSTOP) == 0) refusalOf(work);
        ::_exit(0);
    }
    ::close(alive[1]);
    int status = 0;
    int seen = 0;
    while (::waitpid(child, &status, 0) == child && WIFSTOPPED(status))
        seen++ < stops ? ::ptrace(PTRACE_SYSCALL, child, nullptr, nullptr) : ::kill(-child, SIGKILL);
    char nothing = 0;
    std::ignore = ::read(alive[0], &nothing, 1);  // Ends when whatever the child started has ended too.
    ::close(alive[0]);
    return WIFSIGNALED(status) ? ChildEnd::Killed : seen > 0 ? ChildEnd::Finished : ChildEnd::NotTraceable;
}

const Strings twoFileNames = {"net.onnx", "net.graph.json", "net-symbol.json"};
const Strings everyExportName = {"inline.onnx", "net.onnx", "net.graph.json", "net-symbol.json"};

}  // namespace

class SurvivalTest : public QObject {
    Q_OBJECT

public:
    // A child crashes on purpose, and Qt Test would attach a debugger to it.
    SurvivalTest() { qputenv("QTEST_DISABLE_STACK_DUMP", "1"); }

private slots:
    void initTestCase() { surviveTruncatedFiles(); }

    void refusesWeightsThatChangedOnDisk() {
        const std::function<void(const fs::path&)> changes[] = {
            overwriteInPlace, [](const fs::path& path) { fs::resize_file(path, 0); },
            [](const fs::path& path) { fs::resize_file(path, 500'001); },
            [](const fs::path& path) {
                fs::rename(path, path.string() + ".old");
                overwriteInPlace(path.string() + ".old");
            }};
        for (const std::string& name : everyExportName) {
            for (const auto& change : changes) {
                const ModelFolder folder;
                const Model model = folder.reopened(modelToExport(1, name), name);
                const fs::path weights = filesOf(model).back();
                QCOMPARE(filesOf(model).size(), filesIn(folder));
                QVERIFY(!differsFromDisk(model));

                change(weights);
                const std::string complaint = weights.string() + ": the file changed on disk";
                QVERIFY(differsFromDisk(model));
                VERIFY_REFUSED(complaint, onlyWeight(model).load());
                VERIFY_REFUSED(complaint, outputOf(model, zerosFor(model)));
                VERIFY_REFUSED(complaint, exportModel(model, folder / ("copy-" + name)));
                QVERIFY(!exists(folder / ("copy-" + name)));
            }
        }
    }

    void noticesAChangeInTheMiddleOfAJob() {
        const ModelFolder folder;
        const Model running = folder.reopened(modelToExport(1, "net.graph.json"), "net.graph.json");
        Executor executor(running.graph, zerosFor(running), {.watchAll = false});
        QVERIFY(executor.run().nodes[0].state == NodeRun::State::Done);
        const Tensor held = onlyWeight(running).load();
        fs::resize_file(filesOf(running).back(), 0);
        VERIFY_CONTAINS(executor.run().nodes[0].message, "changed on disk");
        QCOMPARE(held.reals().back(), 0);
        for (const char* name : {"held.npy", "held.npz", "held.safetensors"})
            VERIFY_REFUSED("changed on disk", writeTensors(folder / name, std::vector<NamedTensor>{{"w", held}}));
    }

    void leavesOtherBusErrorsFatal() {
        const ModelFolder folder;
        const SharedBytes ours = mapFile(folder.write("ours", std::string(mappedCount * sizeof(float), 'x')));
        const fs::path empty = folder.write("empty", "");
        const pid_t child = ::fork();
        if (child == 0) {
            const rlimit noCore{};
            ::setrlimit(RLIMIT_CORE, &noCore);
            for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) ::dup2(::open("/dev/null", O_WRONLY), stream);
            const void* foreign = ::mmap(nullptr, 1, PROT_READ, MAP_PRIVATE, ::open(empty.c_str(), O_RDONLY), 0);
            ::_exit(*static_cast<const volatile char*>(foreign));
        }
        int status = 0;
        QCOMPARE(::waitpid(child, &status, 0), child);
        QVERIFY(status != 0);
    }

    void keepsUsingASmallFileThatChanged() {
        const ModelFolder folder;
        const Model model = folder.reopened(modelToExport(3, "inline.onnx", 10), "inline.onnx");
        fs::resize_file(model.path, 5);
        QVERIFY(differsFromDisk(model));
        exportModel(model, model.path);
        QCOMPARE(generationsIn(model.path), "sum3 with 3");
    }

    void exportsOntoTheOpenFile() {
        for (const std::string& name : everyExportName) {
            const ModelFolder folder;
            const Model open = folder.reopened(modelToExport(1, name), name);
            const auto count = filesIn(folder);
            exportModel(modelToExport(2, name), open.path);
            QCOMPARE(generationsIn(open.path), "sum2 with 2");
            for (int round = 0; round < 2; ++round) exportModel(open, open.path);
            QCOMPARE(generationsIn(open.path), "sum1 with 1");
            QCOMPARE(filesIn(folder), count);
        }
    }

    void sparesTheOriginalsWeights() {
        for (const std::string& name : twoFileNames) {
            const ModelFolder folder;
            const Model model = folder.reopened(modelToExport(1, name), name);
            VERIFY_REFUSED(", which " + name + " needs", exportModel(model, filesOf(model).back()));

            // Under another name, the original still uses the weights that go with the old one.
            fs::copy_file(model.path, folder / ("other-" + name));
            const Model other = loadModel(folder / ("other-" + name), {.weights = filesOf(model).back()});
            if (name == "net-symbol.json")
                VERIFY_REFUSED("would overwrite net-0000.params", exportModel(other, model.path));
            else
                QVERIFY(exportModel(other, model.path).files.back() != filesOf(other).back());
            QVERIFY(!differsFromDisk(other));
        }
    }

    void leavesTheDestinationWholeOnAFullDisk() {
        for (const std::string& name : everyExportName) {
            const ModelFolder folder;
            const auto count = exportModel(modelToExport(1, name), folder / name).files.size();
            const Model next = modelToExport(2, name);
            for (const rlim_t room : {10, 100'000}) {
                const std::string refusal = refusalOf([&] {
                    const FullDisk full(room);
                    exportModel(next, folder / name);
                });
                VERIFY_CONTAINS(refusal, "cannot be written: File too large");
                QCOMPARE(generationsIn(folder / name), "sum1 with 1");
                QCOMPARE(filesIn(folder), count);
            }
        }
        const ModelFolder folder;
        const std::vector<NamedTensor> tensors{{"t", Tensor::zeros(DType::Float32, {mappedCount})}};
        for (const char* name : {"t.npy", "t.npz", "t.safetensors"})
            VERIFY_REFUSED("File too large", const FullDisk full(100'000); writeTensors(folder / name, tensors));
        QCOMPARE(filesIn(folder), 0);
    }

    void leavesAMatchingPairWhereverItIsKilled() {
        for (const std::string& name : twoFileNames) {
            const ModelFolder folder;
            const Model first = modelToExport(1, name, 1000);
            const Model second = modelToExport(2, name, 1000);
            std::map<std::string, int> outcomes;
            auto end = ChildEnd::Killed;
            for (int stops = 0; end == ChildEnd::Killed; stops += 2) {
                exportModel(first, folder / name);
                QCOMPARE(filesIn(folder), 2);
                end = killAfterSystemCalls(stops, [&] { exportModel(second, folder / name); });
                if (end == ChildEnd::NotTraceable) QSKIP("This system does not let a process trace its child.");
                ++outcomes[generationsIn(folder / name)];
            }
            QVERIFY(outcomes["sum1 with 1"] > 10 && outcomes["sum2 with 2"] > 1);
            QCOMPARE(outcomes.size(), 2);
        }
    }

    void restoresTheWeightsIfTheGraphCannotBeReplaced() {
        for (const bool hadWeights : {true, false}) {
            const ModelFolder folder;
            if (hadWeights) folder.write("weights", "old");
            {
                AtomicFile graph(folder / "graph");
                AtomicFile weights(folder / "weights");
                weights.write("new");
                fs::create_directory(folder / "graph");
                VERIFY_REFUSED("graph: cannot be written", graph.commitWith(weights));
            }
            QCOMPARE(filesIn(folder), 1 + hadWeights);
            if (hadWeights) QCOMPARE(mapFile(folder / "weights").text(), "old");
        }
    }
};

GRAPHSTEP_TEST(SurvivalTest)
#include "survival_test.moc"
