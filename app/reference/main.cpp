// graphstep-reference FOLDER: writes the man page and the shells' completions, as a step of the build.

#include "app/commands/reference.h"
#include "core/base/files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "passes/pipeline.h"
#include <iostream>

namespace {

using namespace graphstep;
using Commands = std::span<const CommandReference>;

std::string escaped(std::string_view text, std::string_view special, std::string_view prefix = "\\") {
    std::string result;
    for (const char character : text) {
        if (special.find(character) != special.npos) result += prefix;
        result += character;
    }
    return result;
}

bool takesFile(const ArgumentReference& argument) {
    return argument.value == "FILE" || (argument.flags.empty() && argument.value != "TENSOR");
}

/// The values worth offering, with spaces between them.
std::string choicesOf(const ArgumentReference& argument) {
    if (argument.value == "LAYOUT") return "NCHW NHWC";
    if (argument.value != "PASS") return "";
    std::string ids;
    for (const Pass& pass : pipeline()) ids.append(ids.empty() ? "" : " ").append(pass.id);
    return argument.help.ends_with("run") ? ids + " run" : ids;
}

std::string troff(std::string_view text) {
    return escaped(text, "-\\");
}

std::string synopsisOf(const CommandReference& command) {
    std::string text = fmt::format("\\fBgraphstep{}{}\\fR", command.name.empty() ? "" : " ", command.name);
    for (const ArgumentReference& argument : command.arguments) {
        if (argument.flags.empty())
            text += argument.required ? " \\fI" + argument.value + "\\fR" : " [\\fI" + argument.value + "\\fR]";
        else if (argument.required)
            text += fmt::format(" \\fB{}\\fR \\fI{}\\fR", troff(argument.flags.front()), argument.value);
    }
    return text + (command.arguments.size() > 1 ? " [\\fIFLAG\\fR...]" : "");
}

std::string manEntryOf(const ArgumentReference& argument) {
    const std::string flags = troff(fmt::to_string(fmt::join(argument.flags, ", ")));
    return fmt::format(".TP\n\\fB{}\\fR{}\\fI{}\\fR\n{}.\n", flags, flags.empty() || argument.value.empty() ? "" : " ",
                       troff(argument.value), troff(argument.help));
}

std::string manPage(Commands commands) {
    std::string text = ".TH GRAPHSTEP 1 \"\" \"graphstep " GRAPHSTEP_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
                       ".SH NAME\ngraphstep \\- debugger for neural-network graphs\n.SH SYNOPSIS\n.nf\n";
    for (const CommandReference& command : commands) text += synopsisOf(command) + "\n";
    text += R"(.fi
.SH DESCRIPTION
.B graphstep
opens a model, steps forward and back through shape inference and layout conversion with a reason for each step, runs
it and exports it.
Without a subcommand it opens a window.
The subcommands need no display.
.SH OPTIONS
Every command that reads a model takes these.
)";
    const auto isShared = [&](const ArgumentReference& argument) {
        return std::ranges::all_of(commands, [&](const CommandReference& command) {
            return command.arguments.size() == 1 ||
                   std::ranges::count(command.arguments, argument.help, &ArgumentReference::help) > 0;
        });
    };
    for (const ArgumentReference& argument : commands.front().arguments)
        if (isShared(argument)) text += manEntryOf(argument);
    text += ".SH COMMANDS\n";
    for (const CommandReference& command : commands) {
        text +=
            command.name.empty() ? ".SS The window\n" : fmt::format(".SS {}\n{}.\n", command.name, troff(command.help));
        for (const ArgumentReference& argument : command.arguments)
            if (!isShared(argument)) text += manEntryOf(argument);
    }
    return text + R"(.SH EXIT STATUS
.TP
.B 0
Done.
.TP
.B 1
Done, and the model has a finding: a conflict, a mismatch, or a NaN under \fB\-\-stop\-on\-nan\fR.
.TP
.B 2
Could not be done.
Standard error names the file or node and the cause.
.SH EXAMPLES
.EX
graphstep shapes model.onnx \-\-dim batch=4
graphstep why model.onnx logits \-\-axis 1
graphstep layout model.onnx \-\-to NHWC \-\-verify \-o nhwc.onnx
graphstep run model.onnx \-\-inputs in.npz \-\-all \-\-stop\-on\-nan
.EE
.SH SEE ALSO
The manual is in
.I share/doc/graphstep
and example models are in
.IR share/graphstep/examples ,
both under the prefix of the installation, such as
.IR /usr .
)";
}

