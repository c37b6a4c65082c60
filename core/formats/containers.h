#pragma once

#include "core/formats/model.h"

namespace graphstep {

/// Replaces the record of a gzip file, or of a zip archive that holds models, by that of the model inside. Returns
/// whether it did. `member` picks among several. Throws Error.
bool unpackContainer(Model& model, const std::string& member);

}  // namespace graphstep
