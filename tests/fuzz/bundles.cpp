#include "tests/fuzz/bundles.h"

#include "core/formats/io/wire.h"
#include "core/formats/io/zip_reader.h"
#include "tests/fuzz/seeds.h"
#include "tests/passes/golden_cases.h"
#include "tests/support/archives.h"

namespace graphstep::fuzz {
namespace {

constexpr std::size_t longestBundle = 24'000;
constexpr const char* programEntry = "archive/models/model.json";
constexpr const char* weightIndexEntry = "archive/data/weights/model_weights_config.json";
constexpr std::array savedModelFiles{"saved_model.pb", "variables/variables.data-00000-of-00001",
                                     "variables/variables.index"};

std::vector<test::GoldenCase> goldenList(const std::string& name) {
    return test::readGoldenCases(std::filesystem::path(GRAPHSTEP_GOLDEN) / "data" / (name + ".golden"));
}

}  // namespace

Strings programSeeds() {
    Strings seeds;
    for (const test::GoldenCase& golden : goldenList("pytorch_operators")) {
        const ZipReader archive(SharedBytes::holding(golden.files[0].second));
        const auto textOf = [&](const char* entry) { return std::string(archive.read(*archive.find(entry)).text()); };
        if (std::string seed = textOf(weightIndexEntry) + '\n' + textOf(programEntry); seed.size() <= longestBundle)
            seeds.push_back(std::move(seed));
    }
    return seeds;
}

std::filesystem::path writeProgram(std::string_view bundle, const std::filesystem::path& folder) {
    constexpr int storageCount = 8;
    const std::string_view index = bundle.substr(0, bundle.find('\n'));
    test::ArchiveEntries entries{{"archive/archive_format", "pt2"},
                                 {weightIndexEntry, std::string(index)},
                                 {programEntry, std::string(bundle.substr(index.size()))}};
    for (int storage = 0; storage < storageCount; ++storage)
        entries.emplace_back("archive/data/weights/weight_" + std::to_string(storage), std::string(512, '='));
    return test::writeZip(folder / "model.pt2", entries);
}

Strings savedModelSeeds() {
    Strings seeds;
    for (const test::GoldenCase& golden : goldenList("tensorflow_containers")) {
        if (golden.files.size() != savedModelFiles.size()) continue;
        wire::Message bundle;
        for (std::uint32_t index = 0; index < savedModelFiles.size(); ++index)
            bundle.bytes(index + 1, golden.files[index].second);
        seeds.push_back(bundle.text());
    }
    return seeds;
}

std::filesystem::path writeSavedModel(std::string_view bundle, const std::filesystem::path& folder) {
    create_directories(folder / "variables");
    for (std::uint32_t index = 0; index < savedModelFiles.size(); ++index)
        writeFile(folder / savedModelFiles[index], wire::bytesAt(bundle, index + 1));
    return folder / savedModelFiles[0];
}

Strings textGraphSeeds() {
    Strings seeds;
    for (const test::GoldenCase& golden : goldenList("tensorflow_containers"))
        if (golden.files[0].first.ends_with(".pbtxt")) seeds.push_back(golden.files[0].second);
    return seeds;
}

Strings containerSeeds(const std::filesystem::path& folder) {
    const auto bytesOf = [](const std::filesystem::path& path) { return std::string(mapFile(path).text()); };
    const std::string model = textGraphSeeds().front();
    const std::string task =
        bytesOf(test::writeZip(folder / "seed", {{"first.pbtxt", model}, {"second.pbtxt", model}}, true));
    Strings seeds{task, bytesOf(test::writeGzip(folder / "seed", model)),
                  bytesOf(test::writeGzip(folder / "seed", task)),
                  bytesOf(test::writeZip(folder / "seed", {{"inner.task", task}}))};
    for (const test::GoldenCase& golden : goldenList("pytorch_operators"))
        if (golden.name.ends_with("Cell")) seeds.push_back(golden.files[0].second);
    return seeds;
}

}  // namespace graphstep::fuzz
