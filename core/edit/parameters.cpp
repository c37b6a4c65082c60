#include "core/edit/draft.h"
#include "core/edit/edit.h"
#include "core/formats/binding/binding.h"
#include "core/formats/binding/respell.h"
#include "core/formats/dialects.h"
#include "core/ops/generate/constant.h"

#include "core/edit/quantization.h"
#include "core/ir/dialect.h"
#include <fmt/format.h>

namespace graphstep {
namespace {

bool isEditableType(DType type) {
    return type == DType::Bool || isInteger(type) || isFloat(type);
}

Tensor tensorTypedIn(const std::string& text, const Weight& old) {
    if (!isEditableType(old.dtype)) throw Error("a constant of {} cannot be edited", nameOf(old.dtype));
    Ints integers;
    if (old.dtype == DType::Bool)
        for (const std::string& item : toTexts(text)) integers.push_back(toBool(item));
    else if (isInteger(old.dtype))
        integers = toIntegers(text);
    Tensor list = (isFloat(old.dtype) ? Tensor::list(toReals(text)) : Tensor::list(integers)).cast(old.dtype);
    if (!isFloat(old.dtype) && list.integers() != integers)
        throw Error("'{}' does not fit {}", text, nameOf(old.dtype));
    if (old.extents.size() == 1) return list;
    if (list.count() != elementCount(old.extents))
        throw Error("the shape is {}, so it takes {} numbers, not {}", extentsText(old.extents),
                    elementCount(old.extents), list.count());
    return list.reshaped(old.extents);
}

/// Reads text as the kind of value that an attribute has now.
struct TypedLike {
    const std::string& text;

