#include "app/commands/commands.h"

#include "app/commands/subcommands.h"
#include "core/ir/error.h"
#include "core/kernels/threads.h"

#include "app/commands/terminal_progress.h"
#include "core/base/mapping.h"
#include <csignal>
#include <iostream>
#include <ostream>
#include <unistd.h>

namespace graphstep {
namespace {

ExitStatus dispatch(const Invocation& call, Report& report) {
    switch (call.command) {
    case Command::Info: return infoCommand(call, report);
    case Command::Shapes: return shapesCommand(call, report);
    case Command::Why: return whyCommand(call, report);
    case Command::Trace: return traceCommand(call, report);
    case Command::Convert: return convertCommand(call, report);
    case Command::Simplify: return simplifyCommand(call, report);
    case Command::Layout: return layoutCommand(call, report);
    case Command::Run: return runCommand(call, report);
    case Command::Export: return exportCommand(call, report);
    case Command::Diff: return diffCommand(call, report);
    case Command::Operators: return operatorsCommand(report);
    case Command::Window:
    case Command::Render: break;
    }
    throw std::logic_error("this command draws, and has no report");
}

}  // namespace

std::ostream* errorTerminal() {
    const char* kind = std::getenv("TERM");
    return isatty(STDERR_FILENO) != 0 && kind && std::string_view(kind) != "dumb" ? &std::cerr : nullptr;
}

int runCommandLine(std::vector<std::string> words, std::ostream& out, std::ostream& errors,
                   const std::function<int(const Invocation&)>& draw, const CommandHost& host) {
    std::signal(SIGXFSZ, SIG_IGN);  // A write past `ulimit -f` then fails like one to a full disk.
    surviveTruncatedFiles();
    Report report;
    std::string failure;
    Strings details;
    auto status = ExitStatus::Failed;
    bool json = false;
    try {
        std::optional<Invocation> call = parseArguments(std::move(words), out);
        if (!call) return static_cast<int>(ExitStatus::Done);
        if (call->threads > 0) kernels::setThreadCount(call->threads);
        call->setup.inputs.decodeImage = host.decodeImage;
        const bool needsDecoder = !host.decodeImage && call->setup.inputs.hasImages();
        if (call->command == Command::Window || needsDecoder) return draw(*call);
        TerminalProgress progress(host.terminal);
        call->progress = &progress;
        if (call->command == Command::Render) return draw(*call);
        json = call->json;
        status = dispatch(*call, report);
    } catch (const NotConverted& error) {
        failure = error.lines.front();
        details.assign(error.lines.begin() + 1, error.lines.end());
    } catch (const Error& error) {
        failure = error.what();
    } catch (const std::bad_alloc&) {
        failure = "there is not enough memory";
    } catch (const std::exception& error) {
        failure = fmt::format("internal error: {}", error.what());
    }
    out << (json ? report.json.finish() : report.text()) << std::flush;
    if (!out && failure.empty()) failure = "cannot write the report to standard output";
    if (failure.empty()) return static_cast<int>(status);
    errors << "graphstep: " << printable(failure) << '\n';
    for (const std::string& line : details) errors << "  " << printable(line) << '\n';
    return static_cast<int>(ExitStatus::Failed);
}

}  // namespace graphstep
