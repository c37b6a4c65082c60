#include "app/commands/terminal_progress.h"
#include "tests/support/suite.h"

#include <latch>
#include <sstream>

using namespace graphstep;

class TerminalProgressTest : public QObject {
    Q_OBJECT

private slots:
    void aQuickCommandShowsNothing() {
        std::ostringstream terminal;
        TerminalProgress(&terminal, std::chrono::hours(1)).begin("Running");
        QCOMPARE(terminal.str(), "");
    }

    void aSlowCommandShowsItsShareAndErasesIt() {
        struct Terminal : std::stringbuf {
            int sync() override {
                if (str().find("Running 25%") != std::string::npos && !std::exchange(wasSeen, true)) seen.count_down();
                return 0;
            }
            bool wasSeen = false;
            std::latch seen{1};
        } buffer;
        std::ostream terminal(&buffer);
        TerminalProgress progress(&terminal, {});
        progress.begin("Running").advance(1, 4);
        buffer.seen.wait();
        progress.finish();
        QVERIFY(buffer.str().ends_with("\r\x1b[K"));
    }
};

GRAPHSTEP_TEST(TerminalProgressTest)
#include "terminal_progress_test.moc"
