#include "app/window/appearance.h"

#include "views/common/theme.h"

#include <QApplication>
#include <QFile>
#include <QIcon>
#include <QSettings>
#include <QStyle>
#include <QToolTip>

namespace graphstep {
namespace {

/// Removes the application's palette, which hides the system's.
const Theme& uncoverSystemTheme() {
    QApplication::setPalette(QPalette());
    return Theme::current();
}

QPalette paletteOf(const Theme& theme) {
    QPalette palette(theme.surface, theme.surface);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, theme.text);
        palette.setColor(QPalette::Disabled, role, blend(theme.mutedText, theme.surface, 0.35));
    }
    palette.setColor(QPalette::Base, theme.surface);
    palette.setColor(QPalette::AlternateBase, theme.chrome);
    palette.setColor(QPalette::ToolTipBase, theme.surface);
    palette.setColor(QPalette::PlaceholderText, theme.mutedText);
    palette.setColor(QPalette::Highlight, theme.accentFill);
    palette.setColor(QPalette::HighlightedText, theme.text);
    palette.setColor(QPalette::Link, theme.accent);
    return palette;
}

QString styleSheetOf(const Theme& theme) {
    QFile file(":/style.qss");
    QString sheet = file.open(QFile::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
    const std::initializer_list<std::pair<const char*, QColor>> colours{
        {"@accentFill", theme.accentFill},
        {"@accent", theme.accent},
        {"@onAccent", theme.onAccent},
        {"@border", theme.border},
        {"@line", blend(theme.border, theme.surface, 0.4)},
        {"@canvas", theme.canvas},
        {"@chrome", theme.chrome},
        {"@surface", theme.surface},
        {"@hover", blend(theme.surface, theme.border, 0.3)},
        {"@text", theme.text},
        {"@muted", theme.mutedText},
        {"@disabled", blend(theme.mutedText, theme.surface, 0.45)},
        {"@problemFill", theme.problemFill},
        {"@problem", theme.problem},
        {"@insertedFill", theme.insertedFill}};
    for (const auto& [name, colour] : colours) sheet.replace(name, colour.name());
    return sheet;
}

void applyAppearance(Appearance appearance) {
    const Theme& theme = appearance == Appearance::System ? uncoverSystemTheme()
                         : appearance == Appearance::Dark ? Theme::dark()
                                                          : Theme::light();
    QApplication::setPalette(paletteOf(theme));
    QToolTip::setPalette(QApplication::palette());
    if (const QString sheet = styleSheetOf(theme); sheet != qApp->styleSheet()) qApp->setStyleSheet(sheet);
}

}  // namespace

Appearance chosenAppearance() {
    return static_cast<Appearance>(std::clamp(QSettings().value("appearance").toInt(), 0, int(Appearance::Dark)));
}

void chooseAppearance(Appearance appearance) {
    QSettings().setValue("appearance", static_cast<int>(appearance));
    applyAppearance(appearance);
}

void followSystemAppearance() {
    if (chosenAppearance() == Appearance::System) applyAppearance(Appearance::System);
}

void nameApplication() {
    QApplication::setOrganizationName("graphstep");
    QApplication::setApplicationName("graphstep");
    QApplication::setDesktopFileName("graphstep");
}

void dressApplication() {
    if (!qApp->styleSheet().isEmpty()) return;
    nameApplication();
    QApplication::setStyle("Fusion");
    QApplication::setFont(interfaceFont());
    QApplication::setWindowIcon(QIcon(":/icons/graphstep.svg"));
    applyAppearance(chosenAppearance());
}

}  // namespace graphstep
