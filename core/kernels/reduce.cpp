#include "core/kernels/reduce.h"

#include "core/kernels/chunks.h"
#include "core/kernels/threads.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace graphstep::kernels {
namespace {

/// Where sums and products are kept: signed integers wrap as unsigned ones do.
template <class T>
using Total = std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>;

/// Some of the input's axes, innermost first, as a way from a flat position among them to an offset.
struct AxisSubset {
    std::vector<std::pair<std::int64_t, std::int64_t>> extentsAndStrides;
    std::int64_t count = 1;

    void addOuter(std::int64_t extent, std::int64_t stride) {
        auto* last = extentsAndStrides.empty() ? nullptr : &extentsAndStrides.back();
        if (last && last->first * last->second == stride)
            last->first *= extent;
        else
            extentsAndStrides.emplace_back(extent, stride);
        count *= extent;
    }
    std::int64_t offsetOf(std::int64_t position) const {
        if (extentsAndStrides.size() == 1) return position * extentsAndStrides[0].second;
        std::int64_t offset = 0;
        for (const auto& [extent, stride] : extentsAndStrides) {
            offset += position % extent * stride;
            position /= extent;
        }
        return offset;
    }
};

/// The input as rows: the innermost axes, which are all kept or all reduced, and the rest.
struct ReductionPlan {
    ReductionPlan(const View& input, const Target& output) {
        std::int64_t stride = 1;
        bool inRow = true;
        for (int axis = input.rank() - 1; axis >= 0; --axis) {
            const bool isReduced = output.extents[axis] == 1;
            // With nothing to read, the other reduced axes are not counted through, however long they are.
            const std::int64_t extent = isReduced && input.count() == 0 ? 0 : input.extents[axis];
            if (extent == 1) continue;
            if (row == 1) rowIsReduced = isReduced;
            inRow = inRow && isReduced == rowIsReduced;
            if (inRow)
                row *= extent;
            else
                (isReduced ? reduced : kept).addOuter(extent, stride);
            stride *= extent;
        }
    }

    AxisSubset kept;
    AxisSubset reduced;
    std::int64_t row = 1;
    bool rowIsReduced = false;
};

template <class Sum, class T, class Lift, class Join>
[[gnu::flatten]] Sum foldRow(const T* row, std::int64_t count, Sum identity, Lift lift, Join join) {
    constexpr int width = std::is_same_v<T, float> ? 16 : 2;
    std::int64_t i = 0;
    Sum total = identity;
    if (count >= width) {
        std::array<Sum, width> lanes;
        lanes.fill(identity);
        for (; i + width <= count; i += width)
            for (int lane = 0; lane < width; ++lane) lanes[lane] = join(lanes[lane], lift(row[i + lane]));
        for (const Sum lane : lanes) total = join(total, lane);
    }
    for (; i < count; ++i) total = join(total, lift(row[i]));
    return total;
}

/// Calls `body(outer, first, count)` for pieces of at most a chunk of each of `outers` rows.
void forEachRowPiece(std::int64_t outers, std::int64_t row, std::int64_t costPerElement,
                     const std::function<void(std::int64_t, std::int64_t, std::int64_t)>& body) {
    const std::int64_t pieces = (row + chunkSize - 1) / chunkSize;
    const std::int64_t cost = std::max<std::int64_t>(std::min(row, chunkSize) * costPerElement, 1);
    parallelFor(outers * pieces, elementsPerTask / cost + 1, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t piece = begin; piece < end; ++piece) {
            const std::int64_t first = piece % pieces * chunkSize;
            body(piece / pieces, first, std::min(chunkSize, row - first));
        }
    });
}

/// Turns folded values into the reduction's results and stores them.
struct ReductionOutput {
    Reduction reduction;
    Target output;
    DType foldedType;
    std::int64_t terms;