std::string bashCaseOf(const CommandReference& command) {
    std::string text = fmt::format("    {})\n        case $previous in\n", command.name.empty() ? "*" : command.name);
    std::vector<std::string> flags;
    for (const ArgumentReference& argument : command.arguments) {
        flags.insert(flags.end(), argument.flags.begin(), argument.flags.end());
        if (argument.flags.empty() || argument.value.empty()) continue;
        text += fmt::format("        {}) {} ;;\n", fmt::join(argument.flags, " | "),
                            takesFile(argument) ? "return" : "files= words='" + choicesOf(argument) + "'");
    }
    return text + fmt::format("        esac\n        flags='{}'\n        ;;\n", fmt::join(flags, " "));
}

std::string bashCompletion(Commands commands) {
    std::string cases;
    std::vector<std::string> names;
    for (const CommandReference& command : commands.subspan(1)) {
        cases += bashCaseOf(command);
        names.push_back(command.name);
    }
    return fmt::format(R"sh(# Completion for graphstep. An empty reply lets the shell offer files.
_graphstep() {{
    local current=$2 previous=$3 files=yes flags= words=
    case ${{COMP_WORDS[1]}} in
{}    esac
    if [[ ! $files ]]; then
        compopt +o default 2>/dev/null
    elif [[ $current == -* ]]; then
        words=$flags
    elif ((COMP_CWORD == 1)); then
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -W '{}' -- "$current"; compgen -f -- "$current")
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _graphstep graphstep
)sh",
                       cases + bashCaseOf(commands.front()), fmt::join(names, " "));
}

std::string zshQuoted(std::string_view text) {
    return "'" + escaped(text, "'", "'\\'") + "'";
}

std::string zshArgumentsOf(const CommandReference& command) {
    std::string text = "_arguments";
    for (const ArgumentReference& argument : command.arguments) {
        const std::string choices = choicesOf(argument);
        const std::string action = takesFile(argument) ? "_files" : choices.empty() ? " " : "(" + choices + ")";
        const std::string value =
            argument.value.empty() ? "" : fmt::format(":{}:{}", escaped(argument.value, ":"), action);
        if (argument.flags.empty()) text += " \\\n    " + zshQuoted(command.name.empty() ? ":MODEL:->first" : value);
        for (const std::string& flag : argument.flags)
            text += " \\\n    " + zshQuoted(fmt::format("*{}[{}]{}", flag, escaped(argument.help, "[]"), value));
    }
    return text;
}

std::string zshCompletion(Commands commands) {
    std::string cases;
    std::string described;
    for (const CommandReference& command : commands.subspan(1)) {
        cases +=
            fmt::format("{}) shift words; ((CURRENT--)); {}\n    return ;;\n", command.name, zshArgumentsOf(command));
        described += "\n    " + zshQuoted(command.name + ":" + command.help);
    }
    return fmt::format(R"sh(#compdef graphstep
((CURRENT > 2)) && case $words[2] in
{}esac
local context state state_descr line subcommands=({})
local -A opt_args
{} && return
[[ $state == first ]] || return
((CURRENT == 2)) && _describe subcommand subcommands
_files
)sh",
                       cases, described, zshArgumentsOf(commands.front()));
}

std::string fishCompletion(Commands commands) {
    std::string text;
    std::vector<std::string> names;
    for (const CommandReference& command : commands.subspan(1)) {
        names.push_back(command.name);
        text += fmt::format("complete -c graphstep -n __fish_is_first_arg -a {} -d '{}'\n", command.name,
                            escaped(command.help, "'\\"));
    }
    for (const CommandReference& command : commands) {
        const std::string condition = command.name.empty()
                                          ? fmt::format("not __fish_seen_subcommand_from {}", fmt::join(names, " "))
                                          : "__fish_seen_subcommand_from " + command.name;
        for (const ArgumentReference& argument : command.arguments) {
            if (argument.flags.empty()) continue;
            text += fmt::format("complete -c graphstep -n '{}'", condition);
            for (const std::string& flag : argument.flags)
                text += flag.starts_with("--") ? " -l " + flag.substr(2) : " -s " + flag.substr(1);
            if (!argument.value.empty()) text += takesFile(argument) ? " -r" : " -x -a '" + choicesOf(argument) + "'";
            text += fmt::format(" -d '{}'\n", escaped(argument.help, "'\\"));
        }
    }
    return text;
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 2) throw std::runtime_error("expected a folder");
    const std::vector<CommandReference> commands = commandReference();
    const std::pair<const char*, std::string> files[] = {{"graphstep.1", manPage(commands)},
                                                         {"graphstep.bash", bashCompletion(commands)},
                                                         {"_graphstep", zshCompletion(commands)},
                                                         {"graphstep.fish", fishCompletion(commands)}};
    for (const auto& [name, text] : files) {
        AtomicFile file(std::filesystem::path(argv[1]) / name);
        file.write(text);
        file.commit();
    }
} catch (const std::exception& error) {
    std::cerr << "graphstep-reference: " << error.what() << '\n';
    return 1;
}
