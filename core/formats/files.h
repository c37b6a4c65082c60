#pragma once

#include "core/ir/tensor.h"

#include <filesystem>

namespace graphstep {

/// A whole file, mapped for reading. Throws Error, naming the file, if it is missing, a folder or unreadable.
SharedBytes mapFile(const std::filesystem::path& path);

/// Whether a path that a model names lies inside the model's folder. Judged by its spelling alone, since in a model
/// cache every file is a link to another folder.
bool staysInFolder(std::string_view relativePath);

/// Writes beside the destination and renames at commit(), so the destination may be a file that is still mapped, and
/// any failure leaves it as it was. Every failure is an Error that names the destination.
class AtomicFile {
public:
    explicit AtomicFile(std::filesystem::path path);
    ~AtomicFile();
    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;

    void write(std::span<const std::byte> bytes);
    void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
    /// For a library that wants to write a file by name, in place of write().
    const std::filesystem::path& temporaryPath() const { return m_temporary; }
    void commit();

private:
    [[noreturn]] void throwSystemError() const;

    std::filesystem::path m_path;
    std::filesystem::path m_destination;  ///< With symbolic links followed.
    std::filesystem::path m_temporary;
    int m_descriptor = -1;
};

}  // namespace graphstep
