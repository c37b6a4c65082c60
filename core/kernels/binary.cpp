#include "core/kernels/binary.h"

#include "core/kernels/chunks.h"
#include "core/kernels/unary.h"

#include <cmath>

namespace graphstep::kernels {
namespace {

template <class T, class Function>
[[gnu::flatten]] void zipChunk(const Chunk& chunk, Function function) {
    const T* a = chunk.input<T>(0);
    const T* b = chunk.input<T>(1);
    T* output = chunk.output<T>();
    const std::int64_t count = chunk.count;
    GRAPHSTEP_INDEPENDENT_ITERATIONS
    for (std::int64_t i = 0; i < count; ++i) output[i] = static_cast<T>(function(a[i], b[i]));
}

template <class T>
bool isNegative(T value) {
    if constexpr (std::is_signed_v<T>) return value < 0;
    return false;
}

/// The one divisor for which the processor's division can overflow.
template <class T>
bool isMinusOne(T value) {
    return std::is_signed_v<T> && value == static_cast<T>(-1);
}

template <class T>
T truncatedQuotient(T a, T b) {
    return b == 0 ? 0 : isMinusOne(b) ? static_cast<T>(-static_cast<std::uint64_t>(a)) : a / b;
}

template <class T>
T truncatedRemainder(T a, T b) {
    if constexpr (std::is_integral_v<T>)
        return b == 0 || isMinusOne(b) ? 0 : a % b;
    else
        return std::fmod(a, b);
}

template <class T>
bool roundedUp(T remainder, T divisor) {
    return remainder != 0 && isNegative(remainder) != isNegative(divisor);
}

template <class T>
T flooredRemainder(T a, T b) {
    const T remainder = truncatedRemainder(a, b);
    return roundedUp(remainder, b) ? remainder + b : remainder;
}

template <class T>
std::uint64_t integerPower(T base, T exponent) {
    if (isNegative(exponent)) return base == 1 || isMinusOne(base) ? (exponent % 2 == 0 ? 1 : base) : 0;
    std::uint64_t result = 1;
    for (std::uint64_t factor = base; exponent != 0; exponent /= 2, factor *= factor)
        if (exponent % 2 != 0) result *= factor;
    return result;
}

template <class T>
void integerArithmetic(BinaryFunction function, const Chunk& chunk) {
    const auto zip = [&](auto each) { zipChunk<T>(chunk, each); };
    using enum BinaryFunction;
    using Bits = std::uint64_t;
    const auto zipBits = [&](auto each) { zipChunk<Bits>(chunk, each); };
    switch (function) {
    case Add: return zipBits(std::plus<>());
    case Sub: return zipBits(std::minus<>());
    case Mul: return zipBits(std::multiplies<>());
    case BitwiseAnd: return zipBits(std::bit_and<>());
    case BitwiseOr: return zipBits(std::bit_or<>());
    case BitwiseXor: return zipBits(std::bit_xor<>());
    case Div: return zip([](T a, T b) { return truncatedQuotient(a, b); });
    case FloorDiv:
        return zip([](T a, T b) { return truncatedQuotient(a, b) - roundedUp(truncatedRemainder(a, b), b); });
    case Pow: return zip([](T a, T b) { return integerPower(a, b); });
    case SquaredDifference: return zipBits([](Bits a, Bits b) { return (a - b) * (a - b); });
    case PRelu: return zip([](T a, Bits b) -> Bits { return isNegative(a) ? a * b : a; });
    case ShiftLeft: return zipBits([](Bits a, Bits b) { return b < 64 ? a << b : 0; });
    default: return zip([](T a, Bits b) { return b < 64 ? a >> b : a >> 63 >> 1; });
    }
}

template <class T>
void realArithmetic(BinaryFunction function, const Chunk& chunk) {
    const auto zip = [&](auto each) { zipChunk<T>(chunk, each); };
    using enum BinaryFunction;
    switch (function) {
    case Add: return zip(std::plus<>());
    case Sub: return zip(std::minus<>());
    case Mul: return zip(std::multiplies<>());
    case Div: return zip(std::divides<>());
    case FloorDiv: return zip([](T a, T b) { return std::floor(a / b); });
    case Pow: return zip([](T a, T b) { return std::pow(a, b); });
    case SquaredDifference: return zip([](T a, T b) { return (a - b) * (a - b); });
    case PRelu: return zip([](T a, T b) { return a < 0 ? a * b : a; });
    case Atan2: return zip([](T a, T b) { return std::atan2(a, b); });
    case DivOrZero: return zip([](T a, T b) { return b == 0 ? 0 : a / b; });
    case MulOrZero: return zip([](T a, T b) { return b == 0 ? 0 : a * b; });
    default: return zip([](T a, T b) { return std::hypot(a, b); });
    }
}

template <class T>
void binaryChunk(BinaryFunction function, const Chunk& chunk) {
    const auto zip = [&](auto each) { zipChunk<T>(chunk, each); };
    using enum BinaryFunction;
    switch (function) {
    case Min: return zip([](T a, T b) { return a < b || std::isnan(a) ? a : b; });
    case Max: return zip([](T a, T b) { return a > b || std::isnan(a) ? a : b; });
    case FMod: return zip([](T a, T b) { return truncatedRemainder(a, b); });
    case Mod: return zip([](T a, T b) { return flooredRemainder(a, b); });
    case ModOrZero: return zip([](T a, T b) { return b == 0 ? 0 : flooredRemainder(a, b); });
    case Equal: return zip(std::equal_to<>());
    case NotEqual: return zip(std::not_equal_to<>());
    case Less: return zip(std::less<>());
    case LessOrEqual: return zip(std::less_equal<>());
    case Greater: return zip(std::greater<>());
    case GreaterOrEqual: return zip(std::greater_equal<>());
    case And: return zip(std::logical_and<>());
    case Or: return zip(std::logical_or<>());
    case Xor: return zip([](T a, T b) { return (a != 0) != (b != 0); });
    default:
        if constexpr (std::is_integral_v<T>)
            integerArithmetic<T>(function, chunk);
        else
            realArithmetic<T>(function, chunk);
    }
}

DType binaryComputeType(BinaryFunction function, DType a, DType b) {
    if (function >= BinaryFunction::BitwiseAnd && function <= BinaryFunction::ShiftRight)
        return isSigned(a) ? DType::Int64 : DType::UInt64;
    if (isFloat(a)) return b == DType::Float64 ? b : computeType(a);
    if (isFloat(b) || (function >= BinaryFunction::Hypot && function <= BinaryFunction::MulOrZero))
        return DType::Float64;
    // Truth values vectorize best as floats.
    return a == DType::Bool && b == DType::Bool ? DType::Float32 : computeType(a);
}

/// Squares and cubes fill normalizations and activations, and pow() is a hundred times slower.
bool raiseToSmallPower(const View& base, const View& exponent, const Target& output) {
    if (!isFloat(base.dtype) || computeType(base.dtype) != DType::Float32 || exponent.count() != 1) return false;
    double power = 0;
    convert(exponent.dtype, exponent.data, DType::Float64, &power, 1);
    if (power == 2) unary(UnaryFunction::Square, base, output);
    if (power == 3)
        forEachChunk({{base, DType::Float32}}, output, DType::Float32, [](const Chunk& chunk) {
            mapChunk(chunk.input<float>(0), chunk.output<float>(), chunk.count, [](float x) { return x * x * x; });
        });
    return power == 2 || power == 3;
}

template <class Word>
void selectWords(const Chunk& chunk) {
    const auto* condition = chunk.input<std::uint8_t>(0);
    const auto* whenTrue = chunk.input<Word>(1);
    const auto* whenFalse = chunk.input<Word>(2);
    auto* output = chunk.output<Word>();
    const std::int64_t count = chunk.count;
    GRAPHSTEP_INDEPENDENT_ITERATIONS
    for (std::int64_t i = 0; i < count; ++i) {
        const Word a = whenTrue[i];
        const Word b = whenFalse[i];
        output[i] = condition[i] != 0 ? a : b;
    }
}

struct ComplexWord {
    std::uint64_t real;
    std::uint64_t imaginary;
};

}  // namespace

void binary(BinaryFunction function, const View& a, const View& b, const Target& output) {
    if (function == BinaryFunction::Pow && raiseToSmallPower(a, b, output)) return;
    const DType type = binaryComputeType(function, a.dtype, b.dtype);
    forEachChunk({{a, type}, {b, type}}, output, type, [&](const Chunk& chunk) {
        withComputeType(type, [&]<class T>(T) { binaryChunk<T>(function, chunk); });
    });
}

void where(const View& condition, const View& whenTrue, const View& whenFalse, const Target& output) {
    const DType type = output.dtype;
    forEachChunk({{condition, DType::Bool}, {whenTrue, type}, {whenFalse, type}}, output, type,
                 [&](const Chunk& chunk) {
                     switch (byteSize(type)) {
                     case 1: return selectWords<std::uint8_t>(chunk);
                     case 2: return selectWords<std::uint16_t>(chunk);
                     case 4: return selectWords<std::uint32_t>(chunk);
                     case 8: return selectWords<std::uint64_t>(chunk);
                     default: return selectWords<ComplexWord>(chunk);
                     }
                 });
}

}  // namespace graphstep::kernels
