#include "tests/app/window/driver.h"

#include "app/window/appearance.h"
#include "core/formats/tensors/tensor_files.h"
#include "views/canvas/canvas.h"
#include "views/common/copying.h"
#include "views/common/format.h"

#include <QAbstractButton>
#include <QAbstractItemView>
#include <QApplication>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenuBar>
#include <QPlainTextEdit>
#include <QScopedValueRollback>
#include <QSettings>
#include <QTest>
#include <QTextBrowser>

#include <cmath>

namespace graphstep::test {
namespace {

constexpr int patience = 120'000;

constexpr char networkText[] = R"({
  "graphstep": 1,
  "inputs": {"image": {"dtype": "float32", "shape": ["batch", 3, 14, 10]}},
  "nodes": [
    {"name": "first", "op": "Conv", "inputs": ["image", "first.w"], "attrs": {"strides": [2, 2], "pads": [1, 1, 1, 1]}},
    {"name": "act", "op": "Relu", "inputs": ["first"]},
    {"name": "second", "op": "Conv", "inputs": ["act", "second.w"]},
    {"name": "sum", "op": "Add", "inputs": ["second", "act"]}
  ],
  "outputs": ["sum"]
})";

Tensor wavyTensor(const Extents& extents) {
    std::vector<float> elements(elementCount(extents));
    for (std::size_t index = 0; index < elements.size(); ++index) elements[index] = std::sin(1.7F * index) / 2;
    return Tensor::of(extents, elements);
}

void insist(bool holds, const QString& complaint) {
    if (!holds) throw std::runtime_error(complaint.toStdString());
}

}  // namespace

void forgetSettings() {
    static const QTemporaryDir folder;
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, folder.path());
    nameApplication();
    QSettings().clear();
}

Driver::Driver() {
    dressApplication();
    m_window = std::make_unique<MainWindow>(m_session);
    m_window->resize(1280, 720);
    m_window->show();
    settle();
}

QString Driver::shapeOf(const char* tensor) {
    const Revision shown = document().revisionAt(cursor());
    return qtText(shown.fact(shown.graph()->findValue(tensor)).shapeText());
}

bool Driver::isDrawn(NodeId node) {
    return !m_window->findChildren<Canvas*>().back()->viewRectOf({.node = node}).isEmpty();
}

QString Driver::write(const QString& name, const QByteArray& contents) const {
    QFile file(path(name));
    insist(file.open(QFile::WriteOnly) && file.write(contents) == contents.size(), "cannot write " + name);
    return path(name);
}

QString Driver::writeNetwork() const {
    const std::vector<NamedTensor> weights{{"first.w", wavyTensor({4, 3, 3, 3})},
                                           {"second.w", wavyTensor({4, 4, 1, 1})}};
    writeTensors(pathOf(path("net.safetensors")), weights);
    return write("net.graph.json", networkText);
}

void Driver::hurry(const std::function<void()>& acts) {
    const QScopedValueRollback hurrying(m_hurries, true);
    acts();
}

void Driver::settle() {
    if (m_hurries) return;
    const auto isQuiet = [this] {
        const QList<LatestJob*> jobs = m_window->findChildren<LatestJob*>();
        const QList<Canvas*> canvases = m_window->findChildren<Canvas*>();
        return m_window->isSettled() && std::ranges::none_of(jobs, &LatestJob::isRunning) &&
               std::ranges::all_of(canvases, &Canvas::isSettled);
    };
    for (int round = 0; round < 2; ++round) {
        QTest::qWait(1);
        insist(QTest::qWaitFor(isQuiet, patience), "the window did not settle");
    }
    if (QApplication::activeModalWidget() || m_window->isActiveWindow() || !m_window->isVisible()) return;
    m_window->activateWindow();
    insist(QTest::qWaitForWindowActive(m_window.get(), patience), "the window did not become active");
}

void Driver::open(const QString& path) {
    press(Qt::CTRL | Qt::Key_O);
    answerFileDialog(path);
}

void Driver::press(QKeyCombination keys) {
    QWidget* popup = QApplication::activePopupWidget();
    QWidget* focus = popup ? popup : QApplication::focusWidget();
    QTest::keyClick(focus ? focus : m_window.get(), keys.key(), keys.keyboardModifiers());
    settle();
}

