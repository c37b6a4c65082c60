#include "core/formats/binding/composite_rows.h"

#include <ranges>

namespace graphstep {
namespace {

Strings itemsOfOutline(std::string_view list) {
    Strings items;
    for (const auto item : std::views::split(list, std::string_view(", ")))
        items.emplace_back(item.begin(), item.end());
    return items;
}

}  // namespace

RowOutline::RowOutline(std::string_view text) : type(text.substr(0, text.find('('))) {
    const std::size_t close = text.find(')');
    const std::string_view inside = text.substr(type.size() + 1, close - type.size() - 1);
    const std::size_t semicolon = std::min(inside.find("; "), inside.size());
    inputs = itemsOfOutline(inside.substr(0, semicolon));
    for (const std::string& item : itemsOfOutline(inside.substr(std::min(semicolon + 2, inside.size())))) {
        const std::size_t equals = item.find('=');
        const Location location = attribute(item.substr(0, equals));
        attributes.push_back(equals == item.npos ? location.optional()
                                                 : location.orDefault(item.substr(equals + 1).c_str()));
    }
    if (const std::size_t arrow = text.find("->"); arrow != text.npos)
        outputs = itemsOfOutline(text.substr(std::min(arrow + 3, text.size())));
}

PortList portsNamed(const Strings& spellings) {
    std::vector<PortSpec> ports;
    for (const std::string& spelling : spellings) ports.emplace_back(std::string_view(spelling));
    return ports;
}

Row<Composite> bindComposite(Dialect& dialect, const RowOutline& outline, CompositeDefinition definition) {
    definition.ports = portsNamed(outline.inputs);
    const PortList ports = definition.ports;
    Binding& binding = dialect.addBinding(outline.type);
    Row<Composite> row(binding, {std::make_shared<const CompositeDefinition>(std::move(definition))});
    row.inputs(ports).outputs(portsNamed(outline.outputs)).readOnly();
    row.custom([](NodeReader& reader, Composite& op) { op.portCount = reader.node().portCount(); });
    for (const Location& location : outline.attributes)
        binding.fields.push_back(
            {location, [location](NodeReader& reader, void* family) {
                 if (AttributeValue value = detail::spellingAt(reader, location); value.index() != 0)
                     static_cast<Composite*>(family)->attributes.emplace_back(location.name, std::move(value));
             }});
    return row;
}

}  // namespace graphstep
