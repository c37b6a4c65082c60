#include "core/formats/pytorch/operator_call.h"

#include "core/formats/pytorch/aliases.h"

namespace graphstep::pytorch {
namespace {

/// Booleans, integers, floats and complex numbers, in that order.
int kindOfType(DType dtype) {
    return dtype == DType::Bool ? 0 : isInteger(dtype) ? 1 : isFloat(dtype) ? 2 : 3;
}

/// The narrowest type that holds both.
DType widerOf(DType a, DType b) {
    if (a == DType::Unknown || a == b) return b;
    if (kindOfType(a) != kindOfType(b)) return kindOfType(a) > kindOfType(b) ? a : b;
    if (byteSize(a) != byteSize(b)) return byteSize(a) > byteSize(b) ? a : b;
    return isFloat(a) ? DType::Float32 : DType::Int16;
}

Tensor tensorOfLiterals(const std::vector<ArgumentItem>& items) {
    Ints integers;
    Reals reals;
    for (const ArgumentItem& item : items)
        if (std::holds_alternative<double>(item.literal))
            reals.push_back(toReal(item.literal));
        else
            reals.push_back(static_cast<double>(integers.emplace_back(toInteger(item.literal))));
    return integers.size() == reals.size() ? Tensor::list(integers) : Tensor::list(reals);
}

}  // namespace

OperatorCall::OperatorCall(GraphBuilder& builder, Source source)
    : m_builder(builder), m_source(std::move(source)), m_schema(schemaOf(m_source.qualifiedType())) {}

void OperatorCall::describeStorage(const TensorMeta& operand, const TensorMeta& owner) {
    const std::string& type = m_source.type;
    if (type == "sym_is_contiguous") m_source.set("is_contiguous", operand.isContiguous());
    if ((type == "as_strided" || type == "as_strided_copy" || type == "sym_storage_offset") && operand.offset)
        m_source.set("own_offset", *operand.offset);
    const std::optional<Ints> order = owner.storageOrder();
    if ((type.starts_with("as_strided") || type == "sym_stride") && order &&
        (owner.offset == 0 || type == "sym_stride"))
        m_source.set("storage_order", *order);
}

DType OperatorCall::promotedType(const std::vector<ValueId>& outputs) const {
    const DType result = outputs.empty() || !outputs[0] ? DType::Unknown : m_builder.dtype(outputs[0]);
    if (!m_schema->computesInCommonType) return result;
    // Tensors decide, then tensors without axes, then numbers. A later class wins only with a higher kind of type.
    DType byClass[3] = {};
    for (const Argument& argument : m_arguments)
        for (const ArgumentItem& item : argument.items) {
            if (!m_schema->promotes(argument.name) || (!item.value && !isNumber(item.literal))) continue;
            const TensorMeta meta =
                item.value ? m_builder.meta(item.value) : TensorMeta::scalar(toTensor(item.literal).dtype());
            DType& common = byClass[meta.isNumber ? 2 : meta.fact.rank() == 0 ? 1 : 0];
            common = widerOf(common, meta.fact.dtype);
        }
    const bool hasTensor = byClass[0] != DType::Unknown || byClass[1] != DType::Unknown;
    if (hasTensor && byClass[2] == DType::Float64) byClass[2] = DType::Float32;
    DType common = DType::Unknown;
    for (const DType dtype : byClass)
        if (dtype != DType::Unknown && (common == DType::Unknown || kindOfType(dtype) > kindOfType(common)))
            common = dtype;
    return common;
}

ValueId OperatorCall::converted(const ArgumentItem& item, const std::string& port, DType dtype) {
    if (!item.value) {
        const Tensor literal = toTensor(item.literal);
        return m_builder.addConstant(fmt::format("{}.{}", m_name, port),
                                     dtype == DType::Unknown ? literal : literal.cast(dtype));
    }
    TensorMeta meta = m_builder.meta(item.value);
    if (dtype == DType::Unknown || meta.fact.dtype == DType::Unknown || std::exchange(meta.fact.dtype, dtype) == dtype)
        return item.value;
    return m_builder.imply("_to_copy", {item.value}, {{"dtype", dtype}},
                           fmt::format("{}_as_{}", item.name, nameOf(dtype)), std::move(meta),
                           "PyTorch converts this operand to the type in which the operator computes");
}

ValueId OperatorCall::sizeList(const Argument& argument) {
    const std::string name = fmt::format("{}.{}", m_name, argument.name);
    if (std::ranges::none_of(argument.items, [](const ArgumentItem& item) { return bool(item.value); }))
        return m_builder.addConstant(name, tensorOfLiterals(argument.items));
    std::vector<ValueId> sizes;
    for (const ArgumentItem& item : argument.items)
        sizes.push_back(converted(item, fmt::format("{}{}", argument.name, sizes.size()), DType::Int64));
    TensorMeta list;
    list.fact = Fact::of(DType::Int64, {std::ssize(sizes)});
    return m_builder.imply("size_list", std::move(sizes), {}, name, std::move(list),
                           "the argument holds computed sizes");
}

std::vector<ValueId> OperatorCall::inputsFor(const Argument& argument, const PortSpec& port, DType promoted) {
    const auto isSet = [](const ArgumentItem& item) { return item.value || item.literal.index() != 0; };
    const auto isText = [](const ArgumentItem& item) { return std::holds_alternative<std::string>(item.literal); };
    if (std::ranges::any_of(argument.items, isText)) return setAttribute(argument), std::vector<ValueId>();
    if (!argument.isList && !isSet(argument.items[0])) return {};
    const DType dtype = m_schema->promotes(port.name) ? promoted : DType::Unknown;
    if (port.arity != PortSpec::Arity::Group) {
        const bool isTensor =
            !argument.isList && argument.items[0].value && m_builder.meta(argument.items[0].value).fact.rank() > 0;
        const bool listsSizes = argument.isList || (m_schema->takesList(port.name) && !isTensor);
        if (m_schema->lengths.contains(port.name))
            m_source.set(m_schema->lengths.at(port.name), std::ssize(argument.items));
        return {listsSizes ? sizeList(argument) : converted(argument.items[0], port.name, dtype)};
    }
    const auto isEmptyList = [&](const ArgumentItem& item) {
        return item.value && m_builder.meta(item.value).fact.shape == Shape{0};
    };
    const bool skipsEmptyLists = m_schema == schemaOf("cat") && !std::ranges::all_of(argument.items, isEmptyList);
    std::vector<ValueId> members;
    Ints places;
    for (const ArgumentItem& item : argument.items) {
        // Whatever the others' rank, cat skips an empty list.
        if (!isSet(item) || (skipsEmptyLists && isEmptyList(item))) continue;
        members.push_back(converted(item, port.name, dtype));
        places.push_back(&item - argument.items.data());
    }
    // A None among indices leaves its axis whole.
    if (members.size() < argument.items.size() && !skipsEmptyLists) m_source.set("places", places);
    return members;
}

void OperatorCall::setAttribute(const Argument& argument) {
    const auto& items = argument.items;
    const auto all = [&](auto test) { return std::ranges::all_of(items, test, &ArgumentItem::literal); };
    if (std::ranges::any_of(items, [](const ArgumentItem& item) { return bool(item.value); })) return;
    if (!argument.isList) {
        if (items[0].literal.index() != 0) m_source.set(argument.name, items[0].literal);
    } else if (all(isNumber)) {
        const Tensor numbers = tensorOfLiterals(items);
        m_source.set(argument.name, isFloat(numbers.dtype()) ? AttributeValue(numbers.reals()) : numbers.integers());
    } else {
        Strings texts;
        for (const ArgumentItem& item : items) texts.push_back(textOf(item.literal));
        m_source.set(argument.name, std::move(texts));
    }
}

NodeId OperatorCall::finish(const std::string& name, std::vector<ValueId> outputs) {
    m_name = name;
    const std::vector<PortSpec> ports = m_schema ? m_schema->inputs.specs() : std::vector<PortSpec>();
    const DType promoted = m_schema ? promotedType(outputs) : DType::Unknown;
    std::vector<std::vector<ValueId>> byPort(ports.size());
    std::vector<ValueId> others;
    for (const Argument& argument : m_arguments) {
        const auto port = std::ranges::find(ports, m_schema ? m_schema->portOf(argument.name) : "", &PortSpec::name);
        if (port != ports.end()) {
            std::ranges::copy(inputsFor(argument, *port, promoted), std::back_inserter(byPort[port - ports.begin()]));
            continue;
        }
        setAttribute(argument);
        for (const ArgumentItem& item : argument.items)
            if (item.value) others.push_back(item.value);
        // No row reads this attribute, so the node is shown and not run.
        if (m_schema && !others.empty() && !m_source.find(argument.name) &&
            std::ranges::any_of(argument.items, [](const ArgumentItem& item) { return bool(item.value); }))
            m_source.set("computed " + argument.name, true);
    }
    Node node{.name = name, .outputs = std::move(outputs)};
    for (std::size_t index = 0; index < ports.size(); ++index) {
        if (ports[index].arity != PortSpec::Arity::Group) byPort[index].resize(1);
        std::ranges::copy(byPort[index], std::back_inserter(node.inputs));
    }
    std::ranges::copy(others, std::back_inserter(node.inputs));
    while (m_schema && !m_schema->inputs.group() && !node.inputs.empty() && !node.inputs.back()) node.inputs.pop_back();
    // The file leaves out a type that is PyTorch's default.
    if (m_schema && m_schema->statesResultType && !node.outputs.empty() && node.outputs[0])
        m_source.set("dtype", m_builder.dtype(node.outputs[0]));
    node.source = std::make_shared<const Source>(std::move(m_source));
    const bool lacksBatch = m_schema && m_schema->batchedRank > 0 && !node.inputs.empty() && node.inputs[0] &&
                            m_builder.meta(node.inputs[0]).fact.rank() == m_schema->batchedRank - 1;
    return lacksBatch ? addWithBatchAxis(std::move(node)) : m_builder.addNode(std::move(node));
}

NodeId OperatorCall::addWithBatchAxis(Node node) {
    const std::vector<Attribute> firstAxis{{"dim", std::int64_t{0}}};
    node.inputs[0] = m_builder.imply("unsqueeze", {node.inputs[0]}, firstAxis, m_name + "_input", {},
                                     "the operand has no batch axis");
    const std::vector<ValueId> results = node.outputs;
    for (ValueId& output : node.outputs)
        if (output) output = m_builder.addValue(m_builder.graph().value(output).name + "_batched", {});
    const std::vector<ValueId> batched = node.outputs;
    const NodeId id = m_builder.addNode(std::move(node));
    const auto squeeze =
        std::make_shared<const Source>(Source{.dialect = "pytorch", .type = "squeeze", .attributes = firstAxis});
    for (std::size_t index = 0; index < results.size(); ++index)
        if (results[index])
            m_builder.addNode({.name = m_name + "_unbatched",
                               .inputs = {batched[index]},
                               .outputs = {results[index]},
                               .source = squeeze});
    return id;
}

}  // namespace graphstep::pytorch
