#pragma once

#include "core/formats/nnvm/params_io.h"

namespace graphstep {

bool looksLikeTvmParams(std::string_view bytes);
/// Throws Error, naming the array.
std::vector<NamedWeight> readTvmParams(const SharedBytes& file);
/// Throws Error for an element type that the format lacks.
void writeTvmParams(AtomicFile& file, std::span<const NamedWeight> arrays);

}  // namespace graphstep
