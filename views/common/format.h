#pragma once

#include "core/ir/fact.h"

#include <QString>

#include <filesystem>

namespace graphstep {

struct Analysis;

inline QString qtText(std::string_view text) {
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}
inline QString pathText(const std::filesystem::path& path) {
    return qtText(path.native());
}
inline std::filesystem::path pathOf(const QString& text) {
    return text.toStdString();
}

/// Cut to `limit` characters with an ellipsis, so that a model's text cannot make a view slow.
QString shortened(std::string_view text, qsizetype limit = 200);
/// "1 node", "1,204 nodes".
QString quantity(std::int64_t count, const char* noun);
/// A number by which to order or colour sizes that may have symbols. NaN if unknown.
double sizeForRanking(const Dim& size);
/// With few digits; NaN and Inf by name.
QString realText(double value, int digits = 4);
/// "12.5 µs", "3.20 ms".
QString durationText(double seconds);

/// For a tool tip or a dialog's label, which would otherwise read a model's text as markup.
QString plainMarkup(const QString& text);
/// "at batch = 1, height = 224", to be shown with figures. Empty if no size is open.
QString sizesText(const Analysis& analysis);

}  // namespace graphstep
