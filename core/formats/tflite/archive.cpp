#include "core/formats/tflite/archive.h"

#include <cstring>
#include <optional>

namespace graphstep::tflite {
namespace {

constexpr std::size_t zipEndSize = 22;
constexpr std::size_t zipEndLength = 12;  ///< Where the end record has the directory's length, and then its offset.
constexpr std::size_t zipEndOffset = 16;
constexpr std::size_t zipEntrySize = 46;
constexpr std::size_t zipEntryLengths = 28;  ///< Of an entry's name, extra field and comment.
constexpr std::size_t zipEntryOffset = 42;

std::uint32_t zipNumber(std::string_view bytes, std::size_t at, std::size_t width = 4) {
    std::uint32_t number = 0;
    std::memcpy(&number, bytes.data() + at, width);
    return number;
}

struct ZipDirectory {
    std::size_t start = 0;  ///< Of the first file.
    std::size_t end = 0;    ///< Of the end record.
    std::vector<std::size_t> entries;
    std::uint32_t firstOffset = 0;  ///< What the directory calls `start`.
};

std::optional<ZipDirectory> zipDirectoryOf(std::string_view bytes) {
    const std::size_t tail = bytes.size() - std::min<std::size_t>(bytes.size(), zipEndSize + UINT16_MAX);
    const std::size_t found = bytes.substr(tail).rfind("PK\5\6");
    const std::size_t end = tail + found;
    if (found == std::string_view::npos || end + zipEndSize > bytes.size()) return std::nullopt;
    const std::size_t length = zipNumber(bytes, end + zipEndLength);
    const std::uint32_t offset = zipNumber(bytes, end + zipEndOffset);
    if (length == 0 || length > end) return std::nullopt;
    ZipDirectory directory{.end = end, .firstOffset = offset};
    for (std::size_t at = end - length; at != end;) {
        if (at + zipEntrySize > end || !bytes.substr(at).starts_with("PK\1\2")) return std::nullopt;
        directory.entries.push_back(at);
        directory.firstOffset = std::min(directory.firstOffset, zipNumber(bytes, at + zipEntryOffset));
        const std::size_t lengths = at + zipEntryLengths;
        at += zipEntrySize;
        for (const std::size_t field : {0, 2, 4}) at += zipNumber(bytes, lengths + field, 2);
    }
    if (offset - directory.firstOffset > end - length) return std::nullopt;
    directory.start = end - length - (offset - directory.firstOffset);
    return directory;
}

}  // namespace

SharedBytes trailingArchive(const SharedBytes& file) {
    const auto directory = zipDirectoryOf(file.text());
    return directory ? file.part(directory->start, file.bytes.size() - directory->start) : SharedBytes();
}

Strings namesInArchive(const SharedBytes& archive) {
    Strings names;
    const ZipDirectory directory = zipDirectoryOf(archive.text()).value_or(ZipDirectory());
    for (const std::size_t entry : directory.entries)
        names.emplace_back(
            archive.text().substr(entry + zipEntrySize, zipNumber(archive.text(), entry + zipEntryLengths, 2)));
    return names;
}

std::string archiveMovedTo(const SharedBytes& archive, std::uint64_t start) {
    std::string moved(archive.text());
    const auto directory = zipDirectoryOf(moved);
    if (!directory) return moved;
    // Past what 32 bits hold they count from the archive's own start, which readers of zips accept too.
    const std::uint64_t base = start + moved.size() > UINT32_MAX ? 0 : start;
    const auto adjust = [&](std::size_t at) {
        const auto offset = static_cast<std::uint32_t>(zipNumber(moved, at) - directory->firstOffset + base);
        std::memcpy(moved.data() + at, &offset, sizeof offset);
    };
    for (const std::size_t entry : directory->entries) adjust(entry + zipEntryOffset);
    adjust(directory->end + zipEndOffset);
    return moved;
}

}  // namespace graphstep::tflite
