#pragma once

#include "core/ir/layout.h"
#include "core/ir/tensor.h"

#include <QString>

#include <optional>

namespace graphstep {

/// A tensor of any rank as a stack of matrices: two axes make a plane, and the others, in order, number the planes.
/// Reads elements one at a time, so its cost never depends on the tensor's size.
class Planes {
public:
    Planes() = default;
    /// Takes H and W where the layout names them, and otherwise the last two axes.
    Planes(Tensor tensor, const Layout& layout);

    const Tensor& tensor() const { return m_tensor; }
    /// -1 where the rank is too small to have one.
    int rowAxis() const { return m_rowAxis; }
    int columnAxis() const { return m_columnAxis; }
    /// The two must differ.
    void setAxes(int rowAxis, int columnAxis);
    std::vector<int> otherAxes() const;
    /// The layout's letter, or "axis 2".
    QString axisName(int axis) const;
    /// An axis that could hold red, green and blue.
    std::optional<int> colourAxis() const;

    std::int64_t rows() const { return extent(m_rowAxis); }
    std::int64_t columns() const { return extent(m_columnAxis); }
    std::int64_t count() const;
    std::int64_t stride(int axis) const { return axis < 0 ? 0 : m_strides[axis]; }

    /// These three convert between a plane's number, an element's offset and its index.
    std::int64_t offset(std::int64_t plane, std::int64_t row = 0, std::int64_t column = 0) const;
    std::int64_t planeOf(const Ints& index) const;
    Ints indexOf(std::int64_t offset) const;

    bool isNumeric() const;
    double number(std::int64_t offset) const;
    /// Integers and strings are exact.
    QString text(std::int64_t offset, int digits = 7) const;
    /// Such as "[0, 3, 1, 1]".
    QString indexText(std::int64_t offset) const;

private:
    std::int64_t extent(int axis) const { return axis < 0 ? 1 : m_tensor.extents()[axis]; }
    void read(std::int64_t offset, DType as, void* result) const;

    Tensor m_tensor;
    Layout m_layout;
    Ints m_strides;
    int m_rowAxis = -1;
    int m_columnAxis = -1;
};

}  // namespace graphstep
