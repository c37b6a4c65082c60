#include "core/runtime/tensor_cache.h"

namespace graphstep {

const Tensor* TensorCache::find(ValueId value) {
    const auto place = m_places.find(value);
    if (place == m_places.end()) return nullptr;
    m_entries.splice(m_entries.end(), m_entries, place->second);
    return &place->second->second;
}

void TensorCache::put(ValueId value, const Tensor& tensor) {
    erase(value);
    if (tensor.byteCount() > m_limit) return;
    m_bytes += tensor.byteCount();
    while (m_bytes > m_limit || m_entries.size() == m_mostEntries) erase(m_entries.begin());
    m_places[value] = m_entries.emplace(m_entries.end(), value, tensor);
}

void TensorCache::erase(ValueId value) {
    if (const auto place = m_places.find(value); place != m_places.end()) erase(place->second);
}

void TensorCache::clear() {
    m_entries.clear();
    m_places.clear();
    m_bytes = 0;
}

void TensorCache::erase(Entries::iterator entry) {
    m_bytes -= entry->second.byteCount();
    m_places.erase(entry->first);
    m_entries.erase(entry);
}

}  // namespace graphstep
