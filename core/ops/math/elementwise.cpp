#include "core/ops/math/elementwise.h"

#include "core/kernels/statistics.h"
#include "core/ops/element_arithmetic.h"
#include "core/ops/lowering.h"
#include "core/ops/pointwise.h"

namespace graphstep {
namespace {

/// The axis of the first operand at which the second one's axes start, for a broadcast onto the first.
int firstCoveredAxis(const Elementwise& op, int rank, int operandRank) {
    const bool placed = op.axis && operandRank > 0 && (op.broadcasting == Broadcasting::OntoFirst || operandRank == 1);
    const int start = placed && rank > operandRank ? op.axis->resolve(rank) : rank - operandRank;
    if (start < 0 || start + operandRank > rank)
        throw Error("the second operand's {} axes do not fit into the first one's {}", operandRank, rank);
    return start;
}

bool broadcastsOntoFirst(const Elementwise& op) {
    return op.broadcasting == Broadcasting::OntoFirst || op.broadcasting == Broadcasting::AlongAxis;
}

/// The second operand's extents with trailing ones, so that aligning from the last axis places it.
Extents alignedExtents(const Elementwise& op, int rank, Extents operand) {
    if (!broadcastsOntoFirst(op)) return operand;
    if (elementCount(operand) == 1) return {};
    operand.resize(rank - firstCoveredAxis(op, rank, static_cast<int>(operand.size())), 1);
    return operand;
}

void inferOntoFirst(const Elementwise& op, Inference& facts) {
    constexpr std::string_view reason = "the second operand is repeated to fit the first";
    const Port first = facts.input(0);
    const Port second = facts.input(1);
    facts.sameShape({first, facts.output()}, reason);
    if (!first.rank()) return;
    const bool isList = op.broadcasting == Broadcasting::AlongAxis && op.axis && second.rank().value_or(1) == 1;
    if (isList) facts.setRank(second, 1, "it has an element for each channel");
    if (!second.rank() || second.count().constant() == 1) return;
    const int start = firstCoveredAxis(op, *first.rank(), *second.rank());
    for (int axis = 0; axis < *second.rank(); ++axis)
        if (second[axis].known() ? second[axis].constant() != 1 : isList)
            facts.equate(first[start + axis], second[axis], reason);
}

/// A port's elements, or its sizes, broadcast to `extents`. All unknown if its shape is.
template <class Item>
std::vector<Item> broadcastItems(const std::optional<std::vector<Item>>& items, const std::optional<Extents>& own,
                                 const Extents& extents) {
    std::vector<Item> result(elementCount(extents));
    if (!items || !own || items->empty()) return result;
    const auto positions = broadcastPositions(*own, extents);
    for (std::size_t index = 0; index < result.size(); ++index) result[index] = items->at(positions[index]);
    return result;
}

/// Folds the operands' elements from left to right. `itemsOf` reads a port, and `scalar` is the operator's own number.
template <class Item, class Read, class Combine>
std::vector<Item> foldItems(const Elementwise& op, Inference& facts, Read itemsOf, const Item& scalar,
                            Combine combine) {
    const Extents extents = *facts.output().fact().extents();
    std::vector<Item> results;
    for (int index = 0; index < facts.inputCount(); ++index) {
        const Port port = facts.input(index);
        auto own = port.fact().extents();
        if (own && index > 0) own = alignedExtents(op, static_cast<int>(extents.size()), *own);
        const std::vector<Item> items = broadcastItems(std::invoke(itemsOf, port), own, extents);
        if (index == 0) results = items;
        for (std::size_t i = 0; index > 0 && i < items.size(); ++i) results[i] = combine(results[i], items[i]);
    }
    if (op.scalar)
        for (Item& item : results) item = op.scalarFirst ? combine(scalar, item) : combine(item, scalar);
    return results;
}

void followCombinedContents(const Elementwise& op, Inference& facts) {
    constexpr std::string_view reason = "the operands' elements are combined";
    if (op.average || op.activation || !facts.followsContents(facts.output())) return;
    const Ports inputs = facts.inputs();
    if (std::ranges::none_of(inputs, [](const Port& port) { return port.fact().contents != nullptr; })) return;
    const DType type = inputs[0].dtype();
    if (op.promotesIntegers && !isFloat(type)) return;
    const Element scalar =
        Element::ofReal(type == DType::Float32 ? static_cast<float>(op.scalar.value_or(0)) : op.scalar.value_or(0));
    if (holdsSizes(type)) {
        const auto combine = [&](const Size& a, const Size& b) { return appliedToSizes(op.function, a, b); };
        facts.setContents(facts.output(), foldItems(op, facts, &Port::integers, Size(scalar.integer()), combine),
                          reason);
    } else if (isFloat(type) && !std::ranges::all_of(inputs, [](const Port& port) { return port.fact().exact(); })) {
        const FloatArithmetic arithmetic(facts, type);
        const auto combine = [&](const Element& a, const Element& b) { return arithmetic.applied(op.function, a, b); };
        facts.setContents(facts.output(), foldItems(op, facts, &Port::elements, scalar, combine), reason);
    }
}

void combineTensors(BinaryFunction function, const Tensor& a, const Tensor& b, Tensor& result) {
    using enum BinaryFunction;
    const bool divides = function == Div || function == FloorDiv || function == Mod || function == FMod;
    if (divides && isInteger(b.dtype()) && result.count() > 0 && kernels::statistics(numbersOf(b)).zeros > 0)
        throw Error("an integer is divided by zero");
    kernels::binary(function, numbersOf(a), numbersOf(b), result.target());
}

void followChosenContents(Inference& facts) {
    constexpr std::string_view reason = "the condition picks the element";
    const Port output = facts.output();
    if (!facts.input(0).fact().contents || !facts.followsContents(output)) return;
    const auto spread = [&](int index, auto itemsOf) {
        const Port port = facts.input(index);
        return broadcastItems(std::invoke(itemsOf, port), port.fact().extents(), *output.fact().extents());
    };
    const Sizes conditions = spread(0, &Port::integers);
    if (holdsSizes(output.dtype())) {
        Sizes chosen = spread(1, &Port::integers);
        const Sizes others = spread(2, &Port::integers);
        for (std::size_t i = 0; i < chosen.size(); ++i) {
            const Size fails = appliedToSize(UnaryFunction::Not, conditions[i]);
            if (fails.constant() == 1) chosen[i] = others[i];
            if (!fails.constant()) chosen[i] = chosen[i] + fails * (others[i] - chosen[i]);
        }
        return facts.setContents(output, chosen, reason);
    }
    if (std::ranges::all_of(facts.inputs(), [](const Port& port) { return port.fact().exact(); })) return;
    std::vector<Element> chosen = spread(1, &Port::elements);
    const std::vector<Element> others = spread(2, &Port::elements);
    for (std::size_t i = 0; i < chosen.size(); ++i)
        chosen[i] = !conditions[i].constant() ? Element() : conditions[i].constant() == 0 ? others[i] : chosen[i];
    facts.setContents(output, chosen, reason);
}

/// Whether the facts show that NumPy's broadcasting would pair the same elements.
bool broadcastsAsNumpy(const Elementwise& op, const PortFacts& ports) {
    if (op.broadcasting == Broadcasting::Mutual || ports.inputCount() == 1) return true;
    const Fact& first = ports.input(0);
    for (int index = 1; index < ports.inputCount(); ++index) {
        const Fact& other = ports.input(index);
        if (!first.shape || !other.shape || other.rank() > first.rank()) return false;
        const int start = *first.rank() - *other.rank();
        const bool repeats = broadcastsOntoFirst(op);
        if (repeats && other.count() == Dim(1)) continue;
        if (start != (repeats ? firstCoveredAxis(op, *first.rank(), *other.rank()) : 0)) return false;
        for (int axis = 0; axis < *other.rank(); ++axis) {
            const Dim& size = (*other.shape)[axis];
            if (compare(size, (*first.shape)[start + axis]) != Comparison::Equal && !(repeats && size == Dim(1)))
                return false;
        }
    }
    return true;
}

/// The function from others that more formats have. No id if there is no such way.
/// For integers: one less than the truncated quotient where the two remainders differ.
ValueId flooredQuotient(Lowering& lowering, ValueId a, ValueId b) {
    using enum BinaryFunction;
    const ValueId truncated = lowering.binary(Div, a, b);
    const ValueId rest = lowering.binary(Sub, a, lowering.binary(Mul, truncated, b));
    const ValueId isExact = lowering.binary(Equal, rest, lowering.binary(Mod, a, b));
    return lowering.add(Where{}, {isExact, truncated, lowering.binary(Sub, truncated, 1.0)});
}

ValueId composedFunction(BinaryFunction function, Lowering& lowering, ValueId a, ValueId b) {
    using enum BinaryFunction;
    switch (function) {
    case SquaredDifference: {
        const ValueId difference = lowering.binary(Sub, a, b);
        return lowering.binary(Mul, difference, difference);
    }
    case PRelu: {
        const ValueId negative = lowering.binary(Mul, lowering.binary(Min, a, 0.0), b);
        return lowering.binary(Add, lowering.unary(UnaryFunction::Relu, a), negative);
    }
    case FloorDiv:
        if (isFloat(lowering.dtype(a))) return lowering.unary(UnaryFunction::Floor, lowering.binary(Div, a, b));
        return flooredQuotient(lowering, a, b);
    case Mod: {
        if (!isFloat(lowering.dtype(a))) return {};
        const ValueId rest = lowering.binary(FMod, a, b);
        const ValueId hasOtherSign =
            lowering.binary(Less, lowering.binary(Mul, rest, lowering.unary(UnaryFunction::Sign, b)), 0.0);
        return lowering.add(Where{}, {hasOtherSign, lowering.binary(Add, rest, b), rest});
    }
    case FMod: {
        const auto size = [&](ValueId x) { return lowering.unary(UnaryFunction::Abs, x); };
        return lowering.binary(Mul, lowering.spell(Elementwise{Mod}, {size(a), size(b)}),
                               lowering.unary(UnaryFunction::Sign, a));
    }
    case DivOrZero:
    case MulOrZero:
        return lowering.add(Where{}, {lowering.binary(Equal, b, 0.0), lowering.number(0, a),
                                      lowering.binary(function == DivOrZero ? Div : Mul, a, b)});
    case Pow:
        return lowering.dtype(a) == lowering.dtype(b) || !isFloat(lowering.dtype(a))
                   ? ValueId()
                   : lowering.binary(Pow, a, lowering.cast(b, lowering.dtype(a)));
    case And:
    case Or:
    case Xor:
        if (lowering.dtype(a) == DType::Bool) return function == Xor ? lowering.binary(NotEqual, a, b) : ValueId();
        return lowering.binary(function, lowering.cast(a, DType::Bool), lowering.cast(b, DType::Bool));
    case LessOrEqual:
    case GreaterOrEqual:
        return lowering.binary(Or, lowering.binary(function == LessOrEqual ? Less : Greater, a, b),
                               lowering.binary(Equal, a, b));
    case NotEqual: return lowering.unary(UnaryFunction::Not, lowering.binary(Equal, a, b));
    default: return {};
    }
}

/// Joins neighbouring axes along which the same operands are repeated, for kernels that take only a few.
ValueId overFewerAxes(const OperatorPtr& op, Lowering& lowering) {
    const Shape& result = lowering.outputShape();
    std::vector<ValueId> operands = lowering.inputs();
    std::vector<Shape> joined(operands.size());
    std::vector<bool> before;
    for (std::size_t axis = 0; axis < result.size(); ++axis) {
        if (result[axis] == Dim(1)) continue;
        Shape sizes;
        std::vector<bool> repeats;
        for (const ValueId operand : operands) {
            const Shape& own = lowering.shape(operand);
            sizes.push_back(axis + own.size() < result.size() ? Dim(1) : own[axis + own.size() - result.size()]);
            repeats.push_back(sizes.back() == Dim(1));
            if (!repeats.back() && (!sizes.back().known() || sizes.back() != result[axis])) return {};
        }
        for (std::size_t index = 0; index < operands.size(); ++index) {
            if (repeats != before) joined[index].emplace_back(1);
            joined[index].back() = joined[index].back() * sizes[index];
        }
        before = std::move(repeats);
    }
    if (joined[0].size() >= result.size()) return {};
    for (std::size_t index = 0; index < operands.size(); ++index)
        operands[index] = lowering.reshape(operands[index],
                                           lowering.fact(operands[index]).count() == Dim(1) ? Shape() : joined[index]);
    return lowering.reshape(lowering.addAll(op, operands, {true}).front(), result);
}

}  // namespace

Category Elementwise::category() const {
    return function == BinaryFunction::PRelu || activation ? Category::Activation : Category::Arithmetic;
}

void Elementwise::infer(Inference& facts) const {
    if (facts.inputs().empty()) throw Error("there is nothing to combine");
    // An exponent may have a type of its own.
    Ports typed = function == BinaryFunction::Pow ? Ports{facts.input(0)} : facts.inputs();
    if (kernels::isPredicate(function) && !numericTruth)
        facts.setType(facts.output(), DType::Bool, "a test gives booleans");
    else if (promotesIntegers && isInteger(typed[0].dtype()))
        facts.setType(facts.output(), DType::Float64, "an integer and a float give float64");
    else if (!promotesIntegers || typed[0].dtype() != DType::Unknown)
        typed.push_back(facts.output());
    facts.sameType(typed, "the operands have one element type");

    if (broadcasting == Broadcasting::None || facts.inputCount() == 1)
        facts.sameShape(facts.ports(), elementByElement);
    else if (broadcasting == Broadcasting::Mutual)
        inferBroadcast(facts);
    else
        inferOntoFirst(*this, facts);
    followCombinedContents(*this, facts);
}

LayoutAnswer Elementwise::under(const LayoutQuestion& question) const {
    if (broadcasting == Broadcasting::None) return question.allPortsFollow(makeOperator(*this), worksOnEachElement);
    const int operandRank = question.input(1).rank().value_or(0);
    const bool placed = broadcastsOntoFirst(*this) && axis && operandRank > 0 && operandRank < question.rank() &&
                        (broadcasting == Broadcasting::OntoFirst || operandRank == 1);
    if (!placed) return followBroadcast(question, makeOperator(*this));

    const int start = firstCoveredAxis(*this, question.rank(), operandRank);
    Elementwise moved = *this;
    moved.axis = question.moved(*axis);
    if (lastAxisFromEnd && question.change.changes() && moved.axis->value() == question.change.to.rank() - 1)
        moved.axis = Axis(-1);
    std::string letters;
    for (int offset = 0; offset < operandRank; ++offset) {
        letters += question.letter(Axis(start + offset));
        if (question.moved(Axis(start + offset)).value() != moved.axis->resolve(question.change.to.rank()) + offset)
            return LayoutAnswer::refusal("needs its second operand's axes to stay side by side");
    }
    LayoutAnswer answer =
        question.dataFollows(makeOperator(moved), fmt::format("pairs its operands along {}", letters));
    const Layout covered = question.change.from.only(letters);
    answer.inputs.push_back(covered.rank() == operandRank ? LayoutChange{covered, covered} : LayoutChange());
    return answer;
}

OperatorPtr Elementwise::canonical(const PortFacts& ports) const {
    Elementwise op = *this;
    op.scalarFirst = scalarFirst && scalar;
    op.numericTruth = numericTruth && kernels::isPredicate(function);
    op.lastAxisFromEnd = false;
    if (broadcastsAsNumpy(*this, ports)) op.broadcasting = Broadcasting::Mutual;
    if (!broadcastsOntoFirst(op)) op.axis.reset();
    const DType last = ports.input(std::max(ports.inputCount() - 1, 0)).dtype;
    if (isFloat(ports.input(0).dtype)) op.promotesIntegers = false;
    if (isFloat(last)) op.refusesNegativeExponents = false;
    if (isInteger(last) || last == DType::Float64) op.computesInFloat64 = false;
    return makeOperator(op);
}

void Elementwise::lower(Lowering& lowering) const {
    std::vector<ValueId> operands = lowering.inputs();
    std::erase(operands, ValueId());
    Elementwise plain = *this;
    if (scalar) {
        if (promotesIntegers) operands[0] = lowering.cast(operands[0], DType::Float64);
        operands.insert(scalarFirst ? operands.begin() : operands.end(), lowering.number(*scalar, operands[0]));
        plain.scalar.reset();
        plain.promotesIntegers = false;
    } else if (broadcasting != Broadcasting::Mutual) {
        if (broadcastsOntoFirst(*this) && operands.size() == 2) {
            const int rank = lowering.rank(operands[0]);
            const int covered = lowering.rank(operands[1]);
            operands[1] = lowering.extend(operands[1], rank - firstCoveredAxis(*this, rank, covered) - covered);
        }
        plain.broadcasting = Broadcasting::Mutual;
    }
    if (plain != *this) return lowering.setOutput(0, lowering.add(plain, operands));
    if (lowering.separatesActivation(*this) || activation) return;
    plain.average = plain.numericTruth = false;
    if (operands.size() == 2 && plain == *this) {
        if (clampsShift) return;
        if (*this != Elementwise{function}) {
            const DType type = computesInFloat64 ? DType::Float64 : DType::Unknown;
            for (ValueId& operand : operands) operand = type == DType::Unknown ? operand : lowering.cast(operand, type);
            return lowering.setOutput(
                0, lowering.cast(lowering.binary(function, operands[0], operands[1]), lowering.ports().output().dtype));
        }
        if (lowering.ports().output().rank() > 4 && lowering.offer())
            return lowering.setOutput(0, overFewerAxes(makeOperator(*this), lowering));
        const Tensor* exponents = function == BinaryFunction::Pow ? lowering.fact(operands[1]).exact() : nullptr;
        if (exponents && std::ranges::none_of(exponents->reals(), [](double each) { return each < 0; }) &&
            lowering.offer())
            return lowering.setOutput(
                0, lowering.spell(Elementwise{.function = function, .refusesNegativeExponents = true}, operands));
        return lowering.setOutput(0, composedFunction(function, lowering, operands[0], operands[1]));
    }
    ValueId result = operands[0];
    for (std::size_t index = 1; index < operands.size(); ++index)
        result = lowering.add(plain, {result, operands[index]});
    if (average) result = lowering.binary(BinaryFunction::Div, result, static_cast<double>(operands.size()));
    lowering.setOutput(0, numericTruth ? lowering.cast(result, lowering.dtype(operands[0])) : result);
}

void Elementwise::run(Execution& io) const {
    const bool comparesStrings = function == BinaryFunction::Equal || function == BinaryFunction::NotEqual;
    StringNumbers strings;
    std::vector<Tensor> operands;
    for (int index = 0; index < io.inputCount(); ++index)
        if (io.input(index)) operands.push_back(comparesStrings ? strings.encode(io.input(index)) : io.input(index));
    if (operands.size() == 2 && broadcastsOntoFirst(*this))
        operands[1] = operands[1].reshaped(alignedExtents(*this, operands[0].rank(), operands[1].extents()));
    if (promotesIntegers && isInteger(operands[0].dtype())) operands[0] = operands[0].cast(DType::Float64);
    if (computesInFloat64 && isFloat(operands[0].dtype())) operands[0] = operands[0].cast(DType::Float64);
    if (refusesNegativeExponents && isInteger(operands.back().dtype()) &&
        kernels::statistics(numbersOf(operands.back())).min < 0)
        throw Error("an integer is raised to a negative power");
    if (clampsShift && operands.size() == 2) {
        const Operand most(Tensor::scalar(bitSize(operands[0].dtype()) - 1).cast(operands[1].dtype()));
        operands[1] = compute(Clip{Operand(Tensor::zeros(operands[1].dtype(), {})), most}, {operands[1]});
    }
    if (scalar)
        operands.insert(scalarFirst ? operands.begin() : operands.end(),
                        Tensor::scalar(*scalar).cast(operands[0].dtype()));
    if (operands.size() == 1 && !activation) return io.setOutput(0, operands[0]);

    Tensor& result = io.output();
    const Tensor* sofar = operands.data();
    for (std::size_t index = 1; index < operands.size(); ++index, sofar = &result)
        combineTensors(function, *sofar, operands[index], result);
    if (average && operands.size() > 1)
        combineTensors(BinaryFunction::Div, result, Tensor::scalar<std::int64_t>(std::ssize(operands)), result);
    if (activation)
        kernels::unary(activation->function, numbersOf(*sofar), result.target(), activation->alpha, activation->beta);
}

Dim Elementwise::operations(const PortFacts& ports) const {
    return ports.output().count() * std::max(1, ports.inputCount() - 1);
}

std::string Elementwise::summary(const PortFacts&) const {
    return scalar ? fmt::format("{:g}", *scalar) : "";
}

void Where::infer(Inference& facts) const {
    const Port condition = facts.input(0);
    const Ports choices{facts.input(1), facts.input(2), facts.output()};
    facts.sameType(choices, "both choices have one element type");
    if (!picksRows) {
        inferBroadcast(facts);
        return followChosenContents(facts);
    }
    facts.sameShape(choices, "both choices have one shape");
    if (condition.rank() == 1)
        facts.equate(condition[0], facts.output()[0], "the condition has an element for each row");
    else if (condition.rank() > 1)
        facts.sameShape({condition, facts.output()}, "the condition has an element for each of the choices'");
    if (condition.rank() == 0 || condition.rank() == facts.output().rank()) followChosenContents(facts);
}

LayoutAnswer Where::under(const LayoutQuestion& question) const {
    if (picksRows && question.input(0).rank() != question.input(1).rank())
        return LayoutAnswer::refusal("picks along the first axis");
    return followBroadcast(question, makeOperator(*this));
}

void Where::run(Execution& io) const {
    Extents aligned = io.input(0).extents();
    if (picksRows) aligned.resize(io.input(1).rank(), 1);
    const Tensor condition = io.input(0).reshaped(aligned);
    if (io.outputType() != DType::String)
        return kernels::where(numbersOf(condition), io.input(1).view(), io.input(2).view(), io.output().target());
    StringNumbers strings;
    Tensor chosen = Tensor::allocate(DType::Int64, io.outputExtents());
    kernels::where(numbersOf(condition), strings.encode(io.input(1)).view(), strings.encode(io.input(2)).view(),
                   chosen.target());
    io.setOutput(0, strings.decode(chosen));
}

Dim Where::operations(const PortFacts& ports) const {
    return ports.output().count();
}

void Where::lower(Lowering& lowering) const {
    ValueId condition = lowering.cast(lowering.input(0), DType::Bool);
    if (picksRows && lowering.rank(condition) == 1)
        condition = lowering.extend(condition, lowering.rank(lowering.input(1)) - 1);
    if (picksRows || condition != lowering.input(0))
        lowering.setOutput(0, lowering.add(Where{}, {condition, lowering.input(1), lowering.input(2)}));
    else
        lowering.setOutput(0, overFewerAxes(makeOperator(*this), lowering));
}

}  // namespace graphstep
