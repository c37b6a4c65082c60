#include "passes/simplify/foldable_layer.h"

#include "core/ops/execution.h"
#include "core/ops/nn/normalization.h"
#include "passes/simplify/patterns.h"

#include <cmath>

namespace graphstep::simplifying {
namespace {

/// Throws Error if a number is too large for the type.
Tensor finiteAs(const Tensor& tensor, DType dtype) {
    Tensor result = tensor.cast(dtype);
    const Tensor reals = result.cast(DType::Float32);
    if (dtype != DType::Float64 &&
        !std::ranges::all_of(reals.elements<float>(), [](float x) { return std::isfinite(x); }))
        throw Error("the folded weights would overflow");
    return result;
}

}  // namespace

bool ChannelAffine::scales() const {
    return std::ranges::count(scale, 1.0) != std::ssize(scale);
}

bool ChannelAffine::shifts() const {
    return std::ranges::count(shift, 0.0) != std::ssize(shift);
}

ChannelAffine ChannelAffine::then(const ChannelAffine& next) const {
    ChannelAffine both = next;
    for (std::size_t channel = 0; channel < scale.size(); ++channel) {
        both.scale[channel] *= scale[channel];
        both.shift[channel] += next.scale[channel] * shift[channel];
    }
    return both;
}

std::optional<FoldableLayer> FoldableLayer::at(const WorkingGraph& graph, NodeId id) {
    const Operator* op = graph.op(id);
    if (!op || (op->category() != Category::Layer && op->category() != Category::Normalization) || !graph.input(id, 1))
        return std::nullopt;
    const Fact& result = graph.fact(graph.output(id));
    if (!result.rank() || result.rank() == 0 || !isFloat(result.dtype)) return std::nullopt;
    FoldableLayer layer(graph, id);
    bool isFoldable = false;
    if (const auto* convolution = op->as<Convolution>()) {
        isFoldable = layer.readConvolution(*convolution, false);
    } else if (const auto* transposed = op->as<TransposedConvolution>()) {
        isFoldable = layer.readConvolution(*transposed, true);
    } else if (const auto* gemm = op->as<Gemm>()) {
        isFoldable = layer.readProduct(*gemm);
    } else if (const auto* product = op->as<MatMul>()) {
        isFoldable = !product->leftRowsLead && graph.fact(graph.input(id)).rank() >= 2 &&
                     layer.readProduct(
                         {product->transposeLeft, product->transposeRight, product->scale, 1, {}, result.rank() != 2});
    } else if (const auto* dense = op->as<Dense>()) {
        isFoldable = !dense->activation && graph.fact(graph.input(id, 1)).rank() == 2;
    } else if (const auto* batchNorm = op->as<BatchNormalization>()) {
        isFoldable = !batchNorm->training && batchNorm->perChannel && !batchNorm->blockAxis &&
                     !batchNorm->ignoresScale && !batchNorm->ignoresBias && graph.fact(graph.input(id, 1)).rank() == 1;
        layer.m_channelAxis = batchNorm->axis.resolve(*result.rank());
    }
    if (!isFoldable) return std::nullopt;
    const int axis = Axis(layer.m_channelAxis).resolve(*result.rank());
    const std::optional<std::int64_t> channels = (*result.shape)[axis].constant();
    if (channels.value_or(0) < 1) return std::nullopt;
    if (const ValueId bias = graph.input(id, 2)) {
        const WeightPtr weight = graph.constant(bias);
        const std::int64_t count = weight ? elementCount(weight->extents) : 0;
        if (count != 1 && (count != *channels || weight->extents.back() != count)) return std::nullopt;
    }
    layer.m_channelExtents.assign(*result.rank(), 1);
    layer.m_channelExtents[axis] = *channels;
    return layer;
}

bool FoldableLayer::readConvolution(Convolution op, bool isTransposed) {
    const Layout data = m_op->writtenLayout(m_graph->ports(m_id));
    const Layout result = op.outputLayout.defined() ? op.outputLayout : data;
    const std::optional<Extents> weights = m_graph->fact(m_graph->input(m_id, 1)).extents();
    if (op.activation || m_graph->input(m_id, 3) || !weights || !result.find('C') || result.blocked() ||
        op.weightLayout.blocked())
        return false;
    m_channelAxis = *result.find('C');
    m_firstAxis = op.weightLayout.find('O').value_or(0);
    const int inner = op.weightLayout.find('I').value_or(1);
    if (isTransposed) {
        // Its O axis lists the input's channels, and its I axis the filters of one group.
        const std::int64_t filters = (*weights)[inner];
        if (op.depthwise || !op.groups || (*weights)[m_firstAxis] < *op.groups) return false;
        const std::int64_t channelsOfGroup = (*weights)[m_firstAxis] / *op.groups;
        m_secondAxis = inner;
        m_channelOf = [=](std::int64_t channel, std::int64_t filter) {
            return channel / channelsOfGroup * filters + filter;
        };
    } else if (op.depthwise) {
        const std::int64_t filters = (*weights)[m_firstAxis];
        m_secondAxis = inner;
        m_channelOf = [=](std::int64_t filter, std::int64_t channel) { return channel * filters + filter; };
    }
    return true;
}

bool FoldableLayer::readProduct(const Gemm& gemm) {
    Gemm biased = gemm;
    m_biasFactor = std::exchange(biased.beta, 1);
    m_op = makeOperator(biased);
    m_firstAxis = gemm.transposeRight ? 0 : 1;
    return !gemm.activation && m_graph->fact(m_graph->input(m_id, 1)).rank() == 2;
}

Tensor FoldableLayer::scaledWeights(const Tensor& weights, const Reals& scale) const {
    Extents extents(weights.rank(), 1);
    const std::int64_t firstCount = extents[m_firstAxis] = weights.extents()[m_firstAxis];
    Reals factors = scale;
    if (m_secondAxis) {
        const std::int64_t secondCount = extents[*m_secondAxis] = weights.extents()[*m_secondAxis];
        factors.resize(firstCount * secondCount);
        for (std::int64_t first = 0; first < firstCount; ++first)
            for (std::int64_t second = 0; second < secondCount; ++second)
                factors[m_firstAxis < *m_secondAxis ? first * secondCount + second : second * firstCount + first] =
                    scale.at(m_channelOf(first, second));
    }
    const DType type = weights.dtype() == DType::Float64 ? DType::Float64 : DType::Float32;
    return finiteAs(
        compute(Elementwise{BinaryFunction::Mul}, {weights.cast(type), Tensor::of(extents, factors).cast(type)}),
        weights.dtype());
}

ValueId FoldableLayer::addFolded(Patch& patch, const ChannelAffine& affine) const {
    const WorkingGraph& graph = *m_graph;
    const Node& node = graph.node(m_id);
    const std::string name = graph.nameOf(m_id);
    Application folded{node.meaning.op, node.inputs, node.meaning.dataInputs};
    const auto setInput = [&](std::size_t index, ValueId value) {
        if (index >= folded.dataInputs.size()) folded.dataInputs.resize(index + 1, -1);
        folded.dataInputs[index] = static_cast<int>(folded.inputs.size());
        folded.inputs.push_back(value);
    };
    const ValueId weights = graph.input(m_id, 1);
    const Operator* maker = graph.producer(weights) ? graph.node(graph.producer(weights)).meaning.op.get() : nullptr;
    if (maker && maker->category() == Category::Quantization)
        throw Error("runtimes look for this quantized layer as it is");
    if (affine.scales()) {
        const WeightPtr stored = graph.constant(weights);
        if (!stored || !isFloat(stored->dtype)) throw Error("the weights are not a float constant");
        setInput(1, patch.constant(name + "_weights", scaledWeights(stored->load(), affine.scale)));
    }
    const ValueId oldBias = graph.input(m_id, 2);
    if (oldBias || affine.shifts()) {
        const Reals old = oldBias ? graph.constant(oldBias)->load().reals() : Reals{0};
        Reals bias = affine.shift;
        for (std::size_t channel = 0; channel < bias.size(); ++channel)
            bias[channel] += affine.scale[channel] * m_biasFactor * old[channel % old.size()];
        const DType dtype = graph.fact(oldBias ? oldBias : graph.output(m_id)).dtype;
        setInput(2, patch.constant(name + "_bias", finiteAs(Tensor::list(bias), dtype)));
        folded.op = m_op;
    }
    return patch.add(name, folded).front();
}

}  // namespace graphstep::simplifying
