#pragma once

#include "core/ir/graph.h"
#include "core/ir/quantization.h"
#include "core/kernels/noise.h"
#include "core/runtime/diagnosis.h"

namespace graphstep {

/// Stands for a ratio with no noise, and its negative for one with NaN or infinity.
constexpr double exactDecibels = 200;

/// The signal-to-noise ratio in dB.
double decibelsOf(const kernels::Noise& noise);
/// NaN if no finite elements were compared.
double cosineOf(const kernels::Noise& noise);
/// Below this ratio, a layer that works in so many bits has more error than its rounding usually gives.
double lowestUsualDecibels(int bits);

/// How a tensor stores real numbers.
struct Precision {
    DType dtype = DType::Unknown;
    std::optional<Quantization> quantization;

    /// False for sizes, indices and the like.
    bool holdsReals() const { return isFloat(dtype) || quantization; }
    bool rounds() const { return quantization || bitSize(dtype) < 32; }
    /// As float32.
    Tensor reals(const Tensor& stored) const;
    /// The nearest values. A finite number never becomes infinite.
    Tensor stored(const Tensor& reals) const;
    /// The lowest and highest number that it can hold. Unbounded if there are several scales.
    std::pair<float, float> range() const;
    /// The largest scale, or 0.
    double step() const;
    /// "int8" or "float16".
    std::string_view name() const { return nameOf(dtype); }
};

/// Both are float32 with equally many elements. Values count as clipped outside the range of `precision`.
kernels::Noise noiseBetween(const Tensor& actual, const Tensor& exact, const Precision& precision = {});

/// The bits of the narrowest real numbers that a node reads or makes, as far as the graph tells without a run.
int narrowestBits(const Graph& graph, const Node& node);
/// Whether `second` is quantized or cast to fewer bits than `first`.
bool hasLowerPrecision(const Graph& second, const Graph& first);

}  // namespace graphstep
