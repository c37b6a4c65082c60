#include "core/formats/dialects.h"
#include "core/formats/user_operator.h"
#include "core/ir/block.h"
#include "core/ir/node_builder.h"
#include "core/ir/symbol.h"
#include "tests/support/refusal.h"
#include "tests/support/suite.h"

using namespace graphstep;

namespace {

/// An operator with every kind of port, so that these tests do not depend on one dialect's table.
Symbol::Rules normRules() {
    using enum PortSpec::Role;
    const auto rules = std::make_shared<Dialect>("test");
    registerOperator(*rules, {.type = "Norm",
                              .inputs = {"data", PortSpec("gamma").as(Weight), PortSpec("mean").as(Auxiliary), "mask?"},
                              .outputs = {"output", PortSpec("saved").as(Hidden)},
                              .attributes = {attribute("eps").orDefault(0.5)},
                              .shape = [](Inference& facts, const UserAttributes&) {
                                  facts.sameType({facts.input(0), facts.output()});
                              }});
    return rules;
}

Symbol applied(const char* op, const std::vector<Symbol>& inputs, const std::string& name = {}) {
    return Symbol::functor(op)(inputs, {}, name);
}

/// Everything about a graph that does not depend on its ids.
Strings graphListing(const Graph& graph) {
    const auto named = [&](const std::vector<ValueId>& ids) {
        std::string text;
        for (const ValueId id : ids) text += (id ? graph.value(id).name : "-") + " ";
        return text;
    };
    Strings lines{graph.name + graph.dialect + std::to_string(graph.version), "in " + named(graph.inputs),
                  "out " + named(graph.outputs)};
    for (const NodeId id : graph.nodes()) {
        const Node& node = graph.node(id);
        lines.push_back(fmt::format("{} {} {}-> {}{} {}", node.name, fmt::ptr(node.source.get()), named(node.inputs),
                                    named(node.outputs), node.captureCount, fmt::join(node.scope, "/")));
        for (const NodeId awaited : node.controlInputs) lines.back() += " after " + graph.node(awaited).name;
    }
    for (const ValueId id : graph.values()) {
        const Value& value = graph.value(id);
        lines.push_back(fmt::format("{} {} {} {} {}", value.name, static_cast<int>(value.kind),
                                    fmt::ptr(value.weight.get()), value.stored.shapeText(), bool(value.producer)));
    }
    for (const BlockInstance& block : graph.blocks)
        for (const auto& [key, id] : block.reads) lines.push_back(block.block + key + graph.value(id).name);
    std::ranges::sort(lines);
    return lines;
}

}  // namespace

class SymbolTest : public QObject {
    Q_OBJECT
    const Symbol m_x = Symbol::variable("x");
    const Symbol m_y = Symbol::variable("y");
    const Symbol m_norm = Symbol::functor("Norm", {{"eps", 0.25}}, normRules());

private slots:
    void aFunctorMakesTheVariablesThatItLacks() {
        const Symbol norm = m_norm({m_x}, {}, "bn");
        QCOMPARE(norm.inputNames(), (Strings{"x", "bn_gamma", "bn_mean"}));
        QCOMPARE(norm.inputNames(Symbol::Inputs::ReadOnly), (Strings{"x", "bn_gamma"}));
        QCOMPARE(norm.inputNames(Symbol::Inputs::Auxiliary), Strings{"bn_mean"});
        QCOMPARE(norm.outputNames(), Strings{"bn_output"});
        QCOMPARE(norm.inputs()[1].attribute("eps"), "0.25");
        QCOMPARE(m_norm({}, {{"gamma", m_y}}).inputNames(), (Strings{"data", "y", "mean"}));
        QVERIFY(m_norm.inputs().empty());

        const Graph graph = norm.toGraph();
        QCOMPARE(graph.inputs.size(), 1U);
        QVERIFY(graph.value(graph.findValue("bn:1")).producer);
        QVERIFY(graph.node(graph.findNode("bn")).meaning.status == Meaning::Status::Whole);
    }

    void badArgumentsAreRefusedAndChangeNothing() {
        Symbol norm = m_norm.deepCopy();
        VERIFY_REFUSED("at most 4", norm.compose({m_x, m_x, m_x, m_x, m_x}));
        VERIFY_REFUSED("it takes data, gamma, mean, mask", norm.compose({m_x, m_x, m_x, m_x}, {{"gama", m_y}}));
        VERIFY_REFUSED("both by position and by keyword", norm.compose({m_x}, {{"data", m_y}}));
        VERIFY_REFUSED("has 2 outputs", norm.compose({Symbol::group({m_x, m_y})}));
        VERIFY_REFUSED("must be a variable", norm.compose({}, {{"mean", applied("Relu", {m_x})}}, "renamed"));
        VERIFY_REFUSED("its own result", norm.compose({norm}));
        QCOMPARE(norm.text(), m_norm.text());
        VERIFY_REFUSED("is not known", Symbol::functor("NoSuchOperator"));
        VERIFY_REFUSED("no output 1", m_x[1]);
    }

