#include "app/commands/commands.h"
#include "app/commands/common.h"
#include "app/commands/terminal_progress.h"
#include "core/ir/error.h"
#include "views/canvas/picture.h"
#include "views/dialogs/image_decoder.h"

#include <QGuiApplication>

#include <iostream>

#include <malloc.h>

namespace {

using namespace graphstep;

void choosePlatform(const Invocation& call) {
    if (call.command == Command::Render || !call.setup.screenshot.empty()) {
        qputenv("QT_QPA_PLATFORM", "offscreen");
    } else if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM") && qEnvironmentVariableIsEmpty("DISPLAY")) {
        if (qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY"))
            throw Error("there is no display to open the window on (neither DISPLAY nor WAYLAND_DISPLAY is set). "
                        "--screenshot FILE.png and the subcommands need none; see graphstep --help");
        qputenv("QT_QPA_PLATFORM", "wayland");  // Qt 6.4 would try only X11.
    }
}

ExitStatus render(const Invocation& call) {
    const Analysis analysis = analyzeFor(call, lastPass());

    int argumentCount = 1;
    std::string program = nameForQt();
    char* arguments[] = {program.data(), nullptr};
    const QGuiApplication application(argumentCount, arguments);
    ExportReport written{{call.output}};
    const PassId pass =
        call.setup.pass.value_or(analysis.options.convert.enabled ? convertPass() : layoutPass()).pass();
    Revision shown = analysis.after(pass);
    if (call.setup.step) shown = shown.at(StepId(std::min(*call.setup.step, shown.step().index())));
    const PictureOptions options{.folded = call.folded,
                                 .problems = pass == shapePass() ? Revision() : analysis.inferred(),
                                 .notation = analysis.notation};
    if (std::string note = writePicture(call.output, shown, options, call.begin("Drawing")); !note.empty())
        written.notes.push_back(std::move(note));

    Report report;
    const ExitStatus status = reportProblems(call, report, analysis);
    reportExport(call, report, written);
    call.progress->finish();
    std::cout << report.text();
    return status;
}

int draw(const Invocation& call) {
    choosePlatform(call);
    return call.command == Command::Render ? static_cast<int>(render(call)) : runWindow(call.setup);
}

}  // namespace

int main(int argc, char** argv) {
    mallopt(M_MXFAST, 0);  // Merging glibc's fast bins is slow after a graph's millions of small blocks.
    return runCommandLine({argv + 1, argv + argc}, std::cout, std::cerr, draw, {decodeImage, errorTerminal()});
}
