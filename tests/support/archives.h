#pragma once

#include "core/base/files.h"

#include <zip.h>
#include <zlib.h>

namespace graphstep::test {

/// Names with their bytes.
using ArchiveEntries = std::vector<std::pair<std::string, std::string>>;

inline std::filesystem::path writeZip(const std::filesystem::path& path, const ArchiveEntries& entries,
                                      bool compresses = false) {
    zip_t* archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const auto& [name, bytes] : entries) {
        const zip_int64_t index =
            zip_file_add(archive, name.c_str(), zip_source_buffer(archive, bytes.data(), bytes.size(), 0), 0);
        zip_set_file_compression(archive, index, compresses ? ZIP_CM_DEFLATE : ZIP_CM_STORE, 0);
    }
    zip_close(archive);
    return path;
}

inline std::filesystem::path writeGzip(const std::filesystem::path& path, std::string_view bytes) {
    gzFile file = gzopen(path.c_str(), "wb");
    gzwrite(file, bytes.data(), bytes.size());
    gzclose(file);
    return path;
}

}  // namespace graphstep::test
