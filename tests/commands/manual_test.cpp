#include "tests/support/command_line.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QRegularExpression>

namespace graphstep::test {

class ManualTest : public QObject {
    Q_OBJECT
    const QDir m_root{GRAPHSTEP_SOURCES};

    static QString textOf(const QString& path) {
        QFile file(path);
        return file.open(QFile::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
    }

    static QStringList anchorsIn(const QString& path) {
        QStringList anchors;
        for (const auto& heading :
             QRegularExpression("^#+ (.*)$", QRegularExpression::MultilineOption).globalMatch(textOf(path)))
            anchors << heading.captured(1).toLower().remove(QRegularExpression("[^\\w\\- ]")).replace(' ', '-');
        return anchors;
    }

private slots:
    void theListOfOperatorsIsCurrent() {
        QVERIFY2(textOf(m_root.filePath("docs/operators.md")).toStdString() == graphstepWith({"operators"}).out,
                 "run: build/bin/graphstep operators > docs/operators.md");
    }

    /// Only these files are installed, so a link to a source file would be broken there.
    void linksLeadToTheManual() {
        QFileInfoList installed = QDir(m_root.filePath("docs")).entryInfoList(QDir::Files);
        installed += m_root.entryInfoList({"README.md", "CHANGELOG.md", "LICENSE"});
        QStringList broken;
        int links = 0;
        for (const QFileInfo& page : installed) {
            const QString text = page.suffix() == "md"
                                     ? textOf(page.filePath()).remove(QRegularExpression("```[\\s\\S]*?```"))
                                     : QString();
            for (const auto& link : QRegularExpression("\\]\\(([^)#:]*)#?([^):]*)\\)").globalMatch(text)) {
                const QFileInfo target = link.captured(1).isEmpty() ? page : QFileInfo(page.dir(), link.captured(1));
                const bool hasAnchor =
                    link.captured(2).isEmpty() || anchorsIn(target.filePath()).contains(link.captured(2));
                if (!installed.contains(target) || !hasAnchor) broken << page.fileName() + link.captured();
                ++links;
            }
        }
        QCOMPARE(broken, QStringList());
        QCOMPARE_GT(links, 50);
    }
};

GRAPHSTEP_TEST(ManualTest)

}  // namespace graphstep::test

#include "manual_test.moc"
