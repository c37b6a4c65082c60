#pragma once

#include "core/formats/model.h"
#include "core/ir/history.h"

namespace graphstep {

/// The model as a revision of any pass has it, ready to run or export, under the same ids. Its stored shapes and
/// layouts are the revision's, so nothing stale is written again, and transforms of constants are carried out. In the
/// middle of CorrectLayout, transforms are added where the part already visited meets the rest.
Model rewrittenModel(const Model& original, const Revision& revision);

}  // namespace graphstep
