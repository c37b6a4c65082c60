#include "passes/accuracy/layer_sweep.h"

#include "core/ops/math/elementwise.h"
#include "passes/accuracy/paired_difference.h"
#include "passes/accuracy/weight_error.h"

#include <unordered_set>

namespace graphstep::accuracy {
namespace {

/// A paired tensor that later nodes still read. Its tensors are as the first model stores them.
struct Anchor {
    ValueId first;
    LayerId layer;  ///< None for an input that holds no reals.
    /// What the second model's readers get, if that is rounded.
    Tensor rounded;
    /// The exact values plus the layer's own error, if its effect is to be measured.
    Tensor erroneous;
};

using Anchors = std::vector<std::shared_ptr<const Anchor>>;

/// Where a tensor of the second model comes from.
struct Trace {
    Anchors anchors;
    Stretch stretch;
    bool holdsReals = false;
    bool isRounded = false;  ///< Since the anchors.
};

class LayerSweep {
public:
    LayerSweep(const Runs& runs, Accuracy& result, const std::optional<Tolerance>& tolerance)
        : m_runs(runs), m_second(runs.second), m_result(result), m_findsLayers(result.samples == 0),
          m_search(runs, m_sampler), m_waitingReaders(m_second.graph().valueCount()) {
        if (tolerance) m_differences.emplace(*tolerance);
        for (std::size_t index = 0; index < result.layers.size(); ++index)
            m_layerOf[result.layers[index].second] = LayerId(index);
        for (const NodeId id : m_second.topology().order())
            for (const ValueId input : m_second.graph().node(id).inputs)
                if (input && m_second.matters(id)) ++m_waitingReaders[input.index()];
    }

    void visitInput(const InputLink& link) {
        const Tensor stored = m_runs.own.tensor(link.second);
        const Precision precision = m_second.precision(link.second, stored);
        const Tensor exact = precision.holdsReals() ? exactReals(m_runs, link.first) : Tensor();
        Trace trace{{held({link.first})}, {{link.first}}, precision.holdsReals()};
        if (exact && m_findsLayers)
            addLayer(link.second, {link.first, m_sampler.resemblance(precision.reals(stored), exact)}, {});
        if (!exact && m_findsLayers) m_result.otherInputs.emplace_back(link.first, link.second);
        if (exact && m_layerOf.contains(link.second)) measure(link.second, precision.reals(stored), trace);
        m_traces[link.second] = std::move(trace);
    }

    void visit(NodeId id) {
        const Node& node = m_second.graph().node(id);
        const Trace inherited = traceThrough(id);
        for (const ValueId output : node.outputs)
            if (output &&
                (m_waitingReaders[output.index()] > 0 || std::ranges::count(m_second.graph().outputs, output) > 0))
                visitResult(output, inherited);
        for (const ValueId input : node.inputs)
            if (input && --m_waitingReaders[input.index()] == 0) m_traces.erase(input);
    }

    std::vector<TensorDifference> differences() && {
        return m_differences ? std::move(*m_differences).take() : std::vector<TensorDifference>();
    }

private:
    /// The first model keeps an anchor's tensor for as long as a trace leads back to it.
    std::shared_ptr<const Anchor> held(Anchor anchor) {
        m_runs.exact.hold(anchor.first, m_runs.exact.tensor(anchor.first));
        return {new Anchor(std::move(anchor)), [&exact = m_runs.exact](const Anchor* done) {
                    exact.release(done->first);
                    delete done;
                }};
    }

    Trace traceThrough(NodeId id) const {
        constexpr std::size_t mostAnchors = 64;
        std::vector<const Trace*> sources;
        for (const ValueId input : m_second.graph().node(id).inputs)
            if (const auto found = m_traces.find(input); found != m_traces.end() && !m_second.readsShapes(id))
                sources.push_back(&found->second);
        // Sizes and masks lead back to early tensors, which say little of where this one lies.
        if (std::ranges::any_of(sources, &Trace::holdsReals))
            std::erase_if(sources, [](const Trace* source) { return !source->holdsReals; });
        Trace trace{.stretch = {.computes = !m_second.copies(id)}, .isRounded = m_second.narrows(id)};
        for (const Trace* source : sources) {
            for (const auto& anchor : source->anchors)
                if (trace.anchors.size() < mostAnchors && std::ranges::count(trace.anchors, anchor) == 0)
                    trace.anchors.push_back(anchor);
            trace.stretch.layers = std::max(trace.stretch.layers, source->stretch.layers);
            trace.stretch.nodes = std::max(trace.stretch.nodes, source->stretch.nodes);
            trace.stretch.computes |= source->stretch.computes || !source->holdsReals;
            trace.isRounded |= source->isRounded;
        }
        trace.stretch.layers += m_second.isLayer(id) ? 1 : 0;
        ++trace.stretch.nodes;
        for (const auto& anchor : trace.anchors) trace.stretch.starts.push_back(anchor->first);
        return trace;
    }

