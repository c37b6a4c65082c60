#include "core/formats/onnx/dialect.h"
#include "core/formats/onnx/type_codes.h"
#include "core/ops/signal/cosine_window.h"
#include "core/ops/signal/dft.h"
#include "core/ops/signal/mel_weight_matrix.h"

namespace graphstep {
namespace {

void readHammingCoefficients(NodeReader& reader, CosineWindow& window) {
    const auto coefficient = [&](const char* name, float usual) {
        return toReal(detail::spellingAt(reader, attribute(name).orDefault(double{usual})));
    };
    window.coefficients = {coefficient("alpha", 0.54F), -coefficient("beta", 0.46F)};
}

void bindOnnxCosineWindows(Dialect& onnx) {
    const auto window = [&](const char* type, Reals coefficients) {
        return onnx.bind(type, CosineWindow{std::move(coefficients)})
            .inputs({"size"})
            .outputs({"output"})
            .field(&CosineWindow::size, input("size"))
            .field(&CosineWindow::periodic, attribute("periodic").optional())
            .field(&CosineWindow::dtype, attribute("output_datatype").optional(), onnxTypeCodec());
    };
    window("HannWindow", {0.5, -0.5});
    window("BlackmanWindow", {0.42, -0.5, 0.08});
    window("HammingWindow", {})
        .since(29)
        .when([spelled = hasAnyAttribute({"alpha", "beta"})](NodeReader& reader) {
            return reader.node().source->version != 0 || spelled(reader);
        })
        .custom(readHammingCoefficients);
    window("HammingWindow", {25.0 / 46, -21.0 / 46});
}

}  // namespace

void bindOnnxSignals(Dialect& onnx) {
    const auto bindFourier = [&](const Location& axis) {
        return onnx.bind<Dft>("DFT")
            .outputs({"output"})
            .field(&Dft::axis, axis)
            .field(&Dft::length, input("dft_length"))
            .field(&Dft::inverse, attribute("inverse").optional())
            .field(&Dft::oneSided, attribute("onesided").optional());
    };
    bindFourier(attribute("axis").orDefault(1)).until(20).inputs({"input", "dft_length?"});
    bindFourier(input("axis")).since(20).inputs({"input", "dft_length?", "axis?"});
    onnx.bind<Stft>("STFT")
        .inputs({"signal", "frame_step", "window?", "frame_length?"})
        .outputs({"output"})
        .field(&Stft::step, input("frame_step"))
        .field(&Stft::frameLength, input("frame_length"))
        .field(&Stft::oneSided, attribute("onesided").optional());

    bindOnnxCosineWindows(onnx);
    onnx.bind<MelWeightMatrix>("MelWeightMatrix")
        .inputs({"num_mel_bins", "dft_length", "sample_rate", "lower_edge_hertz", "upper_edge_hertz"})
        .outputs({"output"})
        .field(&MelWeightMatrix::dtype, attribute("output_datatype").optional(), onnxTypeCodec());
}

}  // namespace graphstep
