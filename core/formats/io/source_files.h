#pragma once

#include "core/base/files.h"
#include "core/formats/model.h"

namespace graphstep {

/// A file as it was when it was read.
struct SourceFile {
    std::filesystem::path path;
    std::filesystem::file_time_type modified;
    std::uintmax_t size = 0;
    /// Its bytes, for as long as anything can still read them.
    std::weak_ptr<const void> bytes;
};

/// While it lives, what mapFile() gives this thread is listed among the model's files, so no reader can forget one.
class SourceFileLog {
public:
    explicit SourceFileLog(Model& model);
    ~SourceFileLog();
    SourceFileLog(const SourceFileLog&) = delete;
    SourceFileLog& operator=(const SourceFileLog&) = delete;

    static void note(const std::filesystem::path& path, const SharedBytes& bytes);

private:
    Model* m_outer;
};

/// The last step of every export: commits the file together with the one that holds its weights, if there is one,
/// unless what they were made from changed meanwhile.
void commitExport(const Model& model, AtomicFile& file, AtomicFile* weights = nullptr);

}  // namespace graphstep
