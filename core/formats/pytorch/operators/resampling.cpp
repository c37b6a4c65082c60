#include "core/formats/pytorch/operator_table.h"
#include "core/ops/shape/depth_space.h"
#include "core/ops/vision/grid_sample.h"
#include "core/ops/vision/resize.h"

namespace graphstep::pytorch {
namespace {

using kernels::Interpolation;
using kernels::ResizeCoordinates;

void readScaling(NodeReader& node, Resize& op) {
    if (const AttributeValue* factors = node.attribute("scale_factors")) {
        op.scales = Operand(Tensor::list(toReals(*factors)).cast(DType::Float32));
        op.stepsInFloat32 = false;
    }
    if (const AttributeValue* aligns = node.attribute("align_corners"); aligns && toBool(*aligns)) {
        if (op.antialias) throw Error("antialiasing together with 'align_corners' is not supported");
        op.coordinates = ResizeCoordinates::AlignCorners;
        op.samplesBySizes = true;
    }
    // Beside a size, a whole factor says nothing new. Any other would move the samples.
    for (const char* name : {"scales", "scales_d", "scales_h", "scales_w"})
        if (const AttributeValue* scale = node.attribute(name); scale && toReal(*scale) != std::floor(toReal(*scale)))
            throw Error("a size together with a fractional '{}' is not supported", name);
}

void bindUpsampling(OperatorTable& table, const std::string& name, int axes, const kernels::Sampling& sampling) {
    Resize preset{sampling};
    preset.layout = Layout::channelsFirst(axes + 2);
    table.bind(name + "(input|self, output_size?)", preset)
        .readOnly()
        .field(&Resize::sizes, input("output_size"))
        .custom(readScaling);
}

/// Blocks of pixels are the fastest part of the channels.
Row<DepthSpace> bindPixelShuffle(OperatorTable& table, const char* outline, DepthSpace::Direction direction,
                                 const char* factor) {
    auto row = table.bind(outline, DepthSpace{.direction = direction, .channelsOutermost = true})
                   .field(&DepthSpace::blockSize, attribute(factor));
    table.schema().batchedRank = 4;
    return row;
}

}  // namespace

void addResamplingOperators(OperatorTable& table) {
    using kernels::NearestRounding;
    const char* const linearNames[] = {"linear", "bilinear", "trilinear"};
    for (const int axes : {1, 2, 3}) {
        bindUpsampling(
            table, fmt::format("upsample_nearest{}d", axes), axes,
            {.coordinates = ResizeCoordinates::Asymmetric, .rounding = NearestRounding::Floor, .stepsInFloat32 = true});
        bindUpsampling(table, fmt::format("_upsample_nearest_exact{}d", axes), axes,
                       {.coordinates = ResizeCoordinates::PixelCenter,
                        .rounding = NearestRounding::Floor,
                        .stepsInFloat32 = true});
        bindUpsampling(table, fmt::format("upsample_{}{}d", linearNames[axes - 1], axes), axes,
                       {.interpolation = Interpolation::Linear});
    }
    bindUpsampling(table, "upsample_bicubic2d", 2, {.interpolation = Interpolation::Cubic});
    bindUpsampling(table, "_upsample_bilinear2d_aa", 2,
                   {.interpolation = Interpolation::Linear, .excludesOutside = true, .antialias = true});
    bindUpsampling(
        table, "_upsample_bicubic2d_aa", 2,
        {.interpolation = Interpolation::Cubic, .cubicCoefficient = -0.5, .excludesOutside = true, .antialias = true});
    bindPixelShuffle(table, "pixel_shuffle(self)", DepthSpace::Direction::ToSpace, "upscale_factor");
    bindPixelShuffle(table, "pixel_unshuffle(self)", DepthSpace::Direction::ToDepth, "downscale_factor");
    table.bind<GridSample>("grid_sampler|grid_sampler_2d|grid_sampler_3d(input, grid)")
        .field([](GridSample& op) -> Interpolation& { return op.interpolation; }, attribute("interpolation_mode"),
               names<Interpolation>(
                   {{"0", Interpolation::Linear}, {"1", Interpolation::Nearest}, {"2", Interpolation::Cubic}}))
        .field([](GridSample& op) -> kernels::GridPadding& { return op.padding; }, attribute("padding_mode"),
               names<kernels::GridPadding>({{"0", kernels::GridPadding::Zeros},
                                            {"1", kernels::GridPadding::Border},
                                            {"2", kernels::GridPadding::Reflection}}))
        .field([](GridSample& op) -> bool& { return op.alignCorners; }, attribute("align_corners"));
    table.bind<AffineGrid>("affine_grid_generator(theta, size)")
        .field(&AffineGrid::shape, input("size"))
        .field(&AffineGrid::alignCorners, attribute("align_corners"));
}

}  // namespace graphstep::pytorch
