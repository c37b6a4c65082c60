#include "app/session/model_watcher.h"

#include "views/common/format.h"

#include <QDateTime>
#include <QFileInfo>

namespace graphstep {

ModelWatcher::ModelWatcher(std::shared_ptr<const Model> model, std::function<void()> changed)
    : m_model(std::move(model)), m_changed(std::move(changed)) {
    for (const std::filesystem::path& file : filesOf(*m_model)) m_files << pathText(file);
    m_pause.setSingleShot(true);
    m_pause.setInterval(300);
    connect(&m_pause, &QTimer::timeout, this, &ModelWatcher::look);
    for (const auto signal : {&QFileSystemWatcher::fileChanged, &QFileSystemWatcher::directoryChanged})
        connect(&m_watcher, signal, this, [this] {
            if (!m_pause.isActive()) m_pause.start();
        });
    m_pause.start();  // The files may have changed while they were being read.
}

/// A file that is replaced or removed drops out of the watch, so its folder is watched for its return.
void ModelWatcher::watchFiles() {
    QSet<QString> paths;
    for (const QString& file : m_files) paths << file << QFileInfo(file).path();
    for (const QString& path : m_watcher.files() + m_watcher.directories()) paths.remove(path);
    paths.removeIf([](const QString& path) { return !QFileInfo::exists(path); });
    if (!paths.isEmpty()) m_watcher.addPaths(paths.values());
}

QList<qint64> ModelWatcher::stamps() const {
    QList<qint64> stamps;
    for (const QString& path : m_files) {
        const QFileInfo file(path);
        stamps << file.size() << (file.exists() ? file.metadataChangeTime().toMSecsSinceEpoch() : -1);
    }
    return stamps;
}

void ModelWatcher::look() {
    watchFiles();
    if (!differsFromDisk(*m_model)) return;
    const QList<qint64> now = stamps();
    if (std::exchange(m_seen, now) != now) return m_pause.start();
    if (std::exchange(m_reported, now) != now) m_changed();
}

}  // namespace graphstep
