// Times the canvas on graphs whose layers share one mask. Exits with 1 if a target is missed.

#include "tests/views/canvas/sketch.h"
#include "views/canvas/canvas.h"

#include <QAction>
#include <QApplication>
#include <QElapsedTimer>
#include <QKeyEvent>

#include <fmt/format.h>
#include <sys/resource.h>

using namespace graphstep;

namespace {

class Scoreboard {
public:
    double report(const std::string& what, double measured, double target, const char* unit) {
        m_hasMiss = m_hasMiss || measured > target;
        fmt::print("{:<58} {:>8.1f} {:<3} (at most {}){}\n", what, measured, unit, target,
                   measured > target ? " MISSED" : "");
        return measured;
    }
    bool hasMiss() const { return m_hasMiss; }

private:
    bool m_hasMiss = false;
};

double millisecondsOf(const std::function<void()>& work) {
    QElapsedTimer timer;
    timer.start();
    work();
    return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

void settleAndPaint(Canvas& canvas) {
    while (!canvas.isSettled()) QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    canvas.repaint();
}

double percentile95(Canvas& canvas, const std::function<void(int)>& act) {
    std::vector<double> times(200);
    for (int i = 0; i < std::ssize(times); ++i)
        times[i] = millisecondsOf([&] {
            act(i);
            canvas.repaint();
        });
    std::ranges::sort(times);
    return times[times.size() * 95 / 100];
}

void turnWheel(Canvas& canvas, int angle, Qt::KeyboardModifiers modifiers) {
    QWheelEvent event(canvas.rect().center(), {}, {}, {0, angle}, {}, modifiers, Qt::NoScrollPhase, false);
    QCoreApplication::sendEvent(&canvas, &event);
}

/// Returns the time to the first picture.
double measure(int nodes, Scoreboard& scores) {
    test::Sketch sketch;
    sketch.addLayers(nodes / 5, false);
    Document document;
    Cursor cursor;
    Canvas canvas(document, cursor);
    canvas.resize(1280, 900);
    canvas.show();
    QCoreApplication::processEvents();
    const auto report = [&](const char* what, double milliseconds, double target) {
        return scores.report(fmt::format("{} nodes: {}", nodes, what), milliseconds, target, "ms");
    };

    const double first = report("InferShape and first picture", millisecondsOf([&] {
                                    document.publish(sketch.analysis(), true);
                                    settleAndPaint(canvas);
                                }),
                                3000);
    report("unfolding every node", millisecondsOf([&] {
               canvas.findChild<QAction*>("unfoldAll")->trigger();
               settleAndPaint(canvas);
           }),
           3000);
    report("pan, 95th percentile", percentile95(canvas, [&](int) { turnWheel(canvas, -120, {}); }), 16);
    report("step, 95th percentile", percentile95(canvas, [&](int i) { cursor.setStep(StepId(nodes / 2 + i)); }), 16);
    report("zoom out to the whole graph and in, 95th percentile",
           percentile95(canvas, [&](int i) { turnWheel(canvas, i < 100 ? -65 : 65, Qt::ControlModifier); }), 16);
    return first;
}

}  // namespace

int main(int argc, char** argv) {
    qputenv("QT_QPA_PLATFORM", qEnvironmentVariable("QT_QPA_PLATFORM", "offscreen").toUtf8());
    const QApplication application(argc, argv);
    Scoreboard scores;
    const double small = measure(10'000, scores);
    scores.report("first picture of 100000 nodes against 10000", measure(100'000, scores) / small, 12, "x");
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    scores.report("peak memory", static_cast<double>(usage.ru_maxrss) / 1024, 1024, "MiB");
    return scores.hasMiss() ? 1 : 0;
}
