#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Makes complex numbers of real parts and, if there is an input 1, imaginary ones. The two broadcast.
struct MakeComplex {
    static constexpr std::string_view family = "MakeComplex";
    static constexpr Category category = Category::Arithmetic;

    DType dtype = DType::Complex64;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const MakeComplex&) const = default;
};

/// One real aspect of each complex number.
struct ComplexPart {
    static constexpr std::string_view family = "ComplexPart";
    static constexpr Category category = Category::Arithmetic;

    enum class Part { Real, Imaginary, Magnitude, Angle };

    Part part = Part::Real;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void run(Execution& io) const;
    bool operator==(const ComplexPart&) const = default;
};

/// The discrete Fourier transform over the last few axes, with the spectrum in a complex type.
struct ComplexFourier {
    static constexpr std::string_view family = "ComplexFourier";
    static constexpr Category category = Category::Arithmetic;

    int axes = 1;
    bool inverse = false;
    /// If present, the signal is real and is cut or padded to these sizes, and the spectrum holds only the first half
    /// of the last axis.
    Operand lengths;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const ComplexFourier&) const = default;
};

}  // namespace graphstep
