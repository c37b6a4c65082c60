#include "passes/accuracy/mixed_model.h"

#include "core/formats/binding/translate.h"
#include "core/ops/generate/constant.h"
#include "core/ops/math/cast.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/transpose.h"
#include "passes/analysis/lookup.h"
#include "passes/convert/quantizer.h"
#include "passes/export/extract.h"
#include "passes/infer_shape.h"

#include <ranges>

namespace graphstep {
namespace {

bool losesInItsResult(const PairedLayer& layer) {
    constexpr double margin = 6;  // In dB.
    return layer.precision.rounds() && (layer.amplifiedIn() || layer.rounding.clippedNoise > layer.rounding.noise / 2 ||
                                        decibelsOf(layer.rounding) < lowestUsualDecibels(layer.bits) + margin);
}

QuantizationPtr sharedQuantization(const Quantization& quantization) {
    return makeQuantization(quantization.scale.reals(),
                            quantization.zeroPoint ? quantization.zeroPoint.integers() : Ints{0},
                            quantization.scale.count() > 1 ? quantization.axis : Axis(0));
}

/// Copies nodes of the first model into the second, and joins them to it.
class Splice {
public:
    Splice(const Revision& first, Rewriter& second, const Accuracy& accuracy, const std::vector<LayerId>& kept)
        : m_facts(first), m_first(*first.history().base()), m_second(second), m_patch(second) {
        std::set<ValueId> seen;
        for (std::size_t index = 0; index < accuracy.layers.size(); ++index) {
            const PairedLayer& layer = accuracy.layers[index];
            const bool isComputedAnew =
                std::ranges::binary_search(kept, LayerId(index)) && m_first.value(layer.first).producer;
            if (seen.insert(layer.first).second && !isComputedAnew) m_sources[layer.first] = &layer;
        }
        for (const auto& [own, other] : accuracy.otherInputs) m_otherInputs[own] = other;
    }

    void keep(const PairedLayer& layer) {
        if (!m_second.base().value(layer.second).producer) return;
        const std::string name = m_first.value(layer.first).name;
        ValueId result = copyOf(layer.first);
        if (layer.arrangement.changes())
            result = m_patch.add(name + "_transpose",
                                 makeOperator(Transpose{layer.arrangement.permutation()->integers()}), {result});
        result = reshaped(result, m_second.fact(layer.second).shape, name);
        if (layer.precision.quantization)
            result =
                converting::Quantizer(m_patch, m_second, name)
                    .quantize(cast(result, DType::Float32, name), sharedQuantization(*layer.precision.quantization),
                              layer.precision.dtype, layer.second);
        m_patch.replace(layer.second, cast(result, layer.precision.dtype, name), Patch::Shapes::Trusted);
    }

    void commit() { m_patch.commit({}, Sentence() << "Layers are kept in float", Sentence()); }

private:
    ValueId cast(ValueId value, DType dtype, const std::string& name) {
        const bool fits = dtype == DType::Unknown || m_patch.fact(value).dtype == dtype;
        return fits ? value : m_patch.add(name + "_cast", makeOperator(Cast{dtype}), {value});
    }

    /// The models may name their open sizes differently, so only numbers are compared.
    ValueId reshaped(ValueId value, const std::optional<Shape>& wanted, const std::string& name) {
        const std::optional<Shape>& own = m_patch.fact(value).shape;
        const auto fits = [](const Dim& a, const Dim& b) { return !a.constant() || !b.constant() || a == b; };
        if (!own || !wanted || std::ranges::equal(*own, *wanted, fits)) return value;
        Ints sizes;
        for (const Dim& size : *wanted) sizes.push_back(size.constant().value_or(-1));
        if (std::ranges::count(sizes, -1) > 1)
            throw Error("the models give '{}' different shapes with several open sizes", name);
        return m_patch.add(name + "_reshape", makeOperator(Reshape{Operand(sizes)}), {value});
    }

    /// The second model's tensor as the first model has it.
    ValueId fromSecond(const PairedLayer& layer) {
        const std::string name = m_first.value(layer.first).name;
        const Fact& fact = m_facts.fact(layer.first);
        if (isInteger(fact.dtype)) throw Error("'{}' is quantized in the first model too", name);
        ValueId value = layer.second;
        if (layer.precision.quantization)
            value = converting::Quantizer(m_patch, m_second, name)
                        .dequantize(value, sharedQuantization(*layer.precision.quantization));
        value = cast(value, fact.dtype, name);
        if (!layer.arrangement.changes()) return reshaped(value, fact.shape, name);
        value = reshaped(value, fact.shape ? std::optional(layer.arrangement.apply(*fact.shape)) : std::nullopt, name);
        return m_patch.add(name + "_transpose",
                           makeOperator(Transpose{layer.arrangement.inverse().permutation()->integers()}), {value});
    }

