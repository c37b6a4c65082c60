#pragma once

#include "core/ir/weight.h"

#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace graphstep {

class Graph;
using GraphPtr = std::shared_ptr<const Graph>;

/// A nested graph with ids of its own: a branch, a loop body or a function.
struct Region {
    GraphPtr graph;
    /// For each of the graph's captures, which of its node's captured inputs feeds it.
    std::vector<int> captures;

    bool operator==(const Region&) const = default;
};

using Strings = std::vector<std::string>;
/// std::monostate is a value that is unset ("None") or of a kind that only its format's record holds.
using AttributeValue = std::variant<std::monostate, bool, std::int64_t, double, std::string, Ints, Reals, Strings,
                                    DType, WeightPtr, Region>;

struct Attribute {
    std::string name;
    AttributeValue value;
    /// The attribute as its format spells it, for an export to copy. Empty once changed.
    SharedBytes record;
};

/// For people: "(3, 3)", "1e-05", "float32 64×3×7×7".
std::string textOf(const AttributeValue& value);

/// The same, but a long list is summed up: "1200 numbers from -1.5 to 3".
std::string briefTextOf(const AttributeValue& value);

/// Each takes any spelling of its type, text such as "(3L, 3L)" or "True" included, and throws Error on the rest.
bool toBool(const AttributeValue& value);
std::int64_t toInteger(const AttributeValue& value);
double toReal(const AttributeValue& value);
std::string toText(const AttributeValue& value);
Ints toIntegers(const AttributeValue& value);
Reals toReals(const AttributeValue& value);
/// Splits text such as "(1, None)" into its items.
Strings toTexts(const AttributeValue& value);
Tensor toTensor(const AttributeValue& value);

}  // namespace graphstep
