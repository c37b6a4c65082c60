#pragma once

#include "core/runtime/executor.h"

#include <functional>
#include <set>

namespace graphstep {

constexpr double largestFloat16 = 65504;

/// Where a tensor's NaN or infinities began.
struct Origin {
    enum class Kind {
        None,
        Computed,  ///< By arithmetic on operands that had none.
        Constant,  ///< Stored in the model, and since then only selected or passed on. For -Inf, that is a mask.
        Input,
        Nested,  ///< Somewhere in a node's nested graph.
    };

    Kind kind = Kind::None;
    ValueId first;  ///< The first tensor on the way here that held them.
};

/// What stops a run besides failures and the breakpoints on nodes.
struct BreakConditions {
    std::set<std::string> operators;
    bool nan = true;        ///< A node makes a NaN from operands that had none.
    bool infinity = false;  ///< A node computes an infinity. Masks do not count.
    bool beyondFloat16 = false;
    std::optional<double> magnitude;
};

/// Adds to the record the weights that a node with a NaN or an infinity read, since they may be the cause.
void observeSuspectWeights(Executor& executor, RunRecord& record, const Progress& progress = {});

/// Follows NaN and infinities through a run, by its statistics alone. The graph and the record must outlive it.
class Diagnosis {
public:
    Diagnosis(const Graph& graph, const RunRecord& record);

    const Origin& nan(ValueId value) const { return m_nans[value.index()]; }
    const Origin& infinity(ValueId value) const { return m_infinities[value.index()]; }
    /// The first result with an infinity that was computed, and is no mask. None if there is none.
    ValueId firstInfinity() const;
    /// The condition on values that the node meets, to follow "it": "makes a NaN". Empty if there is none.
    std::string conditionMet(NodeId node, const BreakConditions& conditions) const;

private:
    Origin nanOrigin(const Node& node, ValueId output) const;
    Origin infinityOrigin(const Node& node, ValueId output) const;

    const Graph& m_graph;
    const RunRecord& m_record;
    std::vector<Origin> m_nans;
    std::vector<Origin> m_infinities;
};

/// An element that is not finite, and what it was computed from.
struct FaultyElement {
    Ints index;
    Reals operands;  ///< One for each of the node's data inputs.
    double result = 0;
};

/// The first few elements of the node's first output that are NaN though no operand is, or infinite though all operands
/// are finite. None unless the operator works element by element with NumPy's broadcasting.
std::vector<FaultyElement> faultyElements(Executor& executor, NodeId node, std::size_t most,
                                          const Progress& progress = {});

/// A tensor whose shape in a run is not the inferred one, though the shapes that it was made from are.
struct ShapeSurprise {
    ValueId value;
    std::string message;
};

/// The inputs' symbols stand for the sizes that the run gave them.
std::vector<ShapeSurprise> shapeSurprises(const Graph& graph, const RunRecord& record,
                                          const std::function<Fact(ValueId)>& inferred);

}  // namespace graphstep
