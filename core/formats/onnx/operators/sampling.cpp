// Operators that read images between their pixels.

#include "core/formats/onnx/operators/layer_fields.h"
#include "core/ops/vision/deformable_convolution.h"
#include "core/ops/vision/grid_sample.h"
#include "core/ops/vision/roi_pool.h"

namespace graphstep {
namespace {

void readPooledShape(NodeReader& reader, RoiPool& op) {
    const Ints shape = toIntegers(detail::spellingAt(reader, attribute("pooled_shape")));
    if (shape.size() != 2) throw Error("the attribute 'pooled_shape' must be a height and a width");
    op.height = shape[0];
    op.width = shape[1];
}

}  // namespace

void bindOnnxSampling(Dialect& onnx) {
    using enum kernels::Interpolation;
    using enum kernels::GridPadding;
    using enum kernels::RegionPooling;
    onnx.bind<GridSample>("GridSample")
        .since(16)
        .inputs({"X", "grid"})
        .field(&GridSample::alignCorners, attribute("align_corners").optional())
        .field(
            &GridSample::interpolation, attribute("mode").optional(),
            names<kernels::Interpolation>(
                {{"linear", Linear}, {"bilinear", Linear}, {"nearest", Nearest}, {"cubic", Cubic}, {"bicubic", Cubic}}))
        .field(&GridSample::padding, attribute("padding_mode").optional(),
               names<kernels::GridPadding>({{"zeros", Zeros}, {"border", Border}, {"reflection", Reflection}}));
    onnx.bind<AffineGrid>("AffineGrid")
        .since(20)
        .inputs({"theta", "size"})
        .outputs({"grid"})
        .field(&AffineGrid::shape, input("size"))
        .field(&AffineGrid::alignCorners, attribute("align_corners").optional());

    const auto align = [&] {
        return onnx.bind<RoiPool>("RoiAlign")
            .inputs({"X", "rois", "batch_indices"})
            .field(&RoiPool::pooling, attribute("mode").optional(),
                   names<kernels::RegionPooling>({{"avg", AlignedAverage}, {"max", AlignedMax}}))
            .field(&RoiPool::height, attribute("output_height").optional())
            .field(&RoiPool::width, attribute("output_width").optional())
            .field(&RoiPool::samples, attribute("sampling_ratio").optional())
            .field(&RoiPool::scale, attribute("spatial_scale").optional());
    };
    align().since(10).until(16);
    align().since(16).field(&RoiPool::halfPixel, attribute("coordinate_transformation_mode").orDefault("half_pixel"),
                            names<bool>({{"half_pixel", true}, {"output_half_pixel", false}}));
    onnx.bind("MaxRoiPool", RoiPool{{WholePixelMax}})
        .inputs({"X", "rois"})
        .custom(readPooledShape)
        .field(&RoiPool::scale, attribute("spatial_scale").optional());

    withOnnxConvolution(onnx.bind<DeformableConvolution>("DeformConv"))
        .since(19)
        .inputs({"X", learnedPort("W"), "offset", learnedPort("B?"), "mask?"})
        .dataOrder({"X", "W", "B", "offset", "mask"})
        .field(&DeformableConvolution::offsetGroups, attribute("offset_group").optional());
}

}  // namespace graphstep
