#pragma once

#include "core/formats/model.h"

#include <QFileSystemWatcher>
#include <QTimer>

#include <functional>

namespace graphstep {

/// Tells when a model's file, or one of its weights or rules, has changed and the writer seems to be done.
class ModelWatcher final : public QObject {
public:
    /// `changed` is called once for each new state of the files. It may replace this watcher only later.
    ModelWatcher(std::shared_ptr<const Model> model, std::function<void()> changed);

private:
    void watchFiles();
    /// Differs whenever one of the files does.
    QList<qint64> stamps() const;
    void look();

    std::shared_ptr<const Model> m_model;
    std::function<void()> m_changed;
    QStringList m_files;
    QFileSystemWatcher m_watcher;
    QTimer m_pause;
    QList<qint64> m_seen;
    QList<qint64> m_reported;
};

}  // namespace graphstep
