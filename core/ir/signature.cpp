#include "core/ir/signature.h"

#include "core/ir/error.h"

#include <algorithm>

namespace graphstep {

PortSpec::PortSpec(std::string_view spelling) {
    if (spelling.ends_with('?')) arity = Arity::Optional;
    if (spelling.ends_with('*')) arity = Arity::Group;
    name = spelling.substr(0, spelling.size() - (arity == Arity::One ? 0 : 1));
}

PortSpec PortSpec::as(Role newRole) const {
    PortSpec result = *this;
    result.role = newRole;
    return result;
}

PortSpec PortSpec::of(std::vector<DType> allowed) const {
    PortSpec result = *this;
    result.types = std::move(allowed);
    return result;
}

PortSpec PortSpec::countedBy(std::string attribute) const {
    PortSpec result = *this;
    result.countAttribute = std::move(attribute);
    return result;
}

PortList::PortList(std::vector<PortSpec> specs) : m_specs(std::move(specs)) {
    for (int index = 0; index < m_specs.size(); ++index) {
        if (m_specs[index].arity != PortSpec::Arity::Group) continue;
        if (group())
            throw Error("'{}' and '{}' are both dynamic groups; one is the limit", group()->name, m_specs[index].name);
        m_group = index;
    }
}

int PortList::groupSize(int count) const {
    return group() ? std::max(0, count - (static_cast<int>(m_specs.size()) - 1)) : 0;
}

const PortSpec* PortList::at(int position, int count) const {
    if (group() && position >= m_group)
        position = position < m_group + groupSize(count) ? m_group : position - groupSize(count) + 1;
    return position < m_specs.size() ? &m_specs[position] : nullptr;
}

int PortList::position(std::string_view name, int count) const {
    const auto found = std::ranges::find(m_specs, name, &PortSpec::name);
    if (found == m_specs.end()) return -1;
    const auto index = static_cast<int>(found - m_specs.begin());
    return group() && index > m_group ? index + groupSize(count) - 1 : index;
}

std::string PortList::nameAt(int position, int count) const {
    const PortSpec* spec = at(position, count);
    if (!spec) return std::to_string(position);
    return spec == group() ? fmt::format("{}[{}]", spec->name, position - m_group) : spec->name;
}

}  // namespace graphstep
