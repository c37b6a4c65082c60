#pragma once

#include "core/formats/binding/binding.h"

namespace graphstep {

/// The dialect's version is the file's `mxnet_version`, plus this in NumPy mode, where 0 is a size and scalars exist.
constexpr int numpyShapesMark = 1'000'000;

constexpr bool hasNumpyShapes(int version) {
    return version >= numpyShapesMark;
}

const Dialect& mxnetDialect();

/// The rows, a function for each file in operators/.
void bindMxnetArithmetic(Dialect& mxnet);
void bindMxnetLayers(Dialect& mxnet);
void bindMxnetMovement(Dialect& mxnet);
void bindMxnetVision(Dialect& mxnet);

}  // namespace graphstep
