#include "views/common/format.h"

#include <QLocale>

#include "passes/jobs/analyze.h"
#include <cmath>

namespace graphstep {

QString shortened(std::string_view text, qsizetype limit) {
    const QString start = qtText(text.substr(0, 4 * limit + 4));
    return start.size() > limit ? start.left(limit - 1) + u'…' : start;
}

QString quantity(std::int64_t count, const char* noun) {
    return QLocale(QLocale::English).toString(qlonglong(count)) + ' ' + noun + (count == 1 ? "" : "s");
}

double sizeForRanking(const Dim& size) {
    constexpr std::int64_t typicalSize = 128;
    const auto number = size.substituted([](const std::string&) { return Dim(typicalSize); }).constant();
    return number ? static_cast<double>(*number) : std::nan("");
}

QString realText(double value, int digits) {
    if (std::isnan(value)) return "NaN";
    if (std::isinf(value)) return value > 0 ? "Inf" : "-Inf";
    return QString::number(value, 'g', digits);
}

QString durationText(double seconds) {
    return seconds < 1e-4 ? QString::number(seconds * 1e6, 'f', 1) + " µs"
                          : QString::number(seconds * 1e3, 'f', 2) + " ms";
}

QString plainMarkup(const QString& text) {
    return "<span style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</span>";
}

QString sizesText(const Analysis& analysis) {
    constexpr qsizetype mostNamed = 6;
    QStringList words;
    for (const auto& [symbol, size] : analysis.sizes.bySymbol())
        words << shortened(analysis.notation.renamed(symbol), 30) + QChar::Nbsp + '=' + QChar::Nbsp +
                     QString::number(size);
    return words.isEmpty() ? QString()
                           : "at " + words.mid(0, mostNamed).join(", ") + (words.size() > mostNamed ? "…" : "");
}

}  // namespace graphstep
