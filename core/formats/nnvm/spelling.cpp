#include "core/formats/nnvm/spelling.h"

#include "core/ops/index/gather.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/nn/window.h"
#include "core/ops/shape/slice.h"

namespace graphstep {
namespace {

constexpr std::int64_t openEnd = INT64_MAX;
constexpr std::int64_t openStart = INT64_MIN;

Ints parseTuple(const AttributeValue& value) {
    std::string text = textOf(value);
    std::erase_if(text, [](char letter) { return std::string_view("()[] ").find(letter) != std::string_view::npos; });
    Ints numbers = toIntegers(text);
    // Old files print negative elements as unsigned.
    for (std::int64_t& number : numbers)
        if (number > UINT32_MAX - UINT16_MAX && number <= UINT32_MAX) number = static_cast<std::int32_t>(number);
    return numbers;
}

template <class T>
T spelledAt(NodeReader& reader, const char* name, std::optional<T> fallback, T (*decode)(const AttributeValue&)) {
    const Location location = fallback ? attribute(name).optional() : attribute(name);
    const AttributeValue value = detail::spellingAt(reader, location);
    try {
        return value.index() == 0 ? std::move(*fallback) : decode(value);
    } catch (const Error& error) {
        detail::rethrowAt(location, error);
    }
}

}  // namespace

AttributeValue asAttributeText(const AttributeValue& value) {
    const bool hasText = !std::holds_alternative<Region>(value) && !std::holds_alternative<WeightPtr>(value);
    return hasText ? textOf(value) : value;
}

void checkNewSymbolNode(const Operator& op, const PortFacts& ports, const Source& source) {
    using enum DType;
    constexpr DType types[] = {Unknown, Float16, Float32, Float64, Int8, UInt8, Int32, Int64};
    for (const DType dtype : {ports.input(0).dtype, ports.output().dtype})
        if (std::ranges::count(types, dtype) == 0) throw Error("it does not take {}", nameOf(dtype));
    for (const Attribute& attribute : source.attributes)
        if (std::holds_alternative<WeightPtr>(attribute.value))
            throw Error("the attribute '{}' cannot be a tensor", attribute.name);
    // Outside NumPy mode a scalar is a list of one element.
    if (op.as<Gather>() && ports.input(1).rank() == 0) throw Error("its indices cannot be a scalar");
    if (const auto* pointwise = op.as<Elementwise>();
        pointwise && pointwise->function == BinaryFunction::PRelu && ports.input(1).rank() > 1)
        throw Error("its slopes are a list");
    if (const auto* clip = op.as<Clip>();
        clip && clip->min.literal() && clip->max.literal() && clip->min.literal().reals() > clip->max.literal().reals())
        throw Error("its bounds must not cross");
}

bool isDunder(std::string_view attribute) {
    return attribute.starts_with("__") && attribute.ends_with("__");
}

Codec<Ints> tupleCodec() {
    return {parseTuple, plainCodec<Ints>().encode};
}

Codec<Operand> tupleOperandCodec() {
    return {[](const AttributeValue& value) { return Operand(parseTuple(value)); }, plainCodec<Operand>().encode};
}

Ints tupleAt(NodeReader& reader, const char* name) {
    return spelledAt<Ints>(reader, name, Ints(), parseTuple);
}

std::int64_t integerAt(NodeReader& reader, const char* name, std::optional<std::int64_t> fallback) {
    return spelledAt(reader, name, fallback, toInteger);
}

double realAt(NodeReader& reader, const char* name, std::optional<double> fallback) {
    return spelledAt(reader, name, fallback, toReal);
}

bool flagAt(NodeReader& reader, const char* name, bool fallback) {
    return spelledAt<bool>(reader, name, fallback, toBool);
}

std::string wordAt(NodeReader& reader, const char* name, const char* fallback) {
    return spelledAt<std::string>(reader, name, fallback, textOf);
}

std::function<bool(NodeReader&)> flagIs(const char* name, bool wanted, bool fallback) {
    return [=](NodeReader& reader) { return flagAt(reader, name, fallback) == wanted; };
}

PortSpec weightPort(const char* name) {
    return PortSpec(name).as(PortSpec::Role::Weight);
}

PortSpec hiddenPort(const char* name) {
    return PortSpec(name).as(PortSpec::Role::Hidden);
}

PortList layerPorts(bool biased) {
    std::vector<PortSpec> ports{"data", weightPort("weight")};
    if (biased) ports.push_back(weightPort("bias"));
    return ports;
}

PortList batchNormPorts() {
    return {{"data", weightPort("gamma"), weightPort("beta"), PortSpec("moving_mean").as(PortSpec::Role::Auxiliary),
             PortSpec("moving_var").as(PortSpec::Role::Auxiliary)}};
}

PortList batchNormResults() {
    return {{"output", hiddenPort("mean"), hiddenPort("var")}};
}

void writeSymmetricPads(const SlidingWindow& window, Source& source, const char* name) {
    const std::ptrdiff_t axes = std::ssize(window.size);
    if (axes == 0) throw Error("the size of its window is not known");
    if (std::ssize(window.pads) <= axes) return;
    const Ints starts(window.pads.begin(), window.pads.begin() + axes);
    if (starts != Ints(window.pads.begin() + axes, window.pads.end()))
        throw Error("it pads both ends of an axis alike");
    source.set(name, starts);
}

void readSliceBounds(NodeReader& reader, Slice& slice, const char* stepName) {
    const Strings begins = spelledAt<Strings>(reader, "begin", {}, toTexts);
    const Strings ends = spelledAt<Strings>(reader, "end", {}, toTexts);
    const Strings steps = spelledAt<Strings>(reader, stepName, Strings(), toTexts);
    const auto item = [](const Strings& list, std::size_t axis, std::int64_t open) {
        return axis >= list.size() || list[axis] == "None" ? open : toInteger(list[axis]);
    };
    // Only the axes that are cut are kept, so that the meaning has one form whichever way it is spelled.
    Ints axes;
    Ints from;
    Ints to;
    Ints by;
    for (std::size_t axis = std::max({begins.size(), ends.size(), steps.size(), std::size_t{1}}); axis-- > 0;) {
        const std::int64_t step = item(steps, axis, 1);
        const std::int64_t begin = item(begins, axis, step < 0 ? openEnd : 0);
        const std::int64_t end = item(ends, axis, step < 0 ? openStart : openEnd);
        if (step == 1 && begin == 0 && end == openEnd && (axis > 0 || !axes.empty())) continue;
        axes.push_back(static_cast<std::int64_t>(axis));
        from.push_back(begin);
        to.push_back(end);
        by.push_back(step);
    }
    slice = {Operand(from), Operand(to), Operand(axes), Operand(by)};
}

void writeSliceBounds(const Slice& slice, Spelling& spelling, const char* stepName) {
    if (!slice.axes.literal() || !slice.steps.literal()) throw Error("its axes and steps are not known");
    const Ints axes = slice.axes.literal().integers();
    if (axes.empty() || std::ranges::min(axes) < 0 || std::ranges::max(axes) >= maxRank)
        throw Error("its axes cannot be listed");
    const auto write = [&](const char* name, const Operand& operand, const char* whole) {
        Strings items(std::ranges::max(axes) + 1, whole);
        const Ints numbers = operand.literal().integers();
        for (std::size_t index = 0; index < axes.size(); ++index) {
            const bool open = numbers.at(index) == openEnd || numbers[index] == openStart;
            items[axes[index]] = open ? "None" : std::to_string(numbers[index]);
        }
        spelling.source.set(name, items);
    };
    write("begin", slice.starts, "0");
    write("end", slice.ends, "None");
    write(stepName, slice.steps, "1");
}

}  // namespace graphstep
