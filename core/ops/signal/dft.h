#pragma once

#include "core/ops/operator.h"

namespace graphstep {

// A signal's last axis holds a real part and perhaps an imaginary one.

/// The discrete Fourier transform along one axis.
struct Dft {
    static constexpr std::string_view family = "Dft";
    static constexpr Category category = Category::Arithmetic;

    Operand axis{Tensor::scalar<std::int64_t>(-2)};
    /// The signal is cut or padded to this many points. Absent takes it whole.
    Operand length;
    bool inverse = false;
    /// The spectrum is that of a real signal, of which only the first half is held.
    bool oneSided = false;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Dft&) const = default;
};

/// The short-time Fourier transform: the spectra of overlapping frames of (batch, samples, parts). Input 1, if present,
/// weights each frame.
struct Stft {
    static constexpr std::string_view family = "Stft";
    static constexpr Category category = Category::Arithmetic;

    Operand step;
    /// Absent is the window's length, or else the signal's.
    Operand frameLength;
    bool oneSided = true;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Stft&) const = default;
};

}  // namespace graphstep