    void store(void* folded, std::int64_t first, std::int64_t count) const {
        void* destination = elementAt(output.writable(), output.dtype, first);
        const bool integerMean = reduction == Reduction::Mean && isInteger(foldedType);
        if (integerMean && terms > 0) {
            auto* bits = static_cast<std::uint64_t*>(folded);
            for (std::int64_t i = 0; i < count; ++i)
                bits[i] = isSigned(foldedType) ? static_cast<std::int64_t>(bits[i]) / terms : bits[i] / terms;
        }
        if (integerMean ||
            (reduction != Reduction::Mean && reduction != Reduction::L2 && reduction != Reduction::LogSum))
            return convert(foldedType, folded, output.dtype, destination, count);
        std::array<double, chunkSize> reals;
        convert(foldedType, folded, DType::Float64, reals.data(), count);
        for (double& value : std::span(reals).first(count))
            value = reduction == Reduction::Mean ? value / static_cast<double>(terms)
                    : reduction == Reduction::L2 ? std::sqrt(value)
                                                 : std::log(value);
        convert(DType::Float64, reals.data(), output.dtype, destination, count);
    }
};

template <class T, class Sum, class Lift, class Join>
void foldAxes(const ReductionPlan& plan, const T* input, const ReductionOutput& results, Sum identity, Lift lift,
              Join join) {
    if (!plan.rowIsReduced) {
        forEachRowPiece(plan.kept.count, plan.row, plan.reduced.count,
                        [&](std::int64_t outer, std::int64_t first, std::int64_t count) {
                            std::array<Sum, chunkSize> sums;
                            std::fill_n(sums.begin(), count, identity);
                            const T* start = input + plan.kept.offsetOf(outer) + first;
                            for (std::int64_t r = 0; r < plan.reduced.count; ++r) {
                                const T* row = start + plan.reduced.offsetOf(r);
                                for (std::int64_t i = 0; i < count; ++i) sums[i] = join(sums[i], lift(row[i]));
                            }
                            results.store(sums.data(), outer * plan.row + first, count);
                        });
        return;
    }
    const std::int64_t grain = elementsPerTask / std::max<std::int64_t>(results.terms, 1) + 1;
    parallelFor(plan.kept.count, grain, [&](std::int64_t begin, std::int64_t end) {
        std::array<Sum, chunkSize> sums;
        for (; begin < end; begin += chunkSize) {
            const std::int64_t count = std::min(chunkSize, end - begin);
            for (std::int64_t i = 0; i < count; ++i) {
                const T* start = input + plan.kept.offsetOf(begin + i);
                sums[i] = identity;
                for (std::int64_t r = 0; r < plan.reduced.count; ++r)
                    sums[i] = join(sums[i], foldRow(start + plan.reduced.offsetOf(r), plan.row, identity, lift, join));
            }
            results.store(sums.data(), begin, count);
        }
    });
}

/// The value that every element of `type` is at most (or at least).
template <class T>
T rangeEnd(DType type, bool upper) {
    if constexpr (std::is_floating_point_v<T>) {
        return upper ? std::numeric_limits<T>::infinity() : -std::numeric_limits<T>::infinity();
    } else {
        const int bits = type == DType::Bool ? 1 : bitSize(type) - isSigned(type);
        const std::uint64_t largest = ~std::uint64_t{0} >> (64 - bits);
        return static_cast<T>(upper ? largest : isSigned(type) ? ~largest : 0);
    }
}

