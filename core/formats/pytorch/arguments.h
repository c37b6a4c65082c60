#pragma once

#include "core/formats/graph_json/json.h"
#include "core/ir/attribute.h"
#include "core/ir/ids.h"

namespace graphstep::pytorch {

using graph_json::Json;

/// A tensor or a computed number, which has a name, or else a literal. None has neither.
struct ArgumentItem {
    std::string name;
    AttributeValue literal;
    ValueId value;
};

struct Argument {
    std::string name;
    bool isList = false;
    std::vector<ArgumentItem> items;
};

/// The file spells a union as an object with one key. Throws Error for anything else.
const Json& soleMember(const Json& object);
bool isList(const Json& argument);
/// One item, unless it is a list. Their values are left to fill in.
std::vector<ArgumentItem> itemsOf(const Json& argument);
bool isNumber(const AttributeValue& literal);

}  // namespace graphstep::pytorch
