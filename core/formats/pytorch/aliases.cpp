#include "core/formats/pytorch/aliases.h"

#include <ranges>

namespace graphstep::pytorch {
namespace {

bool isAmong(std::string_view type, std::initializer_list<std::string_view> types) {
    return std::ranges::count(types, type) > 0;
}

/// These return their operand if it already is what they would make.
bool mayReturnItsOperand(std::string_view type) {
    return isAmong(type, {"alias", "detach", "lift_fresh", "positive", "resolve_conj", "resolve_neg", "contiguous",
                          "to", "type_as", "dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout"});
}

/// These copy if the strides do not allow a view.
bool onlyReshapes(std::string_view type) {
    return isAmong(type, {"view", "view_as", "_unsafe_view", "reshape", "reshape_as", "flatten", "ravel", "unflatten",
                          "squeeze", "unsqueeze", "atleast_1d", "atleast_2d", "atleast_3d"});
}

bool picksElements(std::string_view type) {
    return isAmong(type, {"slice",        "select",       "narrow",   "split",        "split_with_sizes",
                          "unsafe_split", "tensor_split", "chunk",    "unsafe_chunk", "unbind",
                          "permute",      "transpose",    "t",        "numpy_T",      "mT",
                          "movedim",      "moveaxis",     "swapaxes", "swapdims",     "expand",
                          "expand_as",    "broadcast_to", "diagonal", "unfold",       "as_strided"});
}

constexpr std::string_view viewWasWritten = "an operator wrote into a view of this tensor";

}  // namespace

bool writesInPlace(std::string_view type) {
    return type.ends_with('_') && !type.starts_with("operator.") &&
           (!type.starts_with("__") || type.starts_with("__i"));
}

TensorId Aliases::add(ValueId value) {
    const TensorId id(m_tensors.size());
    m_tensors.push_back({value, value, id});
    return id;
}

bool Aliases::isView(const Node& node, int output) const {
    if (!node.source->domain.empty() || node.inputs.empty() || !node.inputs.front()) return false;
    const std::string& type = node.source->type;
    const TensorMeta& from = m_builder.meta(node.inputs.front());
    const TensorMeta& to = m_builder.meta(node.outputs[output]);
    if (from.fact.dtype != to.fact.dtype) return false;
    // A copy is contiguous, and a view is so only if its parent is.
    if (onlyReshapes(type)) return from.isContiguous() == to.isContiguous();
    const auto isSet = [&](const char* name) {
        const AttributeValue* flag = node.source->find(name);
        return flag && *flag == AttributeValue(true);
    };
    if (mayReturnItsOperand(type)) return from.hasStridesOf(to) && !isSet("copy") && !isSet("train");
    return picksElements(type);
}

TensorId Aliases::addResult(NodeId node, int output, TensorId parent) {
    const TensorId id = add(m_builder.graph().node(node).outputs[output]);
    if (!parent || !isView(m_builder.graph().node(node), output)) return id;
    Entry& view = m_tensors.back();
    view = {view.first, view.first, root(parent), parent, node, output, m_tensors[root(parent).index()].writes};
    return id;
}

ValueId Aliases::read(TensorId tensor) {
    const std::size_t writes = m_tensors[root(tensor).index()].writes;
    std::vector<TensorId> stale;
    for (TensorId id = tensor; m_tensors[id.index()].writes != writes; id = m_tensors[id.index()].parent)
        stale.push_back(id);
    for (const TensorId id : std::views::reverse(stale)) {
        Entry& view = m_tensors[id.index()];
        view.current = m_builder.repeat(view.node, m_tensors[view.parent.index()].current, view.output,
                                        m_builder.graph().value(view.first).name + "_updated", meta(id),
                                        "an operator wrote into the memory that this view shows");
        view.writes = writes;
    }
    return m_tensors[tensor.index()].current;
}

void Aliases::write(TensorId tensor, ValueId value) {
    read(tensor);
    const std::size_t writes = m_tensors[root(tensor).index()].writes + 1;
    for (TensorId id = tensor; id; id = m_tensors[id.index()].parent) {
        Entry& entry = m_tensors[id.index()];
        entry.current = value;
        entry.writes = writes;
        if (entry.parent) value = writtenBack(entry, value);
    }
}

ValueId Aliases::writtenBack(const Entry& view, ValueId value) {
    const Node node = m_builder.graph().node(view.node);
    const std::string& type = node.source->type;
    const Entry& parent = m_tensors[view.parent.index()];
    const std::string name = m_builder.graph().value(parent.first).name + "_updated";
    const auto imply = [&](const std::string& op, std::vector<ValueId> inputs, std::vector<Attribute> attributes = {}) {
        return m_builder.imply(op, std::move(inputs), std::move(attributes), name, meta(view.parent), viewWasWritten);
    };
    if (mayReturnItsOperand(type)) return value;
    if (onlyReshapes(type)) return imply("view_as", {value, parent.current});
    if (isAmong(type, {"transpose", "t", "numpy_T", "mT"})) return imply(type, {value}, node.source->attributes);
    if (type == "slice" || type == "select") {
        std::vector<ValueId> inputs = node.inputs;
        inputs.front() = value;
        inputs.insert(inputs.begin(), parent.current);
        return imply(type + "_scatter", std::move(inputs), node.source->attributes);
    }
    // The same view of the elements' positions tells where each written element goes.
    const ValueId all =
        m_builder.imply("element_positions", {parent.current}, {}, name + "_positions", {}, viewWasWritten);
    const ValueId places = m_builder.repeat(view.node, all, view.output, name + "_places", {}, viewWasWritten);
    return imply("put", {parent.current, places, value});
}

}  // namespace graphstep::pytorch
