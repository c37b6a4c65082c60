#include "passes/layout/flatten_into_weights.h"

#include "core/ir/input_default.h"
#include "core/ops/execution.h"
#include "core/ops/math/matmul.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/transpose.h"

namespace graphstep {
namespace {

/// The axis of a dense layer's weight matrix that runs along its input's features.
std::optional<int> featureAxisOfWeights(const Operator& op) {
    if (const auto* gemm = op.as<Gemm>(); gemm && !gemm->transposeLeft) return gemm->transposeRight ? 1 : 0;
    if (const auto* product = op.as<MatMul>(); product && *product == MatMul{}) return 0;
    return op.as<Dense>() ? std::optional(1) : std::nullopt;
}

/// The sizes of one sample, if the node turns each into a row.
std::optional<Extents> flattenedSample(const Revision& inferred, const Node& node) {
    if (!node.meaning.op->as<Flatten>() && !node.meaning.op->as<Reshape>()) return std::nullopt;
    const Fact& data = inferred.fact(node.inputs[node.meaning.dataInputs[0]]);
    const Fact& rows = inferred.fact(node.outputs[0]);
    if (!data.shapeKnown() || data.rank() < 3 || rows.rank() != 2 || data.shape->front() != rows.shape->front())
        return std::nullopt;
    return Fact{data.dtype, Shape(data.shape->begin() + 1, data.shape->end())}.extents();
}

Tensor withFeaturesReordered(const Tensor& matrix, int featureAxis, const Extents& sample, const Permutation& order) {
    // With the units as the first axis, the matrix has the shape of the data, and takes the data's own permutation.
    Extents extents = sample;
    Ints axes = order.integers();
    if (featureAxis == 1) {
        extents.insert(extents.begin(), matrix.extents()[0]);
    } else {
        extents.push_back(matrix.extents()[1]);
        axes.erase(axes.begin());
        for (std::int64_t& axis : axes) --axis;
        axes.push_back(order.rank() - 1);
    }
    return compute(Transpose{axes}, {matrix.reshaped(extents)}).reshaped(matrix.extents());
}

}  // namespace

std::optional<ReorderedWeights> weightsForFlattening(const Revision& inferred, const Graph& graph,
                                                     const Topology& topology, const Node& node,
                                                     const LayoutChange& change) {
    const auto order = change.permutation();
    if (!order || order->order().front() != 0 || node.meaning.status != Meaning::Status::Whole ||
        node.outputs.size() != 1 || !node.outputs[0])
        return std::nullopt;
    const auto sample = flattenedSample(inferred, node);
    const auto uses = topology.uses(node.outputs[0]);
    if (!sample || uses.size() != 1 || std::ranges::find(graph.outputs, node.outputs[0]) != graph.outputs.end())
        return std::nullopt;

    const Node& layer = graph.node(uses[0].node);
    if (layer.meaning.status != Meaning::Status::Whole) return std::nullopt;
    const auto featureAxis = featureAxisOfWeights(*layer.meaning.op);
    if (!featureAxis || layer.meaning.dataInputs[0] != uses[0].input) return std::nullopt;
    const int position = layer.meaning.dataInputs[1];
    if (isInputDefault(graph.value(layer.inputs[position]))) return std::nullopt;
    const WeightPtr weight = graph.value(layer.inputs[position]).weight;
    if (!weight || !weight->available() || weight->extents.size() != 2 ||
        weight->extents[*featureAxis] != elementCount(*sample))
        return std::nullopt;
    const auto load = [weight, axis = *featureAxis, extents = *sample, moves = *order] {
        return withFeaturesReordered(weight->load(), axis, extents, moves);
    };
    return ReorderedWeights{uses[0].node, position,
                            std::make_shared<const Weight>(Weight{weight->dtype, weight->extents, load})};
}

}  // namespace graphstep
