#pragma once

#include "core/ir/attribute.h"

// The zip that follows a model counts its offsets from the start of the whole file, so moving it means adjusting them.

namespace graphstep::tflite {

/// Empty if the file does not end in a zip.
SharedBytes trailingArchive(const SharedBytes& file);
/// Of an archive that trailingArchive() gave.
Strings namesInArchive(const SharedBytes& archive);
/// The same archive, for a place `start` bytes into a file.
std::string archiveMovedTo(const SharedBytes& archive, std::uint64_t start);

}  // namespace graphstep::tflite
