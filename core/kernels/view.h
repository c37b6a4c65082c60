#pragma once

#include "core/base/dtype.h"

#include <cstdint>
#include <span>

namespace graphstep::kernels {

/// A dense row-major array that a kernel reads. An absent optional operand has the type Unknown.
struct View {
    DType dtype = DType::Unknown;
    std::span<const std::int64_t> extents;
    const void* data = nullptr;

    [[gnu::always_inline]] bool present() const { return dtype != DType::Unknown; }
    [[gnu::always_inline]] int rank() const { return static_cast<int>(extents.size()); }
    [[gnu::always_inline]] std::int64_t count() const {
        std::int64_t product = 1;
        for (const std::int64_t extent : extents) product *= extent;
        return product;
    }
    template <class T>
    [[gnu::always_inline]] const T* as() const {
        return static_cast<const T*>(data);
    }
};

/// A dense row-major array that a kernel fills. The caller has allocated it and checked all extents.
struct Target : View {
    [[gnu::always_inline]] void* writable() const { return const_cast<void*>(data); }
    template <class T>
    [[gnu::always_inline]] T* as() const {
        return static_cast<T*>(writable());
    }
};

}  // namespace graphstep::kernels
