// How parameters of the plain types are spelled.

#include "core/formats/binding/binding.h"

namespace graphstep {
namespace {

template <class T>
constexpr bool isOptional = false;
template <class T>
constexpr bool isOptional<std::optional<T>> = true;

template <class T>
T decodePlain(const AttributeValue& value) {
    if constexpr (isOptional<T>) {
        return decodePlain<typename T::value_type>(value);
    } else if constexpr (std::is_same_v<T, bool>) {
        return toBool(value);
    } else if constexpr (std::is_integral_v<T>) {
        if (!std::in_range<T>(toInteger(value))) throw Error("{} is out of range", textOf(value));
        return static_cast<T>(toInteger(value));
    } else if constexpr (std::is_floating_point_v<T>) {
        return static_cast<T>(toReal(value));
    } else if constexpr (std::is_same_v<T, std::string>) {
        return toText(value);
    } else if constexpr (std::is_same_v<T, Ints>) {
        return toIntegers(value);
    } else if constexpr (std::is_same_v<T, Reals>) {
        return toReals(value);
    } else if constexpr (std::is_same_v<T, Strings>) {
        return toTexts(value);
    } else if constexpr (std::is_same_v<T, Axis>) {
        return Axis(toInteger(value));
    } else if constexpr (std::is_same_v<T, Layout>) {
        return Layout(toText(value));
    } else if constexpr (std::is_same_v<T, Operand> || std::is_same_v<T, Tensor>) {
        return T(toTensor(value));
    } else {
        if (const auto* same = std::get_if<T>(&value)) return *same;
        if constexpr (std::is_same_v<T, WeightPtr>) return Weight::holding(toTensor(value));
        if constexpr (std::is_same_v<T, DType>)
            if (const auto dtype = dtypeNamed(textOf(value))) return *dtype;
        throw Error("expected {}, not '{}'", std::is_same_v<T, DType> ? "an element type" : "a graph", textOf(value));
    }
}

AttributeValue encodeTensor(const Tensor& tensor) {
    if (!tensor) return {};
    if (tensor.dtype() == DType::Int64 && tensor.rank() == 0) return tensor.integers().front();
    if (tensor.dtype() == DType::Int64 && tensor.rank() == 1) return tensor.integers();
    if (tensor.dtype() == DType::Float64 && tensor.rank() == 0) return tensor.reals().front();
    if (tensor.dtype() == DType::Float64 && tensor.rank() == 1) return tensor.reals();
    return Weight::holding(tensor);
}

template <class T>
AttributeValue encodePlain(const T& value) {
    if constexpr (isOptional<T>) {
        return value ? encodePlain(*value) : AttributeValue();
    } else if constexpr (std::is_same_v<T, int>) {
        return std::int64_t{value};
    } else if constexpr (std::is_same_v<T, float>) {
        return double{value};
    } else if constexpr (std::is_same_v<T, Axis>) {
        return value.value();
    } else if constexpr (std::is_same_v<T, Layout>) {
        return value.defined() ? value.text() : AttributeValue();
    } else if constexpr (std::is_same_v<T, Operand>) {
        if (value.present() && !value.literal()) throw Error("a computed parameter cannot be written");
        return encodeTensor(value.literal());
    } else if constexpr (std::is_same_v<T, Tensor>) {
        return encodeTensor(value);
    } else {
        return value;
    }
}

}  // namespace

template <class T>
Codec<T> plainCodec() {
    return {decodePlain<T>, encodePlain<T>};
}

template <class T>
Binding::Field detail::makePlainField(std::ptrdiff_t offset, const Location& location) {
    return makeField(offset, location, plainCodec<T>());
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define GRAPHSTEP_PLAIN_TYPE(T)                                                                                        \
    template Codec<T> plainCodec<T>();                                                                                 \
    template Binding::Field detail::makePlainField<T>(std::ptrdiff_t, const Location&)
// NOLINTEND(bugprone-macro-parentheses)

GRAPHSTEP_PLAIN_TYPE(bool);
GRAPHSTEP_PLAIN_TYPE(int);
GRAPHSTEP_PLAIN_TYPE(std::int64_t);
GRAPHSTEP_PLAIN_TYPE(float);
GRAPHSTEP_PLAIN_TYPE(double);
GRAPHSTEP_PLAIN_TYPE(std::string);
GRAPHSTEP_PLAIN_TYPE(Ints);
GRAPHSTEP_PLAIN_TYPE(Reals);
GRAPHSTEP_PLAIN_TYPE(Strings);
GRAPHSTEP_PLAIN_TYPE(Axis);
GRAPHSTEP_PLAIN_TYPE(Layout);
GRAPHSTEP_PLAIN_TYPE(DType);
GRAPHSTEP_PLAIN_TYPE(Operand);
GRAPHSTEP_PLAIN_TYPE(Tensor);
GRAPHSTEP_PLAIN_TYPE(WeightPtr);
GRAPHSTEP_PLAIN_TYPE(Region);
GRAPHSTEP_PLAIN_TYPE(std::optional<std::int64_t>);
GRAPHSTEP_PLAIN_TYPE(std::optional<float>);
GRAPHSTEP_PLAIN_TYPE(std::optional<double>);
GRAPHSTEP_PLAIN_TYPE(std::optional<Axis>);

}  // namespace graphstep
