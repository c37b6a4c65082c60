#pragma once

// What core/ir needs to know of dialects and operators. The layers above it define these functions.

#include "core/ir/graph.h"

#include <variant>

namespace graphstep {

class Dialect;

/// The conventions of a dialect. Code outside core/formats asks these, and never compares a dialect's name.
struct DialectTraits {
    /// How node names tell the groups that hold them.
    enum class Scopes {
        Slashes,      ///< "layer1/conv". A name without a slash may belong to the group around it.
        FullPaths,    ///< The same, but a name without a slash is outermost.
        Underscores,  ///< "stage1_conv"
    };

    /// A tensor has the name of the node that gives it.
    bool namesTensorsAfterNodes = true;
    /// Users may write a node's first output as "name:0".
    bool numbersFirstOutputs = false;
    bool requiresUniqueTensorNames = false;
    /// A fused node has the names of all its parts, joined by semicolons.
    bool joinsFusedNames = false;
    Scopes scopes = Scopes::Slashes;

    /// Attributes are text as Python prints it, so "None" is an unset one.
    bool spellsAttributesAsText = false;
    bool hasBooleanAttributes = true;
    /// A file has one operator set version for each domain.
    bool hasOpsets = false;

    /// A 1 in the target of its broadcast operator keeps the input's size, as it does in NumPy's broadcasting.
    bool expandsBothWays = false;
    /// An input's stored shape is only a default, often that of training.
    bool inputShapesAreDefaults = false;
    bool usuallyChannelsLast = false;
    /// It has `__layout_transform__`, and layout rules of its own that the classic planner follows.
    bool hasLayoutRules = false;
};

/// The defaults for an unknown name.
const DialectTraits& traitsOf(std::string_view dialect);
bool isDialectName(std::string_view name);
/// Turns new attributes into the dialect's own form, such as MXNet's text.
Source inDialectForm(Source source);

/// What a node's source record means. `rules` are the user's own, tried where no built-in row knows the operator. Never
/// throws on a bad record.
Meaning meaningOf(const Graph& graph, const Node& node, const Dialect* rules = nullptr);
/// The same for a node that is in no graph. `constants` has the weight of each input that is a constant, and null for
/// the others.
Meaning meaningOf(const Node& node, std::vector<WeightPtr> constants, PortValues values,
                  const Dialect* rules = nullptr);
std::vector<WeightPtr> constantInputs(const Graph& graph, const Node& node);
/// The ports of the row that covers a node, or null.
const Signature* signatureOf(const Node& node, const std::vector<WeightPtr>& constants, const Dialect* rules);

/// What a constant node gives. Null for any other.
WeightPtr constantOf(const Meaning& meaning);
/// The types of a node's outputs for these types of its inputs, or the conflict that they cause.
std::variant<std::vector<DType>, std::string> outputTypesOf(const Node& node, const std::vector<DType>& inputs,
                                                            int outputCount);
/// Whether an edge goes back to the start of a loop, so that its reader cannot wait for it.
bool closesLoop(const Node& producer, const Node& reader);

}  // namespace graphstep
