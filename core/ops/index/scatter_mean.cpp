#include "core/ops/index/scatter_mean.h"

#include "core/ops/index/scatter.h"
#include "core/ops/layers.h"

#include <cmath>

namespace graphstep {
namespace {

OperatorPtr summingScatter(const ScatterMean& op) {
    return op.axis ? makeOperator(ScatterElements{*op.axis, kernels::Merge::Add})
                   : makeOperator(ScatterND{kernels::Merge::Add});
}

/// `each` of every element, in float64.
Tensor mappedReals(const Tensor& tensor, double (*each)(double)) {
    Reals values = tensor.reals();
    for (double& value : values) value = each(value);
    return Tensor::of(tensor.extents(), values);
}

}  // namespace

void ScatterMean::infer(Inference& facts) const {
    const DType dtype = facts.input(0).dtype();
    if (dtype != DType::Unknown && !isInteger(dtype) && !isFloat(dtype))
        throw Error("it cannot take the mean of {} elements", nameOf(dtype));
    summingScatter(*this)->infer(facts);
}

void ScatterMean::run(Execution& io) const {
    const OperatorPtr scatter = summingScatter(*this);
    const auto sumsOf = [&](double (*each)(double)) {
        return evaluate(*scatter, {mappedReals(io.input(0), each), io.input(1), mappedReals(io.input(2), each)})
            .front()
            .reals();
    };
    Reals means = sumsOf([](double value) { return value; });
    const Reals counts = sumsOf([](double) { return 1.0; });
    const Reals magnitudes = sumsOf([](double value) { return std::isfinite(value) ? std::abs(value) : 0.0; });
    const bool integers = isInteger(io.outputType());
    for (std::size_t index = 0; index < means.size(); ++index) {
        if (magnitudes[index] >= (integers ? 0x1p53 : HUGE_VAL))
            throw Error("a mean of numbers that are too large to add in float64 is not supported");
        means[index] = integers ? std::floor(means[index] / counts[index]) : means[index] / counts[index];
    }
    deliver(io, Tensor::of(io.outputExtents(), means));
}

}  // namespace graphstep
