#include "core/ops/math/cast.h"

#include "core/base/number_text.h"
#include "core/ops/element_arithmetic.h"
#include "core/ops/lowering.h"
#include "core/ops/number_limits.h"
#include "core/ops/pointwise.h"

#include <cmath>

namespace graphstep {
namespace {

Size sizeHeldAs(DType type, const Size& size) {
    if (type == DType::Bool) return appliedToSizes(kernels::BinaryFunction::NotEqual, size, 0);
    const bool wraps = type == DType::Int32 && !std::in_range<std::int32_t>(size.constant().value_or(0));
    return wraps ? Size() : size;
}

void followCastContents(Inference& facts) {
    constexpr std::string_view reason = "the element keeps its value";
    const Port input = facts.input(0);
    const Port output = facts.output();
    if (!input.fact().contents || !facts.followsContents(output)) return;
    if (holdsSizes(input.dtype()) && holdsSizes(output.dtype())) {
        Sizes sizes = *input.integers();
        for (Size& size : sizes) size = input.dtype() == output.dtype() ? size : sizeHeldAs(output.dtype(), size);
        return facts.setContents(output, sizes, reason);
    }
    if (input.fact().exact()) return;  // The kernel will say.
    const FloatArithmetic arithmetic(facts, output.dtype());
    std::vector<Element> elements = *input.elements();
    for (Element& element : elements) {
        if (!holdsSizes(output.dtype()))
            element = arithmetic.fitted(element);
        else if (output.dtype() == DType::Bool)
            element = {sizeHeldAs(DType::Bool, element.numerator).dim()};
        else
            element = {
                sizeHeldAs(output.dtype(), arithmetic.applied(kernels::UnaryFunction::Trunc, element).numerator).dim()};
    }
    facts.setContents(output, elements, isFloat(output.dtype()) ? reason : "the element is rounded toward zero");
}

Tensor parsedStrings(const Tensor& strings, DType type) {
    Reals reals;
    Ints integers;
    for (const std::string& text : strings.strings()) {
        const auto real = numberSpelled<double>(text);
        if (!real) throw Error("the string '{}' is not a number", text.substr(0, 40));
        reals.push_back(*real);
        if (const auto integer = numberSpelled<std::int64_t>(text)) integers.push_back(*integer);
    }
    return isInteger(type) && integers.size() == reals.size() ? Tensor::of(strings.extents(), integers)
                                                              : Tensor::of(strings.extents(), reals);
}

Tensor clampedToRangeOf(DType type, const Tensor& floats) {
    const double lowest = lowestFinite(type);
    const double largest = largestFinite(type);
    Tensor clamped = Tensor::allocate(DType::Float64, floats.extents());
    kernels::cast(floats.view(), clamped.target());
    for (double& number : clamped.writable<double>()) number = number < largest ? std::max(number, lowest) : largest;
    return clamped;
}

Tensor printedNumbers(const Tensor& numbers) {
    std::vector<std::string> strings;
    if (isFloat(numbers.dtype())) {
        for (const double value : numbers.reals()) {
            if (!std::isfinite(value))
                strings.emplace_back(std::isnan(value) ? "NaN" : value > 0 ? "INF" : "-INF");
            else if (numbers.dtype() == DType::Float64)
                strings.push_back(fmt::format("{}", value));
            else
                strings.push_back(fmt::format("{}", static_cast<float>(value)));
        }
    } else {
        for (const std::int64_t value : numbers.integers())
            strings.push_back(numbers.dtype() == DType::UInt64 ? std::to_string(static_cast<std::uint64_t>(value))
                                                               : std::to_string(value));
    }
    return Tensor::ofStrings(numbers.extents(), std::move(strings));
}

}  // namespace

void Cast::infer(Inference& facts) const {
    const Port input = facts.input(0);
    if (to == DType::Unknown)
        facts.sameType({facts.input(1), facts.output()}, "it converts to the type of its second input");
    else
        facts.setType(facts.output(), to, "it converts to this type");
    facts.sameShape({input, facts.output()}, elementByElement);
    if (!reinterprets)
        followCastContents(facts);
    else if (input.dtype() != DType::Unknown && (bitSize(input.dtype()) != bitSize(to) || bitSize(to) == 0))
        throw Error("the bits of {} cannot be read as {}, which has another width", nameOf(input.dtype()), nameOf(to));
}

LayoutAnswer Cast::under(const LayoutQuestion& question) const {
    return question.dataFollows(makeOperator(*this), worksOnEachElement);
}

OperatorPtr Cast::canonical(const PortFacts& ports) const {
    Cast op = *this;
    if (isInteger(ports.input(0).dtype) || isFloat(to)) op.clampsToIntegers = false;
    if (to != DType::Unknown && !(isFloat(to) && byteSize(to) == 1)) op.saturate = true;
    return makeOperator(op);
}

void Cast::run(Execution& io) const {
    Tensor input = io.input(0);
    const DType type = io.outputType();
    if (input.dtype() == type) return io.setOutput(0, input);
    if (reinterprets) {
        if (bitSize(type) < 8) throw Error("it does not support types narrower than a byte");
        if (type == DType::Bool)
            return io.setOutput(0, compute(Cast{.to = DType::UInt8, .reinterprets = true}, {input}).cast(type));
        std::ranges::copy(input.bytes(), io.output().writableBytes().begin());
        return;
    }
    if (type == DType::String) return io.setOutput(0, printedNumbers(input));
    if (input.dtype() == DType::String) input = parsedStrings(input, type);
    if (!kernels::canCast(input.dtype(), type))
        throw Error("cannot convert {} to {}", nameOf(input.dtype()), nameOf(type));
    if (clampsToIntegers && isFloat(input.dtype()) && isInteger(type)) input = clampedToRangeOf(type, input);
    kernels::cast(numbersOf(input), io.output().target(), {saturate, rounding});
}

std::string Cast::summary(const PortFacts& ports) const {
    const DType type = to == DType::Unknown ? ports.output().dtype : to;
    return type == DType::Unknown ? "" : std::string(nameOf(type));
}

void Cast::lower(Lowering& lowering) const {
    const ValueId data = lowering.input(0);
    const DType type = lowering.ports().output().dtype;
    if (type == DType::Unknown) return;
    if (type == lowering.dtype(data)) return lowering.setOutput(0, data);
    if (reinterprets || (isFloat(type) && byteSize(type) == 1)) return;
    const bool clamps = lowering.offer() ? clampsToIntegers : !clampsToIntegers;
    if (clamps != clampsToIntegers && isFloat(lowering.dtype(data)) && isInteger(type))
        lowering.differsWhere("a float is beyond the range of the integer that it is cast to");
    lowering.setOutput(0, lowering.spell(Cast{.to = type, .clampsToIntegers = clamps}, {data}));
}

}  // namespace graphstep
