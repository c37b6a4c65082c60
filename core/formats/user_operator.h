#pragma once

#include "core/formats/binding/binding.h"
#include "core/ops/execution.h"
#include "core/ops/inference.h"

namespace graphstep {

/// One node's attributes, with the defaults filled in.
class UserAttributes {
public:
    /// Read it with toInteger(), toIntegers() and the like. std::monostate if it is optional and absent. Throws Error
    /// for a name that the operator does not declare.
    const AttributeValue& operator[](std::string_view name) const;
    bool operator==(const UserAttributes&) const = default;

    std::map<std::string, AttributeValue, std::less<>> values;
};

/// An operator that the program does not know.
struct UserOperator {
    /// Such as "Upscale", or "com.example.Upscale" for only that domain's.
    std::string type;
    /// "bias?" is optional, and "x*" is a dynamic group that may stand anywhere. See PortSpec for types.
    std::vector<PortSpec> inputs;
    std::vector<PortSpec> outputs;
    /// `attribute("k")` is required; `attribute("k").orDefault(1)` is not.
    std::vector<Location> attributes;
    /// Gets the same context as the built-in rules.
    std::function<void(Inference&, const UserAttributes&)> shape;
    /// Without one, such a node is inferred and drawn but not run.
    std::function<void(Execution&, const UserAttributes&)> kernel;
};

/// Adds the operator to the user's rules, which NodeBuilder, Symbol and bindGraph() take. Throws Error if it has no
/// shape rule, no output or two groups on one side.
void registerOperator(Dialect& rules, UserOperator definition);

}  // namespace graphstep
