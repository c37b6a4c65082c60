#pragma once

#include "core/formats/binding/binding.h"
#include "core/ops/composite.h"

namespace graphstep {

/// An operator's ports and attributes, written as "name(x, bias?, others*; axis=-1, mode) -> y, indices?". An attribute
/// with no default may be absent. Without "->" there is one output.
struct RowOutline {
    explicit RowOutline(std::string_view text);

    std::string type;
    Strings inputs;
    std::vector<Location> attributes;
    Strings outputs{"result"};
};

PortList portsNamed(const Strings& spellings);

/// Adds the row of an operator that is defined by its lowering.
Row<Composite> bindComposite(Dialect& dialect, const RowOutline& outline, CompositeDefinition definition);

}  // namespace graphstep
