#pragma once

#include "core/base/dtype.h"
#include "core/kernels/view.h"

#include "core/base/shared_bytes.h"
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace graphstep {

using Ints = std::vector<std::int64_t>;
using Reals = std::vector<double>;
using Extents = std::vector<std::int64_t>;

/// Ranks past this are refused, so that kernels can keep indices on the stack.
constexpr int maxRank = 32;

/// The product of the extents. Throws Error if one is negative, there are too many, or the bytes could overflow.
std::int64_t elementCount(std::span<const std::int64_t> extents);
/// Such as "1×3×224×224", or "scalar".
std::string extentsText(std::span<const std::int64_t> extents);

/// A dense row-major array, or a sequence of them. Copies share the elements, so write only to one just allocated.
class Tensor {
public:
    /// No tensor, as for an absent optional input.
    Tensor() = default;
    /// Uninitialized. Throws Error if the memory cannot be had.
    static Tensor allocate(DType dtype, Extents extents);
    static Tensor zeros(DType dtype, Extents extents);
    /// Reads the bytes in place, or copies them if they are misaligned. Throws Error if their number is wrong.
    static Tensor over(DType dtype, Extents extents, const SharedBytes& data);
    static Tensor ofStrings(Extents extents, std::vector<std::string> strings);
    static Tensor sequence(DType dtype, std::vector<Tensor> items);

    template <class T>
    static Tensor of(Extents extents, const std::vector<T>& elements) {
        Tensor result = allocate(dtypeOf<T>(), std::move(extents));
        result.requireCount(elements.size());
        std::copy(elements.begin(), elements.end(), result.writable<T>().begin());
        return result;
    }
    template <class T>
    static Tensor list(const std::vector<T>& elements) {
        return of<T>({static_cast<std::int64_t>(elements.size())}, elements);
    }
    template <class T>
    static Tensor scalar(T element) {
        return of<T>({}, {element});
    }

    explicit operator bool() const { return m_owner != nullptr; }
    DType dtype() const { return m_dtype; }
    const Extents& extents() const { return m_extents; }
    int rank() const { return static_cast<int>(m_extents.size()); }
    std::int64_t count() const { return m_count; }
    bool isSequence() const { return m_isSequence; }
    /// The memory that it holds, a sequence's items included.
    std::int64_t byteCount() const;

    std::span<const std::byte> bytes() const;
    std::span<std::byte> writableBytes();
    /// T must be as wide as the element type.
    template <class T>
    std::span<const T> elements() const {
        requireWidth(sizeof(T));
        return {static_cast<const T*>(m_data), static_cast<std::size_t>(m_count)};
    }
    template <class T>
    std::span<T> writable() {
        requireWidth(sizeof(T));
        return {static_cast<T*>(const_cast<void*>(m_data)), static_cast<std::size_t>(m_count)};
    }
    std::span<const std::string> strings() const;
    std::span<const Tensor> items() const;
    /// The sequence with an item before `index`. At either end this takes amortized constant time.
    Tensor withItem(std::int64_t index, Tensor item) const;
    /// The sequence less one item. At either end this takes constant time.
    Tensor withoutItem(std::int64_t index) const;

    /// The same elements under other extents, without a copy.
    Tensor reshaped(Extents extents) const;
    /// Converts as a C cast does; itself if the type is already right. Throws Error for strings and sequences.
    Tensor cast(DType dtype) const;
    Ints integers() const;
    Reals reals() const;

    /// Valid while this object lives, since the view points at its extents.
    kernels::View view() const { return {m_dtype, m_extents, m_data}; }
    kernels::Target target() { return {view()}; }

    /// The same type, extents and bits.
    bool operator==(const Tensor& other) const;

private:
    Tensor(DType dtype, Extents extents);
    static Tensor sequenceOver(DType dtype, std::shared_ptr<const void> owner, std::span<const Tensor> items);
    void requireCount(std::size_t count) const;
    void requireWidth(std::size_t bytes) const;

    std::shared_ptr<const void> m_owner;
    const void* m_data = nullptr;
    Extents m_extents;
    std::int64_t m_count = 0;
    DType m_dtype = DType::Unknown;
    bool m_isSequence = false;
};

struct NamedTensor {
    std::string name;
    Tensor tensor;
};

}  // namespace graphstep
