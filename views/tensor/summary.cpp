#include "views/tensor/summary.h"

#include "core/kernels/cast.h"

#include <cmath>

namespace graphstep {
namespace {

constexpr std::size_t histogramBins = 48;
constexpr std::size_t largestKept = 5;
constexpr std::int64_t scanChunk = 1 << 14;

void findLandmarks(TensorSummary& summary, const Progress& progress) {
    const Tensor& tensor = summary.tensor;
    std::vector<std::pair<double, std::int64_t>> best;
    double threshold = -HUGE_VAL;
    Reals chunk(scanChunk);
    for (std::int64_t start = 0; start < tensor.count(); start += scanChunk) {
        progress.checkpoint();
        const std::int64_t size = std::min(scanChunk, tensor.count() - start);
        kernels::convert(tensor.dtype(), tensor.bytes().data() + start * byteSize(tensor.dtype()), DType::Float64,
                         chunk.data(), size);
        for (std::int64_t index = 0; index < size; ++index) {
            const double element = chunk[index];
            if (!std::isfinite(element)) {
                auto& first = std::isnan(element) ? summary.firstNan : summary.firstInfinity;
                if (!first) first = start + index;
            } else if (element > threshold) {
                const auto place = std::ranges::find_if(best, [&](const auto& kept) { return kept.first < element; });
                best.emplace(place, element, start + index);
                if (best.size() > largestKept) best.pop_back();
                if (best.size() == largestKept) threshold = best.back().first;
            }
        }
    }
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
