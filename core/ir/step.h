#pragma once

#include "core/ir/deduction.h"
#include "core/ir/layout.h"
#include "core/ir/sentence.h"
#include "core/ir/source.h"

#include <memory>
#include <string>
#include <vector>

namespace graphstep {

class Revision;

/// A row of CorrectLayout's table: one input of the current node.
struct PortDecision {
    std::string port;
    Layout arrives;
    Layout previous;
    Layout requested;
    std::string action;
};

struct StepTable {
    Strings headers;
    std::vector<std::vector<Sentence>> rows;
    std::size_t omitted = 0;  ///< How many more rows there would be.
};

/// A step in words.
struct StepText {
    Sentence title;   ///< One line, for the list of steps.
    Sentence detail;  ///< What happened and why. May hold line breaks.
    std::vector<PortDecision> ports;
    std::vector<StepTable> tables;
    /// Which line of History::algorithm was carried out (or -1), and the variables that those lines name.
    int line = -1;
    Metadata variables;
};

/// Holds a step's rule and arguments, and puts them into words only when they are shown.
class Explanation {
public:
    virtual ~Explanation() = default;
    /// `after` is the revision that this step made.
    virtual StepText describe(const Revision& after) const = 0;
};

/// One atomic patch of a history.
struct Step {
    enum class Kind { Unchanged, Changed, Inserted, Removed, Problem };

    Kind kind = Kind::Unchanged;
    NodeId node;  ///< The current node. None for a step about an input or output of the graph.
    std::shared_ptr<const Explanation> explanation;
    std::vector<Deduction> deductions;
    std::vector<StepId> reliesOn;
    /// What its patch changed. The history fills these in.
    std::vector<NodeId> touchedNodes;
    std::vector<ValueId> touchedValues;
};

struct Problem {
    enum class Kind {
        Conflict,         ///< The model cannot work as it is. Only this kind is a finding.
        UnknownOperator,  ///< Nothing is known past this node.
        Warning,
    };

    Kind kind = Kind::Conflict;
    NodeId node;
    ValueId value;  ///< Where there is no node to blame, or besides it.
    std::string message;
    /// For two sizes that disagree, how each came about.
    std::vector<FormulaPtr> sides;
    StepId step;
};

/// Something that a rule needs and that could be neither proved nor refuted.
struct Assumption {
    enum class Relation { Equal, AtMost };

    Dim left;
    Relation relation = Relation::Equal;
    Dim right;
    std::string reason;
    std::vector<FormulaPtr> sides;
    NodeId node;
    StepId step;
    /// Sizes that are broadcast. If one of them is 1, the relation need not hold.
    std::vector<Dim> unlessOne;

    /// In Python's syntax: "batch == 1", or "n == 2 or n == 1".
    std::string text() const;
    /// For people: "batch = 1".
    Sentence sentence() const;
};

}  // namespace graphstep
