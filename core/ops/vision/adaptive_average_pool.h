#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Averages over as many windows, spread evenly and perhaps overlapping, as the result has pixels.
struct AdaptiveAveragePool {
    static constexpr std::string_view family = "AdaptiveAveragePool";
    static constexpr Category category = Category::Pooling;

    /// Height and width; one entry for both; none for 1.
    Ints size;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    Layout writtenLayout(const PortFacts&) const { return Layout("NCHW"); }
    bool operator==(const AdaptiveAveragePool&) const = default;
};

}  // namespace graphstep
