#include "app/commands/invocation.h"
#include "app/session/session.h"
#include "app/window/appearance.h"
#include "app/window/main_window.h"
#include "core/base/files.h"
#include "core/ir/error.h"
#include "views/common/format.h"

#include <QApplication>
#include <QBuffer>
#include <QLoggingCategory>
#include <QTimer>

#include <iostream>

namespace graphstep {
namespace {

constexpr QSize screenshotSize(1440, 900);

/// Returns once the window is complete, or throws the first failure.
void settle(Session& session, const MainWindow& window) {
    QEventLoop loop;
    std::string failure;
    QObject::connect(&session, &Session::failed, &loop, [&](const QString&, const QString& cause) {
        failure = cause.toStdString();
        loop.exit(1);
    });
    QTimer poll;
    QObject::connect(&poll, &QTimer::timeout, &loop, [&] {
        if (failure.empty() && window.isSettled()) loop.exit(0);
    });
    poll.start(4);
    if (loop.exec() != 0) throw Error("{}", failure);
    // Laying out a widget can post a layout request to its parent.
    for (int round = 0; round < 4; ++round) QCoreApplication::sendPostedEvents();
}

void saveScreenshot(MainWindow& window, const std::filesystem::path& path) {
    constexpr int lightCompression = 80;
    const QByteArray extension = pathText(path.extension()).mid(1).toLower().toLatin1();
    QBuffer encoded;
    if (!window.grab().save(&encoded, extension.isEmpty() ? "png" : extension.constData(), lightCompression))
        throw Error("{}: cannot write a picture of that kind; use .png", path.string());
    AtomicFile file(path);
    file.write(std::string_view(encoded.data().constData(), encoded.size()));
    file.commit();
}

/// Qt aborts if it cannot reach the display. This makes that an ordinary failure.
void exitOnFatalMessage(QtMsgType type, const QMessageLogContext&, const QString& message) {
    if (type != QtFatalMsg) {
        std::cerr << message.toStdString() << '\n';
        return;
    }
    std::cerr << "graphstep: cannot open a window on the display that DISPLAY, WAYLAND_DISPLAY or QT_QPA_PLATFORM "
                 "names. --screenshot FILE.png and the subcommands need no display.\n";
    std::_Exit(static_cast<int>(ExitStatus::Failed));
}

}  // namespace

std::string nameForQt() {
    return std::filesystem::read_symlink("/proc/self/exe").replace_filename("graphstep").string();
}

int runWindow(const WindowOptions& options) {
    // Qt's warnings about the offscreen platform are irrelevant to a screenshot.
    if (!options.screenshot.empty()) QLoggingCategory::setFilterRules("default.warning=false");
    int argumentCount = 1;
    std::string name = nameForQt();
    std::array<char*, 2> arguments{name.data()};
    const QtMessageHandler usualHandler = qInstallMessageHandler(exitOnFatalMessage);
    const QApplication application(argumentCount, arguments.data());
    qInstallMessageHandler(usualHandler);

    // The model loads while the widgets are being made.
    nameApplication();
    auto session = std::make_unique<Session>();
    if (options.screenshot.empty()) session->recallOptions();
    if (!options.model.empty()) session->open(options);
    dressApplication();
    if (options.screenshot.empty()) {
        MainWindow* first = MainWindow::owning(std::move(session));
        first->keepArrangement();
        first->show();
        const int status = QApplication::exec();
        // Deletes the last windows' sessions, which cancels their jobs.
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        return status;
    }
    MainWindow window(*session);
    window.resize(screenshotSize);
    window.show();
    settle(*session, window);
    saveScreenshot(window, options.screenshot);
    std::_Exit(0);  // The file is complete, and destroying a large model is slow.
}

}  // namespace graphstep
