#pragma once

#include "core/ir/history.h"

namespace graphstep {

/// By value index: whether an export must not declare the sizes that InferShape found. They either hold only for an
/// input's default, or contradict the inference that a runtime does when it loads the file.
std::vector<bool> unstorableSizes(const Revision& revision, const Graph& graph);

}  // namespace graphstep