    void aGroupOfInputsIsFilledByPosition() {
        const Symbol axis = Symbol::constant("axis", Tensor::scalar<std::int32_t>(0));
        const Symbol join = Symbol::functor("tensorflow.ConcatV2")({m_x, m_y}, {{"concat_dim", axis}});
        QCOMPARE(join.children().outputNames(), (Strings{"x", "y", "axis"}));
        QCOMPARE(join.attribute("N"), "2");
        VERIFY_REFUSED("'N' is 3", Symbol::functor("tensorflow.AddN", {{"N", 3}})({m_x, m_y}));
    }

    void composingAGraphReplacesVariablesEverywhere() {
        const Symbol twins = Symbol::group({applied("Add", {m_x, Symbol::variable("x")}, "sum"), m_x});
        const Symbol replaced = twins({}, {{"x", m_y}});
        QCOMPARE(replaced.inputNames(), Strings{"y"});
        QVERIFY(replaced[1] == m_y);
        QCOMPARE(twins.inputNames(), (Strings{"x", "x"}));

        Symbol difference = applied("Sub", {m_x, m_y}, "difference");
        QCOMPARE(difference({m_y, m_x}).inputNames(), (Strings{"y", "x"}));
        VERIFY_REFUSED("it takes x, y", difference.compose({}, {{"z", m_x}}));
        VERIFY_REFUSED("its own result", difference.compose({}, {{"x", applied("Relu", {difference})}}));

        const Symbol sharer = difference;
        difference.compose({}, {{"x", m_y}}, "none");
        QCOMPARE(sharer.inputNames(), Strings{"y"});
        QCOMPARE(sharer.attribute("name"), "none");
    }

    void internalsAndAttributes() {
        Symbol top = m_norm({m_norm({m_x}, {}, "a")}, {}, "b");
        QCOMPARE(top.internals().outputNames(),
                 (Strings{"x", "a_gamma", "a_mean", "a_output", "b_gamma", "b_mean", "b_output"}));
        top.setAttributes({{"eps", 2.0}, {"name", std::string("c")}});
        QCOMPARE(top.attributes(), (std::map<std::string, std::string>{{"eps", "2"}}));
        QCOMPARE(top.allAttributes().at("a$eps"), "0.25");
        QVERIFY(top.attributesByNode().back() == (Symbol::NodeAttribute{"c", "eps", "2"}));
        QCOMPARE(top.attribute("op_name"), "Norm");
        QCOMPARE(top.attribute("_value_index"), "0");
        QVERIFY(!top.attribute("absent"));
        VERIFY_CONTAINS(top.text(), "c = Norm(data=a_output, gamma=b_gamma, mean=b_mean) {eps=2}");

        Symbol group = Symbol::group({top, m_x});
        VERIFY_REFUSED("a group", group.setAttributes({{"eps", 1.0}}));
        VERIFY_REFUSED("a group", group.attribute("name"));
        VERIFY_REFUSED("a group", group.attributes());
        VERIFY_REFUSED("a group", group.attributesByNode());
        VERIFY_REFUSED("a group", group.addControlDependencies(top));
    }

    void controlDependenciesAndGeneratedNames() {
        Symbol early = applied("Relu", {m_y});
        Symbol late = applied("Relu", {m_x});
        late.addControlDependencies(early);
        VERIFY_REFUSED("its own result", early.addControlDependencies(late));
        QCOMPARE(late.inputNames(), (Strings{"x", "y"}));
        const Graph graph = late.deepCopy().toGraph();
        QVERIFY(graph.node(graph.findNode("relu1")).controlInputs == std::vector{graph.findNode("relu0")});
    }

