#pragma once

#include "core/formats/model.h"
#include "core/ir/history.h"

namespace graphstep {

/// The part of a model, as a revision of any pass has it, that computes `until` from `from`, under the same ids.
/// `from` become inputs, beside those of the model's own that are still needed. An empty `until` means the outputs.
/// Throws Error if a tensor of `from` is not needed for them.
Model extractPart(const Model& original, const Revision& revision, const std::vector<ValueId>& from,
                  const std::vector<ValueId>& until);

}  // namespace graphstep
