#include "views/canvas/route_path.h"

#include "tests/support/suite.h"

#include <QPainterPathStroker>

using namespace graphstep;

class RoutePathTest : public QObject {
    Q_OBJECT

    static QPainterPath within(const placement::Route& route, const QRectF& area) {
        QPainterPath path;
        canvas::appendRoute(path, route, area);
        return path;
    }

private slots:
    void aRouteInViewIsOneLine() {
        QPainterPath expected({10, 0});
        expected.lineTo(10, 20);
        expected.cubicTo(10, 90, 200, 50, 200, 120);
        QCOMPARE(within({{10, 0}, {10, 20}, {200, 120}}, {0, 0, 300, 300}), expected);
    }

    void aWideBendIsCutToTheView() {
        for (const double far : {5000.0, -5000.0}) {
            const placement::Route route{{0, 0}, {far, 400}, {far, 450}};
            const QPainterPath whole = within(route, {-6000, 0, 12000, 500});
            const QRectF view(far / 4, 0, 300, 500);
            const QPainterPath part = within(route, view);
            QVERIFY(part.boundingRect().left() < view.left() && part.boundingRect().right() > view.right());
            QVERIFY(part.controlPointRect().width() < 400);
            QPainterPathStroker stroker;
            stroker.setWidth(2);
            stroker.setCurveThreshold(0.01);
            const QPainterPath line = stroker.createStroke(whole);
            for (int tenth = 0; tenth <= 10; ++tenth) QVERIFY(line.contains(part.pointAtPercent(tenth / 10.0)));
        }
    }

    void aRouteBesideTheViewAddsNothing() {
        QVERIFY(within({{900, 0}, {900, 20}, {2000, 90}}, {0, 0, 300, 300}).isEmpty());
    }
};

GRAPHSTEP_TEST(RoutePathTest)
#include "route_path_test.moc"
