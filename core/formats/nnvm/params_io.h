#pragma once

#include "core/base/files.h"
#include "core/ir/weight.h"

#include <cstring>

namespace graphstep {

/// One array of a parameter file.
struct NamedWeight {
    std::string name;
    WeightPtr weight;
};

/// Reads a parameter file from front to back. Every read is checked, and throws Error past the end.
class ParamsCursor {
public:
    explicit ParamsCursor(SharedBytes file) : m_file(std::move(file)) {}

    template <class T>
    T read() {
        T number{};
        std::memcpy(&number, take(sizeof(T)).bytes.data(), sizeof(T));
        return number;
    }
    SharedBytes take(std::uint64_t size);
    /// The number of items that follow, each of at least `itemBytes`.
    std::size_t readCount(std::size_t itemBytes);
    /// A count, then each name as a length and its bytes.
    std::vector<std::string> readNames();
    Extents readExtents(std::int64_t rank, bool wide = true);
    SharedBytes readElements(DType dtype, const Extents& extents);

    std::size_t offset() const { return m_offset; }
    /// What was read since an earlier offset().
    SharedBytes since(std::size_t start) const { return m_file.part(start, m_offset - start); }

private:
    SharedBytes m_file;
    std::size_t m_offset = 0;
};

/// A weight whose elements stay where they are until read.
Weight mappedWeight(DType dtype, Extents extents, const SharedBytes& elements);

template <class T>
void writeNumber(AtomicFile& file, T number) {
    file.write(std::as_bytes(std::span(&number, 1)));
}
void writeNames(AtomicFile& file, std::span<const NamedWeight> arrays);

}  // namespace graphstep