QAction* Driver::commandNamed(const QString& command) const {
    QAction* found = nullptr;
    QList<QAction*> offered = m_window->menuBar()->actions();
    for (const QString& part : command.split(" › ")) {
        const auto match =
            std::ranges::find_if(offered, [&](const QAction* action) { return action->text().remove('&') == part; });
        insist(match != offered.end(), "no such command: " + command);
        found = *match;
        if (const QMenu* menu = QMenu::menuInAction(found)) offered = menu->actions();
    }
    return found;
}

bool Driver::offers(const QString& command) const {
    return commandNamed(command)->isEnabled();
}

void Driver::choose(const QString& command) {
    insist(offers(command), "the command is disabled: " + command);
    commandNamed(command)->trigger();
    settle();
}

void Driver::click(const QString& button) {
    QTest::mouseClick(&require<QAbstractButton>(button), Qt::LeftButton);
    settle();
}

void Driver::clickLink(const QString& pane, const QString& text) {
    auto& browser = require<QTextBrowser>(pane);
    QTextCursor found(browser.document());
    do found = browser.document()->find(text, found, QTextDocument::FindCaseSensitively);
    while (!found.isNull() && !found.charFormat().isAnchor());
    insist(!found.isNull(), "no link '" + text + "' in: " + browser.toPlainText());
    found.setPosition(found.selectionStart());
    QTest::mouseClick(browser.viewport(), Qt::LeftButton, {}, browser.cursorRect(found).center() + QPoint(3, 0));
    settle();
}

void Driver::clickOnCanvas(Selection what) {
    Canvas* canvas = m_window->findChild<Canvas*>();
    const QRectF place = canvas->viewRectOf(what);
    insist(!place.isEmpty(), "that is not drawn");
    QTest::mouseClick(canvas, Qt::LeftButton, {}, QPointF(place.left() + 8, place.center().y()).toPoint());
    settle();
}

void Driver::clickRow(const QString& list, int row) {
    auto& view = require<QAbstractItemView>(list);
    const QModelIndex index = view.model()->index(row, 0);
    insist(index.isValid(), "no such row in " + list);
    view.scrollTo(index);
    QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, view.visualRect(index).center());
    settle();
}

void Driver::pick(const QString& box, const QString& item) {
    auto& choices = require<QComboBox>(box);
    const int index = choices.findText(item, Qt::MatchStartsWith | Qt::MatchCaseSensitive);
    insist(index >= 0, "no such choice: " + item);
    choices.setCurrentIndex(index);
    emit choices.activated(index);
    settle();
}

void Driver::type(const QString& field, const QString& text, bool enter) {
    auto& line = require<QLineEdit>(field);
    line.setFocus();
    line.selectAll();
    QTest::keyClick(&line, Qt::Key_Delete);
    QTest::keyClicks(&line, text);
    if (enter) QTest::keyClick(&line, Qt::Key_Return);
    settle();
}

void Driver::answerFileDialog(const QString& path) {
    QWidget* dialog = QApplication::activeModalWidget();
    auto* name = dialog ? dialog->findChild<QLineEdit*>("fileNameEdit") : nullptr;
    insist(name != nullptr, "no file dialog is open");
    name->setText(path);
    QTest::keyClick(name, Qt::Key_Return);
    settle();
}

QWidget* Driver::find(const QString& name) const {
    QWidget* scope = QApplication::activeModalWidget();
    for (QWidget* widget : (scope ? scope : m_window.get())->findChildren<QWidget*>()) {
        const auto* button = qobject_cast<QAbstractButton*>(widget);
        if (widget->isVisible() && (widget->accessibleName() == name || (button && button->text().remove('&') == name)))
            return widget;
    }
    return nullptr;
}

QString Driver::textOf(const QString& name) const {
    const QWidget* widget = find(name);
    if (!widget) return {};
    const QVariant plain = widget->property("plainText");
    return withoutLayoutMarks((plain.isValid() ? plain : widget->property("text")).toString()).simplified();
}

QStringList Driver::column(const QString& list, int column) const {
    const QAbstractItemModel& model = *require<QAbstractItemView>(list).model();
    QStringList cells;
    for (int row = 0; row < model.rowCount(); ++row) cells << model.index(row, column).data().toString();
    return cells;
}

}  // namespace graphstep::test
