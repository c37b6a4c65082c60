#pragma once

#include "core/ops/activation.h"
#include "core/ops/operator.h"

namespace graphstep {

/// Sends each token through the few feed-forward networks that its router scores highest, and mixes their results.
///
/// Inputs: data, the router's logits (tokens, experts), and then for each of three layers its weights (experts, units,
/// features), scales, zero points and biases. The first layer is activated, the optional third multiplies that, and the
/// second gives the result. Only the chosen experts' weights are unpacked.
struct MixtureOfExperts {
    static constexpr std::string_view family = "MixtureOfExperts";
    static constexpr Category category = Category::Layer;

    enum class Gating : std::uint8_t {
        None,
        Interleaved,  ///< The first layer's units are gate, value, gate, value…
        Halves,       ///< All gates, then all values.
    };

    std::int64_t chosen = 1;
    /// The chosen experts' shares add up to 1.
    bool normalizes = false;
    FusedActivation activation;
    /// With gating: activation(min(gate, limit)) * (clamp(value, ±limit) + valueOffset).
    Gating gating = Gating::None;
    std::optional<double> limit;
    double valueOffset = 0;
    /// Of each weight, packed low bits first along the features. 0 for floats.
    int bits = 0;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const MixtureOfExperts&) const = default;
};

}  // namespace graphstep
