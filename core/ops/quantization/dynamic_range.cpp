#include "core/ops/quantization/dynamic_range.h"

#include "core/kernels/fixed_point.h"

namespace graphstep {

Tensor roundedToDynamicRange(const Tensor& reals, std::int64_t length, DynamicRange range) {
    if (range == DynamicRange::None || reals.count() == 0) return reals;
    const Tensor rows = reals.cast(DType::Float32).reshaped({reals.count() / length, length});
    Tensor rounded = Tensor::allocate(DType::Float32, reals.extents());
    kernels::roundToDynamicRange(rows.view(), range == DynamicRange::Symmetric, rounded.target());
    return rounded;
}

}  // namespace graphstep
