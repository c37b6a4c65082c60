#include "tests/app/window/driver.h"
#include "tests/support/branching_model.h"
#include "tests/support/suite.h"

using namespace graphstep;
using test::Driver;

class SubgraphsTest : public QObject {
    Q_OBJECT
private slots:
    void aNodeInABranchIsFoundAndInspectedWithNoRun() {
        Driver user;
        user.open(user.write("branching.graph.json", test::branchingText));
        user.type("Search", "Conv", false);
        QCOMPARE(user.column("Search results", 0).filter("choice/then_branch/").size(), 2);
        user.type("Search", "doubled");
        QCOMPARE(user.cursor().subgraph().size(), 2U);
        VERIFY_SAYS(user.textOf("Inspector"), "Add doubled");
        VERIFY_SAYS(user.textOf("Inspector"), "n×2×4×3");
        VERIFY_SAYS(user.column("Outline", 0).join(", "), "doubled");

        user.type("Search", "first");
        VERIFY_SAYS(user.textOf("Inspector"), "Conv first");
        user.type("Value of n", "1");
        user.choose("View › Lists › Cost");
        QCOMPARE(user.column("Cost", 0), QStringList({"first", "act", "out"}));
        user.clickOnCanvas({.node = NodeId(1)});
        VERIFY_SAYS(user.textOf("Inspector"), "Relu act");
        QVERIFY(!user.document().run());
    }

    void bothPassesStepIntoABranch() {
        Driver user;
        user.open(user.write("branching.graph.json", test::branchingText));
        user.type("Search", "first");
        user.click("First step");
        QCOMPARE(user.shapeOf("first"), "?");
        user.press(Qt::Key_F10);
        QCOMPARE(user.textOf("Position"), "Step 1 of 3");
        QCOMPARE(user.shapeOf("first"), "n×2×4×3");

        user.pick("Layout", "NHWC");
        QCOMPARE(user.cursor().subgraph().size(), 1U);
        QCOMPARE(user.shapeOf("act"), "n×4×3×2");
        user.click("First step");
        QCOMPARE(user.shapeOf("act"), "n×2×4×3");
        user.press(Qt::SHIFT | Qt::Key_F11);
        VERIFY_SAYS(user.textOf("Inspector"), "If choice");
    }

    void aProblemInABranchLeadsToItsNode() {
        Driver user;
        user.open(user.write("broken.graph.json", QByteArray(test::branchingText).replace("Relu", "Mystery")));
        user.clickLink("Problems", "Go there");
        QCOMPARE(user.cursor().subgraph().size(), 1U);
        VERIFY_SAYS(user.textOf("Inspector"), "Mystery act");
    }
};

GRAPHSTEP_TEST(SubgraphsTest)
#include "subgraphs_test.moc"
