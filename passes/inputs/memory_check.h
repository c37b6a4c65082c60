#pragma once

#include "passes/inputs/example_sizes.h"

namespace graphstep {

/// Throws Error if the known shapes show that computing `wanted` takes more than `limit` bytes at once. Empty means the
/// graph's outputs.
void requireRunFits(const Revision& inferred, const ExampleSizes& sizes, std::span<const ValueId> wanted,
                    std::int64_t limit);

}  // namespace graphstep
