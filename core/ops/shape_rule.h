#pragma once

#include "core/ir/attribute.h"
#include "core/ir/signature.h"
#include "core/ops/operator.h"

#include <map>

namespace graphstep {

using AttributeMap = std::map<std::string, AttributeValue, std::less<>>;

/// A user's rule as data. A size is an expression over `X[1]` (an input's dim), `X_values[1]` (an element of a small
/// input), and `k` or `k[1]` (an attribute).
struct ShapeRule {
    struct Output {
        DType dtype = DType::Unknown;
        std::string typeOf;            ///< An input, in place of `dtype`.
        std::optional<Strings> sizes;  ///< An empty text is a size that depends on the data.
        std::string shapeOf;           ///< An input, in place of `sizes`.
    };

    Signature ports;
    AttributeMap defaults;  ///< std::monostate for a required attribute.
    std::vector<Output> outputs;
    std::map<std::string, Layout> layouts;  ///< By port.

    /// Throws Error if the expression cannot be read or names something that the rule does not declare.
    void check(std::string_view expression) const;
};

/// An operator known only by such a rule. With layouts, it defines them and keeps them.
struct RuledOperator {
    static constexpr std::string_view family = "RuledOperator";
    static constexpr Category category = Category::Other;

    std::shared_ptr<const ShapeRule> rule;
    AttributeMap attributes;

    void infer(Inference& facts) const;
    Layout writtenLayout(const PortFacts& ports) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    bool operator==(const RuledOperator&) const = default;
};

}  // namespace graphstep
