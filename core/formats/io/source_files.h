#pragma once

#include "core/base/files.h"
#include "core/base/source_file_log.h"
#include "core/formats/model.h"

namespace graphstep {

/// The last step of every export: commits the file together with the one that holds its weights, if there is one,
/// unless what they were made from changed meanwhile.
void commitExport(const Model& model, AtomicFile& file, AtomicFile* weights = nullptr);

}  // namespace graphstep
