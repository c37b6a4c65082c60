#include "core/formats/dialects.h"
#include "core/ir/error.h"
#include "core/ir/node_builder.h"
#include "core/kernels/threads.h"
#include "core/runtime/compare.h"
#include "core/runtime/executor.h"
#include "core/runtime/inputs.h"
#include "tests/support/suite.h"

#include "core/ops/execution.h"
#include "core/ops/generate/random.h"
#include <cmath>

using namespace graphstep;

namespace {

/// A graph of ONNX nodes, each named after its one output.
class RunnableGraph {
public:
    ValueId input(const std::string& name, const Shape& shape, DType dtype = DType::Float32) {
        return m_graph.addInput(name, {dtype, shape});
    }
    ValueId weight(const Tensor& tensor) { return m_graph.addWeight("weight", Weight::holding(tensor)); }
    ValueId node(const std::string& type, const std::string& name, std::vector<ValueId> inputs) {
        const ValueId output = m_graph.addValue({.name = name});
        m_graph.addNode({.name = name,
                         .inputs = std::move(inputs),
                         .outputs = {output},
                         .source = std::make_shared<Source>(sourceFor(type))});
        return output;
    }
    GraphPtr finish(std::vector<ValueId> outputs) {
        m_graph.outputs = std::move(outputs);
        bindGraph(m_graph);
        return std::make_shared<Graph>(m_graph);
    }

private:
    Graph m_graph;
};

template <class Action>
std::string errorFrom(const Action& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return {};
}

}  // namespace

class ExecutorTest : public QObject {
    Q_OBJECT
private slots:
    void recomputesWhatLeftTheCache() {
        constexpr std::int64_t size = 8192;
        RunnableGraph builder;
        std::vector<ValueId> chain{builder.input("x", {size})};
        const ValueId one = builder.weight(Tensor::scalar(1.0F));
        for (int step = 0; step < 20; ++step) chain.push_back(builder.node("Add", "sum", {chain.back(), one}));
        const GraphPtr graph = builder.finish({chain.back()});

        for (const RunOptions& options : {RunOptions{}, {3 * size * 4}, {0}, {.watchAll = false}}) {
            Executor executor(graph, {{"x", Tensor::zeros(DType::Float64, {size})}}, options);
            executor.run();
            const RunRecord record = executor.run();
            QCOMPARE(record.values[chain.back().index()]->statistics.mean, 20.0);
            QCOMPARE(record.values[chain[7].index()].has_value(), options.watchAll);
            const Tensor held = executor.tensor(chain[3]);
            for (const int step : {20, 7, 19, 0, 8}) QCOMPARE(executor.tensor(chain[step]).reals(), Reals(size, step));
            QCOMPARE(held.reals(), Reals(size, 3));
            QCOMPARE(executor.run({chain[5]}).order.size(), 5);
        }
    }

    void fusesAndOverwritesOnlyWhatNobodySees() {
        RunnableGraph builder;
        const ValueId x = builder.input("x", {1, 4, 9, 9});
        const ValueId filters = builder.node("Neg", "filters", {builder.input("w", {4, 4, 1, 1})});
        const ValueId low = builder.weight(Tensor::scalar(-0.5F));
        const ValueId first = builder.node("Conv", "first", {x, filters});
        const ValueId clipped = builder.node("Clip", "clipped", {first, low});
        const ValueId second = builder.node("Conv", "second", {clipped, filters});
        const ValueId swish = builder.node("Mul", "swish", {builder.node("Sigmoid", "gate", {second}), second});
        const ValueId alias = builder.node("Identity", "alias", {swish});
        const ValueId negated = builder.node("Neg", "negated", {swish});
        const ValueId sum = builder.node("Sub", "sum", {builder.node("Exp", "exp", {negated}), alias});
        const GraphPtr graph = builder.finish({sum});

        const auto drawn = [](const Extents& extents) {
            return compute(Random{Distribution::Normal, 0, 1, Operand(extents), DType::Float32}, {});
        };
        const std::vector<NamedTensor> inputs{{"x", drawn({1, 4, 9, 9})}, {"w", drawn({4, 4, 1, 1})}};

        for (const bool replacesBound : {false, true}) {
            RunOptions options;
            if (replacesBound) options.overrides = {{low, Tensor::scalar(0.5F)}};
            Executor watched(graph, inputs, options);
            options.watchAll = false;
            Executor unwatched(graph, inputs, options);
            for (const auto& wanted :
                 {std::vector{sum}, {sum}, {sum, first}, {sum, second, negated}, {swish, clipped}}) {
                const RunRecord record = unwatched.run(wanted);
                for (const ValueId value : wanted) {
                    QVERIFY(record.values[value.index()]);
                    QVERIFY(compareTensors(unwatched.tensor(value), watched.tensor(value), {1e-6, 0}).agrees());
                }
            }
        }
    }

