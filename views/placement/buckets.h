#pragma once

#include <numeric>
#include <span>
#include <vector>

namespace graphstep::placement {

/// The numbers from 0 up, sorted into buckets, in two allocations. An adjacency list when the numbers are edges.
class Buckets {
public:
    Buckets() = default;
    /// Puts each `i` into bucket `keys[i]`, or nowhere if that is negative.
    Buckets(std::size_t count, const std::vector<int>& keys) : m_starts(count + 2) {
        for (const int key : keys)
            if (key >= 0) ++m_starts[key + 2];
        std::partial_sum(m_starts.begin(), m_starts.end(), m_starts.begin());
        m_items.resize(m_starts.back());
        for (int i = 0; i < std::ssize(keys); ++i)
            if (keys[i] >= 0) m_items[m_starts[keys[i] + 1]++] = i;
    }
    /// Sorts the indices of `items` by one of their members.
    template <class Item>
    static Buckets by(std::size_t count, const std::vector<Item>& items, int Item::* key) {
        std::vector<int> keys;
        keys.reserve(items.size());
        for (const Item& item : items) keys.push_back(item.*key);
        return {count, keys};
    }

    std::span<const int> operator[](int key) const {
        return {m_items.data() + m_starts[key], m_items.data() + m_starts[key + 1]};
    }

private:
    std::vector<int> m_starts;
    std::vector<int> m_items;
};

}  // namespace graphstep::placement
