#include "core/formats/io/zip_reader.h"

#include "core/base/limits.h"
#include "core/ir/error.h"
#include "core/ir/tensor.h"

#include <zip.h>

#include <algorithm>

namespace graphstep {

ZipReader::ZipReader(SharedBytes file) : m_file(std::move(file)) {
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t* source = zip_source_buffer_create(m_file.bytes.data(), m_file.bytes.size(), 0, &error);
    zip_t* archive = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : nullptr;
    const std::string cause = zip_error_strerror(&error);
    zip_error_fini(&error);
    if (!archive) {
        zip_source_free(source);
        throw Error("the archive is truncated or damaged ({})", cause);
    }
    m_archive.reset(archive, zip_discard);
    m_source = source;
    for (zip_int64_t index = 0; index < zip_get_num_entries(archive, 0); ++index) {
        zip_stat_t entry;
        if (zip_stat_index(archive, index, 0, &entry) != 0) throw Error("{}", zip_strerror(archive));
        if (!std::string_view(entry.name).ends_with('/') || entry.size > 0)
            m_entries.push_back({entry.name, entry.size, entry.index});
    }
}

const ZipReader::Entry* ZipReader::find(std::string_view name) const {
    const zip_int64_t index = zip_name_locate(m_archive.get(), std::string(name).c_str(), 0);
    const auto found = std::ranges::lower_bound(m_entries, static_cast<std::uint64_t>(index), {}, &Entry::index);
    return found == m_entries.end() || found->name != name ? nullptr : &*found;
}

std::optional<SharedBytes> ZipReader::inPlace(const Entry& entry) const {
    if (entry.size == 0) return SharedBytes();
    zip_stat_t stat;
    if (zip_stat_index(m_archive.get(), entry.index, 0, &stat) != 0 || stat.comp_method != ZIP_CM_STORE ||
        stat.encryption_method != ZIP_EM_NONE)
        return std::nullopt;
    // libzip tells no offsets, but reading one byte leaves its source just past the start of the data.
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream(zip_fopen_index(m_archive.get(), entry.index, 0),
                                                                    zip_fclose);
    char first = 0;
    if (!stream || zip_fread(stream.get(), &first, 1) != 1) throw Error("the archive is damaged at '{}'", entry.name);
    return m_file.part(zip_source_tell(m_source) - 1, entry.size);
}

SharedBytes ZipReader::read(const Entry& entry) const {
    requireModestGrowth(m_file.bytes.size(), entry.size);
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream(zip_fopen_index(m_archive.get(), entry.index, 0),
                                                                    zip_fclose);
    if (!stream) throw Error("{}", zip_strerror(m_archive.get()));
    auto buffer = std::make_shared<Tensor>(Tensor::allocate(DType::UInt8, {static_cast<std::int64_t>(entry.size)}));
    // The checksum is compared only by a read that meets the end.
    char beyond = 0;
    if (zip_fread(stream.get(), buffer->writableBytes().data(), entry.size) != entry.size ||
        zip_fread(stream.get(), &beyond, 1) != 0)
        throw Error("its data is damaged ({})", zip_file_strerror(stream.get()));
    return {buffer->bytes(), buffer};
}

}  // namespace graphstep
