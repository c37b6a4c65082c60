#include "core/ops/math/reduce.h"

#include "core/kernels/cast.h"
#include "core/kernels/unary.h"
#include "core/ops/element_arithmetic.h"
#include "core/ops/lowering.h"
#include "core/ops/number_limits.h"
#include "core/ops/pointwise.h"
#include "core/ops/shape/slice.h"

#include <fmt/format.h>

#include <cmath>

namespace graphstep {
namespace {

/// For each axis of the input, whether it is reduced.
using ReducedAxes = std::vector<bool>;

ReducedAxes reducedAxesOf(const Reduce& op, const Ints& listed, int rank) {
    if (listed.empty()) return ReducedAxes(rank, !op.emptyMeansNone);
    ReducedAxes reduced(rank, op.exclude);
    for (const std::int64_t axis : listed) reduced[Axis(axis).resolve(rank)] = !op.exclude;
    return reduced;
}

ReducedAxes reducedAxesOf(const ArgReduce& op, int rank) {
    ReducedAxes reduced(rank, !op.axis);
    if (op.axis) reduced[op.axis->resolve(rank)] = true;
    return reduced;
}

Extents keptExtents(Extents extents, const ReducedAxes& reduced) {
    for (std::size_t axis = 0; axis < extents.size(); ++axis) extents[axis] = reduced[axis] ? 1 : extents[axis];
    return extents;
}

void inferReducedShape(Inference& facts, const ReducedAxes& reduced, bool keepDims, bool neverScalar) {
    Sizes dims;
    for (int axis = 0; axis < reduced.size(); ++axis)
        if (!reduced[axis] || keepDims) dims.push_back(reduced[axis] ? 1 : facts.input(0)[axis]);
    if (dims.empty() && neverScalar) dims.emplace_back(1);
    facts.setShape(facts.output(), dims,
                   keepDims ? "reduced axes become 1 and the others stay"
                            : "reduced axes are removed and the others stay");
}

LayoutAnswer answerReduced(const LayoutQuestion& question, OperatorPtr op, const ReducedAxes& reduced, bool keepDims) {
    std::string letters;
    for (int axis = 0; axis < reduced.size(); ++axis) {
        if (!reduced[axis]) continue;
        const char letter = question.change.from.entries()[axis].primal();
        if (question.change.from.blockOf(letter) != 0 || question.change.to.blockOf(letter) != 0)
            return LayoutAnswer::refusal(fmt::format("reduces {}, which is split into blocks", letter));
        letters += letter;
    }
    const LayoutChange& change = question.change;
    return {std::move(op),
            {change},
            {keepDims ? change : LayoutChange{change.from.without(letters), change.to.without(letters)}},
            letters.empty() ? worksOnEachElement : fmt::format("reduces {}, wherever that is", letters)};
}

void followReducedContents(Reduction reduction, Inference& facts, const ReducedAxes& reduced) {
    using kernels::BinaryFunction;
    constexpr std::pair<Reduction, BinaryFunction> folds[] = {{Reduction::Sum, BinaryFunction::Add},
                                                              {Reduction::Product, BinaryFunction::Mul},
                                                              {Reduction::Min, BinaryFunction::Min},
                                                              {Reduction::Max, BinaryFunction::Max}};
    constexpr std::string_view reason = "the elements are reduced to one";
    const Port input = facts.input(0);
    const auto* fold = std::ranges::find(folds, reduction, [](const auto& entry) { return entry.first; });
    if (fold == std::end(folds) || !input.fact().contents || !facts.followsContents(facts.output())) return;
    const auto extents = input.fact().extents();
    if (!extents || elementCount(*extents) == 0 || elementCount(*extents) > maxSymbolicElements) return;
    const auto targets = broadcastPositions(keptExtents(*extents, reduced), *extents);

    // Row-major order meets the results in their own order.
    const auto foldAll = [&](const auto& items, auto combine) {
        std::remove_cvref_t<decltype(items)> results;
        for (std::size_t index = 0; index < targets.size(); ++index) {
            if (targets[index] == results.size())
                results.push_back(items.at(index));
            else
                results[targets[index]] = combine(results[targets[index]], items.at(index));
        }
        facts.setContents(facts.output(), results, reason);
    };
    if (holdsSizes(input.dtype()))
        foldAll(*input.integers(), [&](const Size& a, const Size& b) { return appliedToSizes(fold->second, a, b); });
    else if (isFloat(input.dtype()) && !input.fact().exact())
        foldAll(*input.elements(), [&](const Element& a, const Element& b) {
            return FloatArithmetic(facts, input.dtype()).applied(fold->second, a, b);
        });
}

Tensor inComputeType(const Tensor& tensor) {
    return tensor.cast(kernels::computeType(numbersOf(tensor).dtype));
}

/// For a tensor of a compute type. One without NaN is not copied.
Tensor withNansAs(double replacement, const Tensor& tensor) {
    const auto replaced = [&]<class T>(T instead) {
        const auto isNan = [](T value) { return std::isnan(value); };
        if (std::ranges::none_of(tensor.elements<T>(), isNan)) return tensor;
        Tensor copy = Tensor::allocate(tensor.dtype(), tensor.extents());
        std::ranges::replace_copy_if(tensor.elements<T>(), copy.writable<T>().begin(), isNan, instead);
        return copy;
    };
    if (!isFloat(tensor.dtype())) return tensor;
    return tensor.dtype() == DType::Float32 ? replaced(static_cast<float>(replacement)) : replaced(replacement);
}

}  // namespace

void Reduce::infer(Inference& facts) const {
    const Port input = facts.input(0);
    const Port output = facts.output();
    facts.sameType({input, output});
    const auto listed = axes.present() ? facts.operand(axes).constants() : Ints();
    if (keepDims && !neverScalar) facts.commonRank({input, output}, "reduced axes are kept");
    if (listed && listed->empty() && !keepDims && !emptyMeansNone)
        facts.setShape(output, neverScalar ? Sizes{1} : Sizes(), "all axes are reduced");
    if (!input.rank()) return;
    if (listed) {
        const ReducedAxes reduced = reducedAxesOf(*this, *listed, *input.rank());
        inferReducedShape(facts, reduced, keepDims, neverScalar);
        followReducedContents(reduction, facts, reduced);
    } else if (keepDims) {
        for (int axis = 0; axis < *input.rank(); ++axis)
            if (input[axis].constant() == 1)
                facts.equate(output[axis], input[axis], "a size of 1 stays, reduced or not");
    } else if (const auto count = facts.operand(axes).count().constant(); count && !exclude && !neverScalar) {
        facts.setRank(output, *input.rank() - static_cast<int>(std::min<std::int64_t>(*count, maxRank)),
                      "the listed axes are removed");
    }
}

LayoutAnswer Reduce::under(const LayoutQuestion& question) const {
    const auto listed = axes.present() ? question.integers(axes) : Ints();
    if (!listed) return LayoutAnswer::refusal("reduces axes that are only known when it runs");
    Reduce moved = *this;
    if (const Ints places = question.moved(*listed); places != *listed) moved.axes = Operand(places);
    return answerReduced(question, makeOperator(moved), reducedAxesOf(*this, *listed, question.rank()), keepDims);
}

OperatorPtr Reduce::canonical(const PortFacts& ports) const {
    const auto listed = axes.present() ? ports.integers(axes) : Ints();
    const auto rank = ports.input(0).rank();
    if (!listed || !rank) return nullptr;
    const ReducedAxes reduced = reducedAxesOf(*this, *listed, *rank);
    Ints all;
    for (int axis = 0; axis < *rank; ++axis)
        if (reduced[axis]) all.push_back(axis);
    const bool givesScalar = *rank == (keepDims ? 0 : std::ssize(all));
    const bool compares = isFloat(ports.input(0).dtype) && (reduction == Reduction::Max || reduction == Reduction::Min);
    return makeOperator(Reduce{reduction, Operand(all), keepDims, all.empty(), false, neverScalar && givesScalar,
                               startsFinite && compares});
}

void Reduce::run(Execution& io) const {
    Tensor input = inComputeType(io.input(0));
    const bool isMax = reduction == Reduction::Max;
    const bool bounded = startsFinite && isFloat(input.dtype()) && (isMax || reduction == Reduction::Min);
    const double start = isMax ? lowestFinite(io.outputType()) : largestFinite(io.outputType());
    if (bounded) input = withNansAs(start, input);
    const Ints listed = io.operand(axes) ? io.operand(axes).integers() : Ints();
    const Extents kept = keptExtents(input.extents(), reducedAxesOf(*this, listed, input.rank()));
    kernels::reduce(reduction, input.view(), io.output().reshaped(kept).target());
    if (bounded)
        kernels::unary(kernels::UnaryFunction::Clip, io.output().view(), io.output().target(),
                       isMax ? start : -HUGE_VAL, isMax ? HUGE_VAL : start);
}

Dim Reduce::operations(const PortFacts& ports) const {
    return ports.input(0).count();
}

std::string Reduce::summary(const PortFacts& ports) const {
    const auto listed = axes.present() ? ports.integers(axes) : Ints();
    if (!listed || listed->empty()) return listed && !emptyMeansNone ? "all axes" : "";
    return fmt::format("{}{} {}", exclude ? "all but " : "", listed->size() == 1 ? "axis" : "axes",
                       fmt::join(*listed, ", "));
}

void ArgReduce::infer(Inference& facts) const {
    const Port input = facts.input(0);
    if (resultType == DType::Unknown) facts.sameType({input, facts.output()});
    facts.setType(facts.output(), resultType, "positions have this type");
    if (keepDims && !neverScalar) facts.commonRank({input, facts.output()}, "the searched axis is kept");
    if (input.rank()) inferReducedShape(facts, reducedAxesOf(*this, *input.rank()), keepDims, neverScalar);
}

LayoutAnswer ArgReduce::under(const LayoutQuestion& question) const {
    if (!axis) return LayoutAnswer::refusal("gives a position in memory order");
    ArgReduce moved = *this;
    moved.axis = question.moved(*axis);
    return answerReduced(question, makeOperator(moved), reducedAxesOf(*this, question.rank()), keepDims);
}

void ArgReduce::run(Execution& io) const {
    Tensor input = inComputeType(io.input(0));
    if (skipsNan) input = withNansAs(largest ? -HUGE_VAL : HUGE_VAL, input);
    if (!axis) input = input.reshaped({input.count()});
    Tensor positions = Tensor::allocate(DType::Int64, io.outputExtents());
    if (input.count() == 0 && positions.count() > 0) throw Error("the axis to search is empty");
    kernels::argExtreme(largest, preferLast, input.view(), axis.value_or(Axis(0)).resolve(input.rank()),
                        positions.target());
    io.setOutput(0, positions.cast(io.outputType()));
}

Dim ArgReduce::operations(const PortFacts& ports) const {
    return ports.input(0).count();
}

std::string ArgReduce::summary(const PortFacts&) const {
    return axis ? fmt::format("axis {}", axis->value()) : "";
}

void Cumulative::infer(Inference& facts) const {
    const Ports ports{facts.input(0), facts.output()};
    facts.sameType(ports);
    facts.sameShape(ports, "each element gets a running result");
    if (!axis.present()) throw Error("it needs an axis");
    facts.equate(facts.operand(axis).count(), 1, "the axis is one number");
    const Ints along = facts.operand(axis).constants().value_or(Ints());
    if (along.size() == 1 && ports[0].rank()) Axis(along[0]).resolve(*ports[0].rank());
}

LayoutAnswer Cumulative::under(const LayoutQuestion& question) const {
    const Ints along = question.integers(axis).value_or(Ints());
    if (along.size() != 1) return LayoutAnswer::refusal("runs along an axis that is only known when it runs");
    Cumulative moved = *this;
    if (const std::int64_t place = question.moved(Axis(along[0])).value(); place != along[0])
        moved.axis = Operand(Tensor::scalar(place));
    return question.dataFollows(makeOperator(moved),
                                fmt::format("runs along {}, wherever that is", question.letter(Axis(along[0]))));
}

void Cumulative::run(Execution& io) const {
    const Tensor input = inComputeType(io.input(0));
    Tensor result = Tensor::allocate(input.dtype(), input.extents());
    kernels::accumulate({product, exclusive, reverse}, input.view(),
                        Axis(io.operand(axis).integers()[0]).resolve(input.rank()), result.target());
    io.setOutput(0, result.cast(io.outputType()));
}

Dim Cumulative::operations(const PortFacts& ports) const {
    return ports.output().count();
}

void Reduce::lower(Lowering& lowering) const {
    using enum Reduction;
    const ValueId data = lowering.input(0);
    if (!axes.literal() || exclude) return;
    Reduce plain = *this;
    plain.neverScalar = false;
    if (neverScalar) return lowering.setOutput(0, lowering.extend(lowering.add(plain, {data}), 1));
    const auto summed = [&](ValueId terms) {
        return lowering.add(Reduce{Sum, axes, keepDims, emptyMeansNone}, {terms});
    };
    const auto of = [&](UnaryFunction function, ValueId x) { return lowering.unary(function, x); };
    switch (reduction) {
    case L1: return lowering.setOutput(0, summed(of(UnaryFunction::Abs, data)));
    case SumSquare: return lowering.setOutput(0, summed(lowering.binary(BinaryFunction::Mul, data, data)));
    case L2:
        return lowering.setOutput(0, of(UnaryFunction::Sqrt, summed(lowering.binary(BinaryFunction::Mul, data, data))));
    case LogSum: return lowering.setOutput(0, of(UnaryFunction::Log, summed(data)));
    case LogSumExp: {
        const ValueId largest = lowering.add(Reduce{Max, axes, true, emptyMeansNone}, {data});
        const ValueId rest =
            of(UnaryFunction::Log, summed(of(UnaryFunction::Exp, lowering.binary(BinaryFunction::Sub, data, largest))));
        return lowering.setOutput(
            0, lowering.binary(BinaryFunction::Add, rest, lowering.reshape(largest, lowering.shape(rest))));
    }
    default: break;
    }
    if (axes.literal().count() == 0) return lowering.setOutput(0, data);
    if ((reduction != Max && reduction != Min) || !isFloat(lowering.dtype(data))) return;
    lowering.differsWhere("a max or min meets NaN, or no finite number");
    plain.startsFinite = !startsFinite;
    lowering.setOutput(0, lowering.spell(plain, {data}));
}

void ArgReduce::lower(Lowering& lowering) const {
    ValueId data = lowering.input(0);
    if (!axis) data = lowering.reshape(data, {lowering.fact(data).count()});
    const Axis along(axis ? axis->resolve(lowering.rank(data)) : 0);
    if (preferLast) data = lowering.add(Reverse{Operand(Ints{along.value()})}, {data});
    const bool skips = lowering.offer() ? skipsNan : !skipsNan;
    if (skips != skipsNan && isFloat(lowering.dtype(data)))
        lowering.differsWhere("a max or min meets NaN, or no finite number");
    ValueId found =
        lowering.spell(ArgReduce{.largest = largest, .axis = along, .keepDims = false, .skipsNan = skips}, {data});
    if (preferLast)
        found = lowering.binary(BinaryFunction::Sub,
                                lowering.number(static_cast<double>(lowering.extent(data, along) - 1), found), found);
    lowering.setOutput(0,
                       lowering.reshape(lowering.cast(found, lowering.ports().output().dtype), lowering.outputShape()));
}

}  // namespace graphstep
