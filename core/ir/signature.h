#pragma once

#include "core/base/dtype.h"

#include <string>
#include <string_view>
#include <vector>

namespace graphstep {

/// One named input or output of an operator, or a dynamic group of them.
struct PortSpec {
    enum class Arity { One, Optional, Group };
    enum class Role {
        Data,
        Weight,     ///< Learned, so a variable here is a weight even when its data is not at hand.
        Auxiliary,  ///< A weight that training updates in place, such as a moving mean.
        Label,      ///< Read only in training.
        Hidden,     ///< An output that a Symbol does not expose.
    };

    /// "bias?" is optional and "x*" is a dynamic group.
    PortSpec(const char* spelling) : PortSpec(std::string_view(spelling)) {}
    explicit PortSpec(std::string_view spelling);

    PortSpec as(Role newRole) const;
    PortSpec of(std::vector<DType> allowed) const;
    /// Names the attribute that must equal the size of this group.
    PortSpec countedBy(std::string attribute) const;

    std::string name;
    Arity arity = Arity::One;
    Role role = Role::Data;
    std::vector<DType> types;  ///< Empty allows any.
    std::string countAttribute;
};

/// The ports on one side of an operator. One of them, at any place, may be a group.
class PortList {
public:
    PortList() = default;
    /// Throws Error if there are two groups, since a flat list of inputs could not tell them apart.
    PortList(std::vector<PortSpec> specs);

    const std::vector<PortSpec>& specs() const { return m_specs; }
    const PortSpec* group() const { return m_group < 0 ? nullptr : &m_specs[m_group]; }
    /// How many of a node's `count` ports belong to the group.
    int groupSize(int count) const;
    /// The port at a position among `count`; null past the last.
    const PortSpec* at(int position, int count) const;
    /// The position of a port, or of a group's first member; -1 if there is no such port.
    int position(std::string_view name, int count) const;
    /// Such as "bias" or "x[1]"; the bare position past the last port.
    std::string nameAt(int position, int count) const;

private:
    std::vector<PortSpec> m_specs;
    int m_group = -1;
};

struct Signature {
    PortList inputs;
    PortList outputs;
};

}  // namespace graphstep
