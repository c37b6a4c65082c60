#include "core/formats/tensors/npz.h"

#include "core/base/limits.h"
#include "core/base/mapping.h"
#include "core/formats/io/zip_reader.h"
#include "core/formats/tensors/npy.h"
#include "core/ir/error.h"

#include <zip.h>

#include <array>
#include <cerrno>

namespace graphstep {
namespace {

using ZipArchive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

constexpr std::string_view npySuffix = ".npy";
constexpr std::string_view emptyZipSignature = "PK\x05\x06";

/// Where libzip writes a new archive. Given a path, it would make a temporary file of its own, which a kill leaves
/// behind.
struct ZipSink {
    AtomicFile& file;
    /// An exception may not pass through libzip.
    std::exception_ptr failure;

    static zip_int64_t answer(void* state, void* data, zip_uint64_t size, zip_source_cmd_t command) {
        auto& sink = *static_cast<ZipSink*>(state);
        try {
            return sink.obey(data, size, command);
        } catch (const Error&) {
            sink.failure = std::current_exception();
            return -1;
        }
    }

    zip_int64_t obey(void* data, zip_uint64_t size, zip_source_cmd_t command) const {
        switch (command) {
        case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
        case ZIP_SOURCE_WRITE:
            file.write(std::span(static_cast<const std::byte*>(data), size));
            return static_cast<zip_int64_t>(size);
        case ZIP_SOURCE_TELL_WRITE: return file.seek(0, SEEK_CUR);
        case ZIP_SOURCE_SEEK_WRITE: {
            const auto& seek = *static_cast<zip_source_args_seek_t*>(data);
            file.seek(seek.offset, seek.whence);
            return 0;
        }
        case ZIP_SOURCE_ERROR: {
            const zip_error_t error{ZIP_ER_WRITE, 0, nullptr};
            return zip_error_to_data(&error, data, size);
        }
        default: return 0;  // There is nothing to read, and the caller commits.
        }
    }
};

void addZipEntry(zip_t* archive, const std::string& name, const EncodedNpy& array) {
    const auto fragment = [](std::span<const std::byte> bytes) {
        return zip_buffer_fragment_t{reinterpret_cast<zip_uint8_t*>(const_cast<std::byte*>(bytes.data())),
                                     bytes.size()};
    };
    const std::array fragments{fragment(std::as_bytes(std::span(array.header))), fragment(array.elements.bytes())};
    zip_source_t* source = zip_source_buffer_fragment(archive, fragments.data(), fragments.size(), 0);
    const std::string entry = name + std::string(npySuffix);
    const zip_int64_t index = source ? zip_file_add(archive, entry.c_str(), source, ZIP_FL_ENC_GUESS) : -1;
    if (index < 0) zip_source_free(source);
    if (index < 0 || zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) != 0)
        throw Error("'{}' cannot be stored: {}", name, zip_strerror(archive));
}

}  // namespace

bool looksLikeNpz(std::string_view bytes) {
    return bytes.starts_with("PK\x03\x04") || bytes.starts_with(emptyZipSignature);
}

std::vector<NamedTensor> decodeNpz(const SharedBytes& file) {
    const ZipReader archive(file);
    std::uint64_t unpackedBytes = 0;
    for (const ZipReader::Entry& entry : archive.entries())
        if (__builtin_add_overflow(unpackedBytes, entry.size, &unpackedBytes)) unpackedBytes = UINT64_MAX;
    requireModestGrowth(file.bytes.size(), unpackedBytes);
    std::vector<NamedTensor> tensors;
    for (const ZipReader::Entry& entry : archive.entries()) {
        std::string_view name = entry.name;
        if (name.ends_with(npySuffix)) name.remove_suffix(npySuffix.size());
        try {
            tensors.push_back({std::string(name), decodeNpy(archive.read(entry))});
        } catch (const Error& error) {
            throw Error("entry '{}': {}", name, error.what());
        }
    }
    return tensors;
}

void writeNpz(AtomicFile& file, std::span<const NamedTensor> tensors) {
    // libzip deletes an archive with no entries, which is just an end record of zeros.
    if (tensors.empty()) return file.write(std::string(emptyZipSignature).append(18, '\0'));
    std::vector<EncodedNpy> arrays;
    arrays.reserve(tensors.size());
    ZipSink sink{file};
    zip_source_t* source = zip_source_function_create(ZipSink::answer, &sink, nullptr);
    ZipArchive archive(source ? zip_open_from_source(source, ZIP_TRUNCATE, nullptr) : nullptr, zip_discard);
    if (!archive) {
        zip_source_free(source);
        throw Error("the archive cannot be created");
    }
    for (const auto& [name, tensor] : tensors) addZipEntry(archive.get(), name, arrays.emplace_back(encodeNpy(tensor)));
    if (zip_close(archive.get()) != 0) {
        if (sink.failure) std::rethrow_exception(sink.failure);
        throw Error("cannot be written: {}", zip_strerror(archive.get()));
    }
    std::ignore = archive.release();
    for (const EncodedNpy& array : arrays) requireUnchanged(array.elements.bytes().data());
}

}  // namespace graphstep
