#include "core/formats/tensorflow/dialect.h"
#include "core/ops/math/complex.h"
#include "core/ops/signal/decode_wav.h"
#include "core/ops/signal/mfcc.h"
#include "core/ops/signal/spectrogram.h"

namespace graphstep::tensorflow {
namespace {

void bindComplexNumbers(Dialect& dialect) {
    using enum ComplexPart::Part;
    dialect.bind<MakeComplex>("Complex")
        .inputs({"real", "imag"})
        .field(&MakeComplex::dtype, attribute("Tout").optional());
    for (const auto& [type, part] :
         {std::pair{"Real", Real}, {"Imag", Imaginary}, {"ComplexAbs", Magnitude}, {"Angle", Angle}})
        dialect.bind<ComplexPart>(type, {part}).ignore({"Tout"});
    for (const int axes : {1, 2, 3}) {
        for (const bool inverse : {false, true}) {
            const std::string prefix = inverse ? "I" : "";
            const std::string suffix = axes == 1 ? "FFT" : fmt::format("FFT{}D", axes);
            dialect.bind<ComplexFourier>(prefix + suffix, {axes, inverse}).inputs({"input:Tcomplex"});
            dialect.bind<ComplexFourier>(fmt::format("{}R{}", prefix, suffix), {axes, inverse})
                .inputs({inverse ? "input:Tcomplex" : "input:Treal", "fft_length:int32"})
                .ignore({inverse ? "Treal" : "Tcomplex"})
                .field(&ComplexFourier::lengths, input("fft_length"));
        }
    }
}

}  // namespace

void bindSignals(Dialect& dialect) {
    bindComplexNumbers(dialect);
    dialect.bind<DecodeWav>("DecodeWav")
        .inputs({"contents:string"})
        .outputs({"audio", "sample_rate"})
        .field(&DecodeWav::channels, attribute("desired_channels").optional())
        .field(&DecodeWav::samples, attribute("desired_samples").optional());
    dialect.bind<Spectrogram>("AudioSpectrogram")
        .inputs({"input:float32"})
        .field(&Spectrogram::window, attribute("window_size"))
        .field(&Spectrogram::stride, attribute("stride"))
        .field(&Spectrogram::squared, attribute("magnitude_squared").optional());
    dialect.bind<Mfcc>("Mfcc")
        .inputs({"spectrogram:float32", "sample_rate:int32"})
        .field(&Mfcc::lowestHertz, attribute("lower_frequency_limit").optional())
        .field(&Mfcc::highestHertz, attribute("upper_frequency_limit").optional())
        .field(&Mfcc::filters, attribute("filterbank_channel_count").optional())
        .field(&Mfcc::coefficients, attribute("dct_coefficient_count").optional());
}

}  // namespace graphstep::tensorflow
