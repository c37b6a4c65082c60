#pragma once

#include "core/ir/tensor.h"

#include <functional>
#include <memory>
#include <string>

namespace graphstep {

/// A constant tensor that stays in its file until read.
struct Weight {
    DType dtype = DType::Unknown;
    Extents extents;
    /// Safe to call from any thread. Throws Error if the data is damaged. Empty if the data is missing.
    std::function<Tensor()> loader;
    /// Why there is no data, such as the name of the file that was not found.
    std::string missing;
    /// The tensor as its format spells it, for an export to copy. Empty for one that we made.
    SharedBytes record;

    static std::shared_ptr<const Weight> holding(const Tensor& tensor);

    bool available() const { return static_cast<bool>(loader); }
    /// Throws Error if the data is missing or damaged.
    Tensor load() const;
    /// No tensor if it has more than `maxElements` or cannot be read.
    Tensor loadIfSmall(std::int64_t maxElements) const;
};

using WeightPtr = std::shared_ptr<const Weight>;

}  // namespace graphstep
