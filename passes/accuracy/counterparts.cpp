#include "passes/accuracy/counterparts.h"

namespace graphstep::accuracy {
namespace {

// Distances, as Resemblance measures them.
constexpr double floatRoundingDistance = 0.003;
constexpr double integerRoundingDistance = 0.05;
/// Beyond this, a pair is either a fault or no pair.
constexpr double doubtfulDistance = 0.15;
/// Beyond this, the nearest tensor need not be the right one.
constexpr double unrelatedDistance = 0.5;
/// Fewer elements resemble each other by chance.
constexpr std::int64_t fewestForResemblance = 4;

double distanceOf(const Counterpart& candidate) {
    return candidate.resemblance.distance;
}

}  // namespace

Tensor exactReals(const Runs& runs, ValueId first) {
    const Tensor stored = runs.exact.tensor(first);
    const Precision precision = runs.first.precision(first, stored);
    return precision.holdsReals() ? precision.reals(stored) : Tensor();
}

CounterpartSearch::CounterpartSearch(const Runs& runs, Sampler& sampler) : m_runs(runs), m_sampler(sampler) {
    const Graph& graph = runs.first.graph();
    for (const ValueId id : graph.values())
        if (const NodeId producer = graph.value(id).producer; producer && runs.first.matters(producer))
            m_firstByName.emplace(graph.value(id).name, id);
}

/// A quantizer leaves the name with the tensor that it quantizes, or with the one that it dequantizes.
ValueId CounterpartSearch::namesakeOf(ValueId second) const {
    const Graph& graph = m_runs.second.graph();
    std::vector<ValueId> named{second};
    if (const NodeId producer = graph.value(second).producer; producer && m_runs.second.narrows(producer))
        named.push_back(graph.node(producer).inputs[0]);
    for (const Use& use : m_runs.second.topology().uses(second))
        if (m_runs.second.converts(use.node) && use.input == 0 && graph.node(use.node).outputs[0])
            named.push_back(graph.node(use.node).outputs[0]);
    for (const ValueId id : named)
        if (const auto found = m_firstByName.find(graph.value(id).name); found != m_firstByName.end())
            return found->second;
    return {};
}

std::vector<ValueId> CounterpartSearch::tensorsAhead(const std::vector<ValueId>& starts, int deepest,
                                                     std::size_t most) const {
    std::vector<ValueId> ids = starts;
    for (const NodeId node : m_runs.first.nodesAhead(starts, deepest, most))
        for (const ValueId output : m_runs.first.graph().node(node).outputs)
            if (output && !m_runs.exact.isForgotten(output) && std::ranges::count(starts, output) == 0)
                ids.push_back(output);
    return ids;
}

Resemblance CounterpartSearch::resemblanceTo(ValueId first, const Tensor& reals) {
    if (m_runs.exact.tensor(first).count() != reals.count()) return {};
    const Tensor exact = exactReals(m_runs, first);
    return exact ? m_sampler.resemblance(reals, exact) : Resemblance();
}

/// A sample may miss the few elements that an activation changes, so near ties are settled on all elements.
Counterpart CounterpartSearch::nearestOf(const std::vector<Counterpart>& candidates, const Tensor& reals) {
    const double bar = 1.2 * distanceOf(std::ranges::min(candidates, {}, distanceOf));
    std::vector<Counterpart> tied;
    for (const Counterpart& candidate : candidates) {
        const NodeId producer = m_runs.first.graph().value(candidate.value).producer;
        const bool repeats = !tied.empty() && producer && m_runs.first.copies(producer) && !candidate.sharesName;
        if (distanceOf(candidate) <= bar && !repeats) tied.push_back(candidate);
    }
    if (tied.size() == 1) return tied.front();
    return std::ranges::min(
        tied, {}, [&](const Counterpart& each) { return std::pair(squaredError(each, reals), !each.sharesName); });
}

double CounterpartSearch::squaredError(const Counterpart& candidate, const Tensor& reals) const {
    return noiseBetween(
               reals, arranged(exactReals(m_runs, candidate.value), candidate.resemblance.arrangement, reals.extents()))
        .noise;
}

/// A tensor with a large error resembles neither side of an activation, but it is still nearer to the right one.
Counterpart CounterpartSearch::afterActivation(Counterpart best, const std::vector<Counterpart>& candidates,
                                               const Tensor& reals) const {
    const Graph& graph = m_runs.first.graph();
    for (Counterpart candidate : candidates) {
        const NodeId producer = graph.value(candidate.value).producer;
        const Operator* op = producer ? graph.node(producer).meaning.op.get() : nullptr;
        if (!op || op->category() != Category::Activation || graph.node(producer).inputs[0] != best.value) continue;
        candidate.resemblance.arrangement = best.resemblance.arrangement;
        if (squaredError(candidate, reals) < squaredError(best, reals)) return candidate;
    }
    return best;
}

std::optional<Counterpart> CounterpartSearch::find(ValueId second, const Tensor& reals, const Stretch& stretch) {
    const LayerGraph& first = m_runs.first;
    int depth = stretch.layers;
    for (const ValueId start : stretch.starts) depth = std::max(depth, first.depth(start) + stretch.layers);
    const ValueId namesake = namesakeOf(second);
    // An exporter numbers its tensors, so a name alone proves nothing.
    const bool nameIsPlausible = namesake && first.depth(namesake) <= depth + 1 && !m_runs.exact.isForgotten(namesake);
    const Resemblance byName = nameIsPlausible ? resemblanceTo(namesake, reals) : Resemblance();
    const bool isQuantized = m_runs.second.precision(second, m_runs.own.tensor(second)).quantization.has_value();
    if (byName.distance < floatRoundingDistance && !isQuantized) return Counterpart{namesake, byName, true};

    std::vector<Counterpart> candidates;
    const std::size_t reach = std::min(48 + 2 * stretch.nodes, 160);
    for (const ValueId id :
         tensorsAhead(stretch.starts, depth + (stretch.layers == 0 && stretch.computes ? 1 : 0), reach)) {
        if (m_runs.exact.tensor(id).count() != reals.count()) continue;
        const Counterpart candidate{id, id == namesake ? byName : resemblanceTo(id, reals), id == namesake};
        const bool isStart = std::ranges::count(stretch.starts, id) > 0;
        const bool mustBeNear =
            (isStart && stretch.computes) || (reals.count() < fewestForResemblance && id != namesake);
        if (exactReals(m_runs, id) && (!mustBeNear || distanceOf(candidate) < integerRoundingDistance))
            candidates.push_back(candidate);
    }
    if (byName.distance < unrelatedDistance && std::ranges::none_of(candidates, &Counterpart::sharesName))
        candidates.push_back({namesake, byName, true});
    if (candidates.empty()) return std::nullopt;

    Counterpart best = std::ranges::min(candidates, {}, distanceOf);
    if (distanceOf(best) < unrelatedDistance) {
        best = nearestOf(candidates, reals);
    } else {
        best = std::ranges::max(candidates, {}, [&](const Counterpart& each) {
            const bool isInPlace = first.depth(each.value) == depth &&
                                   (!stretch.computes || std::ranges::count(stretch.starts, each.value) == 0);
            return each.resemblance.correlation + (each.sharesName ? 0.2 : 0) + (isInPlace ? 0.5 : 0);
        });
    }
    if (distanceOf(best) > doubtfulDistance && isQuantized) best = afterActivation(best, candidates, reals);
    const double distance = distanceOf(best);
    if (distance <= (best.sharesName ? doubtfulDistance
                     : isQuantized   ? integerRoundingDistance
                                     : floatRoundingDistance))
        return best;
    const Effect effect = effectOfPairing(second, best, distance > doubtfulDistance);
    // A narrowed copy is its original, and a quantized layer's result is a layer's result.
    const bool isInPlace =
        first.depth(best.value) == depth && (!stretch.computes || (stretch.layers > 0 && isQuantized));
    if (effect == Effect::Harms ||
        (effect == Effect::Unknown && distance > unrelatedDistance && !best.sharesName && !isInPlace))
        return std::nullopt;
    return best;
}

/// A node that the sweep has not reached may be needed on the side, such as a product of two scales.
bool CounterpartSearch::tryAhead(NodeId node, LazyRun::Tensors& trial, int mostSideNodes) {
    const Graph& graph = m_runs.second.graph();
    for (const ValueId input : inputsToRead(graph.node(node))) {
        if (!input || trial.contains(input) || m_runs.own.isAtHand(input)) continue;
        const NodeId side = graph.value(input).producer;
        if (mostSideNodes == 0 || !side || m_runs.second.isLayer(side) || !tryAhead(side, trial, mostSideNodes - 1))
            return false;
    }
    m_runs.own.tryNode(node, trial);
    return true;
}

/// A tensor may only resemble its candidate: a bias is yet to be added, or the next layer undoes a rescaling. Then the
/// nodes after it match the first model better on the tensor itself than on the candidate.
CounterpartSearch::Effect CounterpartSearch::effectOfPairing(ValueId second, const Counterpart& counterpart,
                                                             bool crossesLayer) {
    constexpr std::size_t mostNodesTried = 12;
    constexpr std::size_t mostTensorsTried = 32;
    const Tensor stored = m_runs.own.tensor(second);
    const Tensor exact =
        arranged(exactReals(m_runs, counterpart.value), counterpart.resemblance.arrangement, stored.extents());
    LazyRun::Tensors unpaired{{second, stored}};
    LazyRun::Tensors paired{{second, m_runs.second.precision(second, stored).stored(exact)}};
    const int further = crossesLayer ? 1 : 0;
    const std::vector<ValueId> targets =
        tensorsAhead({counterpart.value}, m_runs.first.depth(counterpart.value) + further, mostTensorsTried);
    Effect effect = Effect::Unknown;
    for (const NodeId node :
         m_runs.second.nodesAhead({second}, m_runs.second.depth(second) + further, mostNodesTried)) {
        const ValueId result = m_runs.second.graph().node(node).outputs.front();
        if (!result || !tryAhead(node, unpaired, 3) || !tryAhead(node, paired, 3)) continue;
        const Precision precision = m_runs.second.precision(result, paired.at(result));
        if (!precision.holdsReals() || (m_runs.second.copies(node) && !m_runs.second.narrows(node))) continue;
        const auto nearest = [&](const LazyRun::Tensors& trial) {
            const Tensor reals = precision.reals(trial.at(result));
            double distance = HUGE_VAL;
            for (const ValueId target : targets) distance = std::min(distance, resemblanceTo(target, reals).distance);
            return distance;
        };
        const double without = nearest(unpaired);
        const double with = nearest(paired);
        if (2 * without < std::min({with, distanceOf(counterpart), unrelatedDistance})) return Effect::Harms;
        if (2 * with < without && with < doubtfulDistance) effect = Effect::Helps;
    }
    return effect;
}

}  // namespace graphstep::accuracy
