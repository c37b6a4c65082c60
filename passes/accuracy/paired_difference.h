#pragma once

#include "passes/accuracy/accuracy.h"

namespace graphstep::accuracy {

/// Holds paired tensors to a tolerance, one after another. Most are decided by their sums alone.
class PairedDifferences {
public:
    explicit PairedDifferences(const Tolerance& tolerance) : m_tolerance(tolerance) {}

    /// `actual` holds floats in the second model's order, `exact` float32 in the first's, and `noise` is theirs.
    void add(const PairedLayer& layer, const std::string& counterpart, const Tensor& actual, const Tensor& exact,
             const kernels::Noise& noise);
    std::vector<TensorDifference> take() && { return std::move(m_tensors); }

private:
    Tolerance m_tolerance;
    std::vector<TensorDifference> m_tensors;
    bool m_hasDiverged = false;
};

}  // namespace graphstep::accuracy
