#pragma once

#include "core/base/shared_bytes.h"

#include <filesystem>

namespace graphstep {

/// A whole file, mapped for reading, or copied if it is small; see requireUnchanged() for what a later write does.
/// Throws Error, naming the file, if it is missing, a folder or unreadable.
SharedBytes mapFile(const std::filesystem::path& path);

/// Whether a path that a model names is spelled as one inside the model's folder.
bool staysInFolder(std::string_view relativePath);
/// Throws Error if symbolic links lead from `file` out of the model's folder. The folder of the model's real file
/// counts too, since in a Hugging Face cache every file is a link into one other folder.
void requireLinksStayInFolder(const std::filesystem::path& model, const std::filesystem::path& file);

/// Such as ".onnx" for "NET.ONNX".
std::string lowercaseExtension(const std::filesystem::path& path);

/// Writes a file with no name, which takes the destination's at commit(). So the destination may be a file that is
/// still mapped, and a failure or a kill leaves it as it was. Every failure is an Error that names the destination.
class AtomicFile {
public:
    explicit AtomicFile(std::filesystem::path path);
    ~AtomicFile();
    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;

    void write(std::span<const std::byte> bytes);
    void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
    /// As std::fseek. Returns the new position.
    std::int64_t seek(std::int64_t offset, int whence);
    void commit();
    /// Commits both files or neither, even if the program is killed meanwhile.
    void commitWith(AtomicFile& companion);

private:
    /// Gives the file a hidden name beside its destination, and creates it if need be.
    void claimTemporaryName();
    /// Everything of a commit that can be slow or fail for want of room. Returns whether it replaces a file.
    bool prepare();
    [[noreturn]] void throwSystemError() const;

    std::filesystem::path m_path;
    std::filesystem::path m_destination;  ///< With symbolic links followed.
    std::filesystem::path m_temporary;    ///< Empty while the file has no name.
    int m_descriptor = -1;
};

}  // namespace graphstep
