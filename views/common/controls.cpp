#include "views/common/controls.h"

#include "core/ir/error.h"
#include "views/common/format.h"

#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QCompleter>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QInputDialog>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QScrollArea>
#include <QSettings>
#include <QToolButton>

namespace graphstep {
namespace {

QFileDialog* fileDialog(QWidget* parent, const QString& title, const QStringList& filters,
                        const std::function<void(const QString&)>& accepted) {
    auto* dialog = new QFileDialog(parent, title, QSettings().value("folder").toString());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setNameFilters(filters);
    QObject::connect(dialog, &QFileDialog::accepted, parent, [dialog, accepted] {
        const QString path = dialog->selectedFiles().value(0);
        startFileDialogsIn(QFileInfo(path).absolutePath());
        accepted(path);
    });
    return dialog;
}

}  // namespace

QLabel* plainLabel(const QString& text, const char* role) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    if (role) label->setProperty("role", role);
    return label;
}

QLabel* headingLabel(const QString& title) {
    QLabel* label = plainLabel(title.toUpper(), "heading");
    QFont font = label->font();
    font.setLetterSpacing(QFont::AbsoluteSpacing, 0.6);
    label->setFont(font);
    return label;
}

QLabel* messageLabel(const char* role) {
    QLabel* label = plainLabel({}, role);
    label->setWordWrap(true);
    label->setMinimumWidth(40);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    return label;
}

QPushButton* pushButton(const QString& text, std::function<void()> clicked) {
    auto* button = new QPushButton(text);
    button->setAutoDefault(false);
    QObject::connect(button, &QPushButton::clicked, button, std::move(clicked));
    return button;
}

QWidget* actionButton(QAction* action, const char* role) {
    auto* button = new QToolButton;
    button->setDefaultAction(action);
    button->setAccessibleName(action->iconText());
    button->setProperty("role", role);
    return button;
}

QAction* makeCommand(QObject* owner, const QString& text, const QKeySequence& keys, std::function<void()> perform) {
    auto* action = new QAction(text, owner);
    const QString name = QString(text).remove('&');
    action->setIconText(name.front() + name.mid(1).toLower());
    action->setShortcut(keys);
    if (!keys.isEmpty()) action->setToolTip(QString("%1 (%2)").arg(name, keys.toString(QKeySequence::NativeText)));
    QObject::connect(action, &QAction::triggered, owner, std::move(perform));
    return action;
}

void scrollToShow(const QWidget& widget, const QRect& part) {
    for (QWidget* outer = widget.parentWidget(); outer && widget.isVisible(); outer = outer->parentWidget())
        if (auto* area = qobject_cast<QScrollArea*>(outer)) {
            const int top = widget.mapTo(area->widget(), part.topLeft()).y();
            area->ensureVisible(0, top + part.height(), 0, 8);
            area->ensureVisible(0, top, 0, 0);
        }
}

QStringList commonLayouts(int rank) {
    if (rank < 3 || rank > 5) return {};
    const QString first = qtText(Layout::channelsFirst(rank).text());
    return {first, qtText(Layout::channelsLast(rank).text()), first + "8c", first + "16c"};
}

QComboBox* layoutBox(const QString& accessibleName, const QString& noneText, int rank,
                     const std::function<void(const Layout&)>& chosen) {
    auto* box = new QComboBox;
    box->setAccessibleName(accessibleName);
    box->addItems(QStringList(noneText) + commonLayouts(rank) + QStringList(QObject::tr("Other…")));
    QObject::connect(box, &QComboBox::activated, box, [box, chosen](int index) {
        if (index + 1 < box->count()) return chosen(index == 0 ? Layout() : Layout(box->itemText(index).toStdString()));
        box->setCurrentIndex(box->property("shown").toInt());
        askLayout(box, chosen);
    });
    return box;
}

void showLayout(QComboBox& box, const Layout& layout) {
    const QString name = qtText(layout.text());
    if (layout.defined() && box.findText(name) < 0) box.insertItem(box.count() - 1, name);
    box.setCurrentIndex(layout.defined() ? box.findText(name) : 0);
    box.setProperty("shown", box.currentIndex());
}

void askText(QWidget* parent, const QString& title, const QString& prompt, const QString& initial,
             const std::function<void(const QString&)>& accepted, const QStringList& completions) {
    auto* dialog = new QDialog(parent->window());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(title);
    dialog->setMinimumWidth(420);
    QLabel* label = messageLabel();
    label->setText(prompt);
    auto* field = new QLineEdit(initial);
    field->setAccessibleName(title);
    field->selectAll();
    if (!completions.isEmpty()) {
        field->setCompleter(new QCompleter(completions, field));
        field->completer()->setFilterMode(Qt::MatchContains);
    }
    QLabel* error = messageLabel("error");
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    auto* column = new QVBoxLayout(dialog);
    for (QWidget* widget : std::initializer_list<QWidget*>{label, field, error, buttons}) column->addWidget(widget);
    error->hide();
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(buttons, &QDialogButtonBox::accepted, parent, [=] {
        try {
            accepted(field->text());
            dialog->accept();
        } catch (const Error& refusal) {
            error->setText(shortened(refusal.what(), 600));
            error->show();
        }
    });
    dialog->open();
}

void askChoice(QWidget* parent, const QString& title, const QString& prompt, const QStringList& choices,
               const std::function<void(int)>& accepted) {
    if (choices.size() == 1) return accepted(0);
    auto* dialog = new QInputDialog(parent->window());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(title);
    dialog->setLabelText(plainMarkup(prompt));
    dialog->setComboBoxItems(choices);
    QObject::connect(dialog, &QDialog::accepted, parent,
                     [dialog, accepted] { accepted(dialog->findChild<QComboBox*>()->currentIndex()); });
    dialog->open();
}

void askLayout(QWidget* parent, const std::function<void(const Layout&)>& accepted) {
    askText(parent, QObject::tr("Layout"),
            QObject::tr("The axes in order, such as CHWN, or NCHW4c for blocks of channels:"), {},
            [accepted](const QString& text) { accepted(Layout(text.trimmed().toStdString())); });
}

void startFileDialogsIn(const QString& folder) {
    QSettings().setValue("folder", folder);
}

void askFileToOpen(QWidget* parent, const QString& title, const QStringList& filters,
                   const std::function<void(const QString&)>& accepted) {
    QFileDialog* dialog = fileDialog(parent, title, filters + QStringList(QObject::tr("All files (*)")), accepted);
    dialog->setFileMode(QFileDialog::ExistingFile);
    dialog->open();
}

void askFolder(QWidget* parent, const QString& title, const std::function<void(const QString&)>& accepted) {
    QFileDialog* dialog = fileDialog(parent, title, {}, accepted);
    dialog->setFileMode(QFileDialog::Directory);
    dialog->open();
}

void askFileToSave(QWidget* parent, const QString& title, const QStringList& filters, const QString& suggestion,
                   const std::function<void(const QString&)>& accepted) {
    QFileDialog* dialog = fileDialog(parent, title, filters, accepted);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(QFileInfo(suggestion).suffix());
    dialog->selectFile(suggestion);
    dialog->open();
}

}  // namespace graphstep
