#include "core/ir/node_builder.h"
#include "passes/infer_shape.h"
#include "passes/shape/least_sizes.h"
#include "tests/support/suite.h"

#include <fmt/format.h>

using namespace graphstep;

class SymbolicSizesTest : public QObject {
    Q_OBJECT
private slots:
    void dropsOnlyWhatEarlierAssumptionsImply() {
        const auto atMost = [](const char* left, const char* right) {
            return Assumption{Dim::parse(left), Assumption::Relation::AtMost, Dim::parse(right)};
        };
        LeastSizes least;
        least.learn(atMost("2", "(h + 3) // 4"));
        least.learn(atMost("s", "512"));
        QVERIFY(least.implies(atMost("5", "h")));
        QVERIFY(least.implies(atMost("1", "w * ((h + 3) // 8)")));
        QVERIFY(!least.implies(atMost("6", "h")));
        QVERIFY(!least.implies(atMost("2", "w")));
        QVERIFY(!least.implies(atMost("2", "s")));
        QVERIFY(!least.implies({Dim::parse("h"), Assumption::Relation::Equal, Dim::parse("2 * h")}));
    }
    void onlyTwinsShareADataDependentSize() {
        const auto graph = std::make_shared<Graph>();
        const Fact mask{DType::Bool, Shape{Dim::symbol("n")}};
        const ValueId one = graph->addInput("one", mask);
        const ValueId other = graph->addInput("other", mask);
        for (const ValueId input : {one, one, other}) {
            NodeBuilder node(*graph, "NonZero", fmt::format("found{}", graph->outputs.size()));
            const ValueId found = node.input("X", input).build();
            graph->outputs.push_back(found);
        }
        const Revision inferred(inferShape(graph));
        const auto count = [&](int output) { return inferred.fact(graph->outputs[output]).shape->at(1).text(); };
        QCOMPARE(count(0), "found0_nonzero");
        QCOMPARE(count(1), "found0_nonzero");
        QCOMPARE(count(2), "found2_nonzero");
    }
};

GRAPHSTEP_TEST(SymbolicSizesTest)
#include "symbolic_sizes_test.moc"
