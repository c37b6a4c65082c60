#include "core/ir/source.h"

#include <algorithm>

namespace graphstep {

const AttributeValue* Source::find(std::string_view name) const {
    const auto found = std::ranges::find(attributes, name, &Attribute::name);
    return found == attributes.end() ? nullptr : &found->value;
}

void Source::set(const std::string& name, AttributeValue value) {
    const auto found = std::ranges::find(attributes, name, &Attribute::name);
    if (found == attributes.end())
        attributes.push_back({name, std::move(value)});
    else if (found->value != value)
        *found = {name, std::move(value)};
}

void Source::erase(std::string_view name) {
    std::erase_if(attributes, [&](const Attribute& attribute) { return attribute.name == name; });
}

std::string Source::qualifiedType() const {
    return domain.empty() ? type : domain + "." + type;
}

std::vector<std::pair<std::string, Region>> Source::regions() const {
    std::vector<std::pair<std::string, Region>> result;
    if (body) result.emplace_back("body", *body);
    for (const Attribute& attribute : attributes)
        if (const auto* region = std::get_if<Region>(&attribute.value)) result.emplace_back(attribute.name, *region);
    return result;
}

}  // namespace graphstep
