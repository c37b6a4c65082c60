#include "views/panels/shape_text.h"

#include "core/ir/error.h"
#include "views/common/format.h"

#include <QRegularExpression>

namespace graphstep {

QString typedShape(const Shape& shape) {
    QStringList dims;
    for (const Dim& dim : shape) dims << qtText(dim.text());
    return dims.isEmpty() ? "scalar" : dims.join(" × ");
}

Shape parseTypedShape(const QString& text) {
    static const QRegularExpression brackets(R"(^\[(.*)\]$|^\(([^()]*)\)$)");
    // A comma parts two sizes only outside min() and max(), and an x only in a list that has nothing else.
    static const QRegularExpression signOrComma(R"(×|,(?![^(]*\)))");
    static const QRegularExpression letterX(R"((?<=[\d?])x|\sx\s|(?<=\w)x(?=\d+(x|$)))");
    const QString list = text.trimmed().replace(brackets, "\\1\\2");
    Shape shape;
    if (list == "scalar" || list.isEmpty()) return shape;
    for (const QString& part : list.split(list.contains(signOrComma) ? signOrComma : letterX)) {
        const QString size = part.trimmed();
        if (size.isEmpty()) throw Error("size {} is missing", shape.size() + 1);
        shape.push_back(size == "?" || size == "-1" ? Dim() : Dim::parse(size.toStdString()));
        if (shape.back().constant().value_or(0) < 0) throw Error("a size cannot be {}", size.toStdString());
    }
    return shape;
}

}  // namespace graphstep
