#pragma once

#include "core/ir/tensor.h"
#include "core/ops/generate/random.h"

#include <optional>

namespace graphstep {

/// One way to draw the elements of inputs.
struct Recipe {
    enum class Integers {
        Usual,     ///< Indices cover their table, bytes take any value, and the rest are 0 or 1.
        Ones,      ///< The same, but the rest are 1, as in a mask that hides nothing.
        Zeros,     ///< The same, but the rest are 0.
        ZeroOrOne  ///< Indices too are 0 or 1.
    };

    Distribution distribution = Distribution::Normal;
    double first = 0;
    double second = 1;
    Integers integers = Integers::Usual;

    /// How it differs from the usual one, such as "floats from 0.1 to 0.9". Empty if it does not.
    std::string text() const;
};

/// An input that was not given.
struct InputToDraw {
    std::string name;
    DType dtype = DType::Float32;
    Extents extents;
    std::int64_t seed = 0;
    std::optional<std::int64_t> tableRows;  ///< Set if its elements are indices.

    /// The same recipe gives the same tensor. Throws Error if there is no memory for it.
    Tensor draw(const Recipe& recipe) const;
};

}  // namespace graphstep
