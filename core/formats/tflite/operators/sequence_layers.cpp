#include "core/formats/tflite/operators/rows.h"
#include "core/ops/math/complex.h"
#include "core/ops/nn/stateful_layers.h"
#include "core/ops/signal/mfcc.h"
#include "core/ops/signal/spectrogram.h"

namespace graphstep::tflite {
namespace {

void readStepOptions(NodeReader& reader, SteppedLayer& op) {
    op.activation = fusedActivation(reader, true);
    op.timeMajor = integerOption(reader, "time_major", 0) != 0;
    op.dataRange = hybridRange(reader);
}

/// One direction's ports in the order of Lstm::Input, from `first` up to `end`.
Strings lstmPorts(const std::string& direction, int first, int end) {
    Strings ports{"input"};
    const auto addGates = [&](const char* before, const char* after, bool withCell) {
        for (const std::string gate : {"input", "forget", "cell", "output"})
            if (withCell || gate != "cell") ports.push_back(direction + before + gate + after);
    };
    addGates("input_to_", "_weights", true);
    addGates("recurrent_to_", "_weights", true);
    addGates("cell_to_", "_weights", false);
    addGates("", "_gate_bias", true);
    for (const char* name : {"projection_weights", "projection_bias", "output_state", "cell_state"})
        ports.push_back(direction + name);
    addGates("", "_layer_norm_coefficients", true);
    return {ports.begin() + first, ports.begin() + end};
}

Row<Lstm> bindLstm(Dialect& tflite, const char* type, const std::vector<Strings>& portRuns, Lstm preset = {}) {
    std::vector<PortSpec> ports{"input"};
    for (const Strings& run : portRuns)
        for (const std::string& name : run) ports.push_back(weightPort((name + "?").c_str()));
    auto row = tflite.bind<Lstm>(type, preset);
    row.inputs(PortList(std::move(ports)))
        .custom([](NodeReader& reader, Lstm& op) { readStepOptions(reader, op); })
        .field(&Lstm::cellClip, attribute("cell_clip").optional())
        .field(&Lstm::projectionClip, attribute("proj_clip").optional());
    return row;
}

void bindLstms(Dialect& tflite) {
    constexpr int end = Lstm::InputsOfDirection + 1;
    bindLstm(tflite, "LSTM", {lstmPorts("", 1, end)}).where("kernel_type", "FULL", true);
    bindLstm(tflite, "UNIDIRECTIONAL_SEQUENCE_LSTM", {lstmPorts("", 1, end)}).when([](NodeReader& reader) {
        return integerOption(reader, "diagonal_recurrent_tensors", 0) == 0;
    });

    // Here the states of both directions follow all their weights, and there is no normalization.
    Strings auxiliary{"aux_input"};
    Strings order{"input"};
    for (const std::string direction : {"fw_", "bw_"}) {
        std::ranges::move(lstmPorts(direction + "aux_", 1, Lstm::StateWeights), std::back_inserter(auxiliary));
        std::ranges::move(lstmPorts(direction, 1, end), std::back_inserter(order));
    }
    bindLstm(tflite, "BIDIRECTIONAL_SEQUENCE_LSTM",
             {lstmPorts("fw_", 1, Lstm::State), lstmPorts("bw_", 1, Lstm::State),
              lstmPorts("fw_", Lstm::State, Lstm::NormalizationScales),
              lstmPorts("bw_", Lstm::State, Lstm::NormalizationScales), auxiliary},
             {.bidirectional = true})
        .outputs({"fw_output", "bw_output?"})
        .dataOrder(order)
        .when([](NodeReader& reader) { return reader.position("aux_input") < 0; })
        .field(&Lstm::joinsOutputs, attribute("merge_outputs").optional());
}

void bindSignals(Dialect& tflite) {
    tflite.bind<ComplexFourier>("RFFT2D", {.axes = 2})
        .inputs({"input", "fft_length"})
        .field(&ComplexFourier::lengths, input("fft_length"));
    using enum ComplexPart::Part;
    for (const auto& [type, part] : {std::pair{"REAL", Real}, {"IMAG", Imaginary}, {"COMPLEX_ABS", Magnitude}})
        tflite.bind<ComplexPart>(type, {part});
    // Custom operators that the runtime itself provides.
    tflite.bind<Spectrogram>("AudioSpectrogram")
        .field(&Spectrogram::window, attribute("window_size"))
        .field(&Spectrogram::stride, attribute("stride"))
        .field(&Spectrogram::squared, attribute("magnitude_squared").optional());
    tflite.bind<Mfcc>("Mfcc")
        .inputs({"spectrogram", "sample_rate"})
        .field(&Mfcc::lowestHertz, attribute("lower_frequency_limit"))
        .field(&Mfcc::highestHertz, attribute("upper_frequency_limit"))
        .field(&Mfcc::filters, attribute("filterbank_channel_count"))
        .field(&Mfcc::coefficients, attribute("dct_coefficient_count"));
}

}  // namespace

void bindSequenceLayers(Dialect& tflite) {
    bindLstms(tflite);
    for (const char* type : {"RNN", "UNIDIRECTIONAL_SEQUENCE_RNN"})
        tflite.bind<PlainRecurrence>(type)
            .inputs({"input", weightPort("weights"), weightPort("recurrent_weights"), weightPort("bias"),
                     weightPort("state")})
            .custom([](NodeReader& reader, PlainRecurrence& op) { readStepOptions(reader, op); });
    tflite.bind<Svdf>("SVDF")
        .inputs({"input", weightPort("feature_weights"), weightPort("time_weights"), weightPort("bias?"),
                 weightPort("state")})
        .custom([](NodeReader& reader, Svdf& op) { readStepOptions(reader, op); })
        .field(&Svdf::rank, attribute("rank"));
    bindSignals(tflite);
}

}  // namespace graphstep::tflite
