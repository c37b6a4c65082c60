#include "app/session/recovery.h"

#include "app/session/option_records.h"
#include "core/base/files.h"
#include "views/common/format.h"

#include <QCryptographicHash>
#include <QDir>
#include <QJsonDocument>
#include <QStandardPaths>
#include <QUuid>

namespace graphstep {
namespace {

constexpr int recoveryVersion = 1;

QDir recoveryFolder() {
    return {QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/graphstep/recovery"};
}

/// The start of the names of one model's files.
QString recoveryPrefix(const std::filesystem::path& model) {
    const QByteArray path = QFileInfo(pathText(model)).absoluteFilePath().toUtf8();
    return QCryptographicHash::hash(path, QCryptographicHash::Sha256).toHex().left(24) + '-';
}

/// The next session may start in another folder.
QString lastingPath(const std::filesystem::path& path) {
    return path.empty() ? QString() : QFileInfo(pathText(path)).absoluteFilePath();
}

QVariantMap recordOfSubject(const Edit::Subject& subject) {
    return {{"name", subject.name}, {"index", subject.index}, {"type", subject.type}};
}

Edit::Subject subjectInRecord(const QVariantMap& record) {
    Edit::Subject subject;
    subject.name = record["name"].toString();
    subject.index = record.value("index", -1).toInt();
    subject.type = record["type"].toString();
    return subject;
}

QVariantMap recordOfEdit(const Edit& edit) {
    return {{"kind", static_cast<int>(edit.kind)},    {"title", edit.title}, {"node", recordOfSubject(edit.node)},
            {"tensor", recordOfSubject(edit.tensor)}, {"words", edit.words}, {"sizes", recordOfSizes(edit.sizes)}};
}

Edit editInRecord(const QVariantMap& record) {
    return {static_cast<Edit::Kind>(record["kind"].toInt()),
            record["title"].toString(),
            subjectInRecord(record["node"].toMap()),
            subjectInRecord(record["tensor"].toMap()),
            record["words"].toStringList(),
            sizesInRecord(record["sizes"].toMap())};
}

}  // namespace

RecoveryFile::RecoveryFile(const QString& path) : m_path(path), m_lock(path + ".lock") {
    m_lock.setStaleLockTime(0);  // Only the death of its process frees it.
}

std::unique_ptr<RecoveryFile> RecoveryFile::create(const std::filesystem::path& model) {
    const QDir folder = recoveryFolder();
    folder.mkpath(".");
    auto file = std::make_unique<RecoveryFile>(
        folder.filePath(recoveryPrefix(model) + QUuid::createUuid().toString(QUuid::Id128) + ".json"));
    file->m_lock.tryLock(0);  // It fails only where write() will, which says why.
    return file;
}

std::unique_ptr<RecoveryFile> RecoveryFile::findAbandoned(const std::filesystem::path& model) {
    const QDir folder = recoveryFolder();
    for (const QString& name : folder.entryList({recoveryPrefix(model) + "*.json"}, QDir::Files, QDir::Time)) {
        auto file = std::make_unique<RecoveryFile>(folder.filePath(name));
        if (file->m_lock.tryLock(0) && !file->read().edits.empty()) return file;
    }
    return nullptr;
}

Draft RecoveryFile::read() const {
    QFile file(m_path);
    if (!file.open(QFile::ReadOnly)) return {};
    const QVariantMap record = QJsonDocument::fromJson(file.readAll()).toVariant().toMap();
    if (record["version"].toInt() != recoveryVersion) return {};
    Draft draft{{pathOf(record["weights"].toString()), pathOf(record["rules"].toString()),
                 record["part"].toString().toStdString()},
                {sizesInRecord(record["sizes"].toMap()), layoutsInRecord(record["layouts"].toMap()),
                 simplifyInRecord(record["simplify"].toMap()), convertInRecord(record["convert"].toMap())}};
    for (const QVariant& edit : record["edits"].toList()) draft.edits.push_back(editInRecord(edit.toMap()));
    return draft;
}

void RecoveryFile::write(const Draft& draft) {
    QVariantList edits;
    for (const Edit& edit : draft.edits) edits << recordOfEdit(edit);
    const QVariantMap record{{"version", recoveryVersion},
                             {"weights", lastingPath(draft.load.weights)},
                             {"rules", lastingPath(draft.load.rules)},
                             {"part", QString::fromStdString(draft.load.part)},
                             {"sizes", recordOfSizes(draft.options.infer)},
                             {"layouts", recordOfLayouts(draft.options.layout)},
                             {"simplify", recordOfSimplify(draft.options.simplify)},
                             {"convert", recordOfConvert(draft.options.convert)},
                             {"edits", edits}};
    const QByteArray text = QJsonDocument::fromVariant(record).toJson();
    if (text == m_written) return;
    AtomicFile file(pathOf(m_path));
    file.write(std::string_view(text.constData(), text.size()));
    file.commit();
    m_written = text;
}

void RecoveryFile::remove() {
    QFile::remove(m_path);
    m_written.clear();
}

}  // namespace graphstep
