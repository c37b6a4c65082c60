// What libFuzzer calls. It leaves flags with two dashes to us:
//   --seeds=FOLDER   writes each target's seeds to FOLDER/NAME/corpus and the dictionary to FOLDER/words,
//                    prints the targets' names, and ends
//   --target=NAME    picks the target

#include "core/kernels/threads.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/targets.h"
#include "tests/fuzz/vocabulary.h"

#include <fmt/format.h>

#include <unistd.h>

/// Weak, so that this file also links where there is no libFuzzer.
extern "C" [[gnu::weak]] std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t capacity);

namespace graphstep::fuzz {
namespace {

const Target* chosenTarget = nullptr;

struct WorkFolder {
    WorkFolder() { create_directories(path); }
    ~WorkFolder() { remove_all(path); }

    std::filesystem::path path = std::filesystem::temp_directory_path() / fmt::format("graphstep-fuzz-{}", getpid());
};

const std::filesystem::path& workFolder() {
    static const WorkFolder folder;
    return folder.path;
}

void writeSeeds(const std::filesystem::path& folder) {
    constexpr int attemptsForEachRow = 12;
    for (const Target& target : targets()) {
        const auto corpus = folder / target.name / "corpus";
        create_directories(corpus);
        fmt::print("{}\n", target.name);
        for (const std::string& seed : target.seeds(attemptsForEachRow, workFolder()))
            writeFile(corpus / fmt::format("seed-{:x}", std::hash<std::string>()(seed)), seed);
    }
    writeFile(folder / "words", fmt::format("\"{}\"\n", fmt::join(vocabulary(), "\"\n\"")));
}

void readFlag(std::string_view flag) {
    const std::string_view value = flag.substr(flag.find('=') + 1);
    if (flag.starts_with("--seeds=")) {
        writeSeeds(value);
        std::exit(0);
    }
    for (const Target& target : targets())
        if (flag.starts_with("--target=") && target.name == value) chosenTarget = &target;
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
    kernels::setThreadCount(1);
    for (const char* flag : std::span(*arguments, *count)) readFlag(flag);
    if (chosenTarget) return 0;
    fmt::print(stderr, "Choose one of these with --target=NAME:\n");
    for (const Target& target : targets()) fmt::print(stderr, "  {}\n", target.name);
    std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    chosenTarget->run({reinterpret_cast<const char*>(data), size}, workFolder());
    return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t capacity,
                                               unsigned seed) {
    Random random(seed);
    if (chosenTarget->mutate && random() % 4 != 0) {
        const std::string input(data, data + size);
        if (const std::string changed = chosenTarget->mutate(input, random);
            changed != input && changed.size() <= capacity)
            return std::ranges::copy(changed, data).out - data;
    }
    return LLVMFuzzerMutate(data, size, capacity);
}

}  // namespace graphstep::fuzz
