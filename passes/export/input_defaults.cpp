#include "passes/export/input_defaults.h"

#include "core/ir/input_default.h"
#include "core/ops/shape/identity.h"

namespace graphstep {

/// TensorFlow's PlaceholderWithDefault spells an open size as `?`, and an open rank as `...`.
bool declaresOpenShape(const Node& placeholder) {
    const AttributeValue* shape = placeholder.source->find("shape");
    return !shape || textOf(*shape).find_first_of("?.") != std::string::npos;
}

InputDefaults::InputDefaults(const Revision& inferred, const Graph& graph, const Topology& topology)
    : m_inferred(inferred), m_constant(constantValues(graph, topology)), m_replaceable(graph.valueCount()),
      m_sizesMayVary(graph.valueCount()) {
    bool any = false;
    for (const ValueId id : graph.values()) {
        if (!isInputDefault(graph.value(id))) continue;
        m_replaceable[id.index()] = any = true;
        m_sizesMayVary[id.index()] = !Fact{.shape = shapeOfDefaultedInput(graph.value(id))}.extents();
    }
    for (const NodeId id : topology.order()) {
        const Node& node = graph.node(id);
        const bool isPlaceholder = node.meaning.op && node.meaning.op->as<DefaultedInput>();
        any = any || isPlaceholder;
        if (!any) continue;
        bool replaceable = isPlaceholder;
        bool varies = isPlaceholder ? declaresOpenShape(node) : givesParameterTo(node);
        for (const ValueId input : node.inputs) {
            replaceable = replaceable || (input && isReplaceable(input));
            varies = varies || (input && sizesMayVary(input));
        }
        for (const ValueId output : node.outputs) {
            if (!output) continue;
            // A target shape may join a default with sizes of another input.
            const bool known = m_constant[output.index()] || inferred.fact(output).contents;
            m_replaceable[output.index()] = isPlaceholder || (replaceable && known);
            m_sizesMayVary[output.index()] = varies;
        }
    }
}

bool InputDefaults::givesParameterTo(const Node& node) const {
    for (int position = 0; position < node.portCount(); ++position) {
        const ValueId input = node.inputs[position];
        if (!input || !isReplaceable(input) || node.meaning.isData(position)) continue;
        // A single float, such as a bound or a padding value, says nothing of axes or sizes.
        if (const Fact& fact = m_inferred.fact(input); !isFloat(fact.dtype) || fact.rank() != 0) return true;
    }
    return false;
}

}  // namespace graphstep
