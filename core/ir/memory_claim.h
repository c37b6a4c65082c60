#pragma once

#include "core/base/dtype.h"

#include <span>
#include <utility>

namespace graphstep {

/// Counts one tensor's bytes, while it lives, against what all tensors together may take. The system promises more
/// memory than it has, and would kill the program once the pages are written.
class MemoryClaim {
public:
    /// Throws Error past tensorMemoryLimit().
    MemoryClaim(DType dtype, std::span<const std::int64_t> extents);
    MemoryClaim(MemoryClaim&& other) noexcept : m_bytes(std::exchange(other.m_bytes, 0)) {}
    ~MemoryClaim();

private:
    std::int64_t m_bytes;
};

}  // namespace graphstep
