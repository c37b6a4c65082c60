#pragma once

#include "core/ir/error.h"
#include "core/ir/step.h"
#include "core/ops/operator.h"
#include "core/ops/size.h"

#include <functional>
#include <list>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace graphstep {

/// One input, output or operand inside a shape rule. It reads the current facts, so it stays valid as they grow.
/// An absent port knows nothing, and whatever is stated about it is ignored.
class Port {
public:
    Port() = default;

    bool present() const { return m_fact != nullptr; }
    const Fact& fact() const;
    DType dtype() const { return fact().dtype; }
    std::optional<int> rank() const { return fact().rank(); }
    /// Unknown while the rank is. Negative axes count from the end. Throws Error if there is no such axis.
    Size operator[](std::int64_t axis) const;
    Size operator[](Axis axis) const { return (*this)[axis.value()]; }
    /// Empty while the rank is unknown.
    Sizes dims() const;
    Size count() const;

    /// One size for each element of a small tensor, some perhaps unknown. Nothing if even their number is.
    std::optional<Sizes> integers() const;
    /// If every element is a known number.
    std::optional<Ints> constants() const;
    std::optional<Reals> reals() const;
    /// As integers(), with fractions for floats.
    std::optional<std::vector<Element>> elements() const;

private:
    friend class Inference;
    Port(Fact* fact, ValueId value) : m_fact(fact), m_value(value) {}

    Fact* m_fact = nullptr;
    ValueId m_value;  ///< None for a literal operand.
};

using Ports = std::vector<Port>;

/// What a shape rule needs from the pass that runs it.
class InferenceHost {
public:
    struct RegionResult {
        std::vector<Fact> outputs;
        std::vector<std::string> conflicts;
        std::vector<Assumption> assumptions;
    };

    virtual ~InferenceHost() = default;
    /// The same symbol whenever this node asks with this label.
    virtual Dim freshSymbol(std::string_view label, std::int64_t least) = 0;
    virtual RegionResult inferRegion(const GraphPtr& graph, std::vector<Fact> inputs, std::vector<Fact> captures) = 0;
};

/// The context of a shape rule. A rule states equalities between its ports, each with a reason, and never asks which
/// side is known: the context fills in the other, in either direction. The rule is called again whenever a port learns
/// something, so it may return early. It may throw Error to report a conflict.
///
/// A reason is a clause that a newcomer can read after a colon: "joined extents add up".
class Inference {
public:
    struct Entry {
        ValueId value;  ///< None for an absent port.
        Fact fact;
    };
    struct Findings {
        std::vector<Deduction> deductions;
        std::vector<Problem> conflicts;
        std::vector<Assumption> assumptions;
        std::vector<std::string> warnings;
    };

    /// `inputs` are in the node's order, captures last. Without a host, as before a kernel call, contents are not
    /// followed, regions are not entered, and sizes that depend on data stay unknown.
    Inference(std::vector<Entry> inputs, std::vector<int> dataInputs, int captureCount, std::vector<Entry> outputs,
              InferenceHost* host);

    int inputCount() const { return static_cast<int>(m_dataInputs.size()); }
    int outputCount() const { return static_cast<int>(m_outputs.size()); }
    /// Lets the rule read inputs that are sequences. Without this, such an input is a conflict.
    void acceptSequences() { m_acceptsSequences = true; }
    /// Absent past the last.
    Port input(int index);
    Port output(int index = 0);
    Port operand(const Operand& operand);
    /// Those that are present.
    Ports inputs();
    Ports outputs();
    Ports ports();

