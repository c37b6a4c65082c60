#include "views/common/theme.h"

#include "core/ops/operator.h"

#include <QFontDatabase>
#include <QGuiApplication>
#include <QPalette>

#include <algorithm>
#include <array>

namespace graphstep {
namespace {

struct Shades {
    QRgb light;
    QRgb dark;

    QColor in(const Theme& theme) const { return {theme.isDark ? dark : light}; }
};

constexpr Shades channelsFirstShades{0x7557d3, 0xab96f5};
constexpr Shades channelsLastShades{0x0d9184, 0x3ccfbd};
constexpr std::array<Shades, 6> otherLayoutShades{{{0xc0368c, 0xf084c5},
                                                   {0x0c7bb8, 0x5cbcf2},
                                                   {0x5c8a14, 0xa3d154},
                                                   {0x96682b, 0xd6ab6e},
                                                   {0x9f1239, 0xf5a3a3},
                                                   {0x857a0c, 0xe0d45c}}};

Shades shadesOf(Category category) {
    switch (category) {
    case Category::Layer: return {0x2f5fa8, 0x6496e0};
    case Category::Pooling: return {0x3c8a58, 0x62bd84};
    case Category::Activation: return {0xb2453d, 0xe07a72};
    case Category::Normalization: return {0x2b8a9c, 0x55bdd0};
    case Category::Arithmetic: return {0x56637a, 0x9aa8c2};
    case Category::Shape: return {0x8a6c35, 0xc4a263};
    case Category::Constant: return {0x7f8c2b, 0xb3c157};
    case Category::Control: return {0x8a4fa8, 0xbd88d9};
    case Category::Quantization: return {0xb85c8a, 0xe08db7};
    case Category::Other: break;
    }
    return {0x9aa3b0, 0x6f7988};
}

Theme makeTheme(bool isDark) {
    const auto pick = [isDark](QRgb light, QRgb dark) { return QColor(isDark ? dark : light); };
    return {.isDark = isDark,
            .canvas = pick(0xf5f6f8, 0x15181e),
            .surface = pick(0xffffff, 0x20252e),
            .chrome = pick(0xf9fafb, 0x1b1f27),
            .border = pick(0xcfd5de, 0x3b4351),
            .text = pick(0x1f2937, 0xe5e9f0),
            .mutedText = pick(0x667085, 0x9aa4b5),
            .accent = pick(0x2563eb, 0x649bfa),
            .accentFill = pick(0xe2ebfe, 0x22355a),
            .onAccent = pick(0xffffff, 0x0d1526),
            .inserted = pick(0xd97706, 0xf0a339),
            .insertedFill = pick(0xfff2d5, 0x40300f),
            .insertedText = pick(0x92400e, 0xfcd38d),
            .problem = pick(0xd12c2c, 0xf77474),
            .problemFill = pick(0xfeecec, 0x432226),
            .success = pick(0x0b7d4b, 0x52cc8f),
            .highlight = pick(0xdb2777, 0xf575b4),
            .match = pick(0xf2c200, 0xc9a511),
            .change = pick(0x0a7ea4, 0x4cc3ec),
            .edge = pick(0x8791a1, 0x778294),
            .terminal = pick(0xe9ebef, 0x2d3440),
            .groupFill = pick(0xeef2fb, 0x232c3d),
            .groupBorder = pick(0xb4bfd3, 0x4a5873)};
}

}  // namespace

QColor Theme::layoutColour(std::string_view layout) const {
    if (layout.empty()) return edge;
    if (layout == "NCW" || layout == "NCHW" || layout == "NCDHW") return channelsFirstShades.in(*this);
    if (layout == "NWC" || layout == "NHWC" || layout == "NDHWC") return channelsLastShades.in(*this);
    unsigned hash = 0;
    for (const char letter : layout) hash = hash * 37 + static_cast<unsigned char>(letter);
    return otherLayoutShades[hash % 251 % otherLayoutShades.size()].in(*this);
}

QColor Theme::categoryColour(Category category) const {
    return shadesOf(category).in(*this);
}

QColor Theme::heatColour(double share) const {
    const QColor warm(isDark ? 0x6b5416 : 0xfde08a);
    const QColor hot(isDark ? 0xa3322a : 0xf58a6e);
    return share < 0.5 ? blend(surface, warm, share * 2) : blend(warm, hot, share * 2 - 1);
}

const Theme& Theme::light() {
    static const Theme theme = makeTheme(false);
    return theme;
}

const Theme& Theme::dark() {
    static const Theme theme = makeTheme(true);
    return theme;
}

const Theme& Theme::of(const QPalette& palette) {
    return palette.color(QPalette::Window).lightness() < 128 ? dark() : light();
}

const Theme& Theme::current() {
    return of(QGuiApplication::palette());
}

QFont interfaceFont(int pixelSize, QFont::Weight weight) {
    static const QString family = QFontDatabase::hasFamily("Inter")
                                      ? QString("Inter")
                                      : QFontDatabase::systemFont(QFontDatabase::GeneralFont).family();
    QFont font(family);
    font.setPixelSize(pixelSize);
    font.setWeight(weight);
    font.setStyleStrategy(QFont::PreferNoShaping);  // Ligatures would draw the name conv1x1 as conv1×1.
    return font;
}

QColor blend(const QColor& from, const QColor& to, double share) {
    const float part = share > 0 ? std::min(static_cast<float>(share), 1.0F) : 0.0F;
    const auto mix = [part](float a, float b) { return std::clamp(a + (b - a) * part, 0.0F, 1.0F); };
    return QColor::fromRgbF(mix(from.redF(), to.redF()), mix(from.greenF(), to.greenF()), mix(from.blueF(), to.blueF()),
                            mix(from.alphaF(), to.alphaF()));
}

}  // namespace graphstep
