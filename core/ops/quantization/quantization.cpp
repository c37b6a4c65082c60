#include "core/ops/quantization/quantization.h"

#include "core/ops/execution.h"
#include "core/ops/quantization/quantize_linear.h"

namespace graphstep {

Tensor Quantization::realValues(const Tensor& levels) const {
    std::vector<Tensor> operands{levels, scale.cast(DType::Float32)};
    if (zeroPoint) operands.push_back(zeroPoint.cast(levels.dtype()));
    return compute(Quantize{.inverse = true, .axis = axis, .blockSize = blockSize}, operands);
}

Tensor Quantization::levels(const Tensor& reals, DType dtype) const {
    std::vector<Tensor> operands{reals.cast(DType::Float32), scale.cast(DType::Float32)};
    if (zeroPoint) operands.push_back(zeroPoint.cast(dtype));
    return compute(Quantize{.axis = axis, .blockSize = blockSize, .resultType = dtype}, operands);
}

}  // namespace graphstep
