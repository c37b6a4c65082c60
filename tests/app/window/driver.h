#pragma once

#include "app/session/session.h"
#include "app/window/main_window.h"

#include <QTemporaryDir>

class QAbstractItemView;

namespace graphstep::test {

/// Uses a real window as a person would. It finds controls by their accessible names, and each act waits for the window
/// to settle. What cannot be found or done throws, which fails the test.
class Driver {
public:
    Driver();

    MainWindow& window() { return *m_window; }
    Session& session() { return m_session; }
    const Document& document() const { return m_session.document(); }
    Cursor& cursor() { return m_session.workspace().cursor; }
    const Graph& graph() const { return *document().analysis().model->graph; }
    /// As the canvas shows it now.
    QString shapeOf(const char* tensor);
    bool isDrawn(NodeId node);

    QString path(const QString& name) const { return m_folder.filePath(name); }
    QString write(const QString& name, const QByteArray& contents) const;
    /// A small residual network with weights and a symbolic batch, whose output is a feature map.
    QString writeNetwork() const;

    void settle();
    /// Does the acts without letting any job deliver, so that the jobs that they start are still under way after them.
    void hurry(const std::function<void()>& acts);
    void open(const QString& path);
    void press(QKeyCombination keys);
    /// Such as "File › Open…".
    void choose(const QString& command);
    bool offers(const QString& command) const;
    void click(const QString& button);
    void clickLink(const QString& pane, const QString& text);
    void clickOnCanvas(Selection what);
    void clickRow(const QString& list, int row);
    void pick(const QString& box, const QString& item);
    /// Replaces a field's text. With `enter`, presses Enter after it.
    void type(const QString& field, const QString& text, bool enter = true);
    void answerFileDialog(const QString& path);

    /// Null if no such control is visible.
    QWidget* find(const QString& name) const;
    /// Of a label, field or pane; empty if it is hidden.
    QString textOf(const QString& name) const;
    /// One column of a list.
    QStringList column(const QString& list, int column) const;

private:
    template <class Widget>
    Widget& require(const QString& name) const {
        auto* widget = qobject_cast<Widget*>(find(name));
        if (!widget) throw std::runtime_error("no such control is visible: " + name.toStdString());
        return *widget;
    }
    QAction* commandNamed(const QString& command) const;

    bool m_hurries = false;
    QTemporaryDir m_folder;
    Session m_session;
    std::unique_ptr<MainWindow> m_window;
};

/// Starts from no settings, in a folder of this process's own, since suites run side by side.
void forgetSettings();

}  // namespace graphstep::test

/// Fails with the whole text, which is what one needs to see.
#define VERIFY_SAYS(text, part) QVERIFY2((text).contains(part), qPrintable(text))
