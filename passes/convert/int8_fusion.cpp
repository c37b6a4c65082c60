#include "passes/convert/int8_fusion.h"

#include "core/formats/dialects.h"
#include "core/ops/nn/pooling.h"
#include "core/ops/shape/pad.h"
#include "passes/convert/quantizer.h"
#include "passes/convert/real_form.h"

#include <cmath>

namespace graphstep::converting {
namespace {

using simplifying::WorkingGraph;

class Int8Fusion {
public:
    explicit Int8Fusion(WorkingGraph& graph)
        : m_graph(graph), m_kernels(dialectNamed(graph.edits().operators().dialect)->quantizesValues.value()) {}

    void run() {
        for (const NodeId id : std::vector(m_graph.order()))
            if (m_graph.op(id)) convertsQuantization(m_graph.node(id)) ? skipFloats(id) : fuse(id);
    }

private:
    QuantizationPtr scaleOf(ValueId id) const { return id ? m_graph.value(id).quantization : nullptr; }

    /// The int8 values that `reals` are dequantized from, or none.
    ValueId int8Behind(ValueId reals) const {
        const NodeId producer = m_graph.producer(reals);
        if (!producer || !convertsQuantization(m_graph.node(producer)) || !isFloat(m_graph.fact(reals).dtype))
            return {};
        const ValueId values = m_graph.node(producer).inputs[0];
        return m_graph.fact(values).dtype == DType::Int8 ? values : ValueId();
    }

    /// The scale to which `reals` are quantized, if nothing but a chain of nodes that move them comes before that.
    QuantizationPtr scaleAfter(ValueId reals) const {
        for (NodeId reader; (reader = m_graph.soleReader(reals)); reals = m_graph.output(reader)) {
            const Node& node = m_graph.node(reader);
            if (convertsQuantization(node))
                return m_graph.fact(node.outputs[0]).dtype == DType::Int8 ? scaleOf(node.outputs[0]) : nullptr;
            if (!m_kernels.keepsScale(*node.source) || node.outputs.size() != 1) break;
        }
        return nullptr;
    }

    /// Whether the constant at `position` means the same once it has this scale.
    bool isExactPadding(NodeId id, int position, const Quantization& scale) const {
        const Pad* pad = m_graph.as<Pad>(id);
        const WeightPtr weight = m_graph.constant(m_graph.node(id).inputs[position]);
        if (!pad || pad->value.input() != position || !weight || scale.scale.count() != 1) return false;
        const Pooling* pool = m_graph.as<Pooling>(m_graph.soleReader(m_graph.output(id)));
        return pool && pool->kind == kernels::PoolKind::Max && weight->load().reals() == Reals{-HUGE_VAL};
    }

    /// The scale that the node's int8 kernel would give its result, or null if it has none.
    QuantizationPtr resultScale(NodeId id, const std::vector<ValueId>& quantized) const {
        const Node& node = m_graph.node(id);
        std::vector<QuantizationPtr> scales;
        std::ranges::transform(quantized, std::back_inserter(scales), [&](ValueId each) { return scaleOf(each); });
        const QuantizationPtr own = scales[node.meaning.dataInputs[0]];
        const QuantizationPtr wanted = node.outputs.size() == 1 ? scaleAfter(node.outputs[0]) : nullptr;
        if (!m_kernels.keepsScale(*node.source))
            return wanted && m_kernels.computes(*node.source, scales, *wanted) ? wanted : nullptr;
        if (std::ranges::any_of(scales, [](const QuantizationPtr& each) { return each && each->scale.count() != 1; }))
            return nullptr;
        const bool agree =
            std::ranges::all_of(scales, [&](const QuantizationPtr& each) { return !each || sameScales(each, own); });
        return agree ? own : wanted && wanted->scale.count() == 1 ? wanted : nullptr;
    }

