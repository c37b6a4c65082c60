#include "views/tensor/planes.h"

#include "core/kernels/cast.h"
#include "views/common/format.h"

#include <QStringList>

namespace graphstep {

Planes::Planes(Tensor tensor, const Layout& layout)
    : m_tensor(std::move(tensor)), m_layout(layout.rank() == m_tensor.rank() ? layout : Layout()),
      m_strides(m_tensor.rank(), 1), m_rowAxis(std::max(m_tensor.rank() - 2, -1)), m_columnAxis(m_tensor.rank() - 1) {
    for (int axis = m_tensor.rank() - 2; axis >= 0 && m_tensor.count() > 0; --axis)
        m_strides[axis] = m_strides[axis + 1] * extent(axis + 1);
    if (m_layout.find('H') && m_layout.find('W')) setAxes(*m_layout.find('H'), *m_layout.find('W'));
    if (rows() * columns() > 1) return;
    // Planes of one element, as after global pooling, show nothing, so take the last axes that are longer.
    std::vector<int> longLast(m_tensor.rank());
    for (int axis = 0; axis < m_tensor.rank(); ++axis) longLast[axis] = axis;
    std::ranges::stable_partition(longLast, [this](int axis) { return extent(axis) == 1; });
    if (longLast.size() >= 2) setAxes(longLast.end()[-2], longLast.back());
}

void Planes::setAxes(int rowAxis, int columnAxis) {
    m_rowAxis = rowAxis;
    m_columnAxis = columnAxis;
}

std::vector<int> Planes::otherAxes() const {
    std::vector<int> axes;
    for (int axis = 0; axis < m_tensor.rank(); ++axis)
        if (axis != m_rowAxis && axis != m_columnAxis) axes.push_back(axis);
    return axes;
}

QString Planes::axisName(int axis) const {
    return m_layout.defined() ? QString(QChar(m_layout.entries()[axis].letter)) : QString("axis %1").arg(axis);
}

std::optional<int> Planes::colourAxis() const {
    std::optional<int> found;
    for (const int axis : otherAxes())
        if (extent(axis) == 3 && m_layout.find('N') != axis) found = axis;
    return found;
}

std::int64_t Planes::count() const {
    return m_tensor.count() == 0 ? 0 : m_tensor.count() / rows() / columns();
}

std::int64_t Planes::offset(std::int64_t plane, std::int64_t row, std::int64_t column) const {
    std::int64_t result = row * stride(m_rowAxis) + column * stride(m_columnAxis);
    for (int axis = m_tensor.rank() - 1; axis >= 0 && plane > 0; --axis) {
        if (axis == m_rowAxis || axis == m_columnAxis) continue;
        result += plane % extent(axis) * m_strides[axis];
        plane /= extent(axis);
    }
    return result;
}

std::int64_t Planes::planeOf(const Ints& index) const {
    std::int64_t plane = 0;
    for (const int axis : otherAxes()) plane = plane * extent(axis) + index[axis];
    return plane;
}

Ints Planes::indexOf(std::int64_t offset) const {
    Ints index;
    for (int axis = 0; axis < m_tensor.rank(); ++axis) index.push_back(offset / m_strides[axis] % extent(axis));
    return index;
}

bool Planes::isNumeric() const {
    return kernels::canCast(m_tensor.dtype(), DType::Float64);
}

void Planes::read(std::int64_t offset, DType as, void* result) const {
    kernels::convert(m_tensor.dtype(), m_tensor.bytes().data() + offset * byteSize(m_tensor.dtype()), as, result, 1);
}

double Planes::number(std::int64_t offset) const {
    double result = 0;
    read(offset, DType::Float64, &result);
    return result;
}

QString Planes::text(std::int64_t offset, int digits) const {
    const DType type = m_tensor.dtype();
    if (type == DType::String) return shortened(m_tensor.strings()[offset]);
    if (type == DType::Bool) return number(offset) != 0 ? "true" : "false";
    if (isFloat(type)) return realText(number(offset), digits);
    if (isInteger(type)) {
        qint64 whole = 0;
        read(offset, kernels::computeType(type), &whole);
        return type == DType::UInt64 ? QString::number(quint64(whole)) : QString::number(whole);
    }
    const DType partType = type == DType::Complex64 ? DType::Float32 : DType::Float64;
    std::array<double, 2> parts{};
    kernels::convert(partType, m_tensor.bytes().data() + offset * byteSize(type), DType::Float64, parts.data(), 2);
    return realText(parts[0], digits) + (parts[1] < 0 ? "" : "+") + realText(parts[1], digits) + 'i';
}

QString Planes::indexText(std::int64_t offset) const {
    QStringList parts;
    for (const std::int64_t position : indexOf(offset)) parts << QString::number(position);
    return '[' + parts.join(", ") + ']';
}

}  // namespace graphstep
