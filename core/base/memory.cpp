#include "core/base/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

namespace graphstep {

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

void* allocateAligned(std::size_t bytes) {
    // Huge pages take one fault where small ones take 512.
    constexpr std::size_t hugePage = std::size_t{2} << 20;
    void* memory = nullptr;
    if (::posix_memalign(&memory, bytes >= hugePage ? hugePage : 64, bytes) != 0) return nullptr;
    if (bytes >= hugePage) ::madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

}  // namespace graphstep
