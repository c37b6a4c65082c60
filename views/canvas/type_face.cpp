#include "views/canvas/type_face.h"

#include "views/common/theme.h"

#include <QRegularExpression>

namespace graphstep::canvas {
namespace {

QFont scalableFont(int pixelSize, QFont::Weight weight, bool isItalic) {
    QFont font = interfaceFont(pixelSize, weight);
    font.setItalic(isItalic);
    font.setKerning(false);
    font.setHintingPreference(QFont::PreferVerticalHinting);  // Widths must not change with the zoom.
    font.setStyleStrategy(QFont::StyleStrategy(font.styleStrategy() | QFont::NoSubpixelAntialias));
    return font;
}

}  // namespace

TypeFace::TypeFace(int pixelSize, QFont::Weight weight, bool isItalic)
    : m_font(scalableFont(pixelSize, weight, isItalic)), m_metrics(m_font), m_drop(std::round(0.36 * pixelSize)) {}

double TypeFace::advance(QChar letter) const {
    double& known = letter.unicode() < m_latinAdvances.size()
                        ? m_latinAdvances[letter.unicode()]
                        : m_otherAdvances.try_emplace(letter.unicode(), -1).first->second;
    if (known < 0) known = letter.isSurrogate() ? 0.7 * m_font.pixelSize() : m_metrics.horizontalAdvance(letter);
    return known;
}

double TypeFace::width(const QString& text) const {
    double sum = 0;
    for (const QChar letter : text) sum += advance(letter);
    return sum;
}

QString TypeFace::fitted(const QString& text, double room, Qt::TextElideMode mode) const {
    return width(text) <= room + 0.5 ? text : m_metrics.elidedText(text, mode, room);
}

QString TypeFace::fittedPath(const QString& path, double room) const {
    // Numbers and the last word are what tell one layer from the next, so the other words are cut first.
    static const QRegularExpression firstThreeLetters(R"((\p{L}{3})\p{Ll}+(?=.*\P{L}\p{L}))");
    static const QRegularExpression firstLetter(R"((\p{L})\p{Ll}+(?=.*\P{L}\p{L}))");
    static const QRegularExpression lastWord(R"((\p{L}{4})\p{Ll}+)");
    QString text = path;
    for (const QRegularExpression* kept : {&firstThreeLetters, &firstLetter, &lastWord})
        if (width(text) > room) text.replace(*kept, "\\1");
    return fitted(text, room, Qt::ElideMiddle);
}

}  // namespace graphstep::canvas
