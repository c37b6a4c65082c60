#include "passes/jobs/input_files.h"

#include "core/formats/tensors/tensor_files.h"

namespace graphstep {

std::vector<NamedTensor> readInputs(const InputFiles& files, const Graph& graph) {
    std::vector<NamedTensor> inputs;
    if (!files.archive.empty()) inputs = readTensors(files.archive);
    // A file with one nameless array can only be meant for a model's one input.
    const bool nameless =
        inputs.size() == 1 && (files.archive.extension() == ".npy" || inputs[0].name == "arr_0" ||
                               (files.archive.extension() == ".pb" && !graph.findValue(inputs[0].name)));
    if (nameless && graph.inputs.size() == 1) inputs[0].name = graph.value(graph.inputs[0]).name;

    for (const auto& [name, path] : files.named) {
        if (const auto earlier = std::ranges::find(inputs, name, &NamedTensor::name); earlier != inputs.end())
            inputs.erase(earlier);
        inputs.push_back({name, readTensor(path, name)});
    }
    return inputs;
}

}  // namespace graphstep
