#include "passes/jobs/input_files.h"

#include "core/base/files.h"
#include "core/formats/tensors/tensor_files.h"
#include "core/ir/error.h"
#include "core/runtime/inputs.h"
#include "core/runtime/typed_values.h"

#include <algorithm>

namespace graphstep {
namespace {

/// Makes the tensor for one of the graph's inputs, and names that input in an error.
Tensor madeFor(const Graph& graph, const std::string& name, const std::function<Tensor(ValueId)>& make) {
    const ValueId input = findInput(graph, name);
    if (!input) throw Error("the model has no input '{}'", name);
    try {
        return make(input);
    } catch (const Error& error) {
        throw Error("the input '{}': {}", name, error.what());
    }
}

Tensor readOneInput(const InputFiles& files, const Graph& graph, const std::string& name,
                    const std::filesystem::path& path) {
    if (!isImageFile(path) || !files.decodeImage) return readTensor(path, name);
    const auto own = files.preprocessing.find(files.preprocessing.contains(name) ? name : std::string());
    const Preprocessing steps = own == files.preprocessing.end() ? Preprocessing() : own->second;
    return madeFor(graph, name,
                   [&](ValueId input) { return imageTensor(path, steps, files.decodeImage, graph, input); });
}

std::vector<NamedTensor> readArchive(const InputFiles& files, const Graph& graph) {
    if (!samplesOf(files).empty())
        throw Error("{}: is a folder; only a comparison takes a folder of samples", files.archive.string());
    if (isImageFile(files.archive)) {
        if (graph.inputs.size() != 1)
            throw Error("{}: the model has {} inputs, so name the picture's with --input NAME=FILE",
                        files.archive.string(), graph.inputs.size());
        const std::string& name = graph.value(graph.inputs[0]).name;
        return {{name, readOneInput(files, graph, name, files.archive)}};
    }
    std::vector<NamedTensor> inputs = readTensors(files.archive);
    // A file with one nameless array can only be meant for a model's one input.
    const bool nameless =
        inputs.size() == 1 && (lowercaseExtension(files.archive) == ".npy" || inputs[0].name == "arr_0" ||
                               (files.archive.extension() == ".pb" && !graph.findValue(inputs[0].name)));
    if (nameless && graph.inputs.size() == 1) inputs[0].name = graph.value(graph.inputs[0]).name;
    return inputs;
}

}  // namespace

std::vector<InputFiles> samplesOf(const InputFiles& files) {
    std::error_code failure;
    if (!is_directory(files.archive, failure)) return {};
    constexpr std::string_view tensorSuffixes[] = {".npz", ".npy", ".safetensors", ".pb"};
    std::vector<InputFiles> samples;
    for (const std::filesystem::path& path : std::filesystem::directory_iterator(files.archive, failure))
        if (!path.filename().string().starts_with('.') &&
            (isImageFile(path) || std::ranges::count(tensorSuffixes, lowercaseExtension(path)) > 0))
            samples.emplace_back(files).archive = path;
    if (samples.empty())
        throw Error("{}: the folder has no sample: no picture, and no .npz, .npy, .safetensors or .pb file",
                    files.archive.string());
    std::ranges::sort(samples, {}, &InputFiles::archive);
    return samples;
}

bool InputFiles::hasImages() const {
    return isImageFile(archive) || std::ranges::any_of(samplesOf(*this), isImageFile, &InputFiles::archive) ||
           std::ranges::any_of(named, [](const auto& input) { return isImageFile(input.second); });
}

std::vector<NamedTensor> readInputs(const InputFiles& files, const Graph& graph) {
    std::vector<NamedTensor> inputs;
    if (!files.archive.empty()) inputs = readArchive(files, graph);
    const auto give = [&](const std::string& name, Tensor tensor) {
        std::erase_if(inputs, [&](const NamedTensor& earlier) { return earlier.name == name; });
        inputs.push_back({name, std::move(tensor)});
    };
    for (const auto& [name, path] : files.named) give(name, readOneInput(files, graph, name, path));
    for (const auto& entry : files.typed)
        give(entry.first, madeFor(graph, entry.first, [&](ValueId input) {
                 const Value& value = graph.value(input);
                 return typedTensor(entry.second,
                                    value.weight ? Fact::of(value.weight->dtype, value.weight->extents) : value.stored);
             }));
    return inputs;
}

}  // namespace graphstep
