#pragma once

#include "core/base/dtype.h"

#include <filesystem>
#include <optional>
#include <span>
#include <utility>

namespace graphstep {

/// The machine's memory in bytes, or the limit of the process's container if that is less.
std::int64_t usableMemory();
/// What all tensors together may take: seven eighths of usableMemory().
std::int64_t tensorMemoryLimit();
/// The lowest memory limit of the control groups that `membership` lists in the form of /proc/self/cgroup, and of their
/// parents. `root` is where the groups are mounted.
std::optional<std::int64_t> controlGroupLimit(const std::filesystem::path& membership,
                                              const std::filesystem::path& root);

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