    void visitResult(ValueId id, Trace trace) {
        const Tensor stored = m_runs.own.tensor(id);
        m_runs.accumulated.tensor(id);
        const Precision precision = m_second.precision(id, stored);
        trace.holdsReals = precision.holdsReals();
        const bool mayPair = m_findsLayers && trace.holdsReals && (trace.stretch.computes || trace.isRounded) &&
                             !m_second.isOnlyNarrowed(id);
        if (mayPair || (trace.holdsReals && m_layerOf.contains(id))) {
            const Tensor reals = precision.reals(stored);
            if (const auto counterpart = mayPair ? m_search.find(id, reals, trace.stretch) : std::nullopt)
                addLayer(id, *counterpart, trace.anchors);
            if (m_layerOf.contains(id)) measure(id, reals, trace);
        }
        if (m_waitingReaders[id.index()] > 0) m_traces[id] = std::move(trace);
    }

    /// The nodes between the anchors and a tensor of the first model.
    std::vector<NodeId> firstNodesOf(ValueId id, const Anchors& anchors) const {
        std::unordered_set<ValueId> reached;
        std::int64_t earliest = INT64_MAX;
        for (const auto& anchor : anchors) {
            reached.insert(anchor->first);
            earliest = std::min(earliest, m_runs.first.position(anchor->first));
        }
        if (reached.contains(id)) return {};
        const auto isStart = [&](ValueId each) { return reached.contains(each) || m_pairedFirst.contains(each); };
        std::vector<NodeId> nodes;
        for (const NodeId each : m_runs.first.nodesBehind(id, isStart, earliest)) {
            const Node& node = m_runs.first.graph().node(each);
            if (each != m_runs.first.graph().value(id).producer &&
                std::ranges::none_of(node.inputs, [&](ValueId input) { return input && reached.contains(input); }))
                continue;
            reached.insert(node.outputs.begin(), node.outputs.end());
            nodes.push_back(each);
        }
        return nodes;
    }

    void addLayer(ValueId id, const Counterpart& counterpart, const Anchors& anchors) {
        PairedLayer layer{counterpart.value, id, counterpart.resemblance.arrangement, counterpart.sharesName};
        std::int64_t earliest = INT64_MAX;
        for (const auto& anchor : anchors) {
            if (anchor->layer) layer.sources.push_back(anchor->layer);
            earliest = std::min(earliest, anchor->layer ? m_second.position(m_result[anchor->layer].second) : -1);
        }
        if (!anchors.empty()) layer.firstNodes = firstNodesOf(layer.first, anchors);
        std::ranges::copy_if(layer.firstNodes, std::back_inserter(layer.computingNodes),
                             [&](NodeId node) { return !m_runs.first.copies(node); });
        layer.secondNodes = m_second.nodesBehind(id, [&](ValueId each) { return m_layerOf.contains(each); }, earliest);
        layer.precision = m_second.precision(id, m_runs.own.tensor(id));
        layer.weights = weightErrorOf(m_runs, layer, m_sampler);
        layer.bits =
            std::min({layer.bits, bitSize(layer.precision.dtype), layer.weights ? layer.weights->bits : layer.bits});
        for (const NodeId node : layer.secondNodes) {
            layer.bits = std::min(layer.bits, bitsWithWeights(m_second.graph().node(node)));
            layer.biasFactor *= biasFactorOf(m_second.graph(), m_second.graph().node(node));
        }
        m_layerOf[id] = LayerId(m_result.layers.size());
        m_pairedFirst.insert(layer.first);
        m_result.layers.push_back(std::move(layer));
    }

    int bitsWithWeights(const Node& node) const {
        const Graph& graph = m_second.graph();
        int bits = narrowestBits(graph, node);
        for (const ValueId input : node.inputs)
            if (input && !m_second.varies(input) && graph.value(input).producer)
                bits = std::min(bits, narrowestBits(graph, graph.node(graph.value(input).producer)));
        return bits;
    }

    /// The first model's layer on other inputs. No tensor if its result then has another shape.
    Tensor firstLayerOn(const PairedLayer& layer, LazyRun::Tensors trial, const Tensor& exact) {
        if (trial.empty()) return exact;
        for (const NodeId node : layer.firstNodes) m_runs.exact.tryNode(node, trial);
        if (!trial.contains(layer.first)) return exact;
        const Tensor& result = trial.at(layer.first);
        return result.extents() == exact.extents() ? m_runs.first.precision(layer.first, result).reals(result)
                                                   : Tensor();
    }

    void measureEffectsOn(LayerId id, const Anchors& anchors, const Tensor& exact) {
        for (const auto& anchor : anchors)
            if (const Tensor result = anchor->erroneous
                                          ? firstLayerOn(m_result[id], {{anchor->first, anchor->erroneous}}, exact)
                                          : Tensor()) {
                kernels::Noise& effect = m_result.layers[anchor->layer.index()].effects[id];
                effect = merged(effect, noiseBetween(result, exact));
            }
    }

