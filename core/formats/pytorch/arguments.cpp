#include "core/formats/pytorch/arguments.h"

#include "core/formats/pytorch/tensor_meta.h"

namespace graphstep::pytorch {
namespace {

double floatSpelled(const Json& number) {
    if (!number.is(Json::Kind::Text)) return number.real();
    constexpr double infinity = std::numeric_limits<double>::infinity();
    if (number.text() == "NaN") return std::numeric_limits<double>::quiet_NaN();
    if (!number.text().ends_with("Infinity")) throw number.expected("a number");
    return number.text().starts_with('-') ? -infinity : infinity;
}

ArgumentItem itemOfKind(std::string_view kind, const Json& json) {
    if (kind == "as_tensor") return {json["name"].text()};
    if (kind == "as_name") return {json.text()};
    if (kind == "as_int" || kind == "as_layout" || kind == "as_memory_format") return {{}, json.integer()};
    if (kind == "as_float") return {{}, floatSpelled(json)};
    if (kind == "as_bool") return {{}, json.boolean()};
    if (kind == "as_string" || kind == "as_operator") return {{}, json.text()};
    if (kind == "as_scalar_type") return {{}, dtypeOfCode(json.integer())};
    if (kind == "as_device") return {{}, json.textAt("type")};
    if (kind == "as_none") return {};
    if (!kind.starts_with("as_sym_") && kind != "as_optional_tensor")
        return {{}, std::string(kind.substr(std::min<std::size_t>(3, kind.size())))};
    const Json& inner = soleMember(json);
    return itemOfKind(inner.key(), inner);
}

}  // namespace

const Json& soleMember(const Json& object) {
    if (object.members().size() != 1) throw object.expected("an object with one key");
    return object.members().front();
}

bool isList(const Json& argument) {
    return soleMember(argument).is(Json::Kind::List);
}

std::vector<ArgumentItem> itemsOf(const Json& argument) {
    const Json& member = soleMember(argument);
    const std::string_view kind = member.key();
    if (!isList(argument)) return {itemOfKind(kind, member)};
    std::vector<ArgumentItem> items;
    for (const Json& item : member.items()) items.push_back(itemOfKind(kind.substr(0, kind.size() - 1), item));
    return items;
}

bool isNumber(const AttributeValue& literal) {
    return std::holds_alternative<bool>(literal) || std::holds_alternative<std::int64_t>(literal) ||
           std::holds_alternative<double>(literal);
}

}  // namespace graphstep::pytorch
