#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace graphstep {

/// The machine's memory in bytes, or the limit of the process's container if that is less.
std::int64_t usableMemory();
/// What all tensors together may take: seven eighths of usableMemory().
std::int64_t tensorMemoryLimit();
/// The lowest memory limit of the control groups that `membership` lists in the form of /proc/self/cgroup, and of their
/// parents. `root` is where the groups are mounted.
std::optional<std::int64_t> controlGroupLimit(const std::filesystem::path& membership,
                                              const std::filesystem::path& root);

/// Aligned for the kernels, and on huge pages if it is large. Null if there is no memory. Release it with std::free().
void* allocateAligned(std::size_t bytes);

}  // namespace graphstep
