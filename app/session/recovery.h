#pragma once

#include "app/session/jobs.h"

#include <QLockFile>

#include <memory>

namespace graphstep {

/// A file in the user's data folder that holds one window's unsaved edits. It is locked for as long as this object
/// lives, so a file that can be locked is one that a crash left behind.
class RecoveryFile {
public:
    /// A new one, which is not on the disk until write().
    static std::unique_ptr<RecoveryFile> create(const std::filesystem::path& model);
    /// The newest readable one that was left behind for this model, or null.
    static std::unique_ptr<RecoveryFile> findAbandoned(const std::filesystem::path& model);

    explicit RecoveryFile(const QString& path);

    /// Without edits if the file cannot be read.
    Draft read() const;
    /// Throws Error.
    void write(const Draft& draft);
    void remove();

private:
    QString m_path;
    QLockFile m_lock;
    QByteArray m_written;
};

}  // namespace graphstep
