#pragma once

// Spellings that several operators of network layers share.

#include "core/formats/onnx/dialect.h"
#include "core/kernels/recurrent.h"
#include "core/ops/nn/window.h"

namespace graphstep {

constexpr const char* microsoftDomain = "com.microsoft";

/// For the few flags of which ONNX says that any number but 0 sets them.
Codec<bool> nonZero();

/// For Row::when, where any other value of the attribute gives the ports other shapes.
std::function<bool(NodeReader&)> isZeroOrAbsent(std::string_view attribute);

/// Understands an attribute only while it has one of these values. With another, the node infers but does not run.
void understandOnly(NodeReader& reader, std::string_view name, std::initializer_list<std::string_view> harmless);
/// The function of that name. `parameter(which, usual)` gives its alpha (0) and beta (1), if it takes them.
kernels::Activation onnxActivation(const std::string& name, const std::function<double(int, double)>& parameter);
/// Empty if the attribute is absent.
Reals realsAt(NodeReader& reader, std::string_view attribute);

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
Row<Family> withOnnxPooling(Row<Family> row) {
    const Codec<WindowRounding> ceilMode{[](const AttributeValue& value) {
        return toBool(value) ? WindowRounding::UpInsideInput : WindowRounding::TowardZero;
    }};
    return withOnnxWindow(row)
        .field(&Family::dilations, attribute("dilations").optional())
        .field(&Family::rounding, attribute("ceil_mode").orDefault(0), ceilMode);
}

template <class Family, class Scale>
Row<Family> withOnnxProduct(Row<Family> row, Scale scale) {
    return row.field(&Family::transposeLeft, attribute("transA").optional(), nonZero())
        .field(&Family::transposeRight, attribute("transB").optional(), nonZero())
        .field(scale, attribute("alpha").optional());
}

template <class Family>
Row<Family> withOnnxRotation(Row<Family> row) {
    return row.field(&Family::heads, attribute("num_heads").optional())
        .field(&Family::rotated, attribute("rotary_embedding_dim").optional())
        .field(&Family::interleaved, attribute("interleaved").optional());
}

}  // namespace graphstep
