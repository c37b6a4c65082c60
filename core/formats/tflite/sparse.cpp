#include "core/formats/tflite/sparse.h"

#include "core/formats/tflite/schema.h"
#include "core/ir/axis.h"
#include "core/ir/error.h"

#include <cstring>

namespace graphstep::tflite {
namespace {

/// By the code of their kind, less one.
constexpr DType sparseIndexTypes[] = {DType::Int32, DType::UInt16, DType::UInt8};

Tensor readSparseIndices(const FlatTable& level, int kindField) {
    const std::int64_t kind = level.integer(kindField, DType::UInt8);
    if (kind < 1 || kind > std::ssize(sparseIndexTypes)) return Tensor::zeros(DType::Int32, {0});
    return level.table(kindField + 1).list(0, sparseIndexTypes[kind - 1]);
}

void addSparseIndices(FlatWriter& out, std::vector<FlatWriter::Field>& fields, int kindField, const Ints& indices) {
    const std::int64_t largest = indices.empty() ? 0 : std::ranges::max(indices);
    const int kind = largest <= UINT8_MAX ? 3 : largest <= UINT16_MAX ? 2 : 1;
    fields.emplace_back(kindField, DType::UInt8, kind);
    fields.emplace_back(kindField + 1, out.table({{0, out.integers(indices, sparseIndexTypes[kind - 1])}}));
}

Ints everyPositionUnder(const Ints& parents, std::int64_t size, std::int64_t stride) {
    Ints positions;
    for (const std::int64_t parent : parents)
        for (std::int64_t index = 0; index < size; ++index) positions.push_back(parent + index * stride);
    return positions;
}

}  // namespace

Sparsity::Sparsity(const FlatTable& table)
    : m_order(table.integers(sparsity_field::Order, DType::Int32)),
      m_blockMap(table.integers(sparsity_field::BlockMap, DType::Int32)) {
    using namespace level_field;
    for (const FlatTable& level : table.tables(sparsity_field::Levels))
        m_levels.push_back({level.integer(Compressed, DType::Int8) != 0, level.integer(Size, DType::Int32),
                            readSparseIndices(level, SegmentsKind), readSparseIndices(level, IndicesKind)});
}

Sparsity::Sparsity(const Source* record, int rank) {
    if (!record || !isNotedIn(*record)) {
        m_order = Permutation::identity(rank).integers();
        for (int axis = 0; axis < rank; ++axis) m_levels.push_back({axis + 1 == rank});
        return;
    }
    const auto noted = [&](const char* name) { return record->find(name) ? toIntegers(*record->find(name)) : Ints(); };
    m_order = noted("traversal_order");
    m_blockMap = noted("block_map");
    for (const std::int64_t size : noted("dense_sizes")) m_levels.push_back({size < 0, size});
}

void Sparsity::noteIn(Source& record) const {
    Ints sizes;
    for (const Level& level : m_levels) sizes.push_back(level.compressed ? -1 : level.size);
    record.set("traversal_order", m_order);
    if (!m_blockMap.empty()) record.set("block_map", m_blockMap);
    record.set("dense_sizes", sizes);
}

bool Sparsity::isNotedIn(const Source& record) {
    return record.find("traversal_order") != nullptr;
}

std::vector<Sparsity::Walk> Sparsity::walksThrough(const Extents& extents) const {
    const std::size_t count = extents.size() + m_blockMap.size();
    if (m_order.size() != count || m_levels.size() != count || m_blockMap.size() > extents.size())
        throw Error("its sparse form does not have a level for each axis and block");
    if (elementCount(extents) == 0) throw Error("an empty tensor has no sparse form");
    const std::vector<int> order = Permutation(m_order).order();
    std::vector<Walk> byAxis(count);
    for (std::size_t axis = 0; axis < extents.size(); ++axis)
        byAxis[axis] = {extents[axis], elementCount(std::span(extents).subspan(axis + 1))};
    for (std::size_t block = extents.size(); block < count; ++block) {
        Walk& split = byAxis[Axis(m_blockMap[block - extents.size()]).resolve(static_cast<int>(extents.size()))];
        const std::int64_t size = m_levels[std::ranges::find(order, block) - order.begin()].size;
        if (size < 1 || split.size % size != 0) throw Error("its sparse blocks of {} do not fill an axis", size);
        byAxis[block] = {size, split.stride};
        split = {split.size / size, split.stride * size};
    }
    std::vector<Walk> walks;
    for (const int axis : order) walks.push_back(byAxis[axis]);
    return walks;
}

Tensor Sparsity::densified(const Extents& extents, const Tensor& values) const {
    const std::vector<Walk> walks = walksThrough(extents);
    std::int64_t most = values.count();
    for (const Level& level : m_levels) most = std::max(most, level.segments.count());
    const Error mismatch("its sparse indices do not fit its shape and its values");

    Ints positions{0};
    for (std::size_t depth = 0; depth < walks.size(); ++depth) {
        const auto [size, stride] = walks[depth];
        if (!m_levels[depth].compressed) {
            if (std::ssize(positions) > most / size) throw Error(mismatch);
            positions = everyPositionUnder(positions, size, stride);
            continue;
        }
        const Ints segments = m_levels[depth].segments.integers();
        const Ints indices = m_levels[depth].indices.integers();
        if (segments.size() != positions.size() + 1 || !std::ranges::is_sorted(segments) || segments.front() < 0 ||
            segments.back() > std::ssize(indices))
            throw Error(mismatch);
        Ints next;
        for (std::size_t parent = 0; parent < positions.size(); ++parent)
            for (std::int64_t at = segments[parent]; at < segments[parent + 1]; ++at) {
                if (indices[at] < 0 || indices[at] >= size) throw Error(mismatch);
                next.push_back(positions[parent] + indices[at] * stride);
            }
        positions = std::move(next);
    }
    if (std::ssize(positions) > values.count()) throw Error(mismatch);
    Tensor dense = Tensor::zeros(values.dtype(), extents);
    const std::size_t width = byteSize(values.dtype());
    std::byte* to = dense.writableBytes().data();
    const std::byte* from = values.bytes().data();
    for (std::size_t index = 0; index < positions.size(); ++index)
        std::memcpy(to + positions[index] * width, from + index * width, width);
    return dense;
}

Tensor Sparsity::compress(const Tensor& dense) {
    const std::vector<Walk> walks = walksThrough(dense.extents());
    const std::size_t width = byteSize(dense.dtype());
    const std::span<const std::byte> bytes = dense.bytes();
    // In the order of the walk, all that lies under a position is one run of this list.
    Ints places{0};
    for (const Walk& walk : walks) places = everyPositionUnder(places, walk.size, walk.stride);
    const auto isSet = [&](std::int64_t place) {
        return std::ranges::count(bytes.subspan(place * width, width), std::byte{}) != width;
    };

    Ints runs{0};
    std::int64_t length = dense.count();
    for (std::size_t depth = 0; depth < walks.size(); ++depth) {
        Level& level = m_levels[depth];
        level.size = walks[depth].size;
        length /= level.size;
        Ints next;
        Ints segments{0};
        Ints indices;
        for (const std::int64_t run : runs) {
            for (std::int64_t index = 0; index < level.size; ++index) {
                const std::int64_t start = run + index * length;
                if (level.compressed && std::ranges::none_of(std::span(places).subspan(start, length), isSet)) continue;
                next.push_back(start);
                indices.push_back(index);
            }
            segments.push_back(std::ssize(next));
        }
        level.segments = Tensor::list(segments);
        level.indices = Tensor::list(indices);
        runs = std::move(next);
    }
    Tensor values = Tensor::allocate(dense.dtype(), {std::ssize(runs)});
    std::byte* to = values.writableBytes().data();
    for (std::size_t index = 0; index < runs.size(); ++index)
        std::memcpy(to + index * width, bytes.data() + places[runs[index]] * width, width);
    return values;
}

FlatWriter::Ref Sparsity::write(FlatWriter& out) const {
    using namespace level_field;
    std::vector<FlatWriter::Ref> levels;
    for (const Level& level : m_levels) {
        std::vector<FlatWriter::Field> fields{{Compressed, DType::Int8, level.compressed}};
        if (level.compressed) {
            addSparseIndices(out, fields, SegmentsKind, level.segments.integers());
            addSparseIndices(out, fields, IndicesKind, level.indices.integers());
        } else {
            fields.emplace_back(Size, DType::Int32, level.size);
        }
        levels.push_back(out.table(fields));
    }
    return out.table({{sparsity_field::Order, out.integers(m_order, DType::Int32)},
                      {sparsity_field::BlockMap, out.integers(m_blockMap, DType::Int32)},
                      {sparsity_field::Levels, out.tables(levels)}});
}

}  // namespace graphstep::tflite