    /// A few large values can make the ratio look good while the usual values drown in the error.
    bool mayHideError(const kernels::Noise& own, const Tensor& exact) {
        constexpr double drowning = 0.2;
        return own.broken == 0 && own.noise > 0 &&
               std::sqrt(own.noise / static_cast<double>(own.count)) > drowning * m_sampler.typicalMagnitude(exact);
    }

    /// Adds the layer's errors, gives its readers the first model's values, and makes it the anchor of `trace`.
    void measure(ValueId second, const Tensor& actual, Trace& trace) {
        const LayerId id = m_layerOf.at(second);
        PairedLayer& layer = m_result.layers[id.index()];
        const Tensor exact = exactReals(m_runs, layer.first);
        // Where sizes depend on the data, another sample may give the models different ones.
        if (!exact || exact.count() != actual.count()) return;
        const auto inSecondOrder = [&](const Tensor& reals) {
            return arranged(reals, layer.arrangement, actual.extents());
        };
        const Precision firstPrecision = m_runs.first.precision(layer.first, m_runs.exact.tensor(layer.first));
        const auto asInFirst = [&](const Tensor& reals) {
            return firstPrecision.stored(unarranged(reals, layer.arrangement, exact.extents()));
        };
        const Tensor wanted = inSecondOrder(exact);

        LazyRun::Tensors roundedInputs;
        for (const auto& anchor : trace.anchors)
            if (anchor->rounded) roundedInputs[anchor->first] = anchor->rounded;
        const Tensor onSameInputs =
            roundedInputs.empty() ? Tensor() : firstLayerOn(layer, std::move(roundedInputs), exact);
        const Tensor reference = onSameInputs ? inSecondOrder(onSameInputs) : wanted;
        const kernels::Noise own = noiseBetween(actual, reference, layer.precision);
        layer.own = merged(layer.own, own);
        measureEffectsOn(id, trace.anchors, exact);

        Anchor anchor{layer.first, id};
        const Tensor substitute = layer.precision.stored(wanted);
        m_runs.own.replace(second, substitute);
        if (layer.precision.rounds()) {
            const Tensor rounded = layer.precision.reals(substitute);
            layer.rounding = merged(layer.rounding, noiseBetween(rounded, wanted, layer.precision));
            anchor.rounded = asInFirst(rounded);
        }
        if (m_findsLayers ? mayHideError(own, reference) : !layer.effects.empty()) {
            const Tensor error = compute(Elementwise{BinaryFunction::Sub}, {actual, reference});
            anchor.erroneous = asInFirst(compute(Elementwise{BinaryFunction::Add}, {wanted, error}));
            if (m_findsLayers && layer.precision.quantization)
                layer.widest = widestChannel(exact, {1, exact.rank() - 1});
        }

        const Tensor alone = m_runs.accumulated.tensor(second);
        if (alone.extents() == actual.extents()) {
            const Tensor reals = layer.precision.reals(alone);
            const kernels::Noise accumulated = noiseBetween(reals, wanted);
            layer.accumulated = merged(layer.accumulated, accumulated);
            if (m_differences && m_runs.first.graph().value(layer.first).producer)
                m_differences->add(layer, m_second.graph().value(second).name,
                                   layer.precision.quantization ? reals : alone, exact, accumulated);
        }
        trace = {{held(std::move(anchor))}, {}, true};
        for (const NodeId node : layer.firstNodes)
            for (const ValueId output : m_runs.first.graph().node(node).outputs)
                if (output) m_runs.exact.forget(output);
    }

    const Runs& m_runs;
    const LayerGraph& m_second;
    Accuracy& m_result;
    bool m_findsLayers;
    Sampler m_sampler;
    CounterpartSearch m_search;
    std::optional<PairedDifferences> m_differences;
    std::vector<int> m_waitingReaders;
    std::unordered_map<ValueId, Trace> m_traces;
    std::unordered_map<ValueId, LayerId> m_layerOf;
    std::unordered_set<ValueId> m_pairedFirst;
};

}  // namespace

std::vector<TensorDifference> sweepLayers(const Runs& runs, const std::vector<InputLink>& inputs, Accuracy& result,
                                          const std::optional<Tolerance>& tolerance, const Progress& progress) {
    LayerSweep sweep(runs, result, tolerance);
    for (const InputLink& link : inputs) sweep.visitInput(link);
    const std::vector<NodeId>& order = runs.second.topology().order();
    for (std::size_t index = 0; index < order.size(); ++index) {
        progress.advance(index, order.size());
        if (runs.second.matters(order[index])) sweep.visit(order[index]);
    }
    return std::move(sweep).differences();
}

}  // namespace graphstep::accuracy
