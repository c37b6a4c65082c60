#pragma once

#include "core/ir/tensor.h"

#include <filesystem>

namespace graphstep {

/// Reads a .npy, .npz or .safetensors file, told apart by content, or one ONNX tensor from a file named .pb. A tensor
/// with no name of its own gets the file's stem. Throws Error, naming the file.
std::vector<NamedTensor> readTensors(const std::filesystem::path& path);
/// The file's only tensor, or else the one of that name.
Tensor readTensor(const std::filesystem::path& path, const std::string& name);

/// Writes the format that the extension names; .npy takes exactly one tensor. Item i of a sequence is written as
/// `name/i`. NumPy's formats get the types that NumPy lacks as the nearest that holds them exactly (bfloat16 as
/// float32, int4 as int8). Throws Error, naming the file, which is then left as it was.
void writeTensors(const std::filesystem::path& path, std::span<const NamedTensor> tensors);

}  // namespace graphstep
