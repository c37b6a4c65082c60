#include "views/common/sample_sizes.h"

#include "core/runtime/inputs.h"
#include "views/common/format.h"

#include <QStringList>

namespace graphstep {

SampleSizes::SampleSizes(const Revision& end) {
    for (const ValueId input : end.inputs()) {
        const Shape shape = end.fact(input).shape.value_or(Shape());
        for (std::size_t axis = 0; axis < shape.size(); ++axis)
            for (const std::string& symbol : shape[axis].symbols())
                m_sizes.emplace(symbol, usualExtent(axis, shape.size()));
    }
}

Dim SampleSizes::operator()(const Dim& figure) const {
    return figure.substituted([this](const std::string& symbol) {
        return m_sizes.contains(symbol) ? std::optional(Dim(m_sizes.at(symbol))) : std::nullopt;
    });
}

QString SampleSizes::note() const {
    constexpr qsizetype mostNamed = 6;
    QStringList sizes;
    for (const auto& [symbol, size] : m_sizes)
        sizes << shortened(symbol, 30) + QStringLiteral("\u00a0=\u00a0") + QString::number(size);
    return sizes.isEmpty() ? QString()
                           : "at " + sizes.mid(0, mostNamed).join(", ") + (sizes.size() > mostNamed ? "…" : "");
}

}  // namespace graphstep
