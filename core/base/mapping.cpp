#include "core/base/mapping.h"

#include "core/ir/error.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <map>
#include <mutex>
#include <vector>

namespace graphstep {
namespace {

/// What the signal handler reads of a mapping. It may take no lock, so these are reused and never freed.
struct MappedRange {
    std::atomic<std::byte*> start = nullptr;  ///< Null while unused. Set last.
    std::atomic<std::size_t> size = 0;
    std::atomic<bool> truncated = false;
    MappedRange* next = nullptr;
};

std::atomic<MappedRange*> firstMappedRange;
struct sigaction earlierBusHandler;

struct Mapping {
    std::string path;
    std::size_t size = 0;
    struct stat status{};
    /// Follows the file through a rename. Negative if descriptors were scarce.
    int descriptor = -1;
    bool changed = false;
    MappedRange* range = nullptr;

    bool hasChanged() {
        changed = changed || range->truncated;
        struct stat now{};
        if (changed || (descriptor >= 0 ? ::fstat(descriptor, &now) : ::stat(path.c_str(), &now)) != 0) return changed;
        changed = now.st_dev == status.st_dev && now.st_ino == status.st_ino &&
                  (now.st_size != static_cast<off_t>(size) || now.st_mtim.tv_sec != status.st_mtim.tv_sec ||
                   now.st_mtim.tv_nsec != status.st_mtim.tv_nsec);
        return changed;
    }
};

struct Mappings {
    std::mutex mutex;
    std::map<std::byte*, Mapping, std::greater<>> byStart;
    std::vector<MappedRange*> unusedRanges;

    MappedRange* takeRange() {
        if (unusedRanges.empty()) return firstMappedRange = new MappedRange{.next = firstMappedRange};
        MappedRange* range = unusedRanges.back();
        unusedRanges.pop_back();
        range->truncated = false;
        return range;
    }

    decltype(byStart)::value_type* holding(const void* address) {
        const auto* byte = static_cast<const std::byte*>(address);
        const auto found = byStart.lower_bound(byte);
        return found != byStart.end() && std::less()(byte, found->first + found->second.size) ? &*found : nullptr;
    }
};

/// Never destroyed, since a static tensor or a thread may outlive it.
Mappings& mappings() {
    static auto* const all = new Mappings;
    return *all;
}

thread_local int openBursts = 0;
thread_local const Mapping* unchangedInBurst = nullptr;

bool replaceWithZeros(const void* address) {
    const auto* byte = static_cast<const std::byte*>(address);
    for (MappedRange* range = firstMappedRange; range; range = range->next) {
        std::byte* const start = range->start;
        const std::size_t size = range->size;
        if (!start || start != range->start || std::less()(byte, start) || !std::less()(byte, start + size)) continue;
        range->truncated = true;
        const std::size_t page = ::getpagesize();
        const std::size_t kept = (byte - start) / page * page;
        return ::mmap(start + kept, size - kept, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
               MAP_FAILED;
    }
    return false;
}

void onBusError(int signal, siginfo_t* fault, void* /*context*/) {
    if (fault->si_code == BUS_ADRERR && replaceWithZeros(fault->si_addr)) return;
    // Not ours. A fault recurs by itself on return, for whoever would have had it; a signal that was sent does not.
    ::sigaction(signal, &earlierBusHandler, nullptr);
    if (fault->si_code <= 0) ::raise(signal);
}

void unmapAndForget(std::byte* start) {
    const std::scoped_lock lock(mappings().mutex);
    const Mapping mapping = std::move(mappings().byStart.extract(start).mapped());
    if (mapping.descriptor >= 0) ::close(mapping.descriptor);
    mapping.range->start = nullptr;
    mappings().unusedRanges.push_back(mapping.range);
    ::munmap(start, mapping.size);
}

}  // namespace

void surviveTruncatedFiles() {
    static std::once_flag installed;
    std::call_once(installed, [] {
        struct sigaction ours{};
        ours.sa_sigaction = onBusError;
        ours.sa_flags = SA_SIGINFO;
        ::sigaction(SIGBUS, &ours, &earlierBusHandler);
    });
}

SharedBytes mapDescriptor(int descriptor, std::size_t size, const std::string& path) {
    Mapping mapping{path, size};
    if (::fstat(descriptor, &mapping.status) != 0) return {};
    void* const memory = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (memory == MAP_FAILED) return {};
    // Some models have a file for each tensor, and a process may usually have only 1,024 open.
    constexpr int plentyOfDescriptors = 256;
    if (descriptor < plentyOfDescriptors) mapping.descriptor = ::fcntl(descriptor, F_DUPFD_CLOEXEC, 0);

    auto* const start = static_cast<std::byte*>(memory);
    {
        const std::scoped_lock lock(mappings().mutex);
        mapping.range = mappings().takeRange();
        mapping.range->size = size;
        mapping.range->start = start;
        mappings().byStart.emplace(start, std::move(mapping));
    }
    return {{start, size}, std::shared_ptr<std::byte>(start, unmapAndForget)};
}

void requireUnchanged(const void* address) {
    const std::scoped_lock lock(mappings().mutex);
    auto* const found = mappings().holding(address);
    if (!found) return;
    Mapping& mapping = found->second;
    if (&mapping == unchangedInBurst ? mapping.range->truncated.load() : mapping.hasChanged())
        throw Error("{}: the file changed on disk after it was opened; open it again", mapping.path);
    if (openBursts > 0) unchangedInBurst = &mapping;
}

BurstOfReads::BurstOfReads() {
    ++openBursts;
}

BurstOfReads::~BurstOfReads() {
    --openBursts;
    unchangedInBurst = nullptr;
}

}  // namespace graphstep