    void fusedResidualSumsChangeNoBit() {
        const auto drawn = [](const Extents& extents, DType type) {
            return compute(Random{Distribution::Normal, 0, 1, Operand(extents), DType::Float32}, {}).cast(type);
        };
        for (const DType type : {DType::Float32, DType::Float16}) {
            RunnableGraph builder;
            const ValueId x = builder.input("x", {2, 20, 13, 12}, type);
            const auto convolved = [&](const std::string& name, ValueId data, std::int64_t size) {
                return builder.node("Conv", name, {data, builder.weight(drawn({20, 20, size, size}, type))});
            };
            const ValueId branch = convolved("branch", x, 3);
            const ValueId both = builder.node("Add", "both", {branch, convolved("shortcut", x, 3)});
            const ValueId block = builder.node("Relu", "block", {both});
            const ValueId next = builder.node("Add", "next", {block, convolved("pointwise", block, 1)});
            const ValueId means = builder.node("GlobalAveragePool", "means", {next});
            const ValueId repeated = builder.node("Add", "repeated", {convolved("last", next, 1), means});
            const GraphPtr graph = builder.finish({repeated});
            const std::vector<NamedTensor> inputs{{"x", drawn({2, 20, 13, 12}, type)}};
            Executor watched(graph, inputs);
            Executor unwatched(graph, inputs, {.watchAll = false});
            for (const auto& wanted : {std::vector{repeated}, {repeated}, {branch, repeated}, {both, next}}) {
                unwatched.run(wanted);
                for (const ValueId value : wanted) QVERIFY(unwatched.tensor(value) == watched.tensor(value));
            }
        }
    }

    void packedWeightsAndFusedQuantizationChangeNoBit() {
        const auto drawn = [](const Extents& extents) {
            return compute(Random{Distribution::Normal, 0, 1, Operand(extents), DType::Float32}, {});
        };
        for (const auto& [rows, depth, columns] :
             {std::array<std::int64_t, 3>{2, 5, 3}, {16, 700, 97}, {70, 400, 600}}) {
            RunnableGraph builder;
            const ValueId product = builder.node(
                "MatMul", "product", {builder.input("x", {rows, depth}), builder.weight(drawn({depth, columns}))});
            const ValueId scale = builder.weight(Tensor::scalar(0.2F));
            const ValueId zero = builder.weight(Tensor::scalar<std::int8_t>(-7));
            const ValueId roots = builder.node("Sqrt", "roots", {product});
            const auto rounded = [&](const std::string& name, ValueId x) {
                return builder.node("DequantizeLinear", name,
                                    {builder.node("QuantizeLinear", name + "_codes", {x, scale, zero}), scale, zero});
            };
            const std::vector<ValueId> results{product, rounded("clipped", product), rounded("with_nan", roots)};
            const GraphPtr graph = builder.finish(results);
            const std::vector<NamedTensor> inputs{{"x", drawn({rows, depth})}};
            Executor watched(graph, inputs);
            Executor unwatched(graph, inputs, {.watchAll = false});
            for (int round = 0; round < 3; ++round) {
                unwatched.run(results);
                for (const ValueId value : results) QVERIFY(unwatched.tensor(value) == watched.tensor(value));
            }
        }
    }

    void runsWhatDoesNotDependOnAFailure() {
        RunnableGraph builder;
        const ValueId x = builder.input("x", {2});
        const ValueId after = builder.node("Relu", "after", {builder.node("Mystery", "odd", {x})});
        const ValueId root = builder.node("Sqrt", "root", {x});
        const ValueId beside = builder.node("Neg", "beside", {root});
        Executor executor(builder.finish({after, beside}), {{"x", Tensor::list<float>({4, -1})}});
        const RunRecord record = executor.run();

        using enum NodeRun::State;
        QVERIFY(std::ranges::equal(record.nodes, std::vector{Failed, Skipped, Done, Done}, {}, &NodeRun::state));
        QCOMPARE(record.nodes[1].culprit, NodeId(0));
        QCOMPARE(record.firstNan, root);
        QCOMPARE(executor.tensor(beside).reals()[0], -2.0);
        QCOMPARE(errorFrom([&] { executor.tensor(after); }), "node 'odd' (Mystery): the operator Mystery is not known");
    }

