#pragma once

#include "core/ops/activation.h"
#include "core/ops/execution.h"
#include "core/ops/layout_question.h"
#include "core/ops/quantization/quantization.h"

namespace graphstep {

/// How real data is rounded to 8 bits over its own range, before it meets weights that are levels.
enum class OwnRange : std::uint8_t { None, Symmetric, Asymmetric };

/// Rows are runs of `length` elements.
Tensor roundedToOwnRange(const Tensor& reals, std::int64_t length, OwnRange range);

/// Another operator, on levels whose scales and zero points are fixed and are not inputs. Its rules give the shapes and
/// layouts. Where integer-only runtimes have arithmetic of their own for it, a run repeats that; otherwise it runs on
/// the real values, and its results are rounded to levels.
struct Quantized {
    static constexpr std::string_view family = "Quantized";

    struct Result {
        DType dtype = DType::Unknown;
        std::optional<Quantization> levels;

        bool operator==(const Result&) const = default;
    };

    OperatorPtr inner;
    /// In the node's order, since an operand may be levels too.
    std::vector<std::optional<Quantization>> inputs;
    std::vector<int> dataInputs;
    std::vector<Result> results;
    FusedActivation activation;
    OwnRange dataRange = OwnRange::None;
    /// A 16-bit sum or difference whose scales are all powers of two rounds each operand to the result's scale first.
    bool shiftsOperands = false;
    /// Why it cannot run, if it cannot.
    std::string obstacle;

    /// Of a data input. Null if it holds no levels.
    const Quantization* levelsOf(int input) const;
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
