#pragma once

#include "core/formats/nnvm/params_io.h"

namespace graphstep {

/// The type that MXNet's files number so; Unknown if there is none.
DType mxnetType(std::int64_t code);
/// -1 if MXNet lacks the type.
int mxnetTypeCode(DType dtype);

bool looksLikeMxnetParams(std::string_view bytes);
/// Reads every generation. Sparse arrays become dense when loaded, and an empty array is a weight without data. Names
/// are empty if the file has none. Throws Error, naming the array.
std::vector<NamedWeight> readMxnetParams(const SharedBytes& file);
/// An array that came from such a file is copied as it was. Throws Error for an element type that the format lacks.
void writeMxnetParams(AtomicFile& file, std::span<const NamedWeight> arrays, bool numpyShapes);

}  // namespace graphstep
