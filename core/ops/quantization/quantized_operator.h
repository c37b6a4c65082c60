#pragma once

#include "core/ops/activation.h"
#include "core/ops/operator.h"
#include "core/ops/quantization/dynamic_range.h"

namespace graphstep {

/// The scale and zero point of one port: literals where the tensor has them, and inputs where the node takes them.
struct QuantizationOperands {
    Operand scale;             ///< Absent if the port is not quantized.
    Operand zeroPoint;         ///< Absent stands for 0.
    std::optional<Axis> axis;  ///< None for a single scale.
    std::int64_t blockSize =
        0;  ///< If not 0, the scales have the port's shape, with one for each block along the axis.

    bool present() const { return scale.present(); }
    bool operator==(const QuantizationOperands&) const = default;
};

/// Another operator on quantized values, such as QLinearAdd or an int8 CONV_2D. Its rules give the shapes and layouts.
struct Quantized {
    static constexpr std::string_view family = "Quantized";

    enum class Arithmetic : std::uint8_t {
        /// Dequantizes, runs the operator and quantizes, with ties to even.
        Float,
        /// Repeats the fixed-point arithmetic of integer-only runtimes. An operator that has none runs in float, with
        /// ties away from zero.
        FixedPoint,
    };
    struct Result {
        QuantizationOperands quantization;
        /// If unknown, a quantized result has the type of the first quantized input.
        DType dtype = DType::Unknown;

        bool operator==(const Result&) const = default;
    };

    OperatorPtr inner;
    /// One for each of the node's inputs, since an operand of `inner` may be quantized too.
    std::vector<QuantizationOperands> inputs;
    /// As in the node's Meaning.
    std::vector<int> dataInputs;
    std::vector<Result> results;
    Arithmetic arithmetic = Arithmetic::Float;
    FusedActivation activation;
    DynamicRange dataRange = DynamicRange::None;
    /// A 16-bit sum or difference whose scales are all powers of two rounds each operand to the result's scale first.
    bool shiftsOperands = false;
    /// Why it cannot run, if it cannot.
    std::string obstacle;

    /// Whether it sums products of its first two inputs, and adds any third.
    bool multiplies() const;

    Category category() const;
    void infer(Inference& facts) const;
    Layout writtenLayout(const PortFacts& ports) const { return inner->writtenLayout(ports); }
    LayoutAnswer under(const LayoutQuestion& question) const;
    void run(Execution& io) const;
    Dim operations(const PortFacts& ports) const { return inner->operations(ports); }
    std::string summary(const PortFacts& ports) const { return inner->summary(ports); }
    bool operator==(const Quantized& other) const;
};

/// The operator inside, or else the operator itself.
const Operator& withoutQuantization(const Operator& op);

}  // namespace graphstep
