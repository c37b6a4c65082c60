#include "core/base/source_file_log.h"

#include <utility>

namespace graphstep {
namespace {

thread_local SourceFileLog::Files* openLog = nullptr;

}  // namespace

SourceFileLog::SourceFileLog(Files& files) : m_outer(std::exchange(openLog, &files)) {}

SourceFileLog::~SourceFileLog() {
    openLog = m_outer;
}

void SourceFileLog::note(const std::filesystem::path& path, const SharedBytes& bytes) {
    if (!openLog) return;
    std::error_code ignored;
    openLog->push_back(std::make_shared<const SourceFile>(
        SourceFile{absolute(path, ignored), last_write_time(path, ignored), bytes.bytes.size(), bytes.owner}));
}

}  // namespace graphstep
