#pragma once

#include "core/ir/layout.h"

#include <QStringList>

#include <functional>

class QAction;
class QComboBox;
class QKeySequence;
class QLabel;
class QObject;
class QPushButton;
class QRect;
class QWidget;

namespace graphstep {

/// Never reads its text as markup. `role` picks a rule of the style sheet: "muted", "heading", "error" or "title".
QLabel* plainLabel(const QString& text = {}, const char* role = nullptr);
QLabel* headingLabel(const QString& title);
/// A label that wraps and whose text can be copied.
QLabel* messageLabel(const char* role = nullptr);
QPushButton* pushButton(const QString& text, std::function<void()> clicked);
/// A tool button that shows its action's text.
QWidget* actionButton(QAction* action, const char* role = "button");
/// `text` is as a menu has it. On a button or in a link it has one capital, and its tip names the keys.
QAction* makeCommand(QObject* owner, const QString& text, const QKeySequence& keys, std::function<void()> perform);

/// Scrolls the column around a widget to show a part of it, and above all that part's top.
void scrollToShow(const QWidget& widget, const QRect& part);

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
/// File dialogs start where the last one was, or in this folder once it is given.
void startFileDialogsIn(const QString& folder);
void askFileToOpen(QWidget* parent, const QString& title, const QStringList& filters,
                   const std::function<void(const QString&)>& accepted);
void askFolder(QWidget* parent, const QString& title, const std::function<void(const QString&)>& accepted);
void askFileToSave(QWidget* parent, const QString& title, const QStringList& filters, const QString& suggestion,
                   const std::function<void(const QString&)>& accepted);

}  // namespace graphstep
