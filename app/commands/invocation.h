#pragma once

#include "app/window_options.h"
#include "passes/compare/diff.h"

#include <cstdint>
#include <iosfwd>

namespace graphstep {

class TerminalProgress;

enum class Command {
    Window,
    Info,
    Shapes,
    Why,
    Trace,
    Simplify,
    Layout,
    Convert,
    Run,
    Diff,
    Export,
    Render,
    Operators
};

enum class ExitStatus {
    Done = 0,
    Finding = 1,  ///< Done, and the model has a conflict, a mismatch or a NaN that was asked about.
    Failed = 2,
};

/// A command line, parsed.
struct Invocation {
    Command command = Command::Window;
    WindowOptions setup;
    bool json = false;
    int threads = 0;
    std::filesystem::path output;

    std::vector<std::string> tensors;  ///< What `run` reports, or the one that `why` explains.
    std::optional<std::int64_t> axis;
    bool costByNode = false;
    bool verify = false;
    bool all = false;
    bool folded = false;
    bool stopOnNan = false;
    bool stopOnInf = false;
    bool checksFloat16 = false;
    int repeat = 1;
    std::int64_t iteration = 0;          ///< Of each loop that `run` reports tensors from.
    std::optional<std::int64_t> memory;  ///< Bytes of activations that `run` or `diff` may keep.
    std::vector<std::string> from;
    std::vector<std::string> until;
    std::vector<std::string> freed;
    std::filesystem::path other;  ///< What `diff` compares the model with.
    Tolerance tolerance;
    Matching matching = Matching::Automatic;
    std::vector<std::string> keptInFloat;
    std::size_t worstKeptInFloat = 0;
    bool keepsFaultyInFloat = false;

    TerminalProgress* progress = nullptr;
    /// Starts the next part of the work, such as "Running".
    Progress begin(const char* activity) const;
};

/// Nothing if the words only asked for help or the version, which went to `out`. Throws Error for a mistake in them.
std::optional<Invocation> parseArguments(std::vector<std::string> words, std::ostream& out);

}  // namespace graphstep
