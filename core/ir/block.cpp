#include "core/ir/block.h"

#include "core/base/limits.h"
#include "core/ir/error.h"

#include <fmt/format.h>

#include <set>

namespace graphstep {
namespace {

std::string offerText(std::vector<std::string> keys) {
    constexpr std::size_t mostListed = 30;
    if (keys.empty()) return "there are no keys";
    if (const std::size_t count = keys.size(); count > mostListed) {
        keys.resize(mostListed);
        keys.push_back(fmt::format("and {} more", count - mostListed));
    }
    return fmt::format("the available keys are {}", fmt::join(keys, ", "));
}

}  // namespace

TensorDictionary::TensorDictionary(std::initializer_list<Entry> entries) {
    for (const auto& [key, value] : entries) add(key, value);
}

TensorDictionary TensorDictionary::ofVariables(const Graph& graph) {
    TensorDictionary dictionary;
    for (const ValueId id : graph.values())
        if (graph.value(id).kind != Value::Kind::Computed) dictionary.add(graph.value(id).name, id);
    return dictionary;
}

void TensorDictionary::add(std::string key, ValueId value) {
    if (!value) throw Error("the key '{}' is given no tensor", key);
    if (!m_byKey.emplace(key, value).second) throw Error("the key '{}' is given twice", key);
    m_entries.emplace_back(std::move(key), value);
}

ValueId TensorDictionary::find(std::string_view key) const {
    const auto found = m_byKey.find(key);
    return found == m_byKey.end() ? ValueId() : found->second;
}

ValueId TensorDictionary::operator[](std::string_view key) const {
    if (const ValueId value = find(key)) return value;
    std::vector<std::string> keys;
    keys.reserve(m_entries.size());
    for (const Entry& entry : m_entries) keys.push_back(entry.first);
    throw Error("there is no key '{}'; {}", key, offerText(std::move(keys)));
}

TensorDictionary merged(TensorDictionary first, const TensorDictionary& second) {
    for (const auto& [key, value] : second.entries()) {
        if (first.find(key)) throw Error("cannot merge two dictionaries that both have the key '{}'", key);
        first.add(key, value);
    }
    return first;
}

BlockScope::BlockScope(Graph& graph, TensorDictionary dictionary) : m_graph(graph), m_offered(std::move(dictionary)) {}

BlockScope::BlockScope(BlockScope& parent, std::string instance, std::string block, KeyRemapping remapping)
    : m_graph(parent.m_graph), m_parent(&parent), m_path(parent.m_path), m_block(std::move(block)),
      m_remapping(std::move(remapping)) {
    m_path.push_back(std::move(instance));
    for (const BlockScope* outer = m_parent; outer->m_parent; outer = outer->m_parent)
        if (outer->m_block == m_block) throw Error("{}: the block '{}' uses itself", place(), m_block);
    if (m_path.size() > maxNesting) throw Error("the block '{}' is nested more than {} deep", m_block, maxNesting);
}

TensorDictionary BlockScope::use(const Block& block, std::string instance, KeyRemapping remapping) {
    BlockScope inner(*this, std::move(instance), block.name, std::move(remapping));
    TensorDictionary returns = block.body(inner);
    inner.finish(returns);
    return returns;
}

ValueId BlockScope::fetch(std::string_view key) {
    std::vector<std::pair<BlockScope*, std::string_view>> passed;
    std::string_view sought = key;
    for (BlockScope* scope = this; scope; scope = scope->m_parent) {
        if (const ValueId value = scope->m_offered.find(sought)) {
            for (const auto& [reader, itsKey] : passed)
                if (!reader->m_reads.find(itsKey)) reader->m_reads.add(std::string(itsKey), value);
            return value;
        }
        passed.emplace_back(scope, sought);
        if (const auto remapped = scope->m_remapping.find(sought); remapped != scope->m_remapping.end())
            sought = remapped->second;
    }
    throw Error("{} needs the key '{}'{}, but {}", place(), key,
                sought == key ? "" : fmt::format(" (remapped to '{}')", sought), offerText(keysOnOffer()));
}

void BlockScope::offer(const TensorDictionary& dictionary) {
    for (const auto& [key, value] : dictionary.entries()) {
        if (m_offered.find(key)) throw Error("{} already has the key '{}'", place(), key);
        m_offered.add(key, value);
    }
}

void BlockScope::finish(const TensorDictionary& returns) {
    m_graph.blocks.push_back({m_path, m_block, m_reads.entries(), returns.entries()});
}

std::string BlockScope::qualified(std::string_view name) const {
    return m_path.empty() ? std::string(name) : fmt::format("{}/{}", fmt::join(m_path, "/"), name);
}

std::string BlockScope::place() const {
    return m_parent ? fmt::format("{} (block {})", fmt::join(m_path, "/"), m_block) : "the top level";
}

std::vector<std::string> BlockScope::keysOnOffer() const {
    std::vector<const BlockScope*> chain;
    for (const BlockScope* scope = this; scope; scope = scope->m_parent) chain.push_back(scope);
    std::set<std::string> keys;
    for (auto scope = chain.rbegin(); scope != chain.rend(); ++scope) {
        const std::set<std::string> outer = keys;
        for (const auto& [key, standIn] : (*scope)->m_remapping) {
            keys.erase(key);
            if (outer.contains(standIn)) keys.insert(key);
        }
        for (const auto& entry : (*scope)->m_offered.entries()) keys.insert(entry.first);
    }
    return {keys.begin(), keys.end()};
}

}  // namespace graphstep
