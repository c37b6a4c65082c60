#include "core/ops/nn/normalization.h"

#include "core/kernels/binary.h"
#include "core/ops/layers.h"

#include "core/ops/lowering.h"
#include "core/ops/math/reduce.h"
#include <cfloat>
#include <cmath>

namespace graphstep {
namespace {

/// Ties the output to the data, and returns their rank.
std::optional<int> keepsTypeAndShape(Inference& facts) {
    const Ports ports{facts.input(0), facts.output()};
    facts.sameType(ports);
    facts.sameShape(ports, "normalizing keeps the shape");
    return ports[0].rank();
}

/// Some files keep parameters in a wider type than the data, so only a type that nothing has stated is filled in.
void typeUntypedLikeData(Inference& facts, const Ports& ports) {
    for (const Port& port : ports)
        if (port.dtype() == DType::Unknown)
            facts.setType(port, facts.input(0).dtype(), "parameters have the data's type");
}

/// The given axes in order, with all the others before or after them.
Permutation gatheringAxes(int rank, const std::vector<int>& axes, bool first) {
    Ints order = Permutation::identity(rank).integers();
    std::ranges::stable_partition(order, [&](int axis) { return (std::ranges::count(axes, axis) > 0) == first; });
    return Permutation(order);
}

Tensor mappedReals(const Tensor& tensor, DType dtype, const std::function<double(double, std::size_t)>& function) {
    Reals values = tensor.reals();
    for (std::size_t index = 0; index < values.size(); ++index) values[index] = function(values[index], index);
    return Tensor::list(values).cast(dtype);
}

Tensor realData(const Execution& io) {
    return io.input(0).cast(realTypeFor(io.input(0).dtype()));
}

/// The axes that a batch normalization's parameters span, in order.
std::vector<int> parameterAxes(const BatchNormalization& op, int rank, std::optional<int> meanRank) {
    if (rank == 1 && op.axis == Axis(1)) return {};
    std::vector<int> axes{op.axis.resolve(rank)};
    while (!op.perChannel && axes.back() + 1 < rank) axes.push_back(axes.back() + 1);
    if (op.blockAxis || (op.allowsTrailingBlock && meanRank == 2))
        axes.push_back(op.blockAxis.value_or(Axis(-1)).resolve(rank));
    std::ranges::sort(axes);
    if (std::ranges::adjacent_find(axes) != axes.end()) throw Error("the channels and their block are the same axis");
    return axes;
}

Ints axesOfRun(const AxisRun& run, int rank) {
    Ints axes{run.axis.resolve(rank)};
    while (run.throughLast && axes.back() + 1 < rank) axes.push_back(axes.back() + 1);
    return axes;
}

/// In the type that the kernels compute in.
ValueId realInput(Lowering& lowering, int index) {
    const ValueId input = lowering.input(index);
    return input ? lowering.cast(input, realTypeFor(lowering.dtype(lowering.input(0)))) : input;
}

ValueId standardized(Lowering& lowering, ValueId x, const Ints& axes, double epsilon, bool centers) {
    const auto meanOf = [&](ValueId value) { return lowering.add(Reduce{Reduction::Mean, Operand(axes)}, {value}); };
    if (centers) x = lowering.binary(BinaryFunction::Sub, x, meanOf(x));
    const ValueId variance = meanOf(lowering.binary(BinaryFunction::Mul, x, x));
    const ValueId deviation =
        lowering.unary(UnaryFunction::Sqrt, lowering.binary(BinaryFunction::Add, variance, epsilon));
    return lowering.binary(BinaryFunction::Div, x, deviation);
}

/// Applies inputs 1 and 2, where present, after which the data has `laterAxes` more.
ValueId scaledAndShifted(Lowering& lowering, ValueId x, int laterAxes) {
    for (const int index : {1, 2})
        if (lowering.input(index))
            x = lowering.binary(index == 1 ? BinaryFunction::Mul : BinaryFunction::Add, x,
                                lowering.extend(realInput(lowering, index), laterAxes));
    return x;
}

}  // namespace

void BatchNormalization::infer(Inference& facts) const {
    const auto rank = keepsTypeAndShape(facts);
    for (int index = 1; index < facts.outputCount(); ++index)
        facts.setType(facts.output(index), facts.input(3).dtype(), "statistics have the mean's type");
    typeUntypedLikeData(facts, facts.inputs());
    if (!rank) return;
    Sizes dims;
    for (const int spanned : parameterAxes(*this, *rank, facts.input(3).rank()))
        dims.push_back(facts.input(0)[spanned]);
    if (dims.empty()) dims.emplace_back(1);
    for (int index = 1; index < 5; ++index) {
        facts.setShape(facts.input(index), dims, "there is one parameter for each channel");
        facts.setShape(facts.output(index), dims, "there is one statistic for each channel");
    }
}

LayoutAnswer BatchNormalization::under(const LayoutQuestion& question) const {
    if (!perChannel) return LayoutAnswer::refusal("has parameters for each element of a sample");
    const LayoutChange& change = question.change;
    const std::string letter(1, question.letter(axis));
    const LayoutChange parameters{change.from.only(letter), change.to.only(letter)};
    BatchNormalization moved = *this;
    if (parameters.from.blocked() || parameters.to.blocked()) {
        moved.blockAxis.reset();
        for (int place = 0; place < change.to.rank(); ++place)
            if (const auto& entry = change.to.entries()[place]; entry.primal() == letter[0])
                (entry.isBlock() ? moved.blockAxis.emplace() : moved.axis) = Axis(place);
    } else {
        moved.axis = question.moved(axis);
    }
    LayoutAnswer answer{makeOperator(moved), std::vector(5, parameters), std::vector(5, parameters),
                        fmt::format("scales along {}, wherever that is", letter)};
    answer.inputs[0] = answer.outputs[0] = change;
    return answer;
}

OperatorPtr BatchNormalization::canonical(const PortFacts& ports) const {
    BatchNormalization op = *this;
    if (const auto rank = ports.input(0).rank(); rank > 1) op.axis = Axis(axis.resolve(*rank));
    if (!training) op.momentum = BatchNormalization().momentum;
    if (ports.input(3).rank() == 1) op.allowsTrailingBlock = false;
    return makeOperator(op);
}

void BatchNormalization::lower(Lowering& lowering) const {
    using enum BinaryFunction;
    const ValueId data = lowering.input(0);
    if (training || blockAxis || allowsTrailingBlock || lowering.rank(data) < 2) return;
    ValueId factor = lowering.unary(UnaryFunction::Rsqrt, lowering.binary(Add, realInput(lowering, 4), epsilon));
    if (!ignoresScale) factor = lowering.binary(Mul, factor, realInput(lowering, 1));
    ValueId shift = lowering.unary(UnaryFunction::Neg, lowering.binary(Mul, realInput(lowering, 3), factor));
    if (!ignoresBias) shift = lowering.binary(Add, shift, realInput(lowering, 2));
    const int later = perChannel ? lowering.rank(data) - 1 - axis.resolve(lowering.rank(data)) : 0;
    const ValueId scaled = lowering.binary(Mul, realInput(lowering, 0), lowering.extend(factor, later));
    lowering.setOutput(
        0, lowering.cast(lowering.binary(Add, scaled, lowering.extend(shift, later)), lowering.dtype(data)));
}

void BatchNormalization::run(Execution& io) const {
    const Tensor data = realData(io);
    const DType type = data.dtype();
    const std::vector<int> axes = parameterAxes(*this, data.rank(), io.input(3).rank());
    const bool gathers = training || (perChannel && axes.size() > 1) || axes.empty();
    const Permutation order = gatheringAxes(data.rank(), gathers ? axes : std::vector<int>(), true);
    const int first = gathers ? 0 : axes.front();
    const Tensor lines = asLines(transposed(data, order.order()), first, first + static_cast<int>(axes.size()));
    Tensor result = workspaceFor(io, type, lines.extents());
    Tensor mean = castIfPresent(io.input(3), type);
    Tensor variance = io.input(4);
    if (training) {
        mean = Tensor::allocate(type, {lines.extents()[1]});
        variance = Tensor::allocate(type, mean.extents());
        const Tensor channels = asLines(lines, 2, 3);
        Tensor unused = result.reshaped(channels.extents());
        kernels::standardize(channels.view(), {.mean = mean.target(), .variance = variance.target()}, unused.target());
        for (const int index : {1, 2}) {
            if (!io.input(2 + index)) continue;
            const Reals batch = (index == 1 ? mean : variance).reals();
            const auto blend = [&](double running, std::size_t c) {
                return running * momentum + batch[c] * (1 - momentum);
            };
            deliver(io, mappedReals(io.input(2 + index), type, blend), index);
        }
    }
    const Reals scales = ignoresScale || !io.input(1) ? Reals(mean.count(), 1) : io.input(1).reals();
    const Tensor factors = mappedReals(
        variance, type, [&](double value, std::size_t c) { return scales[c] / std::sqrt(value + epsilon); });
    kernels::scaleChannels(lines.view(), mean.view(), factors.view(),
                           castIfPresent(ignoresBias ? Tensor() : io.input(2), type).view(), result.target());
    deliver(io, transposed(result.reshaped(order.apply(data.extents())), order.inverse().order()));
}

Dim BatchNormalization::operations(const PortFacts& ports) const {
    return 2 * ports.output().count();
}

void LayerNormalization::infer(Inference& facts) const {
    typeUntypedLikeData(facts, facts.inputs());
    facts.sameType({facts.input(centers || !facts.input(1).present() ? 0 : 1), facts.output()});
    facts.sameShape({facts.input(0), facts.output()}, "normalizing keeps the shape");
    const auto rank = facts.input(0).rank();
    const DType statistics = statisticsType == DType::Unknown ? facts.input(0).dtype() : statisticsType;
    for (const int index : {1, 2}) facts.setType(facts.output(index), statistics, "statistics are kept in this type");
    if (!rank) return;
    Sizes dims = facts.input(0).dims();
    const int first = axis.resolve(*rank);
    for (const int index : {1, 2}) {
        if (throughLast)
            requireBroadcastsTo(facts, facts.input(index), dims);
        else
            facts.setShape(facts.input(index), {dims[first]},
                           "there is one parameter for each element that is normalized");
    }
    std::fill(dims.begin() + first, throughLast ? dims.end() : dims.begin() + first + 1, Size(1));
    for (const int index : {1, 2}) facts.setShape(facts.output(index), dims, "a statistic covers the normalized axes");
}

LayoutAnswer LayerNormalization::under(const LayoutQuestion& question) const {
    LayerNormalization moved = *this;
    moved.axis = movedUnder(question, true).axis;
    for (const int index : {1, 2})
        if (throughLast && question.input(index).rank() > question.rank() - axis.resolve(question.rank()))
            return LayoutAnswer::refusal("has parameters that span more than the normalized axes");
    return {makeOperator(moved), {question.change}, std::vector(3, question.change), "normalizes the same axes"};
}

OperatorPtr LayerNormalization::canonical(const PortFacts& ports) const {
    LayerNormalization op = *this;
    if (!ports.hasOutput(1) && !ports.hasOutput(2)) {
        op.invertsDeviation = true;
        op.statisticsType = DType::Unknown;
    }
    if (const auto rank = ports.input(0).rank()) {
        op.axis = Axis(axis.resolve(*rank));
        const auto isVector = [&](int index) {
            return !ports.hasInput(index) || ports.input(index).shape == Shape{ports.input(0).shape->back()};
        };
        if (op.axis.value() + 1 == *rank && isVector(1) && isVector(2)) op.throughLast = false;
    }
    return makeOperator(op);
}

void LayerNormalization::lower(Lowering& lowering) const {
    const int rank = lowering.rank(lowering.input(0));
    const Ints axes = axesOfRun(*this, rank);
    const ValueId normalized = standardized(lowering, realInput(lowering, 0), axes, epsilon, centers);
    const ValueId result = scaledAndShifted(lowering, normalized, rank - 1 - static_cast<int>(axes.back()));
    lowering.setOutput(0, lowering.cast(result, lowering.dtype(lowering.input(centers || !lowering.input(1) ? 0 : 1))));
}

void LayerNormalization::run(Execution& io) const {
    const Tensor lines = linesOf(realData(io));
    const DType type = lines.dtype();
    const Tensor scale = castIfPresent(io.input(1), type);
    const Tensor bias = castIfPresent(io.input(2), type);
    const int spanned = io.input(0).rank() - axis.resolve(io.input(0).rank());
    const auto fits = [&](const Tensor& part) {
        return !part || (part.count() == lines.extents()[1] && part.rank() <= spanned);
    };
    const bool fused = fits(scale) && fits(bias);
    Tensor result = workspaceFor(io, type, lines.extents());
    Tensor mean = Tensor::allocate(type, {lines.extents()[0], lines.extents()[2]});
    Tensor variance = Tensor::allocate(type, mean.extents());
    kernels::standardize(lines.view(),
                         {epsilon, centers, false, fused ? scale.view() : kernels::View(),
                          fused ? bias.view() : kernels::View(), mean.target(), variance.target()},
                         result.target());
    result = result.reshaped(io.input(0).extents());
    if (!fused && scale) kernels::binary(kernels::BinaryFunction::Mul, result.view(), scale.view(), result.target());
    if (!fused && bias) kernels::binary(kernels::BinaryFunction::Add, result.view(), bias.view(), result.target());
    deliver(io, result);
    if (centers) deliver(io, mean, 1);
    const auto deviation = [&](double value, std::size_t) {
        return std::pow(value + epsilon, invertsDeviation ? -0.5 : 0.5);
    };
    if (const int last = centers ? 2 : 1; io.hasOutput(last)) deliver(io, mappedReals(variance, type, deviation), last);
}

Dim LayerNormalization::operations(const PortFacts& ports) const {
    return (centers ? 7 : 4) * ports.output().count();
}

void GroupNormalization::infer(Inference& facts) const {
    const auto rank = keepsTypeAndShape(facts);
    typeUntypedLikeData(facts, facts.inputs());
    if (!rank) return;
    if (axis.resolve(*rank) == 0) throw Error("the channels cannot be the batch axis");
    const Size channels = facts.input(0)[axis];
    if (groups) exactShare(facts, channels, *groups, "channels divide evenly among the groups");
    for (const int index : {1, 2})
        facts.setShape(facts.input(index), {groups && scalesGroups ? Size(*groups) : channels},
                       scalesGroups ? "there is one parameter for each group"
                                    : "there is one parameter for each channel");
}

LayoutAnswer GroupNormalization::under(const LayoutQuestion& question) const {
    if (question.moved(Axis(0)) != Axis(0)) return LayoutAnswer::refusal("needs the batch first");
    GroupNormalization moved = *this;
    moved.axis = question.moved(axis);
    return question.dataFollows(makeOperator(moved), "normalizes channels, wherever they are");
}

void GroupNormalization::lower(Lowering& lowering) const {
    const ValueId data = realInput(lowering, 0);
    const Shape& shape = lowering.shape(data);
    const int channels = axis.resolve(lowering.rank(data));
    Shape grouped = shape;
    if (groups) {
        grouped[channels] = floorDiv(shape[channels], *groups);
        grouped.insert(grouped.begin() + channels, Dim(*groups));
    }
    Ints axes;
    for (int other = 1; other < grouped.size(); ++other)
        if (other != channels) axes.push_back(other);
    if (axes.empty()) return;
    ValueId result = standardized(lowering, lowering.reshape(data, grouped), axes, epsilon, true);
    if (!scalesGroups) result = lowering.reshape(result, shape);
    result = scaledAndShifted(lowering, result, lowering.rank(result) - 1 - channels);
    lowering.setOutput(0, lowering.cast(lowering.reshape(result, shape), lowering.dtype(lowering.input(0))));
}

void GroupNormalization::run(Execution& io) const {
    const Permutation order = gatheringAxes(io.input(0).rank(), {0, axis.resolve(io.input(0).rank())}, true);
    const Tensor data = transposed(realData(io), order.order());
    if (data.count() == 0) return deliver(io, data);
    const std::int64_t batch = data.extents()[0];
    const std::int64_t parts = groups.value_or(data.extents()[1]);
    const Tensor lines = data.reshaped({batch * parts, data.count() / batch / parts, 1});
    Tensor result = workspaceFor(io, data.dtype(), lines.extents());
    kernels::standardize(lines.view(), {.epsilon = epsilon}, result.target());
    const std::int64_t scaled = scalesGroups ? parts : data.extents()[1];
    result = result.reshaped({batch, scaled, data.count() / batch / scaled});
    kernels::scaleChannels(result.view(), {}, castIfPresent(io.input(1), data.dtype()).view(),
                           castIfPresent(io.input(2), data.dtype()).view(), result.target());
    deliver(io, transposed(result.reshaped(data.extents()), order.inverse().order()));
}

Dim GroupNormalization::operations(const PortFacts& ports) const {
    return 7 * ports.output().count();
}

void LpNormalization::infer(Inference& facts) const {
    if (!(power > 0)) throw Error("the norm's power must be positive, not {}", power);
    if (const auto rank = keepsTypeAndShape(facts)) axis.resolve(*rank);
}

LayoutAnswer LpNormalization::under(const LayoutQuestion& question) const {
    return question.dataFollows(
        makeOperator(LpNormalization{movedUnder(question, false), power, epsilon, leastNorm, activation}),
        "normalizes the same elements, wherever they lie");
}

void LpNormalization::lower(Lowering& lowering) const {
    using enum BinaryFunction;
    if (lowering.separatesActivation(*this) || activation || (power != 1 && power != 2)) return;
    const ValueId data = realInput(lowering, 0);
    const ValueId terms = power == 1 ? lowering.unary(UnaryFunction::Abs, data) : lowering.binary(Mul, data, data);
    ValueId norm = lowering.add(Reduce{Reduction::Sum, Operand(axesOfRun(*this, lowering.rank(data)))}, {terms});
    norm = lowering.unary(UnaryFunction::Affine, norm, 1, epsilon);
    if (power == 2) norm = lowering.unary(UnaryFunction::Sqrt, norm);
    // Zeros stay zeros, whatever they are divided by.
    norm = lowering.binary(Max, norm, std::max<double>(leastNorm, FLT_MIN));
    lowering.setOutput(0, lowering.cast(lowering.binary(Div, data, norm), lowering.dtype(lowering.input(0))));
}

void LpNormalization::run(Execution& io) const {
    const Tensor lines = linesOf(realData(io));
    Tensor result = workspaceFor(io, lines.dtype(), lines.extents());
    kernels::divideByNorm(lines.view(), power, epsilon, result.target(), leastNorm);
    activate(activation, false, result);
    deliver(io, result);
}

void Standardization::infer(Inference& facts) const {
    if (const auto rank = keepsTypeAndShape(facts))
        for (const std::int64_t axis : axes) Axis(axis).resolve(*rank);
}

LayoutAnswer Standardization::under(const LayoutQuestion& question) const {
    return question.dataFollows(makeOperator(Standardization{question.moved(axes), epsilon}),
                                "normalizes the same axes");
}

void Standardization::run(Execution& io) const {
    const int rank = io.input(0).rank();
    std::vector<int> reduced;
    for (int axis = 0; axis < rank; ++axis)
        if (axes.empty() || std::ranges::count(axes, axis) + std::ranges::count(axes, axis - rank) > 0)
            reduced.push_back(axis);
    const Permutation order = gatheringAxes(rank, reduced, false);
    const Tensor data = transposed(realData(io), order.order());
    const Tensor lines = asLines(data, rank - static_cast<int>(reduced.size()), rank);
    Tensor result = Tensor::allocate(data.dtype(), lines.extents());
    kernels::standardize(lines.view(), {.epsilon = epsilon, .epsilonOutsideRoot = true}, result.target());
    deliver(io, transposed(result.reshaped(data.extents()), order.inverse().order()));
}

void LocalResponseNormalization::infer(Inference& facts) const {
    if (size < 1) throw Error("it cannot sum over {} channels", size);
    if (const auto rank = keepsTypeAndShape(facts)) axis.resolve(*rank);
}

LayoutAnswer LocalResponseNormalization::under(const LayoutQuestion& question) const {
    LocalResponseNormalization moved = *this;
    moved.axis = question.moved(axis);
    return question.dataFollows(makeOperator(moved), "normalizes across channels, wherever they are");
}

void LocalResponseNormalization::run(Execution& io) const {
    const Tensor lines = AxisRun{axis}.linesOf(realData(io));
    Tensor result = workspaceFor(io, lines.dtype(), lines.extents());
    kernels::localResponse(lines.view(), {(size - 1) / 2, size / 2, bias, alpha / static_cast<double>(size), beta},
                           result.target());
    deliver(io, result);
}

void LocalResponseNormalization::lower(Lowering& lowering) const {
    const ValueId data = lowering.input(0);
    const int rank = lowering.rank(data);
    // Formats take the channels either second or last.
    const int place = lowering.offer() ? 1 : rank - 1;
    Ints order = Permutation::identity(rank).integers();
    order.erase(order.begin() + axis.resolve(rank));
    order.insert(order.begin() + place, axis.resolve(rank));
    const ValueId result = lowering.spell(LocalResponseNormalization{size, alpha, beta, bias, Axis(place)},
                                          {lowering.transpose(data, order)});
    lowering.setOutput(0, lowering.transpose(result, Permutation(order).inverse().integers()));
}

OperatorPtr LocalResponseNormalization::canonical(const PortFacts& ports) const {
    const auto rank = ports.input(0).rank();
    const auto stored = [](double number) { return static_cast<double>(static_cast<float>(number)); };
    const auto count = static_cast<double>(size);
    return rank ? makeOperator(LocalResponseNormalization{size, stored(stored(alpha) / count) * count, stored(beta),
                                                          stored(bias), Axis(axis.resolve(*rank))})
                : nullptr;
}

}  // namespace graphstep
