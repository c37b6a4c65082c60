#pragma once

#include "passes/simplify/working_graph.h"

namespace graphstep::simplifying {

/// A list of sizes or a single one, as an integer tensor holds it.
struct SizeTensor {
    DType dtype = DType::Int64;
    bool isScalar = false;
    Shape sizes;

    /// Nothing unless the fact is of such a tensor, with each element known and some of them open.
    static std::optional<SizeTensor> of(const Fact& fact);
    /// The same for tensors that are equal in every run.
    std::string key() const;
};

/// One way to compute a SizeTensor: a value that is there already, a constant, or an operator on other plans.
struct SizePlan {
    using Ptr = std::shared_ptr<const SizePlan>;

    SizeTensor result;
    ValueId existing;
    OperatorPtr op;
    std::vector<Ptr> inputs;
    /// The keys of all that it must add a node for.
    std::set<std::string> nodes;
};

/// Finds short ways to compute sizes from what a graph has at hand.
class SizePlanner {
public:
    explicit SizePlanner(WorkingGraph& graph);

    /// Offers a tensor whose shape may be read.
    void addSource(ValueId tensor);
    /// Offers a value that holds sizes.
    void addComputed(ValueId value, const SizeTensor& sizes);
    /// None if no value that was offered holds them.
    ValueId computed(const std::string& key) const;

    /// Null if there is no way.
    SizePlan::Ptr plan(const SizeTensor& wanted);
    /// Adds a plan's nodes to the patch. `added` gets each new value with what it holds.
    ValueId build(Patch& patch, const SizePlan& plan, const std::string& name,
                  std::map<std::string, std::pair<ValueId, SizeTensor>>& added) const;

private:
    struct Source {
        ValueId tensor;
        Shape shape;
        int rank = 0;  ///< Lower is better.
    };

    SizePlan::Ptr best(const SizeTensor& wanted, int depth);
    SizePlan::Ptr atHand(const SizeTensor& wanted) const;
    SizePlan::Ptr picked(const SizeTensor& wanted) const;
    SizePlan::Ptr joined(const SizeTensor& wanted, int depth);
    SizePlan::Ptr calculated(const SizeTensor& wanted, int depth);
    SizePlan::Ptr shapeOf(const Source& source, std::size_t first, std::size_t end) const;
    void noteOpenSizes(const Shape& sizes);

    WorkingGraph& m_graph;
    /// The type in which the dialect's Shape gives sizes, and whether it can give a part of them.
    DType m_shapeType = DType::Int64;
    bool m_hasShapeRanges = false;
    std::vector<Source> m_sources;
    std::map<std::string, std::size_t> m_sourceByShape;
    std::vector<std::pair<ValueId, SizeTensor>> m_computed;
    std::map<std::string, ValueId> m_computedByKey;
    Shape m_openSizes;
    std::map<std::string, SizePlan::Ptr> m_planned;  ///< During one call of plan().
};

}  // namespace graphstep::simplifying
