// Convolution, pooling and resizing.

#include "core/formats/onnx/operators/layer_fields.h"
#include "core/ops/nn/convolution.h"
#include "core/ops/nn/pooling.h"
#include "core/ops/vision/resize.h"

namespace graphstep {
namespace {

void bindOnnxConvolutions(Dialect& onnx) {
    withOnnxConvolution(onnx.bind<Convolution>("Conv")).inputs({"X", learnedPort("W"), learnedPort("B?")});
    withOnnxConvolution(onnx.bind<TransposedConvolution>("ConvTranspose"))
        .inputs({"X", learnedPort("W"), learnedPort("B?")})
        .field(&TransposedConvolution::outputPadding, attribute("output_padding").optional())
        .field(&TransposedConvolution::outputSize, attribute("output_shape").optional());
}

void bindOnnxPools(Dialect& onnx) {
    using enum kernels::PoolKind;
    // Later versions only add attributes, whose defaults are the earlier meaning.
    const auto pool = [&](std::string_view type, const Pooling& preset) {
        return withOnnxPooling(onnx.bind(type, preset))
            .whenNew([](const Pooling& op, const PortFacts&, Source& source) {
                if (op.roundsUp()) source.set("ceil_mode", std::int64_t{1});
            });
    };
    pool("MaxPool", {.kind = Max, .givesIndices = true})
        .outputs({"Y", "Indices?"})
        .field(&Pooling::columnMajorIndices, attribute("storage_order").optional());
    pool("AveragePool", {.kind = Average})
        .field(&Pooling::countsPadding, attribute("count_include_pad").optional())
        .custom([](NodeReader& reader, Pooling& op) {
            // As in ONNX Runtime, whose kernel for the earlier opsets divides by the whole window.
            op.padsToFit = op.countsPadding && op.rounding == WindowRounding::TowardZero && reader.version() < 19;
        });
    pool("LpPool", {.kind = Lp}).field(&Pooling::power, attribute("p").optional());
    onnx.bind<Pooling>("GlobalMaxPool", {.kind = Max, .global = true});
    onnx.bind<Pooling>("GlobalAveragePool", {.kind = Average, .global = true});
    onnx.bind<Pooling>("GlobalLpPool", {.kind = Lp, .global = true}).field(&Pooling::power, attribute("p").optional());
    withOnnxWindow(onnx.bind<Unpooling>("MaxUnpool"))
        .since(9)
        .inputs({"X", "I", "output_shape?"})
        .outputs({"output"})
        .field(&Unpooling::shape, input("output_shape"));
}

void readHeightAndWidthScales(NodeReader& reader, Resize& resize) {
    const auto scale = [&](const char* name) { return toReal(detail::spellingAt(reader, attribute(name))); };
    resize.scales = Operand(Tensor::list(Reals{1, 1, scale("height_scale"), scale("width_scale")}));
}

/// Runtimes take any axes for nearest sampling, but interpolate only those of a channels-first image.
void bindOnnxResizing(Dialect& onnx, bool nearest) {
    using enum kernels::Interpolation;
    using enum kernels::ResizeCoordinates;
    using enum kernels::NearestRounding;
    const auto resize = [&](std::string_view type, const kernels::Sampling& preset) {
        auto row = onnx.bind(type, Resize{preset});
        nearest ? row.where("mode", "nearest", true) : row.readOnly();
        return row.field(&Resize::interpolation, attribute("mode").optional(),
                         names<kernels::Interpolation>(
                             {{"nearest", Nearest}, {"linear", Linear}, {"bilinear", Linear}, {"cubic", Cubic}}));
    };
    const kernels::Sampling early{.coordinates = Asymmetric, .rounding = CeilIfShrinking};
    resize("Upsample", early).until(7).custom(readHeightAndWidthScales);
    resize("Upsample", early)
        .since(7)
        .until(9)
        .field(&Resize::scales, attribute("scales"),
               Codec<Operand>{[](const AttributeValue& value) { return Operand(Tensor::list(toReals(value))); },
                              [](const Operand& scales) { return AttributeValue(scales.literal().reals()); }});
    resize("Upsample", early).since(9).inputs({"X", "scales"}).field(&Resize::scales, input("scales"));
    resize("Resize", early).since(10).until(11).inputs({"X", "scales"}).field(&Resize::scales, input("scales"));

    const auto modern = [&] {
        return resize("Resize", {})
            .inputs({"X", "roi?", "scales?", "sizes?"})
            .field(&Resize::region, input("roi"))
            .field(&Resize::scales, input("scales"))
            .field(&Resize::sizes, input("sizes"))
            .field(&Resize::cubicCoefficient, attribute("cubic_coeff_a").optional())
            .field(&Resize::excludesOutside, attribute("exclude_outside").optional())
            .field(&Resize::outsideValue, attribute("extrapolation_value").optional())
            .field(&Resize::rounding, attribute("nearest_mode").optional(),
                   names<kernels::NearestRounding>({{"round_prefer_floor", HalfDown},
                                                    {"round_prefer_ceil", HalfUp},
                                                    {"floor", Floor},
                                                    {"ceil", Ceil}}))
            .field(&Resize::coordinates, attribute("coordinate_transformation_mode").optional(),
                   names<kernels::ResizeCoordinates>({{"half_pixel", HalfPixel},
                                                      {"half_pixel_symmetric", HalfPixelSymmetric},
                                                      {"pytorch_half_pixel", HalfPixelOrZero},
                                                      {"tf_half_pixel_for_nn", PixelCenter},
                                                      {"align_corners", AlignCorners},
                                                      {"asymmetric", Asymmetric},
                                                      {"tf_crop_and_resize", Region}}));
    };
    modern().since(11).until(18);
    modern()
        .since(18)
        .field(&Resize::antialias, attribute("antialias").optional())
        .field(&Resize::axes, attribute("axes").optional())
        .field(&Resize::aspect, attribute("keep_aspect_ratio_policy").optional(),
               names<AspectPolicy>({{"stretch", AspectPolicy::Stretch},
                                    {"not_larger", AspectPolicy::NotLarger},
                                    {"not_smaller", AspectPolicy::NotSmaller}}));
}

}  // namespace

void bindOnnxWindows(Dialect& onnx) {
    bindOnnxConvolutions(onnx);
    bindOnnxPools(onnx);
    for (const bool nearest : {true, false}) bindOnnxResizing(onnx, nearest);
}

}  // namespace graphstep
