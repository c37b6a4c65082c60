#include "tests/support/suite.h"

#include <QStandardPaths>
#ifdef QT_WIDGETS_LIB
#include <QApplication>
#endif

#include <filesystem>
#include <map>
#include <memory>

namespace {

std::map<std::string, QObject* (*)()>& suites() {
    static std::map<std::string, QObject* (*)()> all;
    return all;
}

}  // namespace

bool graphstep::test::addSuite(const char* file, QObject* (*make)()) {
    return suites().emplace(std::filesystem::path(file).stem(), make).second;
}

int main(int argc, char** argv) {
#ifdef QT_WIDGETS_LIB
    const QApplication application(argc, argv);
#else
    const QCoreApplication application(argc, argv);
#endif
    QStandardPaths::setTestModeEnabled(true);
    QStringList arguments = QCoreApplication::arguments();
    const auto found = suites().find(arguments.value(1).toStdString());
    if (found == suites().end()) {
        qWarning("Name one of these suites:");
        for (const auto& suite : suites()) qWarning("  %s", suite.first.c_str());
        return 2;
    }
    arguments.removeAt(1);
    const std::unique_ptr<QObject> suite(found->second());
    return QTest::qExec(suite.get(), arguments);
}