double logAddExp(double a, double b) {
    if (a == b) return a + std::log(2.0);
    return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

template <class T>
void reduceAs(Reduction reduction, const View& input, const Target& output) {
    const ReductionPlan plan(input, output);
    const auto fold = [&](DType foldedType, auto identity, auto lift, auto join) {
        foldAxes(plan, input.as<T>(), {reduction, output, foldedType, input.count() / output.count()}, identity, lift,
                 join);
    };
    const DType sumType = isFloat(input.dtype) ? DType::Float64 : input.dtype;
    const DType rangeType = isFloat(output.dtype) ? input.dtype : output.dtype;
    const auto widen = [](T x) { return static_cast<Total<T>>(x); };
    using enum Reduction;
    switch (reduction) {
    case Sum:
    case Mean:
    case LogSum: return fold(sumType, Total<T>{0}, widen, std::plus<>());
    case Product: return fold(sumType, Total<T>{1}, widen, std::multiplies<>());
    case L1: return fold(sumType, Total<T>{0}, [=](T x) { return x > 0 ? widen(x) : 0 - widen(x); }, std::plus<>());
    case L2:
    case SumSquare: return fold(sumType, Total<T>{0}, [=](T x) { return widen(x) * widen(x); }, std::plus<>());
    case Min:
        return fold(input.dtype, rangeEnd<T>(rangeType, true), std::identity(),
                    [](T a, T b) { return a < b || std::isnan(a) ? a : b; });
    case Max:
        return fold(input.dtype, rangeEnd<T>(rangeType, false), std::identity(),
                    [](T a, T b) { return a > b || std::isnan(a) ? a : b; });
    case LogSumExp:
        return fold(DType::Float64, rangeEnd<double>(DType::Float64, false), [](double x) { return x; }, &logAddExp);
    }
}

/// Calls `body(inputOffset, resultOffset, count)` for pieces of the positions after `axis`, under each position before
/// it.
void forEachLinePiece(const View& input, int axis, std::int64_t inner,
                      const std::function<void(std::int64_t, std::int64_t, std::int64_t)>& body) {
    if (input.count() == 0) return;
    const std::int64_t length = input.extents[axis];
    forEachRowPiece(input.count() / (length * inner), inner, length,
                    [&](std::int64_t outer, std::int64_t first, std::int64_t count) {
                        body(outer * length * inner + first, outer * inner + first, count);
                    });
}

std::int64_t strideOfAxis(const View& input, int axis) {
    return View{.extents = input.extents.subspan(axis + 1)}.count();
}

}  // namespace

void reduce(Reduction reduction, const View& input, const Target& output) {
    if (output.count() == 0) return;
    withComputeType(input.dtype, [&]<class T>(T) { reduceAs<T>(reduction, input, output); });
}

void argExtreme(bool largest, bool preferLast, const View& input, int axis, const Target& output) {
    const std::int64_t inner = strideOfAxis(input, axis);
    const std::int64_t length = input.extents[axis];
    withComputeType(input.dtype, [&]<class T>(T) {
        const auto beats = [=](T a, T b) { return (largest ? a > b : a < b) || (std::isnan(a) && !std::isnan(b)); };
        forEachLinePiece(input, axis, inner, [&](std::int64_t start, std::int64_t result, std::int64_t count) {
            const T* lines = input.as<T>() + start;
            std::int64_t* positions = output.as<std::int64_t>() + result;
            std::array<T, chunkSize> best;
            for (std::int64_t step = 0; step < length; ++step) {
                const std::int64_t position = preferLast ? length - 1 - step : step;
                for (std::int64_t i = 0; i < count; ++i) {
                    const T value = lines[position * inner + i];
                    if (step > 0 && !beats(value, best[i])) continue;
                    best[i] = value;
                    positions[i] = position;
                }
            }
        });
    });
}

void accumulate(const Accumulation& how, const View& input, int axis, const Target& output) {
    const std::int64_t inner = strideOfAxis(input, axis);
    const std::int64_t length = input.extents[axis];
    withComputeType(input.dtype, [&]<class T>(T) {
        forEachLinePiece(input, axis, inner, [&](std::int64_t start, std::int64_t, std::int64_t count) {
            std::array<Total<T>, chunkSize> totals;
            std::fill_n(totals.begin(), count, how.product ? 1 : 0);
            for (std::int64_t step = 0; step < length; ++step) {
                const std::int64_t row = start + (how.reverse ? length - 1 - step : step) * inner;
                for (std::int64_t i = 0; i < count; ++i) {
                    const Total<T> before = totals[i];
                    const auto value = static_cast<Total<T>>(input.as<T>()[row + i]);
                    totals[i] = how.product ? before * value : before + value;
                    output.as<T>()[row + i] = static_cast<T>(how.exclusive ? before : totals[i]);
                }
            }
        });
    });
}

}  // namespace graphstep::kernels
