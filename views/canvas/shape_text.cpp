#include "views/canvas/shape_text.h"

#include "views/common/format.h"

#include <QRegularExpression>

#include <fmt/ranges.h>

namespace graphstep::canvas {
namespace {

constexpr int longestDimOnAnEdge = 16;
constexpr int longestContentsOnAnEdge = 36;
constexpr int longestShapeOnAnEdge = 44;
constexpr int longestContentsInABox = 22;

/// Writes "(height + 15) // 16", which is what every padded stride makes, as "⌈height/16⌉".
QString withCeilings(const std::string& expression) {
    QString text = shortened(expression, 400);
    if (!text.contains("//")) return text;
    static const QRegularExpression quotient(R"((?<=^|[\[(]|, | \+ )\((\w+) \+ (\d+)\) // (\d+)(?=$|[\]),]| [-+] ))");
    static const QRegularExpression bracketed(QString(R"((?<!\w)\((⌈[^⌉]*⌉)\))"));
    for (auto match = quotient.match(text); match.hasMatch(); match = quotient.match(text, match.capturedStart() + 1))
        if (match.captured(2).toLongLong() == match.captured(3).toLongLong() - 1)
            text.replace(match.capturedStart(), match.capturedLength(),
                         QString("⌈%1/%2⌉").arg(match.captured(1), match.captured(3)));
    return text.replace(bracketed, "\\1");
}

/// "= [batch, 3]" for a scalar or short list, which says more than its shape does. Otherwise nothing.
QString shortContents(const Fact& fact, int limit) {
    if (!fact.contents || !fact.shape || fact.shape->size() > 1) return {};
    if (const auto count = fact.count().constant(); !count || *count > 8) return {};
    const QString text = withCeilings(fact.contents->text());
    if (text.size() > limit) return {};
    return "= " + (fact.shape->empty() ? text.mid(1, text.size() - 2) : text);
}

QString shortDim(const Dim& dim, int limit = longestDimOnAnEdge) {
    if (dim.constant() || !dim.known() || dim.symbolName()) return shortened(dim.text());
    QString text = withCeilings(dim.text()).remove(' ');
    if (text.startsWith(u'⌈') && text.indexOf(u'⌉') == text.size() - 1) return text;
    const QString symbols = shortened(fmt::format("ƒ({})", fmt::join(dim.symbols(), ",")));
    return text.size() > limit && text.size() > symbols.size() ? symbols : '(' + text + ')';
}

}  // namespace

const Fact& bestFact(ValueId id, const Revision& at) {
    const Value& value = at.value(id);
    return at.fact(id).shape || at.fact(id).sequence || (value.producer && !value.weight) ? at.fact(id) : value.stored;
}

QString shortShape(const Fact& fact) {
    if (fact.sequence) return "sequence of " + shortDim(fact.sequence->length);
    if (QString text = shortContents(fact, longestContentsOnAnEdge); !text.isEmpty()) return text;
    if (!fact.shape || fact.shape->empty()) return qtText(fact.shapeText());
    QString text;
    for (const int limit : {longestDimOnAnEdge, 0}) {
        QStringList dims;
        for (const Dim& dim : *fact.shape) dims << shortDim(dim, limit);
        text = dims.join(u'×');
        // A symbol made up from an input's name can be long, and would push the numbers out of the label.
        static const QRegularExpression longSymbol(R"(\b([A-Za-z_]\w\w)\w{5,}(\w{6})\b)");
        if (text.size() > longestShapeOnAnEdge) text.replace(longSymbol, "\\1…\\2");
        if (text.size() <= longestShapeOnAnEdge) break;
    }
    return text;
}

QString constantText(ValueId id, const Revision& at) {
    const Fact& fact = bestFact(id, at);
    if (QString text = shortContents(fact, longestContentsInABox); !text.isEmpty()) return text;
    const WeightPtr& weight = at.value(id).weight;
    return shortened(fact.shape || !weight ? fact.shapeText() : Fact::of(weight->dtype, weight->extents).shapeText());
}

}  // namespace graphstep::canvas
