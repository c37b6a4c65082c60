#include "core/formats/nnvm/mxnet_params.h"

#include "core/base/limits.h"
#include "core/ir/error.h"

#include <array>

namespace graphstep {
namespace {

constexpr std::uint64_t mxnetListMagic = 0x112;
constexpr std::uint32_t arrayMagicV1 = 0xF993FAC8;
constexpr std::uint32_t arrayMagicV2 = 0xF993FAC9;
constexpr std::uint32_t arrayMagicV3 = 0xF993FACA;

constexpr std::array mxnetTypes{DType::Float32, DType::Float64, DType::Float16, DType::UInt8, DType::Int32,
                                DType::Int8,    DType::Int64,   DType::Bool,    DType::Int16, DType::UInt16,
                                DType::UInt32,  DType::UInt64,  DType::BFloat16};

/// The number is also how many index arrays it has.
enum class ArrayStorage : std::int32_t { Dense, RowSparse, CompressedRows };

DType readMxnetType(ParamsCursor& cursor) {
    const auto code = cursor.read<std::int32_t>();
    if (mxnetType(code) == DType::Unknown) throw Error("its element type {} is not known", code);
    return mxnetType(code);
}

/// `indices` are the stored rows, or the rows' starts and the columns.
Tensor densified(const Tensor& values, const std::vector<Weight>& indices, const Extents& extents) {
    requireModestGrowth(values.byteCount(), elementCount(extents) * byteSize(values.dtype()));
    Tensor dense = Tensor::zeros(values.dtype(), extents);
    if (values.count() == 0) return dense;
    const Ints first = indices[0].load().integers();
    const std::int64_t width = byteSize(values.dtype());
    const std::int64_t rowLength = elementCount(std::span(extents).subspan(1));
    const auto place = [&](std::int64_t row, std::int64_t column, std::int64_t from, std::int64_t count) {
        if (row < 0 || row >= extents[0] || column < 0 || column > rowLength - count || from < 0 ||
            from > values.count() - count)
            throw Error("an index of the sparse array lies outside it");
        std::ranges::copy(values.bytes().subspan(from * width, count * width),
                          dense.writableBytes().begin() + (row * rowLength + column) * width);
    };
    if (indices.size() == 1) {
        for (std::int64_t stored = 0; stored < std::ssize(first); ++stored)
            place(first[stored], 0, stored * rowLength, rowLength);
        return dense;
    }
    const Ints columns = indices[1].load().integers();
    if (first.empty() || !std::ranges::is_sorted(first) || first.front() < 0 || first.back() > std::ssize(columns))
        throw Error("the row pointers of the sparse array do not fit its columns");
    for (std::int64_t row = 0; row + 1 < std::ssize(first); ++row)
        for (std::int64_t stored = first[row]; stored < first[row + 1]; ++stored)
            place(row, columns[stored], stored, 1);
    return dense;
}

Weight readSparseArray(ParamsCursor& cursor, ArrayStorage storage, DType dtype, const Extents& stored,
                       Extents extents) {
    std::vector<Weight> indices(static_cast<std::size_t>(storage));
    for (Weight& index : indices) {
        index.dtype = readMxnetType(cursor);
        index.extents = cursor.readExtents(cursor.read<std::int32_t>());
    }
    const Weight values = mappedWeight(dtype, stored, cursor.readElements(dtype, stored));
    for (Weight& index : indices)
        index = mappedWeight(index.dtype, index.extents, cursor.readElements(index.dtype, index.extents));
    if (extents.empty()) throw Error("a scalar cannot be sparse");
    elementCount(extents);
    const auto load = [=] { return densified(values.load(), indices, extents); };
    return {dtype, std::move(extents), load};
}

Weight readArrayBody(ParamsCursor& cursor) {
    const auto magic = cursor.read<std::uint32_t>();
    const bool marked = magic >= arrayMagicV1 && magic <= arrayMagicV3;
    const auto storage = marked && magic != arrayMagicV1 ? cursor.read<ArrayStorage>() : ArrayStorage::Dense;
    const bool sparse = storage == ArrayStorage::RowSparse || storage == ArrayStorage::CompressedRows;
    const Extents stored = sparse ? cursor.readExtents(cursor.read<std::int32_t>()) : Extents();
    const std::int64_t rank = marked ? cursor.read<std::int32_t>() : std::int64_t{magic};
    if (rank == (magic == arrayMagicV3 ? -1 : 0)) return {.missing = "the parameter file holds an empty array for it"};
    if (!sparse && storage != ArrayStorage::Dense)
        throw Error("its storage type {} is not known", static_cast<int>(storage));
    const Extents extents = cursor.readExtents(rank, marked);
    cursor.take(8);  // The device.
    const DType dtype = readMxnetType(cursor);
    return sparse ? readSparseArray(cursor, storage, dtype, stored, extents)
                  : mappedWeight(dtype, extents, cursor.readElements(dtype, extents));
}

/// The record may be of another format, if models were composed.
bool hasArrayRecord(const Weight& weight) {
    try {
        ParamsCursor cursor(weight.record);
        const Weight recorded = readArrayBody(cursor);
        return cursor.offset() == weight.record.bytes.size() && recorded.dtype == weight.dtype &&
               recorded.extents == weight.extents;
    } catch (const Error&) {
        return false;
    }
}

}  // namespace

DType mxnetType(std::int64_t code) {
    return code >= 0 && code < std::ssize(mxnetTypes) ? mxnetTypes[code] : DType::Unknown;
}

int mxnetTypeCode(DType dtype) {
    const auto* found = std::ranges::find(mxnetTypes, dtype);
    return found == mxnetTypes.end() ? -1 : static_cast<int>(found - mxnetTypes.begin());
}

bool looksLikeMxnetParams(std::string_view bytes) {
    return bytes.size() >= sizeof(mxnetListMagic) &&
           std::memcmp(bytes.data(), &mxnetListMagic, sizeof(mxnetListMagic)) == 0;
}

std::vector<NamedWeight> readMxnetParams(const SharedBytes& file) {
    ParamsCursor cursor(file);
    cursor.take(16);
    const std::size_t count = cursor.readCount(sizeof(std::uint32_t));
    std::vector<NamedWeight> arrays;
    while (arrays.size() < count) {
        try {
            const std::size_t start = cursor.offset();
            Weight weight = readArrayBody(cursor);
            weight.record = cursor.since(start);
            arrays.push_back({{}, std::make_shared<const Weight>(std::move(weight))});
        } catch (const Error& error) {
            throw Error("array {} of {}: {}", arrays.size() + 1, count, error.what());
        }
    }
    std::vector<std::string> names = cursor.readNames();
    if (!names.empty() && names.size() != count) throw Error("it has {} names for {} arrays", names.size(), count);
    for (std::size_t index = 0; index < names.size(); ++index) arrays[index].name = std::move(names[index]);
    return arrays;
}

void writeMxnetParams(AtomicFile& file, std::span<const NamedWeight> arrays, bool numpyShapes) {
    writeNumber(file, std::array<std::uint64_t, 3>{mxnetListMagic, 0, arrays.size()});
    for (const auto& [name, weight] : arrays) {
        if (hasArrayRecord(*weight)) {
            file.write(weight->record.bytes);
            continue;
        }
        const int code = mxnetTypeCode(weight->dtype);
        if (code < 0) throw Error("'{}' is {}, which MXNet lacks", name, nameOf(weight->dtype));
        const Tensor tensor = weight->load();
        const Extents extents = tensor.rank() == 0 && !numpyShapes ? Extents{1} : tensor.extents();
        writeNumber(file, numpyShapes ? arrayMagicV3 : arrayMagicV2);
        writeNumber(file, ArrayStorage::Dense);
        writeNumber(file, static_cast<std::int32_t>(extents.size()));
        file.write(std::as_bytes(std::span(extents)));
        writeNumber(file, std::array<std::int32_t, 3>{1, 0, code});  // On CPU 0.
        file.write(tensor.bytes());
    }
    writeNames(file, arrays);
}

}  // namespace graphstep
