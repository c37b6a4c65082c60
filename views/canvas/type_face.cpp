#include "views/canvas/type_face.h"

#include "views/common/theme.h"

namespace graphstep::canvas {
namespace {

QFont scalableFont(int pixelSize, QFont::Weight weight, bool isItalic) {
    QFont font = interfaceFont(pixelSize, weight);
    font.setItalic(isItalic);
    font.setKerning(false);
    font.setHintingPreference(QFont::PreferVerticalHinting);  // Widths must not change with the zoom.
    font.setStyleStrategy(QFont::NoSubpixelAntialias);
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
    QString rest = path;
    for (qsizetype slash = 0; width(rest) > room && (slash = path.indexOf('/', slash + 1)) > 0;)
        rest = u'…' + path.mid(slash);
    return fitted(rest, room, Qt::ElideLeft);
}

}  // namespace graphstep::canvas
