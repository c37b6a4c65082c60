// The index of a checkpoint is a sorted table in LevelDB's format, whose values are protocol buffers.

#include "core/formats/tensorflow/checkpoint.h"

#include "core/base/files.h"
#include "core/base/limits.h"
#include "core/formats/io/packed_bits.h"
#include "core/formats/io/wire.h"
#include "core/formats/tensorflow/values.h"
#include "core/ir/error.h"

#include <protozero/varint.hpp>

namespace graphstep::tensorflow {
namespace {

namespace bundle_field {
enum : std::uint8_t { Type = 1, Shape, Shard, Offset, Size, Slices = 7 };
}
namespace bundle_header_field {
enum : std::uint8_t { Shards = 1, BigEndian };
}

std::uint64_t takeVarint(std::string_view& bytes) {
    const char* at = bytes.data();
    try {
        const std::uint64_t number = protozero::decode_varint(&at, bytes.data() + bytes.size());
        bytes.remove_prefix(at - bytes.data());
        return number;
    } catch (const protozero::exception&) {
        throw Error("it is truncated or damaged");
    }
}

std::string_view takeBytes(std::string_view& bytes, std::uint64_t count) {
    if (count > bytes.size()) throw Error("it is truncated or damaged");
    return std::exchange(bytes, bytes.substr(count)).substr(0, count);
}

/// `handle` is a block's offset and size. Each key is stored as what it adds to a prefix of the one before.
void forEachTableEntry(const SharedBytes& file, std::string_view handle,
                       const std::function<void(const std::string&, std::string_view)>& visit) {
    constexpr std::size_t longestKey = 4096;
    const std::uint64_t offset = takeVarint(handle);
    const SharedBytes block = file.part(offset, takeVarint(handle));
    if (file.part(offset + block.bytes.size(), 1).text()[0] != 0) throw Error("it is compressed");
    const SharedBytes last = block.part(block.bytes.size() - 4, 4);
    const std::uint64_t trailer = 4 * (Tensor::over(DType::UInt32, {}, last).integers()[0] + 1);
    std::string key;
    for (std::string_view rest = block.part(0, block.bytes.size() - trailer).text(); !rest.empty();) {
        const std::uint64_t shared = takeVarint(rest);
        const std::uint64_t added = takeVarint(rest);
        const std::uint64_t valueSize = takeVarint(rest);
        key = key.substr(0, shared).append(takeBytes(rest, added));
        requireAtMost(key.size(), "bytes in a key", longestKey);
        visit(key, takeBytes(rest, valueSize));
    }
}

class CheckpointReader {
public:
    explicit CheckpointReader(std::filesystem::path savedModel) : m_model(std::move(savedModel)) {}

    std::map<std::string, WeightPtr> read() && {
        constexpr std::size_t footerSize = 48;
        const SharedBytes index = mapped("variables.index");
        if (index.bytes.size() < footerSize || !index.text().ends_with("\x57\xFB\x80\x8B\x24\x75\x47\xDB"))
            throw Error("variables.index is truncated, or is no index");
        std::string_view footer = index.text().substr(index.bytes.size() - footerSize);
        takeVarint(footer);
        takeVarint(footer);
        forEachTableEntry(index, footer, [&](const std::string&, std::string_view block) {
            forEachTableEntry(index, block, [&](const std::string& key, std::string_view entry) { add(key, entry); });
        });
        return std::move(m_tensors);
    }

private:
    SharedBytes mapped(const std::string& name) const {
        const std::filesystem::path path = m_model.parent_path() / "variables" / name;
        SharedBytes bytes = mapFile(path);
        requireLinksStayInFolder(m_model, path);
        return bytes;
    }

    void add(const std::string& key, std::string_view entry) {
        requireAtMost(++m_entries, "tensors", maxNodes);
        if (key.empty()) {
            if (wire::integerAt(entry, bundle_header_field::BigEndian) != 0)
                throw Error("it was saved on a big-endian machine");
            m_shardCount = wire::integerAt(entry, bundle_header_field::Shards);
            return;
        }
        const AttributeValue type = typeOfCode(wire::integerAt(entry, bundle_field::Type));
        const DType dtype = elementType(&type);
        const auto extents = Fact{.shape = readShape(wire::bytesAt(entry, bundle_field::Shape))}.extents();
        if (byteSize(dtype) == 0 || !extents || !wire::bytesAt(entry, bundle_field::Slices).empty()) return;
        const std::int64_t shard = wire::integerAt(entry, bundle_field::Shard);
        if (!m_shards.contains(shard))
            m_shards[shard] = mapped(fmt::format("variables.data-{:05}-of-{:05}", shard, m_shardCount));
        const SharedBytes bytes =
            m_shards[shard].part(wire::integerAt(entry, bundle_field::Offset), packedSize(dtype, *extents));
        m_tensors[key] =
            std::make_shared<const Weight>(Weight{dtype, *extents, [=] { return fromPacked(dtype, *extents, bytes); }});
    }

    std::filesystem::path m_model;
    std::int64_t m_shardCount = 1;
    std::size_t m_entries = 0;
    std::map<std::int64_t, SharedBytes> m_shards;
    std::map<std::string, WeightPtr> m_tensors;
};

}  // namespace

std::map<std::string, WeightPtr> readCheckpoint(const std::filesystem::path& savedModel) {
    return CheckpointReader(savedModel).read();
}

}  // namespace graphstep::tensorflow