    /// Adds what is needed of a value that no node has to be copied for. False for any other.
    bool resolve(ValueId id) {
        const Value& value = m_first.value(id);
        if (m_copies.contains(id)) return true;
        if (m_sources.contains(id))
            m_copies[id] = fromSecond(*m_sources.at(id));
        else if (m_otherInputs.contains(id))
            m_copies[id] = cast(m_otherInputs.at(id), m_facts.fact(id).dtype, value.name);
        else if (value.weight)
            m_copies[id] = m_patch.constant(value.name + "_float", value.weight, value.quantization);
        else if (!value.producer)
            throw Error("the second model has no input like '{}'", value.name);
        return m_copies.contains(id);
    }

    ValueId copyOf(ValueId wanted) {
        for (std::vector<ValueId> pending{wanted}; !pending.empty();) {
            if (resolve(pending.back())) {
                pending.pop_back();
                continue;
            }
            const NodeId id = m_first.value(pending.back()).producer;
            const std::size_t before = pending.size();
            std::ranges::copy_if(m_first.node(id).inputs, std::back_inserter(pending),
                                 [&](ValueId input) { return input && !resolve(input); });
            try {
                if (pending.size() == before) copyNode(m_first.node(id));
            } catch (const Error& error) {
                throw Error("{} cannot be put into the second model: {}", nodeTitle(m_first, id), error.what());
            }
        }
        return m_copies.at(wanted);
    }

    void copyNode(Node node) {
        if (!node.source->regions().empty()) throw Error("it has a subgraph");
        const std::vector<ValueId> originals = node.outputs;
        std::vector<std::optional<Fact>> inputs;
        std::vector<WeightPtr> constants;
        for (ValueId& input : node.inputs) {
            inputs.emplace_back();
            if (input) inputs.back() = m_patch.fact(input = m_copies.at(input));
            constants.push_back(input ? m_patch.value(input).weight : nullptr);
        }
        std::vector<std::optional<Fact>> outputs(originals.size());
        for (std::size_t index = 0; index < originals.size(); ++index)
            if (originals[index]) outputs[index].emplace();
        const PortFacts ports =
            withOutputsInferred(*node.meaning.op, {std::move(inputs), node.meaning.dataInputs, std::move(outputs)});
        node.name = (node.name.empty() ? m_first.value(originals.front()).name : node.name) + "_float";
        const std::vector<ValueId> results =
            node.source->dialect == m_second.operators().dialect && !node.source->domain.empty()
                ? addAsItIs(node, ports)
                : addTranslated(node, ports, constants);
        for (std::size_t index = 0; index < originals.size(); ++index)
            if (originals[index]) m_copies.emplace(originals[index], results.at(index));
    }

    /// A runtime's own operator does not change with the opset.
    std::vector<ValueId> addAsItIs(Node node, const PortFacts& ports) {
        std::vector<Value> outputs(ports.outputCount());
        for (int index = 0; index < ports.outputCount(); ++index)
            if (ports.hasOutput(index)) outputs[index].stored = ports.output(index);
        node.controlInputs.clear();
        return m_patch.add(std::move(node), std::move(outputs));
    }

    std::vector<ValueId> addTranslated(const Node& node, const PortFacts& ports,
                                       const std::vector<WeightPtr>& constants) {
        const Translation parts = translate(node.meaning.op, ports, constants, m_second.operators());
        return m_patch.add(node.name, parts.graph, [&](ValueId part) {
            const WeightPtr& weight = parts.graph.value(part).weight;
            return weight ? m_patch.constant(node.name + "_constant", weight) : node.inputs.at(part.index());
        });
    }

    Revision m_facts;
    const Graph& m_first;
    Rewriter& m_second;
    Patch m_patch;
    /// By the first model's value.
    std::map<ValueId, const PairedLayer*> m_sources;
    std::map<ValueId, ValueId> m_otherInputs;
    std::map<ValueId, ValueId> m_copies;
};

}  // namespace

std::vector<LayerId> layersToKeep(const Accuracy& accuracy, const std::vector<LayerId>& chosen) {
    std::vector<LayerId> kept;
    const auto mustBeReadAsFloat = [&](LayerId source) {
        return std::ranges::binary_search(kept, source) && losesInItsResult(accuracy[source]);
    };
    for (LayerId id(0); id.index() < accuracy.layers.size(); id = LayerId(id.index() + 1))
        if (std::ranges::count(chosen, id) > 0 || std::ranges::any_of(accuracy[id].sources, mustBeReadAsFloat))
            kept.push_back(id);
    return kept;
}

Model mixedModel(const Graph& first, const Model& second, const Accuracy& accuracy, const std::vector<LayerId>& kept,
                 const Progress& progress) {
    Rewriter graph((Revision(inferShape(second.graph, {}, progress))));
    Splice splice(Revision(inferShape(std::make_shared<const Graph>(first), {}, progress)), graph, accuracy, kept);
    for (const LayerId id : kept) splice.keep(accuracy[id]);
    splice.commit();
    // That drops the nodes and weights that were replaced.
    return extractPart(second, Revision(graph.sharedHistory()), {}, {});
}

}  // namespace graphstep