    void aGraphSurvivesTheRoundTrip() {
        Graph graph;
        graph.name = "odd";
        graph.dialect = "onnx";
        graph.version = 13;
        graph.addInput("unused");
        const ValueId x = graph.addInput("x", Fact::of(DType::Float32, {2}));
        const ValueId weight = graph.addWeight("w", Weight::holding(Tensor::scalar(1.0F)));
        const ValueId a = graph.addValue({"a"});
        const ValueId b = graph.addValue({"b"});
        const auto record = [](const char* type) {
            return std::make_shared<const Source>(sourceFor(type, "onnx", 13));
        };
        Source branching = sourceFor("Mystery");
        branching.set("body", Region{std::make_shared<const Graph>(), {0}});
        // Unsorted and cyclic, with an absent port, an undefined name, a region and a node that no output needs.
        graph.addNode({"",
                       {"outer"},
                       {b, {}, graph.addValue({"undefined"}), x},
                       1,
                       {a, {}},
                       {NodeId(1)},
                       std::make_shared<const Source>(branching)});
        graph.addNode({"adder", {}, {a, weight}, 0, {b}, {NodeId(0)}, record("Add")});
        graph.addNode({"dead", {}, {x}, 0, {graph.addValue({"dead"})}, {}, record("Relu")});
        graph.outputs = {a, x};
        graph.blocks.push_back({{"outer"}, "Outer", {{"key", x}}, {{"result", a}}});
        bindGraph(graph);

        const Symbol symbol = Symbol::fromGraph(graph);
        QCOMPARE(graphListing(symbol.toGraph()), graphListing(graph));
        QCOMPARE(graphListing(symbol.deepCopy().toGraph()), graphListing(graph));
        QCOMPARE(symbol[1].toGraph().nodeCount(), 0U);
    }

    void aLongChainNeedsNoRecursion() {
        const Symbol relu = Symbol::functor("Relu");
        Symbol chain = m_x;
        for (int link = 0; link < 100'000; ++link) chain = relu({chain});
        QCOMPARE(chain({m_y}).toGraph().nodeCount(), 100'000U);
    }

    void theBuilderNamesNodeAndPort() {
        Graph graph;
        const ValueId real = graph.addInput("real", {DType::Float32});
        const ValueId integer = graph.addInput("integer", {DType::Int32});
        const ValueId half = graph.addWeight("half", Weight::holding(Tensor::scalar(1.0F)));
        const auto sum = [&] { return NodeBuilder(graph, "tensorflow.AddN", "sum").group("x", 2).input("x", 0, real); };
        VERIFY_REFUSED("node 'sum' (AddN): the input 'x[1]' is not set", sum().build());
        VERIFY_REFUSED("'N' is 3, but the input 'x' has 2", sum().input("x", 1, real).attribute("N", 3).build());
        VERIFY_REFUSED("the input 'x[1]' has the wrong type", sum().input("x", 1, integer).build());
        VERIFY_REFUSED("no input 'x[2]'", sum().input("x", 2, real));
        VERIFY_REFUSED("no input 'y'", sum().input("x", 1, real).input("y", real).build());
        const auto join = [&](int index) {
            return NodeBuilder(graph, "tensorflow.ConcatV2", "join").group("x", 1, index).input("x", 0, real);
        };
        VERIFY_REFUSED("'concat_dim' is missing", join(0).build());
        VERIFY_REFUSED("stands at index 0, not 1", join(1).input("concat_dim", half).build());
        VERIFY_REFUSED("'concat_dim' is float32, but must be int32 or int64",
                       join(0).input("concat_dim", half).build());
        VERIFY_REFUSED("node 'cat' (Concat): the attribute 'axis' is missing",
                       NodeBuilder(graph, "Concat", "cat").group("inputs", 1).input("inputs", 0, real).build());
        QCOMPARE(graph.valueCount(), 3U);

        for (const std::optional<int> index : {std::optional<int>(), std::optional(0)}) {
            const ValueId made =
                NodeBuilder(graph, "Mystery", "m").input("k", integer).group("x", 1, index).input("x", 0, real).build();
            QVERIFY(graph.node(graph.value(made).producer).inputs ==
                    (index ? std::vector{real, integer} : std::vector{integer, real}));
        }
    }

    void blocksReportMissingAndSharedKeys() {
        Graph graph;
        const ValueId image = graph.addInput("image");
        BlockScope top(graph, TensorDictionary::ofVariables(graph));
        const Block inner{"Inner", [](BlockScope& scope) { return TensorDictionary{{"out", scope.fetch("depth")}}; }};
        const Block outer{"Outer", [&](BlockScope& scope) { return scope.use(inner, "b"); }};
        VERIFY_REFUSED("a/b (block Inner) needs the key 'depth', but the available keys are image",
                       top.use(outer, "a"));
        QVERIFY(top.use(outer, "a", {{"depth", "image"}})["out"] == image);
        VERIFY_REFUSED("both have the key 'k'", merged({{"k", image}}, {{"k", image}}));
        Block endless{"Endless"};
        endless.body = [&](BlockScope& scope) { return scope.use(endless, "again"); };
        VERIFY_REFUSED("uses itself", top.use(endless, "first"));
    }
};

GRAPHSTEP_TEST(SymbolTest)
#include "symbol_test.moc"
