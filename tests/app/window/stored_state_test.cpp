// What the window of a release left behind must be taken up by every later one. The files are from a real window: its
// settings after a breakpoint was set in CorrectLayout, and its recovery file after two edits and a kill.

#include "tests/app/window/driver.h"
#include "tests/support/suite.h"

#include <QCryptographicHash>
#include <QDir>
#include <QSettings>
#include <QStandardPaths>

using namespace graphstep;
using test::Driver;

class StoredStateTest : public QObject {
    Q_OBJECT
    const QDir m_stored{GRAPHSTEP_STORED "/0.1.0/window"};

    QString copyOfModel(const Driver& user) const {
        QFile::copy(m_stored.filePath("net.graph.json"), user.path("net.graph.json"));
        return user.path("net.graph.json");
    }

private slots:
    void init() { test::forgetSettings(); }

    void aModelReopensAsTheReleaseLeftIt() {
        Driver user;
        const QString model = copyOfModel(user);
        const QSettings stored(m_stored.filePath("graphstep.conf"), QSettings::IniFormat);
        for (const QString& key : stored.allKeys()) QSettings().setValue(key, stored.value(key));
        // Only the model's place differs.
        QVariantMap record = stored.value("models/list").toList().at(0).toMap();
        record["path"] = model;
        QSettings().setValue("models/list", QVariantList{record});

        user.window().keepArrangement();
        user.open(model);
        VERIFY_SAYS(user.textOf("Notice"), "as you left them");
        QCOMPARE(user.cursor().stage(), Stage(layoutPass()));
        QCOMPARE(user.shapeOf("conv"), "3×12×8×3");
        QCOMPARE(user.shapeOf("image"), "3×12×8×2");
        QVERIFY(user.cursor().breakpoints() == (std::set{NodeAddress{{}, user.graph().findNode("conv")}}));
    }

    void editsAreRecovered() {
        Driver user;
        const QString model = copyOfModel(user);
        const QDir folder(QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) +
                          "/graphstep/recovery");
        const QString name = QCryptographicHash::hash(model.toUtf8(), QCryptographicHash::Sha256).toHex().left(24);
        QVERIFY(folder.mkpath(".") &&
                QFile::copy(m_stored.filePath("recovery.json"), folder.filePath(name + "-0.json")));

        user.window().keepArrangement();
        user.open(model);
        user.click("Restore them");
        QVERIFY(user.graph().findNode("rectified"));
        QCOMPARE(user.shapeOf("small"), "3×3×6×4");
        QCOMPARE(user.document().analysis().options.layout.to, Layout("NHWC"));
        for (int edit = 0; edit < 2; ++edit) user.press(Qt::CTRL | Qt::Key_Z);
        QVERIFY(user.graph().findNode("act"));
    }
};

GRAPHSTEP_TEST(StoredStateTest)
#include "stored_state_test.moc"
