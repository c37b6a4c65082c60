#pragma once

#include <QFont>
#include <QFontMetricsF>

#include <unordered_map>

namespace graphstep::canvas {

/// A font that measures by adding up advances, which is many times faster than shaping. For one thread at a time.
class TypeFace {
public:
    TypeFace(int pixelSize, QFont::Weight weight, bool isItalic = false);

    const QFont& font() const { return m_font; }
    double width(const QString& text) const;
    /// The text, with an ellipsis in place of what does not fit.
    QString fitted(const QString& text, double room, Qt::TextElideMode mode = Qt::ElideRight) const;
    /// Like fitted(), but keeps names distinct: "encoder/layer.11/attention/query" becomes "enc/lay.11/att/query".
    QString fittedPath(const QString& path, double room) const;
    /// From the middle of a line to its baseline.
    double drop() const { return m_drop; }

private:
    double advance(QChar letter) const;

    QFont m_font;
    QFontMetricsF m_metrics;
    double m_drop;
    mutable std::vector<double> m_latinAdvances = std::vector<double>(256, -1);
    mutable std::unordered_map<char16_t, double> m_otherAdvances;
};

struct TypeFaces {
    TypeFace title{13, QFont::DemiBold};
    TypeFace small{11, QFont::Normal};
    TypeFace smallBold{11, QFont::DemiBold};
    TypeFace label{12, QFont::Normal};
    TypeFace labelBold{12, QFont::DemiBold};
    TypeFace labelItalic{12, QFont::Normal, true};
};

}  // namespace graphstep::canvas
