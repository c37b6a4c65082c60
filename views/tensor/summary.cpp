#include "views/tensor/summary.h"

#include "core/kernels/cast.h"

#include <cmath>

namespace graphstep {
namespace {

constexpr std::size_t histogramBins = 48;
constexpr std::size_t largestKept = 100;
constexpr std::int64_t scanChunk = 1 << 14;

/// Elements with their offsets: the larger first, and of equal ones the earlier.
bool ranksBefore(const std::pair<double, std::int64_t>& a, const std::pair<double, std::int64_t>& b) {
    return a.first != b.first ? a.first > b.first : a.second < b.second;
}

void findLandmarks(TensorSummary& summary, const Progress& progress) {
    const Tensor& tensor = summary.tensor;
    std::vector<std::pair<double, std::int64_t>> best;
    double threshold = -HUGE_VAL;
    // Trimming only now and then keeps this linear, even for elements that only rise.
    const auto trim = [&] {
        if (best.size() < largestKept) return;
        std::ranges::nth_element(best, best.begin() + largestKept - 1, ranksBefore);
        best.resize(largestKept);
        threshold = best.back().first;
    };
    Reals chunk(scanChunk);
    for (std::int64_t start = 0; start < tensor.count(); start += scanChunk) {
        progress.checkpoint();
        const std::int64_t size = std::min(scanChunk, tensor.count() - start);
        const kernels::View part{tensor.dtype(), {&size, 1}, tensor.bytes().data() + start * byteSize(tensor.dtype())};
        const kernels::Statistics seen = kernels::statistics(part);
        const bool hasNews = seen.max > threshold || (seen.nans > 0 && !summary.firstNan) ||
                             (seen.infinities() > 0 && !summary.firstInfinity);
        if (!hasNews) continue;
        kernels::convert(part.dtype, part.data, DType::Float64, chunk.data(), size);
        for (std::int64_t index = 0; index < size; ++index) {
            const double element = chunk[index];
            if (!std::isfinite(element)) {
                auto& first = std::isnan(element) ? summary.firstNan : summary.firstInfinity;
                if (!first) first = start + index;
            } else if (element > threshold) {
                best.emplace_back(element, start + index);
            }
        }
        trim();
    }
    std::ranges::sort(best, ranksBefore);
    for (const auto& kept : best) summary.largest.push_back(kept.second);
}

}  // namespace

TensorSummary::TensorSummary(Tensor source, const Progress& progress) : tensor(std::move(source)) {
    if (tensor.isSequence() || tensor.count() == 0 || !kernels::canCast(tensor.dtype(), DType::Float64)) return;
    statistics = kernels::statistics(tensor.view());
    if (statistics.max > statistics.min) {
        histogram.resize(histogramBins);
        kernels::histogram(tensor.view(), statistics.min, statistics.max, histogram);
    }
    findLandmarks(*this, progress);
}

}  // namespace graphstep
