#pragma once

#include "core/ir/layout.h"

#include <QStringList>

#include <functional>

class QComboBox;
class QLabel;
class QPushButton;
class QWidget;

namespace graphstep {

/// Never reads its text as markup. `role` picks a rule of the style sheet: "muted", "heading", "error" or "title".
QLabel* plainLabel(const QString& text = {}, const char* role = nullptr);
QLabel* headingLabel(const QString& title);
/// A label that wraps and whose text can be copied.
QLabel* messageLabel(const char* role = nullptr);
QPushButton* pushButton(const QString& text, std::function<void()> clicked);

/// The usual layouts of a rank.
QStringList commonLayouts(int rank);
/// A box whose first entry stands for no layout and whose last asks for any other. Calls `chosen` with the user's pick.
QComboBox* layoutBox(const QString& accessibleName, const QString& noneText, int rank,
                     const std::function<void(const Layout&)>& chosen);
void showLayout(QComboBox& box, const Layout& layout);

/// These return at once and call back if the user accepts. `accepted` may throw Error, which is shown in the dialog.
void askText(QWidget* parent, const QString& title, const QString& prompt, const QString& initial,
             const std::function<void(const QString&)>& accepted, const QStringList& completions = {});
/// With only one choice there is nothing to ask.
void askChoice(QWidget* parent, const QString& title, const QString& prompt, const QStringList& choices,
               const std::function<void(int)>& accepted);
void askLayout(QWidget* parent, const std::function<void(const Layout&)>& accepted);
void askFileToOpen(QWidget* parent, const QString& title, const QStringList& filters,
                   const std::function<void(const QString&)>& accepted);
void askFileToSave(QWidget* parent, const QString& title, const QStringList& filters, const QString& suggestion,
                   const std::function<void(const QString&)>& accepted);

}  // namespace graphstep
