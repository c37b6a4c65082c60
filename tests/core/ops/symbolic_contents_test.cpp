#include "core/ops/math/cast.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/reduce.h"
#include "core/ops/rules.h"
#include "tests/support/suite.h"

#include <random>

using namespace graphstep;

namespace {

class ContentsOnlyHost : public InferenceHost {
    Dim freshSymbol(std::string_view, std::int64_t) override { return {}; }
    RegionResult inferRegion(const GraphPtr&, std::vector<Fact>, std::vector<Fact>) override { return {}; }
};

using HeightAndWidth = std::pair<std::int64_t, std::int64_t>;
const std::vector<HeightAndWidth> trialSizes{{1, 2}, {3, 1}, {10, 7}, {49, 90}, {170, 49}, {223, 1080}};

/// A small tensor as inference sees it, and as it really is at each of the trial sizes.
struct Traced {
    Fact fact;
    std::vector<Tensor> runs;
};

Traced tracedShape() {
    Traced shape{Fact::of(DType::Int64, {3})};
    shape.fact.contents = std::make_shared<Contents>(Contents{{}, {{Dim::symbol("h")}, {Dim::symbol("w")}, {5}}});
    for (const auto& [height, width] : trialSizes) shape.runs.push_back(Tensor::list(Ints{height, width, 5}));
    return shape;
}

Traced tracedNumber(double number, DType type) {
    const Tensor tensor = Tensor::scalar(number).cast(type);
    return {Fact::of(tensor), std::vector(trialSizes.size(), tensor)};
}

/// Throws Error where a run does, as on a division by zero.
template <class Family>
Traced traced(const Family& family, const std::vector<Traced>& operands) {
    std::vector<Inference::Entry> entries;
    std::vector<int> positions;
    for (const Traced& operand : operands) {
        positions.push_back(int(entries.size()));
        entries.push_back({ValueId(entries.size()), operand.fact});
    }
    ContentsOnlyHost host;
    Inference facts(entries, positions, 0, {{ValueId(entries.size())}}, &host);
    const bool assumes = !facts.apply(*makeOperator(family)).assumptions.empty();
    Traced result{facts.outputEntries()[0].fact};
    if (assumes) result.fact.contents = nullptr;
    for (std::size_t trial = 0; trial < trialSizes.size(); ++trial) {
        std::vector<Tensor> inputs;
        inputs.reserve(operands.size());
        for (const Traced& operand : operands) inputs.push_back(operand.runs[trial]);
        result.runs.push_back(compute(family, inputs));
    }
    return result;
}

Traced withNumber(BinaryFunction function, const Traced& value, double number) {
    return traced(Elementwise{function}, {value, tracedNumber(number, value.fact.dtype)});
}

std::string firstElementOf(const Traced& value) {
    return value.fact.contents ? value.fact.contents->elements()[0].integer().text() : "?";
}

Traced randomStep(const std::vector<Traced>& pool, std::mt19937& random) {
    const auto pick = [&](const auto& choices) { return *(std::begin(choices) + random() % std::size(choices)); };
    const Traced value = pick(pool);
    const DType type = value.fact.dtype;
    const Traced other =
        random() % 2 == 0 ? traced(Cast{type}, {pick(pool)})
                          : tracedNumber(pick(std::vector{-3.0, -1.0, 0.5, 0.7, 1.0, 1.5, 2.0, 3.0, 7.0, 49.0}), type);
    using enum BinaryFunction;
    using U = UnaryFunction;
    switch (random() % 8) {
    case 0:
        return traced(Cast{pick(std::vector{DType::Int64, DType::Float32, DType::Float64, DType::Float16})}, {value});
    case 1: return traced(Unary{pick(std::vector{U::Floor, U::Ceil, U::Neg, U::Abs, U::Sign, U::Round})}, {value});
    case 2: return traced(Reduce{pick(std::vector{Reduction::Sum, Reduction::Max, Reduction::Min})}, {value});
    case 3: {
        const auto test = pick(std::vector{Equal, Less, GreaterOrEqual, And, Xor});
        return traced(Where{}, {traced(Elementwise{test}, {value, other}), value, other});
    }
    default:
        return traced(Elementwise{pick(std::vector{Add, Sub, Mul, Mul, Div, Div, Mod, FMod, Min, Max})},
                      {value, other});
    }
}

}  // namespace

class SymbolicContentsTest : public QObject {
    Q_OBJECT
private slots:
    void followsTheUsualIdioms() {
        using enum BinaryFunction;
        const Traced shape = tracedShape();
        const Traced reals = traced(Cast{DType::Float32}, {shape});
        const auto truncated = [](const Traced& value) { return firstElementOf(traced(Cast{DType::Int64}, {value})); };
        QCOMPARE(firstElementOf(withNumber(Div, withNumber(Add, shape, 1), 2)), "(h + 1) // 2");
        QCOMPARE(firstElementOf(traced(Reduce{Reduction::Product}, {shape})), Dim::parse("5 * h * w").text());
        QCOMPARE(firstElementOf(traced(Where{}, {withNumber(Equal, shape, -1), tracedNumber(1, DType::Int64), shape})),
                 "h");
        QCOMPARE(truncated(withNumber(Mul, reals, 0.25)), "h // 4");
        QCOMPARE(truncated(traced(Unary{UnaryFunction::Ceil}, {withNumber(Div, reals, 7)})), "(h + 6) // 7");
        // In float32, 10 * 0.7 is 7 although 0.7 is stored as less, and 1 / 49 * 49 is less than 1.
        QCOMPARE(truncated(withNumber(Mul, reals, 0.7)), "?");
        QCOMPARE(truncated(withNumber(Mul, withNumber(Div, reals, 49), 49)), "?");
    }

    void neverContradictsARun() {
        std::mt19937 random(1);
        int claims = 0;
        for (int program = 0; program < 150; ++program) {
            std::vector<Traced> pool{tracedShape(), traced(Cast{DType::Float32}, {tracedShape()})};
            for (int step = 0; step < 6; ++step) {
                try {
                    pool.push_back(randomStep(pool, random));
                } catch (const Error&) {
                    continue;
                }
                const Traced whole = traced(Cast{DType::Int64}, {pool.back()});
                const auto elements = whole.fact.contents ? whole.fact.contents->elements() : std::vector<Element>();
                for (std::size_t trial = 0; trial < trialSizes.size(); ++trial) {
                    const auto sizeOf = [&](const std::string& name) {
                        return Dim(name == "h" ? trialSizes[trial].first : trialSizes[trial].second);
                    };
                    for (std::size_t index = 0; index < elements.size(); ++index) {
                        const auto claimed = elements[index].integer().substituted(sizeOf).constant();
                        if (!claimed) continue;
                        QVERIFY2(claimed == whole.runs[trial].integers()[index], elements[index].text().c_str());
                        ++claims;
                    }
                }
            }
        }
        QVERIFY(claims > 5000);
    }
};

GRAPHSTEP_TEST(SymbolicContentsTest)
#include "symbolic_contents_test.moc"
