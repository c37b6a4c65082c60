#pragma once

// Which layer of a quantized or float16 model loses the accuracy. See docs/accuracy.md.

#include "passes/accuracy/precision.h"
#include "passes/compare/diff.h"

namespace graphstep {

using LayerId = Id<struct LayerTag>;

/// The position along an axis whose values reach furthest.
struct WidestChannel {
    int axis = 0;
    std::int64_t index = 0;
    double reach = 0;
    double typicalReach = 0;  ///< The median over the channels.

    bool standsOut() const { return reach > 8 * typicalReach; }
};

struct WeightError {
    kernels::Noise noise;
    int bits = 32;
    /// Set if all channels share one scale.
    std::optional<WidestChannel> widest;
};

/// A tensor of the second model, the one of the first that it stands for, and the nodes that make them from other such
/// pairs. An input has no nodes. The sums cover all samples.
struct PairedLayer {
    ValueId first;
    ValueId second;
    LayoutChange arrangement;  ///< See Resemblance.
    bool sharesName = false;
    std::vector<LayerId> sources;
    /// Sorted. `computingNodes` leaves out those of `firstNodes` that only move or convert values.
    std::vector<NodeId> firstNodes;
    std::vector<NodeId> computingNodes;
    std::vector<NodeId> secondNodes;
    Precision precision;  ///< Of `second`.
    int bits = 32;        ///< Of its narrowest weights and tensors.

    /// The two models' layers on the same inputs: the first model's, rounded as the second stores them.
    kernels::Noise own;
    /// The two models, each run from its inputs.
    kernels::Noise accumulated;
    /// What storing the exact result in `precision` would cost.
    kernels::Noise rounding;
    /// What its own error does to the first model's next layers. Measured only where a few large values may hide it.
    std::map<LayerId, kernels::Noise> effects;
    std::optional<WeightError> weights;
    std::optional<WidestChannel> widest;
    double biasFactor = 1;  ///< See biasFactorOf().

    /// The next layer in which its error is much larger than here, if there is one.
    LayerId amplifiedIn() const;
    /// The ratio of `own`, or of its effect on amplifiedIn().
    double ownDecibels() const;
    /// These two are NaN if they were not measured.
    double accumulatedDecibels() const;
    double weightDecibels() const;
    double clippedShare() const;
    bool isFaulty() const { return ownDecibels() < lowestUsualDecibels(bits); }
};

struct OutputAccuracy {
    ValueId value;  ///< In the first model.
    bool holdsReals = true;
    kernels::Noise noise;
    /// For scores, the rows in which another class leads. Otherwise, the elements that differ.
    std::int64_t changed = 0;
    std::int64_t compared = 0;
};

struct Accuracy {
    enum class Health { Healthy, FaultyLayer, DamagedOutputs };

    std::vector<PairedLayer> layers;  ///< In the second model's order.
    std::vector<OutputAccuracy> outputs;
    /// The links between the inputs that hold no reals, the first model's first.
    std::vector<std::pair<ValueId, ValueId>> otherInputs;
    std::size_t samples = 0;
    /// The first model's convolutions, products and the like that belong to no layer.
    std::vector<NodeId> unmeasured;
    bool hasEveryOutput = true;

    const PairedLayer& operator[](LayerId id) const { return layers[id.index()]; }
    /// The worst first. Those that compute nothing and have no error are left out.
    std::vector<LayerId> ranked() const;
    /// Those among them with more error than their precision usually gives.
    std::vector<LayerId> faulty() const;
    bool isClose(const OutputAccuracy& output) const;
    Health health() const;
};

/// Measures two models on one sample after another. The first sample settles the pairs.
class AccuracyMeter {
public:
    /// `cacheBytes` is as in RunOptions.
    AccuracyMeter(const GraphPtr& first, const GraphPtr& second, std::optional<std::int64_t> cacheBytes = {});
    ~AccuracyMeter();

    /// Returns the comparison of the paired tensors on this sample; without a tolerance, of the outputs alone. Throws
    /// Error if a model does not run.
    NumericDiff add(const std::vector<NamedTensor>& inputs, const std::optional<Tolerance>& tolerance,
                    const Progress& progress = {});
    const Accuracy& result() const;

private:
    struct State;
    std::unique_ptr<State> m_state;
};

}  // namespace graphstep
