#pragma once

#include "core/base/files.h"

namespace graphstep {

bool looksLikeSafetensors(std::string_view bytes);
/// The tensors are read in place, and come in the order of their data. Throws Error.
std::vector<NamedTensor> decodeSafetensors(const SharedBytes& file);
/// A type that the format lacks is written as its bytes, with its name in the metadata. Throws Error for strings.
void writeSafetensors(AtomicFile& file, std::span<const NamedTensor> tensors);

}  // namespace graphstep
