#pragma once

// Spellings that several operators of network layers share.

#include "core/formats/onnx/dialect.h"
#include "core/ops/window.h"

namespace graphstep {

inline PortSpec learnedPort(const char* name) {
    return PortSpec(name).as(PortSpec::Role::Weight);
}

/// The attributes of every operator with a window, but for `dilations`, which some versions lack.
template <class Family>
Row<Family> withOnnxWindow(Row<Family> row) {
    using enum WindowPadding;
    return row.field(&SlidingWindow::size, attribute("kernel_shape").optional())
        .field(&SlidingWindow::strides, attribute("strides").optional())
        .field(&SlidingWindow::pads, attribute("pads").optional())
        .field(&SlidingWindow::padding, attribute("auto_pad").optional(),
               names<WindowPadding>({{"NOTSET", Explicit},
                                     {"", Explicit},
                                     {"VALID", None},
                                     {"SAME_UPPER", SameUpper},
                                     {"SAME_LOWER", SameLower}}));
}

template <class Family>
Row<Family> withOnnxConvolution(Row<Family> row) {
    return withOnnxWindow(row)
        .field(&Family::dilations, attribute("dilations").optional())
        .field(&Family::groups, attribute("group").optional());
}

template <class Family>
Row<Family> withOnnxGemm(Row<Family> row) {
    return row.field(&Family::transposeLeft, attribute("transA").optional())
        .field(&Family::transposeRight, attribute("transB").optional())
        .field(&Family::alpha, attribute("alpha").optional());
}

}  // namespace graphstep
