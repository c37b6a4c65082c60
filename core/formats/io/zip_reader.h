#pragma once

#include "core/base/shared_bytes.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

struct zip;
struct zip_source;

namespace graphstep {

/// The files in a zip archive. For one thread at a time. Everything throws Error for a damaged archive.
class ZipReader {
public:
    struct Entry {
        std::string name;
        std::uint64_t size = 0;  ///< Unpacked.
        std::uint64_t index = 0;
    };

    explicit ZipReader(SharedBytes file);

    /// Without the folders.
    const std::vector<Entry>& entries() const { return m_entries; }
    /// Null if there is none of that name.
    const Entry* find(std::string_view name) const;
    /// Throws Error also if it would unpack to gigabytes more than the archive holds.
    SharedBytes read(const Entry& entry) const;
    /// An entry that is not compressed, in place and with its checksum unchecked. Nothing for any other.
    std::optional<SharedBytes> inPlace(const Entry& entry) const;

private:
    SharedBytes m_file;
    std::shared_ptr<zip> m_archive;
    zip_source* m_source = nullptr;  ///< The archive owns it.
    std::vector<Entry> m_entries;
};

}  // namespace graphstep
