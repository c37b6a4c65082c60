#include "core/formats/nnvm/mxnet_dialect.h"
#include "core/formats/nnvm/spelling.h"
#include "core/ops/nn/convolution.h"
#include "core/ops/vision/adaptive_average_pool.h"
#include "core/ops/vision/detection.h"
#include "core/ops/vision/grid_sample.h"
#include "core/ops/vision/resize.h"
#include "core/ops/vision/roi_pool.h"
#include "core/ops/vision/upsampling.h"

namespace graphstep {
namespace {

void readBilinearUpsampling(NodeReader& reader, TransposedConvolution& op) {
    const std::int64_t scale = integerAt(reader, "scale");
    if (scale < 1 || scale > INT32_MAX) throw Error("an image cannot be scaled by {}", scale);
    op.filters = op.groups = integerAt(reader, "num_filter");
    op.size.assign(2, 2 * scale - scale % 2);
    op.strides.assign(2, scale);
    op.pads.assign(2, scale / 2);
}

void readBilinearSize(NodeReader& reader, Resize& op) {
    using enum kernels::ResizeCoordinates;
    op.coordinates = flagAt(reader, "align_corners", true) ? AlignCorners : HalfPixelOrZero;
    const Ints sizes{integerAt(reader, "height", 1), integerAt(reader, "width", 1)};
    if (!reader.attribute("scale_height"))
        op.sizes = Operand(sizes);
    else
        op.scales = Operand(Tensor::list(Reals{realAt(reader, "scale_height"), realAt(reader, "scale_width")}));
    op.samplesBySizes = true;
}

void bindMxnetScaling(Dialect& mxnet) {
    static constexpr auto repeatsPixels = [](NodeReader& reader) { return wordAt(reader, "sample_type") == "nearest"; };
    mxnet.bind<NearestUpsampling>("UpSampling")
        .when(repeatsPixels)
        .inputs({PortSpec("data*").countedBy("num_args")})
        .field(&NearestUpsampling::scale, attribute("scale"))
        .field(&NearestUpsampling::adds, attribute("multi_input_mode").optional(),
               names<bool>({{"concat", false}, {"sum", true}}))
        .ignore({"num_filter"});
    mxnet.bind<TransposedConvolution>("UpSampling")
        .where("sample_type", "bilinear")
        .inputs(layerPorts(false))
        .custom(readBilinearUpsampling)
        .ignore({"num_args", "multi_input_mode"});

    Resize bilinear;
    bilinear.interpolation = kernels::Interpolation::Linear;
    bilinear.layout = Layout("NCHW");
    mxnet.bind("_contrib_BilinearResize2D", bilinear)
        .when([](NodeReader& reader) {
            return wordAt(reader, "mode", "size") == "size" &&
                   !reader.attribute("scale_height") == !reader.attribute("scale_width");
        })
        .custom(readBilinearSize);
    mxnet.bind<ResizeLike>("_contrib_BilinearResize2D")
        .where("mode", "like")
        .inputs({"data", "like"})
        .field(&ResizeLike::alignsCorners, attribute("align_corners").optional())
        .ignore({"height", "width", "scale_height", "scale_width"});
    mxnet.bind("BilinearSampler", GridSample{{.alignCorners = true}, true}).inputs({"data", "grid"});
    mxnet.bind<AdaptiveAveragePool>("_contrib_AdaptiveAvgPooling2D")
        .field(&AdaptiveAveragePool::size, attribute("output_size").optional(), tupleCodec());
}

void bindMxnetRegions(Dialect& mxnet) {
    const auto pooling = [&](const char* name, kernels::RegionPooling kind) {
        return mxnet.bind(name, RoiPool{{kind}})
            .inputs({"data", "rois"})
            .field(&RoiPool::scale, attribute("spatial_scale"))
            .custom([](NodeReader& reader, RoiPool& op) {
                const Ints size = tupleAt(reader, "pooled_size");
                if (size.size() != 2) throw Error("the attribute 'pooled_size' must be a height and a width");
                op.height = size[0];
                op.width = size[1];
                op.samples = std::max<std::int64_t>(0, integerAt(reader, "sample_ratio", 0));
            });
    };
    pooling("ROIPooling", kernels::RegionPooling::WholePixelMax);
    pooling("_contrib_ROIAlign", kernels::RegionPooling::AlignedAverage)
        .when(flagIs("position_sensitive", false))
        .field(&RoiPool::halfPixel, attribute("aligned").optional());
    mxnet.bind<RegionProposal>("_contrib_Proposal")
        .inputs({"cls_prob", "bbox_pred", "im_info"})
        .outputs({"output", hiddenPort("score")})
        .field(&RegionProposal::count, attribute("rpn_post_nms_top_n").optional())
        .ignore({"rpn_pre_nms_top_n", "threshold", "rpn_min_size", "scales", "ratios", "feature_stride", "output_score",
                 "iou_loss"});
}

void bindMxnetBoxes(Dialect& mxnet) {
    const Codec<bool> centered = names<bool>({{"corner", false}, {"center", true}});
    mxnet.bind<MultiBoxPrior>("_contrib_MultiBoxPrior")
        .field(&MultiBoxPrior::sizes, attribute("sizes").optional())
        .field(&MultiBoxPrior::ratios, attribute("ratios").optional())
        .field(&MultiBoxPrior::steps, attribute("steps").optional())
        .field(&MultiBoxPrior::offsets, attribute("offsets").optional())
        .field(&MultiBoxPrior::clips, attribute("clip").optional());
    mxnet.bind<MultiBoxDetection>("_contrib_MultiBoxDetection")
        .inputs({"cls_prob", "loc_pred", "anchor"})
        .field(&MultiBoxDetection::scoreThreshold, attribute("threshold").optional())
        .field(&MultiBoxDetection::iouThreshold, attribute("nms_threshold").optional())
        .field(&MultiBoxDetection::maxBoxes, attribute("nms_topk").optional())
        .field(&MultiBoxDetection::acrossClasses, attribute("force_suppress").optional())
        .field(&MultiBoxDetection::clips, attribute("clip").optional())
        .field(&MultiBoxDetection::variances, attribute("variances").optional())
        .ignore({"background_id"});  // So does MXNet.
    mxnet.bind<MultiBoxTarget>("_contrib_MultiBoxTarget")
        .inputs({"anchor", "label", "cls_pred"})
        .outputs({"loc_target", "loc_mask", "cls_target"})
        .ignore({"overlap_threshold", "ignore_label", "negative_mining_ratio", "negative_mining_thresh",
                 "minimum_negative_samples", "variances"});
    mxnet.bind<BoxNms>("_contrib_box_nms")
        .outputs({"output", hiddenPort("record")})
        .field(&BoxNms::iouThreshold, attribute("overlap_thresh").optional())
        .field(&BoxNms::scoreThreshold, attribute("valid_thresh").optional())
        .field(&BoxNms::maxBoxes, attribute("topk").optional())
        .field(&BoxNms::boxColumn, attribute("coord_start").optional())
        .field(&BoxNms::scoreColumn, attribute("score_index").optional())
        .field(&BoxNms::classColumn, attribute("id_index").optional())
        .field(&BoxNms::background, attribute("background_id").optional())
        .field(&BoxNms::acrossClasses, attribute("force_suppress").optional())
        .field(&BoxNms::inputCentered, attribute("in_format").optional(), centered)
        .field(&BoxNms::outputCentered, attribute("out_format").optional(), centered);
    mxnet.bind<BoxIou>("_contrib_box_iou")
        .inputs({"lhs", "rhs"})
        .field(&BoxIou::centered, attribute("format").optional(), centered);
    mxnet.bind<BoxDecode>("_contrib_box_decode")
        .inputs({"data", "anchors"})
        .field(&BoxDecode::limit, attribute("clip").optional())
        .field(&BoxDecode::centeredAnchors, attribute("format").optional(), centered)
        .custom([](NodeReader& reader, BoxDecode& op) {
            op.variances = {realAt(reader, "std0", 1), realAt(reader, "std1", 1), realAt(reader, "std2", 1),
                            realAt(reader, "std3", 1)};
        });
}

}  // namespace

void bindMxnetVision(Dialect& mxnet) {
    bindMxnetScaling(mxnet);
    bindMxnetRegions(mxnet);
    bindMxnetBoxes(mxnet);
}

}  // namespace graphstep
