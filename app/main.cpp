#include "app/commands/commands.h"
#include "core/ir/error.h"

#include <cerrno>
#include <cstring>
#include <iostream>

#include <unistd.h>

int main(int argc, char** argv) {
    using namespace graphstep;
    const auto handOver = [argv](const Invocation&) -> int {
        const auto program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("graphstep-window");
        execv(program.c_str(), argv);
        throw Error("cannot start {}: {}", program.string(), std::strerror(errno));
    };
    return runCommandLine({argv + 1, argv + argc}, std::cout, std::cerr, handOver);
}
