#include "app/commands/commands.h"
#include "core/ir/error.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <iostream>

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

namespace {

/// A large graph is millions of small blocks. Merging glibc's fast bins and faulting in the heap page by page took
/// over a third of the time of `shapes`, and a command is too short-lived to need its memory given back.
void tuneHeapForOneCommand() {
    constexpr int largestFromHeap = 32 << 20;
    mallopt(M_MXFAST, 0);
    mallopt(M_MMAP_THRESHOLD, largestFromHeap);
    mallopt(M_TRIM_THRESHOLD, 8 * largestFromHeap);

    // Freed, these blocks are the start of the heap again, which then comes in huge pages.
    constexpr std::size_t hugePage = 2 << 20;
    constexpr std::size_t blockSize = largestFromHeap - 2 * hugePage;
    for (void* block : {std::aligned_alloc(hugePage, blockSize), std::aligned_alloc(hugePage, blockSize)}) {
        madvise(block, blockSize, MADV_HUGEPAGE);
        std::free(block);
    }
}

}  // namespace

int main(int argc, char** argv) {
    using namespace graphstep;
    tuneHeapForOneCommand();
    const auto handOver = [argv](const Invocation&) -> int {
        const auto program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("graphstep-window");
        execv(program.c_str(), argv);
        throw Error("cannot start {}: {}", program.string(), std::strerror(errno));
    };
    return runCommandLine({argv + 1, argv + argc}, std::cout, std::cerr, handOver, {.terminal = errorTerminal()});
}
