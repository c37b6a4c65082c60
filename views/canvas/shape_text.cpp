#include "views/canvas/shape_text.h"

#include "views/common/format.h"

#include <QRegularExpression>

#include <fmt/ranges.h>

namespace graphstep::canvas {
namespace {

constexpr int longestDimOnAnEdge = 18;
constexpr int longestContentsOnAnEdge = 36;
constexpr int longestShapeOnAnEdge = 44;
constexpr int longestContentsInABox = 22;

/// "= [batch, 3]" for a scalar or short list, which says more than its shape does. Otherwise nothing.
QString shortContents(const Fact& fact, int limit, const Notation& notation) {
    if (!fact.contents || !fact.shape || fact.shape->size() > 1) return {};
    if (const auto count = fact.count().constant(); !count || *count > 8) return {};
    const QString text = shortened(notation.renamed(fact.contents->text()));
    if (text.size() > limit) return {};
    return "= " + (fact.shape->empty() ? text.mid(1, text.size() - 2) : text);
}

QString shortPart(const Sentence::Part& part, int limit, const Notation& notation) {
    QString text = shortened(part.text);
    if (text.size() <= limit || !part.size.isCompound()) return text;
    const QString symbols = shortened(notation.renamed(fmt::format("ƒ({})", fmt::join(part.size.symbols(), ","))));
    return text.size() > symbols.size() + 2 ? symbols : text;
}

}  // namespace

const Fact& bestFact(ValueId id, const Revision& at) {
    const Value& value = at.value(id);
    return at.fact(id).shape || at.fact(id).sequence || (value.producer && !value.weight) ? at.fact(id) : value.stored;
}

QString shortShape(const Fact& fact, const Notation& notation) {
    if (fact.sequence) return "sequence of " + shortened(notation.text(fact.sequence->length), 24);
    if (QString text = shortContents(fact, longestContentsOnAnEdge, notation); !text.isEmpty()) return text;
    if (fact.extents()) return qtText(fact.displayShape());
    const Sentence shape = notation.applied(shapeSentence(fact));
    QString text;
    for (const int limit : {longestDimOnAnEdge, 0}) {
        text.clear();
        for (const Sentence::Part& part : shape.parts()) text += shortPart(part, limit, notation);
        // A symbol made up from an input's name can be long, and would push the numbers out of the label.
        static const QRegularExpression longSymbol(R"(\b([A-Za-z_]\w\w)\w{5,}(\w{6})\b)");
        if (text.size() > longestShapeOnAnEdge) text.replace(longSymbol, "\\1…\\2");
        if (text.size() <= longestShapeOnAnEdge) break;
    }
    return text;
}

QString constantText(ValueId id, const Revision& at) {
    const Fact& fact = bestFact(id, at);
    if (QString text = shortContents(fact, longestContentsInABox, {}); !text.isEmpty()) return text;
    const WeightPtr& weight = at.value(id).weight;
    return shortened(fact.shape || !weight ? fact.displayShape()
                                           : Fact::of(weight->dtype, weight->extents).displayShape());
}

}  // namespace graphstep::canvas
