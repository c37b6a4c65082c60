#include "core/kernels/normalization.h"

#include "core/kernels/packet.h"
#include "core/kernels/scratch.h"
#include "core/kernels/threads.h"

#include <cmath>

namespace graphstep::kernels {
namespace {

template <class T>
using LineArray = Eigen::Array<T, Eigen::Dynamic, 1>;
template <class T>
using LineIn = Eigen::Map<const LineArray<T>>;
template <class T>
using LineOut = Eigen::Map<LineArray<T>>;

/// Calls `body(index, from, to)` on each line along the middle axis, through a copy when lines are not contiguous.
template <class T>
void forEachLine(const View& input, const Target& output,
                 const std::function<void(std::int64_t, const LineIn<T>&, LineOut<T>)>& body) {
    const std::int64_t extent = input.extents[1];
    const std::int64_t inner = input.extents[2];
    if (extent == 0) return;
    parallelFor(input.extents[0] * inner, grainFor(extent * 2), [&](std::int64_t begin, std::int64_t end) {
        const Scratch<T> copies(inner == 1 ? 0 : 2 * extent);
        T* const line = copies.data();
        for (std::int64_t index = begin; index < end; ++index) {
            const std::int64_t offset = index / inner * extent * inner + index % inner;
            const T* from = input.as<T>() + offset;
            T* to = output.as<T>() + offset;
            if (inner == 1) {
                body(index, {from, extent}, {to, extent});
                continue;
            }
            for (std::int64_t i = 0; i < extent; ++i) line[i] = from[i * inner];
            body(index, {line, extent}, {line + extent, extent});
            for (std::int64_t i = 0; i < extent; ++i) to[i * inner] = line[extent + i];
        }
    });
}

/// Sums in pieces, so that rounding does not grow with the length of a line.
template <class Expression>
double piecewiseSum(const Expression& terms) {
    constexpr Eigen::Index piece = 1024;
    double sum = 0;
    for (Eigen::Index first = 0; first < terms.size(); first += piece)
        sum += terms.segment(first, std::min(piece, terms.size() - first)).sum();
    return sum;
}

/// Eigen's vector exp stops at the smallest normal number, but a masked element must weigh exactly nothing.
template <class T>
void exponentiate(const LineIn<T>& from, T shift, LineOut<T> to) {
    const T vanishing = std::log(std::numeric_limits<T>::min());
    Eigen::Index i = 0;
    for (; i + lanesOf<T> <= from.size(); i += lanesOf<T>) {
        const Packet<T> power = simd::psub(loadPacket(from.data() + i), splat(shift));
        const Packet<T> vanishes = simd::pcmp_lt(power, splat(vanishing));
        simd::pstoreu(to.data() + i, simd::pandnot(simd::pexp(simd::pandnot(power, vanishes)), vanishes));
    }
    for (; i < from.size(); ++i) to[i] = std::exp(from[i] - shift);
}

template <class T>
void softmaxLine(SoftmaxKind kind, const LineIn<T>& from, LineOut<T> to) {
    if (kind == SoftmaxKind::Hard) {
        const auto largest = std::max_element(from.data(), from.data() + from.size()) - from.data();
        to.setZero();
        to[largest] = 1;
        return;
    }
    const T largest = from.maxCoeff();
    if (kind == SoftmaxKind::Plain) {
        exponentiate(from, largest, to);
        to *= T(1 / piecewiseSum(to));
        return;
    }
    LineArray<T> powers(from.size());
    exponentiate(from, largest, {powers.data(), powers.size()});
    to = from - largest - T(std::log(piecewiseSum(powers)));
}

}  // namespace

void scaleChannels(const View& input, const View& mean, const View& scale, const View& bias, const Target& output) {
    if (input.count() == 0) return;
    withReal(input, [&]<class T>(T) {
        const std::int64_t extent = input.extents[1];
        const std::int64_t inner = input.extents[2];
        const auto filled = [&](const View& values, T absent) {
            return values.present() ? std::vector<T>(values.as<T>(), values.as<T>() + extent)
                                    : std::vector<T>(extent, absent);
        };
        const std::vector<T> means = filled(mean, 0), scales = filled(scale, 1), biases = filled(bias, 0);
        const std::int64_t length = inner == 1 ? extent : inner;
        parallelFor(input.count() / length, grainFor(length), [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t row = begin; row < end; ++row) {
                const LineIn<T> from(input.as<T>() + row * length, length);
                LineOut<T> to(output.as<T>() + row * length, length);
                if (inner == 1)
                    to = (from - LineIn<T>(means.data(), extent)) * LineIn<T>(scales.data(), extent) +
                         LineIn<T>(biases.data(), extent);
                else
                    to = (from - means[row % extent]) * scales[row % extent] + biases[row % extent];
            }
        });
    });
}

void standardize(const View& input, const StandardizeOptions& options, const Target& output) {
    withReal(input, [&]<class T>(T) {
        for (const Target& statistic : {options.mean, options.variance})
            if (statistic.present()) std::fill_n(statistic.as<T>(), statistic.count(), std::nan(""));
        forEachLine<T>(input, output, [&](std::int64_t index, const LineIn<T>& from, LineOut<T> to) {
            const T mean = options.centers ? T(piecewiseSum(from) / double(from.size())) : T{};
            const double variance = piecewiseSum((from - mean).square()) / double(from.size());
            const double deviation = options.epsilonOutsideRoot ? std::sqrt(variance) + options.epsilon
                                                                : std::sqrt(variance + options.epsilon);
            to = (from - mean) * T(1 / deviation);
            if (options.scale.present()) to *= LineIn<T>(options.scale.as<T>(), to.size());
            if (options.bias.present()) to += LineIn<T>(options.bias.as<T>(), to.size());
            if (options.mean.present()) options.mean.as<T>()[index] = mean;
            if (options.variance.present()) options.variance.as<T>()[index] = T(variance);
        });
    });
}

void divideByNorm(const View& input, double power, double epsilon, const Target& output, double leastNorm) {
    withReal(input, [&]<class T>(T) {
        forEachLine<T>(input, output, [&](std::int64_t, const LineIn<T>& from, LineOut<T> to) {
            double sum = epsilon;
            for (const double value : from) sum += power == 2 ? value * value : std::pow(std::abs(value), power);
            const double norm = std::max(std::pow(sum, 1 / power), leastNorm);
            for (Eigen::Index i = 0; i < from.size(); ++i) to[i] = norm == 0 ? T{} : T(from[i] / norm);
        });
    });
}

void localResponse(const View& input, const LocalResponseOptions& options, const Target& output) {
    withReal(input, [&]<class T>(T) {
        forEachLine<T>(input, output, [&](std::int64_t, const LineIn<T>& from, LineOut<T> to) {
            for (std::int64_t c = 0; c < from.size(); ++c) {
                const std::int64_t last = c + std::min<std::int64_t>(options.after, from.size() - 1 - c);
                T squares = 0;
                for (std::int64_t i = c - std::min(c, options.before); i <= last; ++i) squares += from[i] * from[i];
                to[c] = from[c] / std::pow(T(options.bias + options.scale * squares), T(options.power));
            }
        });
    });
}

void softmax(const View& input, SoftmaxKind kind, const Target& output) {
    withReal(input, [&]<class T>(T) {
        forEachLine<T>(input, output,
                       [&](std::int64_t, const LineIn<T>& from, const LineOut<T>& to) { softmaxLine(kind, from, to); });
    });
}

}  // namespace graphstep::kernels
