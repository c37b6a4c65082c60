#include "tests/support/suite.h"
#include "views/placement/placement.h"

#include <QRectF>
#include <QTemporaryDir>

#include <fstream>
#include <random>
#include <thread>

using namespace graphstep;
using namespace graphstep::placement;

namespace {

constexpr Size tagSize{80, 20};

int addBox(Diagram& diagram, std::initializer_list<int> sources = {}) {
    const int box = static_cast<int>(diagram.boxes.size());
    diagram.boxes.push_back({{160, 44}, {{110, 16}}});
    int port = 0;
    for (const int source : sources) diagram.edges.push_back({source, 0, box, port++, tagSize});
    return box;
}

/// Blocks of two boxes in a row and a third that joins them to the block's input.
Diagram residualBlocks(int count, bool skipComesFirst) {
    Diagram diagram;
    int last = addBox(diagram);
    for (int i = 0; i < count; ++i) {
        const int branch = addBox(diagram, {addBox(diagram, {last})});
        last = skipComesFirst ? addBox(diagram, {last, branch}) : addBox(diagram, {branch, last});
    }
    return diagram;
}

/// Mostly local edges, with some that are long, parallel, backward or loops, and sometimes nested frames.
Diagram tangledDiagram(unsigned seed) {
    std::mt19937 random(seed);
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    Diagram diagram;
    const int count = 1 + below(seed % 4 == 0 ? 260 : 40);
    for (int box = 0; box < count; ++box) {
        diagram.boxes.push_back({{60.0 + below(160), 24.0 + below(50)}, {}, below(6) == 0, below(6) == 0});
        for (int ports = below(8) == 0 ? 2 + below(3) : 1; ports > 0; --ports)
            diagram.boxes.back().labels.push_back({10.0 + below(170), 16});
    }
    for (int box = 1; box < count; ++box)
        for (int port = below(10) == 0 ? below(6) : 1 + below(2); port-- > 0;) {
            const int source = below(25) == 0 ? below(count) : box - 1 - below(std::min(box, 5));
            const int ports = static_cast<int>(diagram.boxes[source].labels.size());
            diagram.edges.push_back({source, below(ports), box, port, tagSize});
        }
    if (seed % 3 == 0 && count > 12) diagram.frames = {{2, count - 3, 150}, {2, 5, 300}, {7, count - 3, 100}};
    return diagram;
}

QRectF asQRect(const Rect& rect) {
    return {rect.x, rect.y, rect.width, rect.height};
}

double centreOf(const Placement& placed, int box) {
    return asQRect(placed.boxes[box].rect).center().x();
}

/// The first broken promise of a placement, or nothing.
QString flawIn(const Diagram& diagram, const Placement& placed) {
    std::vector<QRectF> solids;
    std::vector<Route> routes;
    for (const PlacedBox& box : placed.boxes) {
        solids.push_back(asQRect(box.rect));
        for (const PlacedOutput& output : box.outputs) {
            solids.push_back(asQRect(output.label));
            routes.push_back(output.route);
        }
    }
    for (const Rect& tag : placed.tags) solids.push_back(asQRect(tag));
    for (std::size_t i = 0; i < solids.size(); ++i) {
        if (!asQRect(placed.bounds).contains(solids[i])) return "something lies outside the bounds";
        for (std::size_t j = 0; j < i; ++j)
            if (solids[i].intersects(solids[j])) return "two boxes, labels or tags overlap";
    }

    for (std::size_t i = 0; i < diagram.edges.size(); ++i) {
        const Edge& edge = diagram.edges[i];
        const auto& [route, tag, branch] = placed.edges[i];
        routes.push_back(route);
        const QRectF target = asQRect(placed.boxes[edge.to].rect);
        if (route.back().y != target.top() || route.back().x <= target.left() || route.back().x >= target.right())
            return "an edge misses its consumer";
        const Point port = placed.boxes[edge.from].outputs[edge.fromPort].route.back();
        const QPointF start = tag < 0
                                  ? QPointF(port.x, port.y)
                                  : QPointF(asQRect(placed.tags[tag]).center().x(), asQRect(placed.tags[tag]).bottom());
        if (start != QPointF(route[0].x, route[0].y)) return "an edge misses its source";
        for (std::size_t j = 0; j < diagram.edges.size(); ++j) {
            const bool sharesTag = tag >= 0 && placed.edges[j].tag == tag;
            if (diagram.edges[j].to == edge.to && diagram.edges[j].toPort < edge.toPort && !sharesTag &&
                !diagram.boxes[edge.to].hasFreePorts && placed.edges[j].route.back().x >= route.back().x)
                return "inputs are out of port order";
        }
    }
    for (const Route& route : routes)
        for (std::size_t i = 1; i < route.size(); ++i) {
            if (route[i].y <= route[i - 1].y) return "a route does not descend";
            const QRectF swept = QRectF(QPointF(route[i - 1].x, route[i - 1].y), QPointF(route[i].x, route[i].y))
                                     .normalized()
                                     .adjusted(-2, 0.01, 2, -0.01);
            for (const QRectF& solid : solids)
                if (swept.intersects(solid)) return "a route crosses a box, label or tag";
        }

    for (std::size_t i = 0; i < diagram.frames.size(); ++i) {
        const Rect& frame = placed.frames[i];
        const QRectF title(frame.x, frame.y + 6, diagram.frames[i].titleWidth - 8, frameTitleHeight - 12);
        for (const Route& route : routes)
            for (std::size_t j = 1; j < route.size(); ++j)
                if (title.intersects(
                        QRectF(QPointF(route[j - 1].x - 1, route[j - 1].y), QPointF(route[j].x + 1, route[j].y))
                            .normalized()))
                    return "a route crosses a frame's title";
    }
    for (std::size_t i = 0; i < diagram.frames.size(); ++i)
        for (int box = 0; box < std::ssize(diagram.boxes); ++box) {
            const QRectF frame = asQRect(placed.frames[i]);
            const QRectF rect = asQRect(placed.boxes[box].rect);
            const bool isMember = box >= diagram.frames[i].first && box <= diagram.frames[i].last;
            if (isMember ? !frame.contains(rect) : frame.intersects(rect)) return "a frame holds the wrong boxes";
        }
    return {};
}

}  // namespace

class PlacementTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;

    std::filesystem::path helperScript(const QString& body) const {
        const std::filesystem::path path = m_folder.filePath(QString::number(qHash(body))).toStdString();
        std::ofstream(path) << "#!/bin/sh\n" << body.toStdString() << '\n';
        std::filesystem::permissions(path, std::filesystem::perms::owner_all);
        return path;
    }

private slots:
    void keepsTangledGraphsApart() {
        for (unsigned seed = 0; seed < 48; ++seed) {
            const Diagram diagram = tangledDiagram(seed);
            const Placement placed = place(diagram, {}, {.deadline = std::chrono::seconds(50)});
            const QString flaw = flawIn(diagram, placed) + QString::fromStdString(placed.fallbackReason);
            QVERIFY2(flaw.isEmpty(), qPrintable(QString("seed %1: %2").arg(seed).arg(flaw)));
        }
    }
    void hidesSeamsAndAsksOnceForRepeatedSegments() {
        for (const bool skipComesFirst : {false, true}) {
            const Diagram diagram = residualBlocks(600, skipComesFirst);
            const Placement placed = place(diagram);
            QVERIFY(placed.graphvizCalls > 0 && placed.graphvizCalls <= 4);
            const double pitch = placed.boxes[4].rect.y - placed.boxes[1].rect.y;
            for (int box = 4; box < std::ssize(diagram.boxes); ++box) {
                QCOMPARE(centreOf(placed, box), centreOf(placed, 0));
                QCOMPARE(placed.boxes[box].rect.y - placed.boxes[box - 3].rect.y, pitch);
            }
            for (std::size_t i = 0; i < diagram.edges.size(); ++i)
                if (diagram.edges[i].to - diagram.edges[i].from == 3)
                    for (const Point& point : placed.edges[i].route)
                        QVERIFY(skipComesFirst ? point.x <= centreOf(placed, 0) : point.x >= centreOf(placed, 0));
        }
    }
    void leadsTheMainPathPastMinorBoxes() {
        Diagram diagram;
        const int input = addBox(diagram);
        const int detour = addBox(diagram, {addBox(diagram, {input})});
        diagram.boxes[1].minor = diagram.boxes[2].minor = true;
        const int direct = addBox(diagram, {input});
        addBox(diagram, {direct, detour});
        const Placement placed = place(diagram);
        QCOMPARE(centreOf(placed, direct), centreOf(placed, input));
        QVERIFY(centreOf(placed, detour) > centreOf(placed, input));
    }
    void drawsASharedMaskAsStubsInAVeryLongChain() {
        Diagram diagram;
        const int mask = addBox(diagram);
        for (int last = addBox(diagram); last < 100'000;) last = addBox(diagram, {last, mask});
        const Placement placed = place(diagram);
        QVERIFY(placed.graphvizCalls <= 4);
        QVERIFY(placed.tags.size() >= 99'990);
        QVERIFY(placed.bounds.width < 800);
        QCOMPARE(centreOf(placed, 100'000), centreOf(placed, 2));
    }
    void keepsADenseBlockNarrow() {
        Diagram diagram;
        for (int box = 0; box < 24; ++box) {
            addBox(diagram);
            for (int source = 0; source < box; ++source) diagram.edges.push_back({source, 0, box, source, tagSize});
        }
        const Placement placed = place(diagram, {}, {.deadline = std::chrono::seconds(50)});
        QCOMPARE(flawIn(diagram, placed), "");
        for (std::size_t i = 0; i < diagram.edges.size(); ++i)
            QCOMPARE(placed.edges[i].tag < 0, diagram.edges[i].to == diagram.edges[i].from + 1);
        QVERIFY(placed.bounds.width < 400);
    }
    void placesManySources() {
        Diagram diagram;
        for (int i = 0; i < 700; ++i) diagram.edges.push_back({addBox(diagram), 0, 700, i, tagSize});
        addBox(diagram);
        QCOMPARE(flawIn(diagram, place(diagram)), "");
        QVERIFY(place({}).boxes.empty());
    }
    void survivesABadHelper_data() {
        QTest::addColumn<QString>("script");
        QTest::addColumn<QString>("reason");
        QTest::newRow("missing") << "" << "cannot start";
        QTest::newRow("dies") << "exit 3" << "stopped";
        QTest::newRow("hangs") << "exec sleep 30" << "took more than";
        QTest::newRow("babbles") << "while read a; do echo trouble; done" << "not a list";
        QTest::newRow("zeros") << "while read n a; do yes '0 0' | head -n $n | xargs; done" << "impossible";
        QTest::newRow("too few") << "while read a; do echo 1 2; done" << "impossible";
        QTest::newRow("far apart")
            << "while read n a; do seq $n | awk '{printf \"%d %d \", $1 * 90000, -$1} END {print \"\"}'; done"
            << "impossible";
        QTest::newRow("endless") << "yes 1 | tr -d '\\n'" << "no end";
        QTest::newRow("crashes") << "read a; printf '1 2 '; kill -SEGV $$" << "stopped";
    }
    void survivesABadHelper() {
        QFETCH(QString, script);
        QFETCH(QString, reason);
        Options options{.helper =
                            script.isEmpty() ? m_folder.filePath("none").toStdString() : helperScript(script).string(),
                        .deadline = std::chrono::milliseconds(script.contains("sleep") ? 30 : 50'000)};
        const Diagram diagram = tangledDiagram(12);
        const Placement placed = place(diagram, {}, options);
        QVERIFY2(QString::fromStdString(placed.fallbackReason).contains(reason), placed.fallbackReason.c_str());
        QCOMPARE(flawIn(diagram, placed), "");
        QVERIFY(placed.graphvizCalls <= 4);
        QVERIFY(placed.bounds.width < 4 * place(diagram, {}, {.deadline = std::chrono::seconds(50)}).bounds.width);
    }
    void limitsTheTimeOfAHelperThatIsSlowOnEverySegment() {
        const QString real = QCoreApplication::applicationDirPath() + "/graphstep-place";
        const auto helper = helperScript(QString("while read a; do sleep 0.1; echo $a | '%1'; done").arg(real));
        Diagram diagram = residualBlocks(1500, true);
        std::mt19937 random(1);
        for (Box& box : diagram.boxes) box.size.width = 300.0 + static_cast<double>(random() % 200);
        const Placement placed = place(diagram, {}, {.helper = helper, .deadline = std::chrono::milliseconds(300)});
        QVERIFY(placed.graphvizCalls <= 10 && !placed.fallbackReason.empty());
        QCOMPARE(centreOf(placed, 4500), centreOf(placed, 0));
    }
    void splitsASegmentThatFails() {
        const QString real = QCoreApplication::applicationDirPath() + "/graphstep-place";
        const auto helper =
            helperScript(QString("while read n a; do [ $n -gt 40 ] && exit 1; echo $n $a | '%1'; done").arg(real));
        const Diagram diagram = residualBlocks(14, true);
        const Placement placed = place(diagram, {}, {.helper = helper, .deadline = std::chrono::seconds(50)});
        QVERIFY(placed.graphvizCalls >= 3);
        QCOMPARE(placed.fallbackReason, "");
        QCOMPARE(flawIn(diagram, placed), "");
    }
    void stopsWaitingWhenCancelled() {
        std::stop_source source;
        std::jthread canceller;
        const Progress progress{source.get_token(),
                                [&](double) { canceller = std::jthread([&] { source.request_stop(); }); }};
        const Options options{.helper = helperScript("exec sleep 900"), .deadline = std::chrono::seconds(900)};
        QVERIFY_THROWS_EXCEPTION(Cancelled, place(residualBlocks(3, true), progress, options));
    }
};

GRAPHSTEP_TEST(PlacementTest)
#include "placement_test.moc"