    void namesCyclesAndImpossibleSizes() {
        RunnableGraph cyclic;
        const ValueId looped = cyclic.node("Neg", "b", {cyclic.node("Neg", "a", {ValueId(1)})});
        QVERIFY(errorFrom([&] { Executor(cyclic.finish({looped}), {}).tensor(looped); }).ends_with("on a cycle"));

        RunnableGraph wide;
        const Dim many = 1 << 16;
        const ValueId cube = wide.node(
            "Sum", "cube", {wide.input("a", {many, 1, 1}), wide.input("b", {many, 1}), wide.input("c", {many})});
        QVERIFY(errorFrom([&] {
                    const auto zeros = [](const Extents& extents) { return Tensor::zeros(DType::Float32, extents); };
                    Executor(wide.finish({cube}),
                             {{"a", zeros({1 << 16, 1, 1})}, {"b", zeros({1 << 16, 1})}, {"c", zeros({1 << 16})}})
                        .tensor(cube);
                }).starts_with("node 'cube' (Sum): no memory"));
    }

    void continuesFromAnOverride() {
        RunnableGraph builder;
        const ValueId middle = builder.node("Relu", "middle", {builder.input("x", {1})});
        const ValueId last = builder.node("Neg", "last", {middle});
        Executor executor(builder.finish({last}), {{"x", Tensor::list<float>({1})}},
                          {.overrides = {{middle, Tensor::list<float>({5})}}});
        QCOMPARE(executor.run().values[last.index()]->statistics.max, -5.0);
    }

    void stopsWhenAsked() {
        RunnableGraph builder;
        const ValueId y = builder.node("Relu", "y", {builder.input("x", {1})});
        Executor executor(builder.finish({y}), {{"x", Tensor::list<float>({1})}});
        std::stop_source stop;
        stop.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled, executor.run({}, {stop.get_token()}));
        QCOMPARE(executor.tensor(y).count(), 1);
    }

    void stopsInsideAKernel() {
        RunnableGraph builder;
        const ValueId x = builder.input("x", {256, 256});
        const ValueId y = builder.node("MatMul", "y", {x, x});
        const Tensor ones = Tensor::of({256, 256}, std::vector<float>(65536, 1));
        Executor executor(builder.finish({y}), {{"x", ones}});
        std::stop_source stop;
        // The only node has passed its own checkpoint when it reports.
        const Progress progress{stop.get_token(), [&](double) { stop.request_stop(); }};
        kernels::setThreadCount(2);
        QVERIFY_THROWS_EXCEPTION(Cancelled, executor.run({}, progress));
        kernels::setThreadCount(0);
        QCOMPARE(executor.tensor(y).reals(), Reals(65536, 256));
    }

    void checksInputs() {
        RunnableGraph builder;
        const Shape tokens{Dim::symbol("batch"), Dim::symbol("length")};
        builder.input("ids", tokens, DType::Int64);
        builder.input("mask", tokens, DType::Bool);
        const GraphPtr graph = builder.finish({});

        const CheckedInputs inputs = checkInputs(*graph, {{"ids", Tensor::zeros(DType::Float32, {2, 5})}});
        QCOMPARE(inputs.tensors.at(0).tensor.dtype(), DType::Int64);
        QCOMPARE(inputs.symbols, (SymbolSizes{{"batch", 2}, {"length", 5}}));

        const auto refusal = [&](const NamedTensor& given) { return errorFrom([&] { checkInputs(*graph, {given}); }); };
        const std::string takes = "the model takes ids (int64 batch×length), mask (bool batch×length)";
        QCOMPARE(refusal({"id", Tensor::scalar(1)}), "there is no input named 'id'; " + takes);
        QCOMPARE(refusal({"ids", Tensor::scalar(1)}), "the input 'ids' is given as scalar; " + takes);
        QCOMPARE(refusal({"ids", Tensor::of<float>({1, 1}, {0.5F})}),
                 "the input 'ids': it holds float32 values that int64 cannot");
    }

    void comparesPastMasksAndLayouts() {
        const Tensor expected = Tensor::of<float>({2, 2}, {1, 2, -3e38F, NAN});
        const LayoutChange swapped{Layout("HW"), Layout("WH")};
        QVERIFY(compareTensors(Tensor::of<float>({2, 2}, {1, -3e38F, 2.001F, NAN}), expected, {}, swapped).agrees());
        QCOMPARE(compareTensors(Tensor::of<float>({2, 2}, {1, -3e38F, 2.5F, NAN}), expected, {}, swapped).problem,
                 "1 of 4 elements differ; the worst, at [0, 1], is 2.5 instead of 2");
        QCOMPARE(compareTensors(expected.reshaped({4}), expected).problem, "its shape is 4 instead of 2×2");
    }
};

GRAPHSTEP_TEST(ExecutorTest)
#include "executor_test.moc"
