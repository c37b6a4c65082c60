#pragma once

#include "core/ops/lowering.h"
#include "passes/rewrite/rewriter.h"

#include <set>

namespace graphstep {

/// One rewrite of a graph. It is checked as it is built, and changes nothing until it is committed as one step, so a
/// pass may catch an Error and go on. Commit or drop a patch before the graph is edited in any other way.
class Patch {
public:
    /// Whether the dialect must have the operator, or may spell it as several nodes.
    enum class Spelling { OneNode, AnyNodes };
    /// Whether the facts must show that two shapes are equal, or the caller knows more than they do.
    enum class Shapes { Checked, Trusted };

    explicit Patch(Rewriter& graph);

    ValueId constant(std::string name, const Tensor& tensor);
    ValueId constant(std::string name, const WeightPtr& weight,
                     std::shared_ptr<const Quantization> quantization = nullptr);
    /// New nodes, whose outputs get their facts from the operator's rule. Throws Error if the graph's dialect cannot
    /// spell the operator, or if its rule has a conflict.
    std::vector<ValueId> add(const std::string& name, const Application& application,
                             Spelling spelling = Spelling::AnyNodes);
    /// The same for one output, where all inputs are data.
    ValueId add(const std::string& name, const OperatorPtr& op, const std::vector<ValueId>& inputs,
                Spelling spelling = Spelling::AnyNodes);
    /// Adds the nodes of a Translation, and returns its outputs. `source` says what one of its inputs or weights is
    /// here, and is asked only for those that are read.
    std::vector<ValueId> add(const std::string& name, const Graph& parts,
                             const std::function<ValueId(ValueId)>& source);
    /// Adds a node that the caller has spelled. Each output has its fact in `stored`.
    std::vector<ValueId> add(Node node, std::vector<Value> outputs);
    /// Copies a graph of the same dialect, and returns its outputs. `bound` says what its inputs and captures are here.
    /// `inferred`, if not null, has its facts, which are shown but not relied on.
    std::vector<ValueId> insert(const Graph& graph, const std::map<ValueId, ValueId>& bound,
                                const Revision& inferred = {});
    const Fact& fact(ValueId id) const;
    const Value& value(ValueId id) const;
    bool isNew(ValueId id) const { return id && id.index() >= m_firstNewValue; }
    /// The types of the nodes added so far.
    Strings addedTypes() const;
    /// Has verification compare a new value with what `old` stands for, or with nothing if there is no `old`.
    void setOrigin(ValueId added, ValueId old);
    /// Says what the elements of a new value are.
    void setContents(ValueId id, std::vector<Element> elements);

    /// All that read `old` are to read `by`. Throws Error if the two differ in type, shape, layout or quantization.
    void replace(ValueId old, ValueId by, Shapes shapes = Shapes::Checked);
    /// One node is to read another value, which the caller knows to give the same result.
    void redirect(Use use, ValueId by);
    void erase(NodeId node);
    /// Also erases the nodes and weights that the patch leaves without a reader, and what only they read. Call it last.
    void eraseOrphans(const std::function<bool(NodeId)>& mayErase);

    /// These leave out constant nodes, and count the copies that the graph's outputs will need.
    int nodesAdded() const;
    int nodesErased() const;
    /// The bytes of new weights, less those of erased ones.
    std::int64_t growth() const;

    /// `about` is the step's current node. Throws Error, with nothing changed, if an erased node is still needed.
    void commit(NodeId about, std::shared_ptr<const Explanation> explanation);
    void commit(NodeId about, Sentence title, Sentence reason);

private:
    struct NewValue {
        Value value;
        Fact fact;
        std::optional<Fact> shown;  ///< For the history, if that is to differ from `fact`.
        Layout layout;
        ValueId replaces;
        bool isMoved = false;  ///< Comes from a subgraph, with its name.
    };

    ValueId stage(NewValue value);
    void stage(Node node);
    NewValue& newValue(ValueId id) { return m_values.at(id.index() - m_firstNewValue); }
    PortFacts portsOf(const std::string& name, const Application& application) const;
    std::vector<ValueId> addTranslated(const std::string& name, const Application& application, const PortFacts& ports);
    /// By value: how many more readers it has once the patch is committed. A replaced value is not listed.
    std::map<ValueId, int> newReaders() const;
    int oldReadersLeft(ValueId value) const;
    void requireErasable() const;
    void nameAdditions();
    /// An erased node whose name a new one has, with that one's place among the new. It keeps its id, and so its place
    /// on screen.
    std::pair<NodeId, std::size_t> nodeSpelledAgain() const;

    Rewriter& m_graph;
    std::size_t m_firstNewValue;
    std::deque<NewValue> m_values;
    std::vector<Node> m_nodes;
    std::vector<bool> m_isMovedNode;
    std::map<ValueId, ValueId> m_replacements;
    std::vector<std::pair<Use, ValueId>> m_redirections;
    std::set<NodeId> m_erased;
    std::set<ValueId> m_erasedWeights;
};

}  // namespace graphstep
