#pragma once

#include "core/runtime/lazy_run.h"
#include "passes/accuracy/layer_graph.h"
#include "passes/accuracy/resemblance.h"

namespace graphstep::accuracy {

/// The two models on one sample.
struct Runs {
    const LayerGraph& first;
    const LayerGraph& second;
    LazyRun& exact;
    /// The second model, in which each paired tensor is replaced by the first model's.
    LazyRun& own;
    /// The second model as it is.
    LazyRun& accumulated;
};

/// What the second model has done since its last paired tensors.
struct Stretch {
    std::vector<ValueId> starts;  ///< Those tensors' counterparts.
    int layers = 0;
    int nodes = 0;
    bool computes = false;  ///< More than copies.
};

struct Counterpart {
    ValueId value;
    Resemblance resemblance;
    bool sharesName = false;
};

/// Finds the first model's tensor that one of the second stands for. As the second model's layer ran on the first's
/// inputs, the two differ only by that layer's error, however far the whole models are apart.
class CounterpartSearch {
public:
    CounterpartSearch(const Runs& runs, Sampler& sampler);

    /// `reals` are the tensor's real values in the run `own`.
    std::optional<Counterpart> find(ValueId second, const Tensor& reals, const Stretch& stretch);

private:
    enum class Effect { Unknown, Helps, Harms };

    ValueId namesakeOf(ValueId second) const;
    std::vector<ValueId> tensorsAhead(const std::vector<ValueId>& starts, int deepest, std::size_t most) const;
    Resemblance resemblanceTo(ValueId first, const Tensor& reals);
    Counterpart nearestOf(const std::vector<Counterpart>& candidates, const Tensor& reals);
    Counterpart afterActivation(Counterpart best, const std::vector<Counterpart>& candidates,
                                const Tensor& reals) const;
    double squaredError(const Counterpart& candidate, const Tensor& reals) const;
    Effect effectOfPairing(ValueId second, const Counterpart& counterpart, bool crossesLayer);
    bool tryAhead(NodeId node, LazyRun::Tensors& trial, int mostSideNodes);

    const Runs& m_runs;
    Sampler& m_sampler;
    std::unordered_map<std::string_view, ValueId> m_firstByName;
};

/// The real values of a tensor of the first model. No tensor if it holds none.
Tensor exactReals(const Runs& runs, ValueId first);

}  // namespace graphstep::accuracy
