// The part of Tensor that holds sequences.
#include "core/ir/error.h"
#include "core/ir/tensor.h"

#include <mutex>

namespace graphstep {
namespace {

/// Slots that sequences share, each seeing a run of them. A slot is written once, so a sequence can grow into a free
/// slot beside its run without changing any other.
class ItemSlots {
public:
    /// Leaves `spare` free slots at each end.
    ItemSlots(std::vector<Tensor> items, std::size_t spare)
        : m_slots(std::move(items)), m_first(spare), m_end(spare + m_slots.size()) {
        m_slots.insert(m_slots.begin(), spare, Tensor());
        m_slots.resize(m_end + spare);
    }

    /// Only for a caller that has not shared the slots yet.
    std::span<const Tensor> used() const { return std::span(m_slots).subspan(m_first, m_end - m_first); }

    /// The run with the item before `index`. Empty unless that is a free slot.
    std::span<const Tensor> extended(std::span<const Tensor> run, std::size_t index, const Tensor& item) const {
        const std::scoped_lock lock(m_mutex);
        const auto first = static_cast<std::size_t>(run.data() - m_slots.data());
        if (index == run.size() && first + run.size() == m_end && m_end < m_slots.size()) {
            m_slots[m_end++] = item;
            return std::span(m_slots).subspan(first, run.size() + 1);
        }
        if (index == 0 && first == m_first && m_first > 0) {
            m_slots[--m_first] = item;
            return std::span(m_slots).subspan(m_first, run.size() + 1);
        }
        return {};
    }

private:
    mutable std::mutex m_mutex;
    mutable std::vector<Tensor> m_slots;
    mutable std::size_t m_first;
    mutable std::size_t m_end;
};

}  // namespace

Tensor Tensor::sequenceOver(DType dtype, std::shared_ptr<const void> owner, std::span<const Tensor> items) {
    Tensor result(dtype, {std::ssize(items)});
    result.m_owner = std::move(owner);
    result.m_data = items.data();
    result.m_isSequence = true;
    return result;
}

Tensor Tensor::sequence(DType dtype, std::vector<Tensor> items) {
    const auto slots = std::make_shared<const ItemSlots>(std::move(items), 0);
    return sequenceOver(dtype, slots, slots->used());
}

std::span<const Tensor> Tensor::items() const {
    if (!m_isSequence) throw Error("expected a sequence, not a tensor");
    return {static_cast<const Tensor*>(m_data), static_cast<std::size_t>(m_count)};
}

Tensor Tensor::withItem(std::int64_t index, Tensor item) const {
    const std::span<const Tensor> own = items();
    if (const auto grown = static_cast<const ItemSlots*>(m_owner.get())->extended(own, index, item); !grown.empty())
        return sequenceOver(m_dtype, m_owner, grown);
    std::vector<Tensor> all(own.begin(), own.end());
    all.insert(all.begin() + index, std::move(item));
    const bool atAnEnd = index == 0 || index == m_count;
    const auto slots = std::make_shared<const ItemSlots>(std::move(all), atAnEnd ? own.size() / 2 : 0);
    return sequenceOver(m_dtype, slots, slots->used());
}

Tensor Tensor::withoutItem(std::int64_t index) const {
    const std::span<const Tensor> own = items();
    if (index == 0 || index == m_count - 1)
        return sequenceOver(m_dtype, m_owner, own.subspan(index == 0 ? 1 : 0, own.size() - 1));
    std::vector<Tensor> rest(own.begin(), own.end());
    rest.erase(rest.begin() + index);
    return sequence(m_dtype, std::move(rest));
}

}  // namespace graphstep
