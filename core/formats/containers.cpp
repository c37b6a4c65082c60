#include "core/formats/containers.h"

#include "core/base/files.h"
#include "core/base/limits.h"
#include "core/formats/format.h"
#include "core/formats/io/zip_reader.h"

#include <zlib.h>

namespace graphstep {
namespace {

SharedBytes gunzipped(const std::filesystem::path& path, std::size_t packedSize) {
    const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), gzclose);
    std::string text;
    std::string chunk(std::size_t{1} << 20, '\0');
    for (int count = 0; file && (count = gzread(file.get(), chunk.data(), chunk.size())) > 0;) {
        requireModestGrowth(packedSize, text.size() + count);
        text.append(chunk, 0, count);
    }
    int status = Z_ERRNO;
    if (file) gzerror(file.get(), &status);
    if (status != Z_OK) throw Error("the gzip data is truncated or damaged");
    return SharedBytes::holding(std::move(text));
}

/// MediaPipe aligns its members by zeros before the archive.
bool isZipArchive(std::string_view bytes) {
    constexpr std::size_t longestPadding = 64;
    return bytes.substr(std::min({bytes.find_first_not_of('\0'), longestPadding, bytes.size()})).starts_with("PK\3\4");
}

struct ArchiveMember {
    std::string name;
    std::function<SharedBytes()> read;
};

/// A task may bundle other tasks.
void listModels(const SharedBytes& bytes, const std::string& prefix, std::vector<ArchiveMember>& members) {
    constexpr std::string_view suffixes[] = {".onnx", ".tflite", ".lite", ".pb", ".pbtxt", ".pt2"};
    const auto archive = std::make_shared<const ZipReader>(bytes);
    for (const ZipReader::Entry& entry : archive->entries()) {
        const auto read = [archive, &entry] {
            const std::optional<SharedBytes> mapped = archive->inPlace(entry);
            return mapped ? *mapped : archive->read(entry);
        };
        const std::string suffix = lowercaseExtension(entry.name);
        if (entry.name.starts_with("__MACOSX/")) continue;
        if (std::ranges::count(suffixes, suffix) > 0) members.push_back({prefix + entry.name, read});
        if (suffix == ".task" && prefix.empty() && archive->inPlace(entry))
            listModels(read(), entry.name + '/', members);
        requireAtMost(members.size(), "models in one archive", maxPorts);
    }
}

}  // namespace

bool unpackContainer(Model& model, const std::string& member) {
    const bool isCompressed = model.record.text().starts_with("\x1F\x8B");
    if (isCompressed) model.record = gunzipped(model.path, model.record.bytes.size());
    if (!isZipArchive(model.record.text()) || formatOfBytes(model.record.text())) return isCompressed;
    // What has no directory is named by what it starts with.
    if (model.record.text().rfind("PK\5\6") == std::string_view::npos && lowercaseExtension(model.path) != ".zip" &&
        lowercaseExtension(model.path) != ".task")
        return isCompressed;
    std::vector<ArchiveMember> members;
    listModels(model.record, {}, members);
    if (members.empty()) return isCompressed;
    ModelParts parts{"member"};
    for (const ArchiveMember& each : members) parts.names.push_back(each.name);
    model.record =
        std::ranges::find(members, choosePart(model, std::move(parts), member), &ArchiveMember::name)->read();
    return true;
}

}  // namespace graphstep
