#include "core/formats/nnvm/params_io.h"

#include "core/ir/error.h"

namespace graphstep {

SharedBytes ParamsCursor::take(std::uint64_t size) {
    if (size > m_file.bytes.size() - m_offset)
        throw Error("the file is truncated: {} bytes are needed at offset {}, and it has {} in all", size, m_offset,
                    m_file.bytes.size());
    m_offset += size;
    return since(m_offset - size);
}

std::size_t ParamsCursor::readCount(std::size_t itemBytes) {
    const auto count = read<std::uint64_t>();
    if (count > (m_file.bytes.size() - m_offset) / itemBytes)
        throw Error("the file is truncated or damaged: it announces {} items at offset {}, and has {} bytes in all",
                    count, m_offset - sizeof(count), m_file.bytes.size());
    return count;
}

std::vector<std::string> ParamsCursor::readNames() {
    std::vector<std::string> names(readCount(sizeof(std::uint64_t)));
    for (std::string& name : names) name = take(read<std::uint64_t>()).text();
    return names;
}

Extents ParamsCursor::readExtents(std::int64_t rank, bool wide) {
    if (rank < 0 || rank > maxRank) throw Error("its rank is {}", rank);
    Extents extents(rank);
    for (std::int64_t& extent : extents) extent = wide ? read<std::int64_t>() : read<std::uint32_t>();
    return extents;
}

SharedBytes ParamsCursor::readElements(DType dtype, const Extents& extents) {
    return take(elementCount(extents) * byteSize(dtype));
}

Weight mappedWeight(DType dtype, Extents extents, const SharedBytes& elements) {
    // A file may hold any byte for true.
    const auto load = [=] {
        return Tensor::over(dtype == DType::Bool ? DType::UInt8 : dtype, extents, elements).cast(dtype);
    };
    return {dtype, std::move(extents), load};
}

void writeNames(AtomicFile& file, std::span<const NamedWeight> arrays) {
    writeNumber<std::uint64_t>(file, arrays.size());
    for (const NamedWeight& array : arrays) {
        writeNumber<std::uint64_t>(file, array.name.size());
        file.write(array.name);
    }
}

}  // namespace graphstep
