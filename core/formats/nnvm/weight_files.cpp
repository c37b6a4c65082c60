#include "core/formats/nnvm/weight_files.h"

#include "core/formats/mistakes.h"
#include "core/formats/nnvm/mxnet_params.h"
#include "core/formats/nnvm/tvm_params.h"
#include "core/formats/tensors/npz.h"
#include "core/formats/tensors/safetensors.h"
#include "core/formats/tensors/tensor_files.h"
#include "core/ir/error.h"

namespace graphstep {
namespace {

using std::filesystem::path;

constexpr std::string_view checkpointSuffix = "-symbol";

std::vector<path> filesBeside(const path& file, std::string_view extension) {
    std::vector<path> files;
    std::error_code failure;
    const path folder = file.has_parent_path() ? file.parent_path() : ".";
    for (std::filesystem::directory_iterator entry(folder, failure), end; !failure && entry != end;
         entry.increment(failure))
        if (entry->path().extension() == extension) files.push_back(file.parent_path() / entry->path().filename());
    std::ranges::sort(files);
    return files;
}

/// "-0012" of "net-0012"; empty if the name does not end so.
std::string epochSuffix(const std::string& stem) {
    const auto dash = stem.find_last_not_of("0123456789");
    return dash != stem.npos && stem[dash] == '-' && stem.size() - dash > 4 ? stem.substr(dash) : "";
}

std::string withoutSuffix(std::string text, std::initializer_list<std::string_view> suffixes) {
    for (const std::string_view suffix : suffixes)
        if (text.ends_with(suffix)) return text.erase(text.size() - suffix.size());
    return text;
}

bool isUsualPair(const path& graphFile, const path& weightFile) {
    const std::string graph = graphFile.stem().string();
    const std::string weights = weightFile.stem().string();
    return graph == weights || withoutSuffix(graph, {checkpointSuffix, "_symbol", "_graph"}) ==
                                   withoutSuffix(withoutSuffix(weights, {epochSuffix(weights)}), {"_param", "_params"});
}

}  // namespace

std::vector<NamedWeight> readWeightFile(const path& path) {
    const SharedBytes file = mapFile(path);
    try {
        if (looksLikeMxnetParams(file.text())) return readMxnetParams(file);
        if (looksLikeTvmParams(file.text())) return readTvmParams(file);
        if (!looksLikeNpz(file.text()) && !looksLikeSafetensors(file.text()))
            throw Error("{}", whyNotTensors(file.text()).value_or("it is neither MXNet's nor TVM's parameter file"));
    } catch (const Error& error) {
        throw Error("{}: {}", path.string(), error.what());
    }
    std::vector<NamedWeight> arrays;
    for (const auto& [name, tensor] : readTensors(path)) arrays.push_back({name, Weight::holding(tensor)});
    return arrays;
}

std::vector<path> usualWeightFiles(const path& graphFile) {
    std::vector<path> files = filesBeside(graphFile, ".params");
    std::erase_if(files, [&](const path& file) { return !isUsualPair(graphFile, file); });
    // A file of the very same name is no epoch among others.
    const auto same = std::ranges::find(files, graphFile.stem(), &path::stem);
    return same == files.end() ? files : std::vector{*same};
}

path loneWeightFile(const path& graphFile) {
    const std::vector<path> files = filesBeside(graphFile, ".params");
    if (files.size() != 1) return {};
    const auto claims = [&](const path& other) { return isUsualPair(other, files.front()); };
    return std::ranges::any_of(filesBeside(graphFile, ".json"), claims) ? path() : files.front();
}

path weightFileFor(const path& graphFile, const path& original) {
    std::string stem = graphFile.stem().string();
    if (stem.ends_with(checkpointSuffix)) {
        const std::string epoch = epochSuffix(original.stem().string());
        stem = withoutSuffix(stem, {checkpointSuffix}) + (epoch.empty() ? "-0000" : epoch);
    }
    return graphFile.parent_path() / (stem + ".params");
}

}  // namespace graphstep
