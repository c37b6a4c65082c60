#include "core/ir/error.h"
#include "core/ir/input_default.h"
#include "passes/export/free_symbol.h"
#include "tests/passes/network.h"
#include "tests/support/refusal.h"
#include "tests/support/suite.h"

using namespace graphstep;

class FreeSymbolTest : public QObject {
    Q_OBJECT

    /// Empty if the symbol is freed.
    static std::string refusalOfFreeing(const Model& model, const std::string& symbol = "n") {
        try {
            return freeSymbol(model, symbol) ? "" : "no edit";
        } catch (const Error& error) {
            return error.what();
        }
    }

    /// The Reshape drops the batch axis, so an operator after it that spans axis 0 would span the whole batch.
    static Model withoutBatchAxis(const std::string& shape, const Strings& types) {
        test::Network net;
        ValueId last = net.add("Reshape", {net.input("x", shape), net.integers({4})});
        for (const std::string& type : types) last = net.add(type, {last});
        return net.model({last});
    }

private slots:
    void samplesThatStayApartAreProved() {
        const Model model = withoutBatchAxis("n,4,1", {"Tanh"});
        VERIFY_CONTAINS(freeSymbol(model, "n")->check, "at n = 3 equal the original's");
        QCOMPARE(freeingAdvice(model, "n"), "`graphstep export --free n` lifts this by editing 1 node");
    }

    void mixedSamplesAreRefusedAndNotRecommended() {
        const Model model = withoutBatchAxis("n,4,1", {"Softmax"});
        VERIFY_CONTAINS(refusalOfFreeing(model), "would mix the samples");
        QVERIFY(freeingAdvice(model, "n").find("--free") == std::string::npos);
        VERIFY_CONTAINS(refusalOfFreeing(withoutBatchAxis("n,4,1", {"ReduceMean"})), "would mix the samples");
    }

    void anOutputThatIsTheSameForAllSamplesHidesNothing() {
        VERIFY_CONTAINS(refusalOfFreeing(withoutBatchAxis("n,4,1", {"Softmax", "Sign"})), "would mix the samples");
        QCOMPARE(refusalOfFreeing(withoutBatchAxis("n,4,1", {"Exp", "Sign"})), "");
    }

    void whatCannotBeComparedIsRefused() {
        VERIFY_CONTAINS(refusalOfFreeing(withoutBatchAxis("n,4,1", {"NoSuchOperator"})), "cannot be checked");
        VERIFY_CONTAINS(refusalOfFreeing(withoutBatchAxis("n,4,1", {"Exp", "Neg", "Sqrt"})), "cannot be checked");
    }

    void aLargeModelIsNotPromised() {
        test::Network net;
        const Model model =
            net.model({net.add("Reshape", {net.input("x", "n,4000,1000"), net.integers({1, 4000000})})});
        VERIFY_CONTAINS(freeingAdvice(model, "n"), "may lift");
    }

    void aSequenceLengthIsFreedIfItsAxisStaysWhole() {
        test::Network net;
        const ValueId steps = net.transpose(net.input("x", "1,length,4"), {1, 0, 2});
        const ValueId rows = net.add("Reshape", {steps, net.integers({5, 4})});
        const Model model = net.model({net.add("Softmax", {rows}, {{"axis", std::int64_t{0}}})});
        VERIFY_CONTAINS(freeSymbol(model, "length")->check, "length is not a batch");
    }

    void aLongChainIsFreedWholly() {
        constexpr std::size_t links = 300;
        test::Network net;
        ValueId last = net.input("x", "n,2,3");
        const ValueId targets[] = {net.integers({1, 6}), net.integers({1, 3, 2})};
        for (std::size_t link = 0; link < links; ++link) {
            last = net.add("Reshape", {last, targets[link % 2]});
            last = net.add("Reshape", {net.add("Neg", {last}), net.add("Shape", {last})});
        }
        const auto freed = freeSymbol(net.model({last}), "n");
        QCOMPARE(freed->edits.size(), links);
        QCOMPARE(Revision(inferShape(freed->model.graph)).fact(last).shapeText(), "n×3×2");
    }

    void aTargetThatIsAnInputStaysOne() {
        test::Network net;
        const ValueId target = net.integers({1, 6});
        net.graph().value(target).name = "target";
        net.graph().value(target).source = markedAsInputDefault({.dialect = "onnx"}, Shape{2});
        const Model model = net.model({net.add("Reshape", {net.input("x", "n,2,3"), target})});
        const GraphPtr freed = freeSymbol(model, "n")->model.graph;
        QVERIFY(isInputDefault(freed->value(freed->findValue("target"))));
    }
};

GRAPHSTEP_TEST(FreeSymbolTest)
#include "free_symbol_test.moc"
