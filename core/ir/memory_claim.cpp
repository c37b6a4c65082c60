#include "core/ir/memory_claim.h"

#include "core/ir/error.h"
#include "core/ir/tensor.h"

#include <unistd.h>

#include <atomic>
#include <fstream>

namespace graphstep {
namespace {

std::atomic<std::int64_t> claimedBytes;

}  // namespace

std::optional<std::int64_t> controlGroupLimit(const std::filesystem::path& membership,
                                              const std::filesystem::path& root) {
    std::optional<std::int64_t> lowest;
    std::ifstream lines(membership);
    for (std::string number, controllers, group;
         std::getline(lines, number, ':') && std::getline(lines, controllers, ':') && std::getline(lines, group);) {
        // Version 2 names no controller.
        if (!controllers.empty() && controllers != "memory") continue;
        const char* file = controllers.empty() ? "memory.max" : "memory.limit_in_bytes";
        for (auto folder = std::filesystem::path(group).relative_path();; folder = folder.parent_path()) {
            if (std::int64_t bytes = 0; std::ifstream(root / controllers / folder / file) >> bytes)
                lowest = std::min(bytes, lowest.value_or(bytes));
            if (folder.empty()) break;
        }
    }
    return lowest;
}

std::int64_t usableMemory() {
    static const std::int64_t bytes =
        std::min(std::int64_t{::sysconf(_SC_PHYS_PAGES)} * ::sysconf(_SC_PAGESIZE),
                 controlGroupLimit("/proc/self/cgroup", "/sys/fs/cgroup").value_or(INT64_MAX));
    return bytes;
}

std::int64_t tensorMemoryLimit() {
    return usableMemory() / 8 * 7;
}

MemoryClaim::MemoryClaim(DType dtype, std::span<const std::int64_t> extents)
    : m_bytes(elementCount(extents) * byteSize(dtype)) {
    const std::int64_t limit = tensorMemoryLimit();
    std::int64_t others = claimedBytes;
    while (m_bytes <= limit - others)
        if (claimedBytes.compare_exchange_weak(others, others + m_bytes)) return;
    throw Error("no memory for a {} tensor of {} ({:.1f} GiB); the limit for all tensors together is {:.1f} GiB",
                nameOf(dtype), extentsText(extents), m_bytes / 0x1p30, limit / 0x1p30);
}

MemoryClaim::~MemoryClaim() {
    if (m_bytes != 0) claimedBytes -= m_bytes;
}

}  // namespace graphstep