    AttributeValue operator()(bool) const { return toBool(text); }
    AttributeValue operator()(std::int64_t) const { return toInteger(text); }
    AttributeValue operator()(double) const { return toReal(text); }
    AttributeValue operator()(const std::string&) const { return text; }
    AttributeValue operator()(const Ints&) const { return toIntegers(text); }
    AttributeValue operator()(const Reals&) const { return toReals(text); }
    AttributeValue operator()(const Strings&) const { return toTexts(text); }
    AttributeValue operator()(const WeightPtr& old) const { return Weight::holding(tensorTypedIn(text, *old)); }
    AttributeValue operator()(const Region&) const { throw Error("a graph cannot be typed in"); }
    AttributeValue operator()(DType) const {
        if (const auto type = dtypeNamed(text)) return *type;
        throw Error("expected an element type such as float32, not '{}'", text);
    }
    /// With nothing to go by, the spelling decides.
    AttributeValue operator()(std::monostate) const {
        const bool list = text.find_first_of("([,") != std::string::npos;
        const bool real = text.find_first_of(".eE") != std::string::npos;
        try {
            if (list) return real ? AttributeValue(toReals(text)) : toIntegers(text);
            return real ? AttributeValue(toReal(text)) : toInteger(text);
        } catch (const Error&) {
            return list ? AttributeValue(toTexts(text)) : text;
        }
    }
};

/// The row knows what kind of value a new attribute is, and ONNX rejects an integer where it wants a float or a list.
AttributeValue asItsRowSpellsIt(const ModelDraft& draft, Node node, const std::string& name, AttributeValue typed) {
    Source trial = *node.source;
    trial.set(name, typed);
    node.source = std::make_shared<const Source>(std::move(trial));
    const std::vector<WeightPtr> constants = constantInputs(draft.graph, node);
    const Binding* row = bindingOf(node, constants, draft.model.rules.get());
    const OperatorPtr op = meaningOf(draft.graph, node, draft.model.rules.get()).op;
    const void* parameters = row && op ? op->parameters(*row->familyType) : nullptr;
    if (!parameters) return typed;
    Spelling spelling;
    for (const Binding::Field& field : row->fields)
        if (field.write && field.location.name == name) field.write(parameters, nullptr, spelling);
    if (const Dialect* dialect = dialectNamed(node.source->dialect); dialect && dialect->normalize) return typed;
    const AttributeValue* spelled = spelling.source.find(name);
    return spelled && (traitsOf(node.source->dialect).hasBooleanAttributes || !std::holds_alternative<bool>(*spelled))
               ? *spelled
               : typed;
}

void requireStillUnderstood(const Node& before, const Node& after) {
    if (after.meaning.status < before.meaning.status) throw Error("{}: {}", after.label(), after.meaning.problem);
}

}  // namespace

Model withAttribute(const Model& model, NodeId node, const std::string& name, const std::string& text) {
    if (auto requantized = withQuantizationAttribute(model, node, name, text)) return std::move(*requantized);
    ModelDraft draft(model);
    Node& edited = draft.node(node);
    if (name.empty()) throw Error("an attribute needs a name");
    if (edited.source->body) throw Error("{} calls a function, whose body was filled in on loading", edited.label());
    Source source = *edited.source;
    if (text.find_first_not_of(" \t") == std::string::npos) {
        source.erase(name);
    } else {
        try {
            const AttributeValue* old = source.find(name);
            AttributeValue typed = std::visit(TypedLike{text}, old ? *old : AttributeValue());
            if (!old) typed = asItsRowSpellsIt(draft, edited, name, std::move(typed));
            const Dialect* dialect = dialectNamed(source.dialect);
            source.set(name, dialect && dialect->normalize ? dialect->normalize(typed) : typed);
        } catch (const Error& error) {
            throw Error("{}: the attribute '{}': {}", edited.label(), name, error.what());
        }
    }
    edited.source = std::make_shared<const Source>(std::move(source));
    edited.meaning.op = nullptr;
    draft.changed({node});
    requireStillUnderstood(model.graph->node(node), edited);
    return draft.finish();
}

Model withOperator(const Model& model, NodeId node, const OperatorPtr& op) {
    return withOperators(model, {{node, op}});
}

Model withOperators(const Model& model, const std::vector<std::pair<NodeId, OperatorPtr>>& operators) {
    ModelDraft draft(model);
    std::vector<NodeId> nodes;
    std::vector<ModelDraft::NewConstant> constants;
    for (const auto& [node, op] : operators) {
        auto respelled = respell(draft.graph, draft.node(node), op, model.rules.get());
        if (!respelled) throw Error("{} cannot be written with these parameters", draft.node(node).label());
        draft.node(node) = std::move(respelled->node);
        for (const auto& [position, tensor] : respelled->constants) constants.push_back({node, position, tensor});
        nodes.push_back(node);
    }
    draft.replaceConstants(constants);
    draft.changed(nodes);
    return draft.finish();
}

std::optional<std::string> constantText(const Value& value) {
    const Tensor tensor = value.weight ? value.weight->loadIfSmall(maxEditedElements) : Tensor();
    if (!tensor || !isEditableType(tensor.dtype())) return std::nullopt;
    Strings items;
    if (isFloat(tensor.dtype()))
        for (const double real : tensor.reals()) items.push_back(textOf(real));
    else
        for (const std::int64_t integer : tensor.integers()) items.push_back(std::to_string(integer));
    return fmt::format("{}", fmt::join(items, ", "));
}

Model withConstant(const Model& model, ValueId constant, const std::string& text, NodeId onlyFor) {
    ModelDraft draft(model);
    const Value old = draft.value(constant);
    if (!constantText(old))
        throw Error("'{}' is not a constant of at most {} numbers whose data is in the file", old.name,
                    maxEditedElements);
    Tensor tensor;
    try {
        tensor = tensorTypedIn(text, *old.weight);
    } catch (const Error& error) {
        throw Error("{}: {}", old.name, error.what());
    }

    std::vector<NodeId> readers = draft.readersOf(constant);
    if (onlyFor && std::ranges::count(readers, onlyFor) == 0)
        throw Error("{} does not read '{}'", draft.node(onlyFor).label(), old.name);
    if (onlyFor && (readers.size() > 1 || std::ranges::count(draft.graph.outputs, constant) > 0)) {
        readers = {onlyFor};
        std::vector<ModelDraft::NewConstant> copies;
        for (int position = 0; position < draft.node(onlyFor).inputs.size(); ++position)
            if (draft.node(onlyFor).inputs[position] == constant) copies.push_back({onlyFor, position, tensor});
        draft.replaceConstants(copies);
    } else if (old.producer) {
        // A constant node holds its tensor in its one attribute, in whichever form, or else in `value`.
        std::vector<Attribute> attributes = draft.node(old.producer).source->attributes;
        if (attributes.size() > 1)
            std::erase_if(attributes, [](const Attribute& attribute) { return attribute.name != "value"; });
        if (attributes.size() != 1) throw Error("'{}' is changed through its node's attributes", old.name);
        return withAttribute(model, old.producer, attributes.front().name, tensor.count() == 0 ? "()" : text);
    } else {
        draft.value(constant).weight = Weight::holding(tensor);
        if (old.stored.shape) draft.value(constant).stored = Fact::of(tensor.dtype(), tensor.extents());
    }
    draft.changed(readers);
    for (const NodeId reader : readers) requireStillUnderstood(model.graph->node(reader), draft.node(reader));
    return draft.finish();
}

}  // namespace graphstep
