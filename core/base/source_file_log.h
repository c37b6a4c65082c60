#pragma once

#include "core/base/shared_bytes.h"

#include <filesystem>
#include <vector>

namespace graphstep {

/// A file as it was when it was read.
struct SourceFile {
    std::filesystem::path path;
    std::filesystem::file_time_type modified;
    std::uintmax_t size = 0;
    /// Its bytes, for as long as anything can still read them.
    std::weak_ptr<const void> bytes;
};

/// While it lives, what mapFile() gives this thread is listed in `files`, so that no reader can forget one.
class SourceFileLog {
public:
    using Files = std::vector<std::shared_ptr<const SourceFile>>;

    explicit SourceFileLog(Files& files);
    ~SourceFileLog();
    SourceFileLog(const SourceFileLog&) = delete;
    SourceFileLog& operator=(const SourceFileLog&) = delete;

    static void note(const std::filesystem::path& path, const SharedBytes& bytes);

private:
    Files* m_outer;
};

}  // namespace graphstep
