#pragma once

#include "core/ir/graph.h"

#include <functional>
#include <map>

namespace graphstep {

/// Tensors by key, in the order added.
class TensorDictionary {
public:
    using Entry = std::pair<std::string, ValueId>;

    TensorDictionary() = default;
    TensorDictionary(std::initializer_list<Entry> entries);
    /// A graph's inputs and weights under their names.
    static TensorDictionary ofVariables(const Graph& graph);

    /// Throws Error if the key is taken.
    void add(std::string key, ValueId value);
    /// None if there is no such key.
    ValueId find(std::string_view key) const;
    /// Throws Error, listing the keys on offer.
    ValueId operator[](std::string_view key) const;
    const std::vector<Entry>& entries() const { return m_entries; }

private:
    std::vector<Entry> m_entries;
    std::map<std::string, ValueId, std::less<>> m_byKey;
};

/// Throws Error if the two share a key, since either choice would silently hide a tensor.
TensorDictionary merged(TensorDictionary first, const TensorDictionary& second);

class BlockScope;

/// A reusable part of a graph. It fetches what it needs by key and returns a dictionary.
struct Block {
    std::string name;
    std::function<TensorDictionary(BlockScope&)> body;
};

/// For one use of a block: a key that it fetches, and the key of its user's that stands in for it.
using KeyRemapping = std::map<std::string, std::string, std::less<>>;

/// Where one instance of a block, or the top level, is being built. A key is looked up here and then outward through
/// any depth of nesting, so a parent need not know what its children read.
class BlockScope {
public:
    /// The top level, which offers `dictionary`.
    BlockScope(Graph& graph, TensorDictionary dictionary);
    /// An instance inside `parent`, for a caller that drives the nesting itself and then calls finish(). Throws Error
    /// if the block is already being built, since it would then use itself.
    BlockScope(BlockScope& parent, std::string instance, std::string block, KeyRemapping remapping = {});
    BlockScope(const BlockScope&) = delete;
    BlockScope& operator=(const BlockScope&) = delete;

    /// Builds an instance of a block here, and returns its dictionary.
    TensorDictionary use(const Block& block, std::string instance, KeyRemapping remapping = {});
    /// Notes the read in every instance that it passes through. Throws Error that names this instance's path, the key
    /// and the keys on offer.
    ValueId fetch(std::string_view key);
    /// Offers tensors to this instance and its children. Throws Error for a key that is already offered here.
    void offer(const TensorDictionary& dictionary);
    /// Records the instance in Graph::blocks.
    void finish(const TensorDictionary& returns);

    Graph& graph() const { return m_graph; }
    /// The instances around this point, outermost first: a node's Node::scope.
    const std::vector<std::string>& path() const { return m_path; }
    /// "outer/inner/name".
    std::string qualified(std::string_view name) const;

private:
    std::string place() const;
    std::vector<std::string> keysOnOffer() const;

    Graph& m_graph;
    BlockScope* m_parent = nullptr;
    std::vector<std::string> m_path;
    std::string m_block;
    KeyRemapping m_remapping;
    TensorDictionary m_offered;
    TensorDictionary m_reads;
};

}  // namespace graphstep
