#pragma once

#include "core/base/dtype.h"
#include "core/formats/onnx/schema.h"

#include <array>
#include <climits>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

// What each ONNX operator allows in each opset. table.cpp states it, and describes the notation.

namespace graphstep::onnx {

struct OpsetRange {
    int first = 1;
    int last = INT_MAX;

    bool empty() const { return first > last; }
    bool contains(int opset) const { return opset >= first && opset <= last; }
};

/// Element types, each with the opsets in which it is allowed.
class TypeSet {
public:
    static constexpr int typeCount = static_cast<int>(DType::String) + 1;

    TypeSet() { m_opsets.fill({1, 0}); }
    OpsetRange opsetsOf(DType dtype) const { return m_opsets[static_cast<int>(dtype)]; }
    void add(DType dtype, OpsetRange opsets);
    void add(const TypeSet& other, OpsetRange opsets);

private:
    std::array<OpsetRange, typeCount> m_opsets;
};

struct PortConstraint {
    const TypeSet* types = nullptr;
    /// Ports with the same letter have one element type. 0 for a port that shares with none.
    char variable = 0;
    std::optional<int> rank;
    bool optional = false;
    /// It stands for all the remaining ports.
    bool variadic = false;
};

struct PortConstraints {
    int firstOpset = 1;
    std::vector<PortConstraint> inputs;
    std::vector<PortConstraint> outputs;
};

struct AttributeConstraint {
    struct Choice {
        std::string_view text;
        OpsetRange opsets;
    };

    std::string_view name;
    /// Undefined allows any.
    AttributeKind kind = AttributeKind::Int;
    OpsetRange opsets;
    /// Empty allows any value.
    std::vector<Choice> choices;
};

struct OperatorConstraints {
    OpsetRange opsets;
    /// Oldest first. Each holds until the next begins.
    std::vector<PortConstraints> ports;
    std::vector<AttributeConstraint> attributes;
    bool allowsOtherAttributes = false;

    const PortConstraints& portsAt(int opset) const;
};

/// Null for an operator that the table does not list.
const OperatorConstraints* constraintsOf(std::string_view domain, std::string_view type);

/// One line of the table, for one or more operators.
struct ConstraintLine {
    std::string_view operators;
    std::string_view types;
    std::string_view ports;
    std::string_view attributes;
};

std::span<const ConstraintLine> standardConstraintLines();
std::span<const ConstraintLine> microsoftConstraintLines();
/// Definitions such as "index=int32,int64", each of which may use the earlier ones.
std::string_view namedTypeSets();
/// The attributes for which a word such as WINDOW stands. Empty for any other word.
std::string_view sharedAttributes(std::string_view name);

}  // namespace graphstep::onnx
