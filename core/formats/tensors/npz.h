#pragma once

#include "core/base/files.h"

namespace graphstep {

bool looksLikeNpz(std::string_view bytes);
/// Throws Error, also if the arrays would unpack to gigabytes more than the file holds.
std::vector<NamedTensor> decodeNpz(const SharedBytes& file);
/// Writes without compression, which gains little on floats.
void writeNpz(AtomicFile& file, std::span<const NamedTensor> tensors);

}  // namespace graphstep