    void setType(const Port& port, DType dtype, std::string_view reason);
    void sameType(const Ports& ports, std::string_view reason = "the element type is kept");
    /// Throws Error if the port has another rank, since the rest of a rule could only add confusion.
    void setRank(const Port& port, int rank, std::string_view reason);
    /// Gives all the ports the rank that any of them has. Throws like setRank().
    std::optional<int> commonRank(const Ports& ports, std::string_view reason);
    /// Solves for the one unknown, if there is one; otherwise checks, and notes a conflict or an assumption. A size
    /// that it learns is required to be at least 0. Here and in requireAtMost(), numbers that overflow or are divided
    /// by zero are a conflict.
    void equate(const Size& a, const Size& b, std::string_view reason);
    void equateAll(const Sizes& sizes, std::string_view reason);
    /// Sets the rank and equates each dim.
    void setShape(const Port& port, const Sizes& dims, std::string_view reason);
    void sameShape(const Ports& ports, std::string_view reason);
    /// Checks, and notes a conflict or an assumption.
    void requireAtMost(const Size& a, const Size& b, std::string_view reason);
    /// For what is irregular, but what runtimes let pass.
    void warn(std::string message) { m_findings.warnings.push_back(std::move(message)); }
    /// The size that two take under NumPy's broadcasting, with the check that they can.
    Size broadcast(const Size& a, const Size& b);
    /// Aligned from the last axis.
    Sizes broadcast(const Sizes& a, const Sizes& b);
    /// For a broadcast in one direction: `size` must be 1 or `target`.
    void requireBroadcastsTo(const Size& size, const Size& target, std::string_view reason);
    /// A fresh symbol that names this node, for a size that only the data can tell.
    Size dataDependent(std::string_view label, std::int64_t least = 0);
    /// Adds all that `fact` knows to the port.
    void assign(const Port& port, const Fact& fact, std::string_view reason);

    /// Whether the port is small enough, and its shape and type known well enough, for its elements to be followed.
    bool followsContents(const Port& port) const;
    void setContents(const Port& port, const Sizes& integers, std::string_view reason);
    void setContents(const Port& port, const std::vector<Element>& elements, std::string_view reason);
    /// For an operator that only copies elements of the listed data inputs (all, if none is listed) to its outputs.
    /// Once the rule returns, the operator's own kernel is run on stand-ins to see where each element goes.
    void movesContents(std::vector<int> inputs = {});

    /// Applies another operator's rule as though `ports` held float32, so that it tells their shapes but neither
    /// their types nor their elements.
    void relateAsReals(const Operator& op, const Ports& ports);

    /// States what follows for the outputs from the operators of a lowering. It works forward only, and once the
    /// inputs' types and ranks are known. Before a kernel call it does nothing, since each part is checked as it runs.
    void followLowering(const std::function<void(Lowering&)>& lower);

    enum class Certainty { Runs, MayRun };
    /// The facts of a region's outputs. If it has a conflict, nothing; and if it surely runs, this node has one too.
    std::optional<std::vector<Fact>> inferRegion(const Region& region, std::vector<Fact> inputs, Certainty certainty);

    /// Runs the operator's rule, then works out small outputs' elements. For passes and the executor, not for rules.
    Findings apply(const Operator& op);
    const std::vector<Entry>& inputEntries() const { return m_inputs; }
    const std::vector<Entry>& outputEntries() const { return m_outputs; }
    /// What is now known of a value at any of the ports.
    const Fact& factOf(ValueId value) { return entryOf(value)->fact; }

private:
    Port portOf(Entry& entry);
    Port inputAt(int position);
    Entry* entryOf(ValueId value);
    void requireComputable(const Size& size, std::string_view reason);
    void solve(const FormulaPtr& unknown, const Size& known, std::string_view reason);
    void compareKnown(const Size& a, const Size& b, std::string_view reason);
    void requireNotNegative(const Size& size);
    void assumeEqualUnlessOne(const Size& a, const Size& b, std::vector<Dim> sizes, std::string_view reason);
    void addConflict(std::string message, std::vector<FormulaPtr> sides = {});
    std::vector<Place> allInputs(Place::Aspect aspect) const;
    void storeContents(const Port& port, std::vector<Element> elements, const Sizes* formulas, std::string_view reason);
    std::vector<Tensor> trialRun(const Operator& op, std::vector<Tensor> operands);
    void followMovedContents(const Operator& op);
    void foldConstants(const Operator& op);
    void followElementRange(const Operator& op);
    void withdrawContested();

    std::vector<Entry> m_inputs;
    std::vector<int> m_dataInputs;
    int m_captureCount = 0;
    std::vector<Entry> m_outputs;
    /// For a node with many ports: each value's first entry, counted through the outputs and then the inputs.
    std::unordered_map<ValueId, std::size_t> m_places;
    std::list<Fact> m_literals;
    InferenceHost* m_host = nullptr;
    bool m_acceptsSequences = false;
    std::optional<std::vector<int>> m_movedInputs;
    Findings m_findings;
};

/// The facts of an operator's outputs, for a composite family that expands privately into simpler ones.
/// Throws Error on a conflict.
std::vector<Fact> inferOutputs(const Operator& op, std::vector<Fact> inputs, int outputCount = 1);

}  // namespace graphstep