    void fuse(NodeId id) {
        Node node = m_graph.node(id);
        if (!int8Behind(m_graph.input(id)) || std::ranges::count(node.outputs, ValueId()) > 0) return;
        std::vector<ValueId> quantized;
        std::ranges::transform(node.inputs, std::back_inserter(quantized),
                               [&](ValueId input) { return int8Behind(input); });
        const QuantizationPtr scale = resultScale(id, quantized);
        if (!scale) return;

        Patch patch(m_graph.edits());
        node.name = m_graph.nameOf(id);
        Quantizer quantizer(patch, m_graph.edits(), node.name);
        for (int position = 0; position < node.inputs.size(); ++position) {
            ValueId& input = node.inputs[position];
            if (!input || !isFloat(m_graph.fact(input).dtype)) continue;
            if (!quantized[position]) {
                if (!(input = quantizedConstant(patch, id, position, scale))) return;
                continue;
            }
            input = quantized[position];
            if (m_kernels.keepsScale(*node.source) && !sameScales(scaleOf(input), scale))
                input = quantizer.convert(input, DType::Int8, scale);
        }
        const std::vector<ValueId> formerOutputs = node.outputs;
        std::vector<Value> outputs;
        for (const ValueId old : formerOutputs)
            outputs.push_back({.stored = {DType::Int8, m_graph.fact(old).shape}, .quantization = scale});
        const std::string type = node.source->type;
        const std::vector<ValueId> results = patch.add(std::move(node), std::move(outputs));
        for (std::size_t index = 0; index < results.size(); ++index) {
            const ValueId reals = quantizer.convert(results[index], DType::Float32, nullptr);
            patch.replace(formerOutputs[index], reals);
            // Unlike the original's, these reals are already rounded to the scale that follows.
            if (scaleAfter(formerOutputs[index])) patch.setOrigin(reals, {});
        }
        commit(
            patch, id, Sentence() << m_graph.now().link(id) << " runs on int8 values",
            Sentence() << fmt::format("Its inputs are quantized, and {} has an int8 kernel for their scales.", type));
    }

    /// A bias or a padding value, or none for any other input.
    ValueId quantizedConstant(Patch& patch, NodeId id, int position, QuantizationPtr scale) const {
        const ValueId input = m_graph.node(id).inputs[position];
        const WeightPtr weight = m_graph.constant(input);
        const bool isBias = weight && m_graph.op(id)->category() == Category::Layer && input == m_graph.input(id, 2);
        if (!isBias && !isExactPadding(id, position, *scale)) return {};
        if (isBias)
            scale = quantizationOfSums(*scaleOf(int8Behind(m_graph.input(id))),
                                       *scaleOf(int8Behind(m_graph.input(id, 1))), Axis(0));
        const Tensor values = nearestQuantized(weight->load(), *scale, isBias ? DType::Int32 : DType::Int8);
        const auto isClipped = [](std::int64_t each) { return each == INT32_MIN || each == INT32_MAX; };
        if (std::ranges::any_of(values.integers(), isClipped)) return {};
        return patch.constant(m_graph.value(input).name + "_quantized", Weight::holding(values), std::move(scale));
    }

    /// For a quantization of values that were just dequantized from the same scale.
    void skipFloats(NodeId id) {
        const ValueId before = int8Behind(m_graph.node(id).inputs[0]);
        const ValueId old = m_graph.output(id);
        if (!before || m_graph.fact(old).dtype != DType::Int8 || !sameQuantization(scaleOf(before), scaleOf(old)))
            return;
        if (m_graph.edits().isOutput(old) && m_graph.edits().needsCopyAsOutput(before)) return;
        const Value replaced = m_graph.value(old);
        Patch patch(m_graph.edits());
        patch.replace(old, before);
        commit(patch, id, Sentence() << "Removed " << m_graph.now().link(id),
               Sentence() << "It quantizes to the scale that the values had.");
        Value kept = m_graph.value(before);
        if (kept.origin || !kept.producer) return;
        kept.origin = replaced.origin;
        kept.change = replaced.change;
        m_graph.edits().history().setValue(before, std::move(kept));
        m_graph.edits().history().setLayout(before, m_graph.now().layout(old));
    }

    void commit(Patch& patch, NodeId id, Sentence title, Sentence reason) {
        patch.erase(id);
        patch.eraseOrphans([&](NodeId other) { return m_graph.isRemovable(other); });
        patch.commit(id, std::move(title), std::move(reason));
    }

    WorkingGraph& m_graph;
    const QuantizedKernels& m_kernels;
};

}  // namespace

void fuseInt8Kernels(WorkingGraph& graph) {
    Int8Fusion(graph).run();
}

}  // namespace graphstep::converting
