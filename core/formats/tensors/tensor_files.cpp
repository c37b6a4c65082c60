#include "core/formats/tensors/tensor_files.h"

#include "core/formats/mistakes.h"
#include "core/formats/onnx/tensor_reader.h"
#include "core/formats/tensors/npy.h"
#include "core/formats/tensors/npz.h"
#include "core/formats/tensors/safetensors.h"
#include "core/ir/error.h"

#include <unordered_set>

namespace graphstep {
namespace {

void appendFlattened(const std::string& name, const Tensor& tensor, std::vector<NamedTensor>& flat) {
    if (!tensor) return;
    if (!tensor.isSequence()) return flat.push_back({name, tensor});
    for (std::size_t i = 0; i < tensor.items().size(); ++i)
        appendFlattened(fmt::format("{}/{}", name, i), tensor.items()[i], flat);
}

void writeNpy(AtomicFile& file, std::span<const NamedTensor> tensors) {
    if (tensors.size() != 1) throw Error("a .npy file holds one tensor, not {}; write .npz", tensors.size());
    const EncodedNpy array = encodeNpy(tensors[0].tensor);
    file.write(array.header);
    file.write(array.elements.bytes());
}

NamedTensor decodeOnnxTensor(const std::filesystem::path& path, const SharedBytes& file) {
    const auto [name, weight] = onnx::TensorReader(path, {}).dense(file);
    if (weight->dtype == DType::Unknown) throw Error("it is not an ONNX tensor");
    return {name.empty() ? path.stem().string() : std::string(name), weight->load()};
}

}  // namespace

std::vector<NamedTensor> readTensors(const std::filesystem::path& path) {
    const SharedBytes file = mapFile(path);
    if (const auto cause = whyNotTensors(file.text())) throw Error("{}: {}", path.string(), *cause);
    try {
        if (looksLikeNpy(file.text())) return {{path.stem().string(), decodeNpy(file)}};
        if (looksLikeNpz(file.text())) return decodeNpz(file);
        if (looksLikeSafetensors(file.text())) return decodeSafetensors(file);
        if (lowercaseExtension(path) == ".pb") return {decodeOnnxTensor(path, file)};
    } catch (const Error& error) {
        throw Error("{}: {}{}", path.string(), error.what(), downloadHint(file.text()));
    }
    throw Error("{}: is not a .npy, .npz, .safetensors or .pb file", path.string());
}

Tensor readTensor(const std::filesystem::path& path, const std::string& name) {
    const std::vector<NamedTensor> held = readTensors(path);
    const auto chosen = held.size() == 1 ? held.begin() : std::ranges::find(held, name, &NamedTensor::name);
    if (chosen == held.end())
        throw Error("{}: it holds {} tensors, and none is named '{}'", path.string(), held.size(), name);
    return chosen->tensor;
}

void writeTensors(const std::filesystem::path& path, std::span<const NamedTensor> tensors) {
    const std::string extension = lowercaseExtension(path);
    const auto write = extension == ".npy"           ? writeNpy
                       : extension == ".npz"         ? writeNpz
                       : extension == ".safetensors" ? writeSafetensors
                                                     : nullptr;
    if (!write) throw Error("{}: the name must end in .npy, .npz or .safetensors", path.string());

    std::vector<NamedTensor> flat;
    for (const auto& [name, tensor] : tensors) appendFlattened(name, tensor, flat);
    std::unordered_set<std::string_view> names;
    for (const NamedTensor& named : flat)
        if (!names.insert(named.name).second) throw Error("{}: two tensors are named '{}'", path.string(), named.name);

    AtomicFile file(path);
    try {
        write(file, flat);
    } catch (const Error& error) {
        if (std::string_view(error.what()).starts_with(path.string() + ": ")) throw;
        throw Error("{}: {}", path.string(), error.what());
    }
    file.commit();
}

}  // namespace graphstep
