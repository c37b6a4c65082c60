#pragma once

#include "core/ops/math/matmul.h"
#include "core/ops/nn/convolution.h"
#include "passes/simplify/working_graph.h"

namespace graphstep::simplifying {

/// y = scale * x + shift, with a scale and a shift for each channel.
struct ChannelAffine {
    Reals scale;
    Reals shift;

    bool scales() const;
    bool shifts() const;
    /// This one, and then `next`.
    ChannelAffine then(const ChannelAffine& next) const;
};

/// A layer whose output is linear in its weights and bias, so that a ChannelAffine after it can move into those: a
/// convolution, a dense layer or a BatchNormalization.
class FoldableLayer {
public:
    /// Nothing for any other node, and for one with a fused activation or a computed bias.
    static std::optional<FoldableLayer> at(const WorkingGraph& graph, NodeId id);

    /// Those of its output, with 1 for each axis but the channels'.
    const Extents& channelExtents() const { return m_channelExtents; }
    /// Adds a copy of the layer that also applies `affine`. Throws Error if its weights cannot take that.
    ValueId addFolded(Patch& patch, const ChannelAffine& affine) const;

private:
    FoldableLayer(const WorkingGraph& graph, NodeId id) : m_graph(&graph), m_id(id), m_op(graph.node(id).meaning.op) {}

    bool readConvolution(Convolution op, bool isTransposed);
    bool readProduct(const Gemm& gemm);
    Tensor scaledWeights(const Tensor& weights, const Reals& scale) const;

    const WorkingGraph* m_graph;
    NodeId m_id;
    OperatorPtr m_op;  ///< For when it has a bias.
    int m_channelAxis = -1;
    Extents m_channelExtents;
    double m_biasFactor = 1;
    /// The weights' axes that tell the channel of the output, and how they do.
    int m_firstAxis = 0;
    std::optional<int> m_secondAxis;
    std::function<std::int64_t(std::int64_t first, std::int64_t second)> m_channelOf;
};

}  // namespace graphstep::simplifying
