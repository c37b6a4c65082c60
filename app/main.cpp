#include "app/commands/commands.h"
#include "core/ir/error.h"

#include <cerrno>
#include <cstring>
#include <iostream>

#include <malloc.h>
#include <unistd.h>

int main(int argc, char** argv) {
    using namespace graphstep;
    // A large graph is millions of small blocks. Merging glibc's fast bins and faulting in fresh pages for each grown
    // array took a sixth of the time of `shapes`, and a command is too short-lived to need its memory given back.
    constexpr int largestFromHeap = 32 << 20;
    mallopt(M_MXFAST, 0);
    mallopt(M_MMAP_THRESHOLD, largestFromHeap);
    mallopt(M_TRIM_THRESHOLD, 8 * largestFromHeap);

    const auto handOver = [argv](const Invocation&) -> int {
        const auto program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("graphstep-window");
        execv(program.c_str(), argv);
        throw Error("cannot start {}: {}", program.string(), std::strerror(errno));
    };
    return runCommandLine({argv + 1, argv + argc}, std::cout, std::cerr, handOver);
}
