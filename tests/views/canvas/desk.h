#pragma once

#include "views/canvas/canvas.h"
#include "views/state/document.h"

#include <QAction>
#include <QHelpEvent>
#include <QTemporaryDir>
#include <QTest>
#include <QToolTip>
#include <QXmlStreamReader>

namespace graphstep::test {

/// A canvas on show, and what a user does to it. Nodes and tensors go by name.
struct Desk {
    explicit Desk(const Analysis& analysis) {
        canvas.resize(700, 600);
        canvas.show();
        canvas.setFocus();
        open(analysis, true);
    }
    void open(const Analysis& analysis, bool another) {
        document.publish(analysis, another);
        settle();
    }
    void settle() const {
        QVERIFY(QTest::qWaitFor([&] { return canvas.isSettled(); }, 100'000));
    }
    Selection node(const char* name) const { return {.node = document.analysis().end().graph()->findNode(name)}; }
    Selection value(const char* name) const { return {.value = document.analysis().end().graph()->findValue(name)}; }
    QRectF rectOf(const char* name) const { return canvas.viewRectOf(node(name)); }
    /// Waits for the camera, which may be gliding.
    bool comesIntoView(const char* name) const {
        return QTest::qWaitFor([&] { return QRectF(canvas.rect()).contains(rectOf(name)); }, 20'000);
    }
    bool hasOwnBox(const char* name) const {
        const int box = canvas.scene()->boxOf(canvas.scene()->structure->itemOf(node(name).node));
        return box >= 0 && canvas.scene()->boxes[box].group < 0;
    }
    void click(QPointF point) {
        QTest::mouseClick(&canvas, Qt::LeftButton, {}, point.toPoint());
        settle();
    }
    void doubleClick(QPointF point) {
        click(point);
        QTest::mouseDClick(&canvas, Qt::LeftButton, {}, point.toPoint());
        settle();
    }
    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) {
        QTest::keyClick(&canvas, key, modifiers);
        settle();
    }
    void command(const char* name) {
        canvas.findChild<QAction*>(name)->trigger();
        settle();
    }
    void stepTo(StepId step) {
        cursor.setStep(step);
        settle();
    }
    QByteArray saved(const char* name) const {
        canvas.pictureWriter(true)(folder.filePath(name).toStdString(), {});
        QFile file(folder.filePath(name));
        return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
    }
    /// Every piece of text in the picture.
    QStringList texts() const {
        QStringList found;
        QXmlStreamReader reader(saved("picture.svg"));
        while (!reader.atEnd())
            if (reader.readNext() == QXmlStreamReader::StartElement && reader.name() == u"text")
                found << reader.readElementText();
        return reader.hasError() ? QStringList() : found;
    }
    QString tipAt(QPointF point) {
        QHelpEvent help(QEvent::ToolTip, point.toPoint(), canvas.mapToGlobal(point.toPoint()));
        QCoreApplication::sendEvent(&canvas, &help);
        return QToolTip::text();
    }
    /// The colour of a box's fill.
    QColor fillOf(const char* name) {
        return canvas.grab().toImage().pixelColor((rectOf(name).topRight() + QPointF(-30, 4)).toPoint());
    }

    QTemporaryDir folder;
    Document document;
    Cursor cursor;
    Canvas canvas{document, cursor};
};

}  // namespace graphstep::test
