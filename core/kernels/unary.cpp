#include "core/kernels/unary.h"

#include "core/kernels/chunks.h"
#include "core/kernels/fast_math.h"

#include <numbers>

namespace graphstep::kernels {
namespace {

/// Whether integers are computed as integers. Otherwise they pass through double.
bool isExactOnIntegers(UnaryFunction function) {
    return function <= UnaryFunction::IsFinite;
}

template <class T>
void integerChunk(UnaryFunction function, const Chunk& chunk) {
    const auto map = [&](auto each) { mapChunk(chunk.input<T>(0), chunk.output<T>(), chunk.count, each); };
    using enum UnaryFunction;
    using Wrapping = std::uint64_t;
    switch (function) {
    case Abs: return map([](T x) -> Wrapping { return x > 0 ? x : -static_cast<Wrapping>(x); });
    case Neg: return map([](Wrapping x) { return -x; });
    case Sign: return map([](T x) { return x > 0 ? 1 : x == 0 ? 0 : -1; });
    case Square: return map([](Wrapping x) { return x * x; });
    case Relu: return map([](T x) { return x > 0 ? x : 0; });
    case Not: return map([](T x) { return x == 0; });
    case BitwiseNot: return map([](T x) { return ~x; });
    case IsNaN:
    case IsInf: return map([](T) { return false; });
    case IsFinite: return map([](T) { return true; });
    default: return map([](T x) { return x; });
    }
}

template <class T>
using RealFunction = T (*)(T);

template <class T>
T softplus(T x) {
    return (x > 0 ? x : 0) + std::log1p(std::exp(-std::abs(x)));
}

/// The functions that are a call into the C library for each element anyway.
template <class T>
RealFunction<T> libraryFunction(UnaryFunction function) {
    using enum UnaryFunction;
    switch (function) {
    case RoundAway: return [](T x) { return std::round(x); };
    case RoundDown: return [](T x) { return x - std::floor(x) <= T(0.5) ? std::floor(x) : std::ceil(x); };
    case Cbrt: return [](T x) { return std::cbrt(x); };
    case Rcbrt: return [](T x) { return 1 / std::cbrt(x); };
    case Expm1: return [](T x) { return std::expm1(x); };
    case Log: return [](T x) { return std::log(x); };
    case Log2: return [](T x) { return std::log2(x); };
    case Log10: return [](T x) { return std::log10(x); };
    case Log1p: return [](T x) { return std::log1p(x); };
    case Sin: return [](T x) { return std::sin(x); };
    case Cos: return [](T x) { return std::cos(x); };
    case Tan: return [](T x) { return std::tan(x); };
    case Asin: return [](T x) { return std::asin(x); };
    case Acos: return [](T x) { return std::acos(x); };
    case Atan: return [](T x) { return std::atan(x); };
    case Sinh: return [](T x) { return std::sinh(x); };
    case Cosh: return [](T x) { return std::cosh(x); };
    case Asinh: return [](T x) { return std::asinh(x); };
    case Acosh: return [](T x) { return std::acosh(x); };
    case Atanh: return [](T x) { return std::atanh(x); };
    case Erfc: return [](T x) { return std::erfc(x); };
    case Gamma: return [](T x) { return std::tgamma(x); };
    case LogGamma:
        return [](T x) {
            int sign = 0;  // std::lgamma keeps it in a global, which threads would share.
            return static_cast<T>(::lgamma_r(x, &sign));
        };
    case Softplus: return softplus<T>;
    case LogSigmoid: return [](T x) { return -softplus(-x); };
    default: return [](T x) { return x; };
    }
}

/// exp(x) - 1 without the cancellation near zero.
float expMinusOne(float x) {
    const float series = x * fast::polynomial(x, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F);
    const float direct = fast::exp(x) - 1;
    return std::abs(x) < 0.125F ? series : direct;
}
double expMinusOne(double x) {
    return std::expm1(x);
}

template <class T>
T mish(T x) {
    // tanh(log(1 + e)) as a ratio in e = exp(x), which is 1 long before e overflows.
    const T e = fast::exp(x > 30 ? 30 : x);
    const T n = e * (e + 2);
    return x * (n / (n + 2));
}

template <class T>
void realChunk(UnaryFunction function, const Chunk& chunk, T alpha, T beta) {
    const auto map = [&](auto each) { mapChunk(chunk.input<T>(0), chunk.output<T>(), chunk.count, each); };
    constexpr T infinity = std::numeric_limits<T>::infinity();
    constexpr T half = 0.5;
    constexpr T rootHalf = std::numbers::sqrt2 / 2;
    constexpr T rootTwoOverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    using enum UnaryFunction;
    switch (function) {
    case Abs: return map([](T x) { return std::abs(x); });
    case Neg: return map([](T x) { return -x; });
    case Sign: return map([](T x) { return x > 0 ? 1 : x < 0 ? -1 : x; });
    case Square: return map([](T x) { return x * x; });
    case Ceil: return map([](T x) { return std::ceil(x); });
    case Floor: return map([](T x) { return std::floor(x); });
    case Trunc: return map([](T x) { return std::trunc(x); });
    case Round: return map([](T x) { return std::nearbyint(x); });
    case Relu: return map([](T x) { return x < 0 ? 0 : x; });
    case Not: return map([](T x) -> T { return x == 0 ? 1 : 0; });
    case IsNaN: return map([](T x) -> T { return std::isnan(x) ? 1 : 0; });
    case IsInf: return map([=](T x) { return x == infinity ? T(alpha != 0) : x == -infinity ? T(beta != 0) : 0; });
    case IsFinite: return map([](T x) -> T { return std::abs(x) < infinity ? 1 : 0; });
    case Clip: return map([=](T x) { return fast::clamp(x, alpha, beta); });
    case Reciprocal: return map([](T x) { return 1 / x; });
    case Sqrt: return map([](T x) { return std::sqrt(x); });
    case Rsqrt: return map([](T x) { return 1 / std::sqrt(x); });
    case Exp: return map([](T x) { return fast::exp(x); });
    case Tanh: return map([](T x) { return fast::tanh(x); });
    case Erf: return map([](T x) { return fast::erf(x); });
    case Affine: return map([=](T x) { return alpha * x + beta; });
    case Sigmoid: return map([](T x) { return fast::sigmoid(x); });
    case HardSigmoid: return map([=](T x) { return fast::clamp<T>(alpha * x + beta, 0, 1); });
    case HardSwish: return map([](T x) { return x * fast::clamp<T>(x * (T(1) / 6) + half, 0, 1); });
    case Swish: return map([=](T x) { return x * fast::sigmoid(alpha * x); });
    case Softsign: return map([](T x) { return x / (1 + std::abs(x)); });
    case Mish: return map([](T x) { return mish(x); });
    case Gelu: return map([](T x) { return half * x * (1 + fast::erf(x * rootHalf)); });
    case GeluTanh:
        return map([](T x) { return half * x * (1 + fast::tanh(rootTwoOverPi * x * (1 + T(0.044715) * x * x))); });
    case LeakyRelu: return map([=](T x) { return x < 0 ? alpha * x : x; });
    case ThresholdedRelu: return map([=](T x) { return x > alpha ? x : 0; });
    case Elu:
    case Selu:
    case Celu: {
        const T outer = function == Selu ? beta : 1;
        const T inner = function == Celu ? 1 / alpha : 1;
        return map([=](T x) {
            const T negative = alpha * expMinusOne(inner * x);
            return outer * (x < 0 ? negative : x);
        });
    }
    case Shrink: return map([=](T x) { return x < -alpha ? x + beta : x > alpha ? x - beta : 0; });
    case ScaledTanh: return map([=](T x) { return alpha * fast::tanh(beta * x); });
    default: return map(libraryFunction<T>(function));
    }
}

}  // namespace

void unary(UnaryFunction function, const View& input, const Target& output, double alpha, double beta) {
    const DType type = computeType(isFloat(input.dtype) || isExactOnIntegers(function) ? input.dtype : DType::Float64);
    forEachChunk({{input, type}}, output, type, [&](const Chunk& chunk) {
        withComputeType(type, [&]<class T>(T) {
            if constexpr (std::is_integral_v<T>)
                integerChunk<T>(function, chunk);
            else
                realChunk<T>(function, chunk, alpha, beta);
        });
    });
}

}  // namespace graphstep::kernels
