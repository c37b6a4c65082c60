#pragma once

#include "core/ir/ids.h"
#include "core/ir/tensor.h"

#include <list>
#include <unordered_map>

namespace graphstep {

/// Tensors by value, within a byte limit. The one used longest ago leaves first.
class TensorCache {
public:
    explicit TensorCache(std::int64_t byteLimit, std::size_t mostEntries = SIZE_MAX)
        : m_limit(byteLimit), m_mostEntries(mostEntries) {}

    /// Null on a miss. Valid until the next change.
    const Tensor* find(ValueId value);
    /// One that is larger than the limit is not kept.
    void put(ValueId value, const Tensor& tensor);
    void erase(ValueId value);
    void clear();

private:
    using Entries = std::list<std::pair<ValueId, Tensor>>;

    void erase(Entries::iterator entry);

    Entries m_entries;  ///< Oldest first.
    std::unordered_map<ValueId, Entries::iterator> m_places;
    std::int64_t m_limit;
    std::size_t m_mostEntries;
    std::int64_t m_bytes = 0;
};

}  // namespace graphstep
