#include "core/formats/onnx/dialect.h"
#include "core/formats/onnx/type_codes.h"
#include "core/ops/signal.h"

namespace graphstep {

void bindOnnxSignals(Dialect& onnx) {
    const auto bindFourier = [&](const Location& axis) {
        return onnx.bind<Fourier>("DFT")
            .outputs({"output"})
            .field(&Fourier::axis, axis)
            .field(&Fourier::length, input("dft_length"))
            .field(&Fourier::inverse, attribute("inverse").optional())
            .field(&Fourier::oneSided, attribute("onesided").optional());
    };
    bindFourier(attribute("axis").orDefault(1)).until(20).inputs({"input", "dft_length?"});
    bindFourier(input("axis")).since(20).inputs({"input", "dft_length?", "axis?"});
    onnx.bind<ShortTimeFourier>("STFT")
        .inputs({"signal", "frame_step", "window?", "frame_length?"})
        .outputs({"output"})
        .field(&ShortTimeFourier::step, input("frame_step"))
        .field(&ShortTimeFourier::frameLength, input("frame_length"))
        .field(&ShortTimeFourier::oneSided, attribute("onesided").optional());

    for (const auto& [type, coefficients] : {std::pair{"HannWindow", Reals{0.5, -0.5}},
                                             {"HammingWindow", Reals{25.0 / 46, -21.0 / 46}},
                                             {"BlackmanWindow", Reals{0.42, -0.5, 0.08}}})
        onnx.bind(type, CosineWindow{coefficients})
            .inputs({"size"})
            .outputs({"output"})
            .field(&CosineWindow::size, input("size"))
            .field(&CosineWindow::periodic, attribute("periodic").optional())
            .field(&CosineWindow::dtype, attribute("output_datatype").optional(), onnxTypeCodec());
    onnx.bind<MelFilters>("MelWeightMatrix")
        .inputs({"num_mel_bins", "dft_length", "sample_rate", "lower_edge_hertz", "upper_edge_hertz"})
        .outputs({"output"})
        .field(&MelFilters::dtype, attribute("output_datatype").optional(), onnxTypeCodec());
}

}  // namespace graphstep
