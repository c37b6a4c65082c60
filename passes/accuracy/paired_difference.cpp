#include "passes/accuracy/paired_difference.h"

#include "passes/accuracy/resemblance.h"
#include "passes/compare/arrangements.h"

#include <fmt/format.h>

namespace graphstep::accuracy {
namespace {

/// `exact` with the masks of `actual`, where both have one. The two have one order.
Tensor withSameMasks(const Tensor& exact, const Tensor& actual) {
    const Tensor got = actual.cast(DType::Float32);
    Tensor result = Tensor::allocate(DType::Float32, exact.extents());
    std::ranges::transform(got.elements<float>(), exact.elements<float>(), result.writable<float>().begin(),
                           [](float other, float own) { return kernels::isSameMask(other, own) ? other : own; });
    return result;
}

}  // namespace

void PairedDifferences::add(const PairedLayer& layer, const std::string& counterpart, const Tensor& actual,
                            const Tensor& exact, const kernels::Noise& noise) {
    // Rounding to a quantized value is no fault of one node.
    const Tolerance tolerance{m_tolerance.relative, m_tolerance.absolute + layer.precision.step()};
    const double maxError = noise.broken > 0 ? HUGE_VAL : noise.maxError;
    const double rootMeanSquare = std::sqrt(noise.noise / static_cast<double>(std::max<std::int64_t>(1, noise.count)));
    TensorComparison comparison{
        .difference =
            kernels::Difference{.largest = maxError, .rootMeanSquare = rootMeanSquare, .cosine = cosineOf(noise)},
        .nans = noise.sharedNans,
        .infinities = noise.sharedInfinities,
        .compared = noise.count + noise.masks + noise.broken};
    // No element's local scale is above the max. The first divergence is worth its full description.
    if (m_hasDiverged && maxError > tolerance.absolute + tolerance.relative * std::max({0.0, -noise.min, noise.max})) {
        comparison.problem = fmt::format("it is off by up to {:.3g}", maxError);
    } else if (maxError > tolerance.absolute) {
        const Tensor expected =
            noise.masks > 0 ? withSameMasks(exact, unarranged(actual, layer.arrangement, exact.extents())) : exact;
        comparison.problem = compareArranged(actual, expected, tolerance, layer.arrangement).problem;
    }
    m_hasDiverged = m_hasDiverged || !comparison.agrees();
    m_tensors.push_back({layer.first, std::move(comparison), layer.arrangement, counterpart,
                         layer.sharesName ? TensorDifference::Match::Name : TensorDifference::Match::Value});
}

}  // namespace graphstep::accuracy
