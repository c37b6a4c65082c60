#include "passes/convert/node_converter.h"

#include "core/formats/binding/translate.h"
#include "core/formats/dialects.h"
#include "core/ir/input_default.h"
#include "core/ops/control/check.h"
#include "core/ops/generate/constant.h"
#include "core/ops/math/matmul.h"
#include "core/ops/nn/stateful_layers.h"
#include "core/ops/quantization/quantize_linear.h"
#include "core/ops/shape/identity.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/transpose.h"

namespace graphstep::converting {
namespace {

WeightPtr dequantizedLazily(const WeightPtr& weight, const QuantizationPtr& quantization) {
    Weight reals{DType::Float32, weight->extents, nullptr, weight->missing};
    if (weight->available())
        reals.loader = [weight, quantization] { return dequantizedValues(weight->load(), *quantization); };
    return std::make_shared<const Weight>(std::move(reals));
}

bool holdsOneScale(const QuantizationPtr& quantization) {
    return quantization && quantization->scale.count() == 1;
}

std::string remarkOnWeights(const Translation& parts, const std::vector<WeightPtr>& given) {
    constexpr std::int64_t fewestElements = 16;
    for (const ValueId id : parts.graph.values()) {
        const WeightPtr& made = parts.graph.value(id).weight;
        if (!made || made->extents.size() < 2 || elementCount(made->extents) < fewestElements) continue;
        for (const WeightPtr& old : given)
            if (old && old->extents.size() >= 2 && elementCount(old->extents) == elementCount(made->extents))
                return fmt::format("Its weights are rearranged once, from {} to {}.", extentsText(old->extents),
                                   extentsText(made->extents));
    }
    return {};
}

}  // namespace

ValueId copyOf(Patch& patch, const Rewriter& graph, const std::string& name, ValueId value) {
    if (spell(graph.operators(), makeOperator(Identity{}), {value}))
        return patch.add(name, makeOperator(Identity{}), {value});
    const auto rank = patch.fact(value).rank();
    if (!rank) throw Error("the rank of its result is not known");
    const auto extents = patch.fact(value).extents();
    return patch.add(name,
                     makeOperator(extents ? Reshape{Operand(*extents)}
                                          : Reshape{Operand(Ints(*rank, 0)), Reshape::Codes::ZeroCopies}),
                     {value});
}

NodeConverter::NodeConverter(simplifying::WorkingGraph& graph)
    : m_graph(graph), m_keepsScalesWithTensors(dialectNamed(graph.edits().operators().dialect)->quantizesValues) {
    if (m_keepsScalesWithTensors) annotateInputs();
}

void NodeConverter::annotateInputs() {
    for (const ValueId input : m_graph.now().inputs()) {
        if (!m_graph.now().has(input) || m_graph.value(input).quantization || byteSize(m_graph.fact(input).dtype) > 2)
            continue;
        ValueId reached = input;
        while (m_graph.op(m_graph.soleReader(reached)) && onlyPicksValues(*m_graph.op(m_graph.soleReader(reached))))
            reached = m_graph.output(m_graph.soleReader(reached));
        for (const Use& use : reached ? m_graph.edits().uses(reached) : std::vector<Use>()) {
            const Node& reader = m_graph.node(use.node);
            if (!reader.meaning.op || isInTarget(reader)) continue;
            Value annotated = m_graph.value(input);
            try {
                annotated.quantization = formOf(reader).input(use.input);
            } catch (const Error&) {
                continue;  // The reader is refused when its turn comes.
            }
            annotated.stored.dtype = m_graph.fact(input).dtype;
            if (holdsOneScale(annotated.quantization)) m_graph.edits().history().setValue(input, std::move(annotated));
        }
    }
}

bool NodeConverter::isInTarget(const Node& node) const {
    const OperatorSet& target = m_graph.edits().operators();
    const Source& source = *node.source;
    return source.dialect == target.dialect && source.domain.empty() && !source.wrapping &&
           (source.version == target.version || !traitsOf(target.dialect).hasOpsets) && node.meaning.op;
}

NodeConverter::Constant NodeConverter::constantAt(ValueId id) const {
    if (m_computed.contains(id)) return m_computed.at(id);
    return {id && !isInputDefault(m_graph.value(id)) ? m_graph.value(id).weight : nullptr};
}

RealForm NodeConverter::formOf(const Node& node) const {
    const Operator& op = *node.meaning.op;
    std::vector<WeightPtr> constants;
    for (const ValueId input : node.inputs) constants.push_back(constantAt(input).weight);
    const PortFacts ports = m_graph.edits().ports(node);
    if (std::optional<RealForm> form = realFormOf(op, ports, constants)) return std::move(*form);

    RealForm form{node.meaning.op, node.meaning.dataInputs};
    if (!m_keepsScalesWithTensors || !ports.hasInput(0) || !onlyPicksValues(op)) return form;
    // Such a target needs the scale on the result too, and gets its int8 kernel back once the node is converted.
    const QuantizationPtr scale = m_graph.value(node.inputs[form.dataInputs[0]]).quantization;
    std::vector<QuantizationPtr> inputs(node.inputs.size());
    for (const int position : form.dataInputs) {
        if (position < 0 || m_graph.fact(node.inputs[position]).dtype != ports.input(0).dtype) continue;
        if (!holdsOneScale(scale) || !sameQuantization(m_graph.value(node.inputs[position]).quantization, scale))
            return form;
        inputs[position] = scale;
    }
    form.inputs = std::move(inputs);
    for (int index = 0; index < ports.outputCount(); ++index)
        form.outputs.push_back(ports.output(index).dtype == ports.input(0).dtype ? scale : nullptr);
    return form;
}

NodeConverter::RealInputs NodeConverter::inputsOf(const Node& node, const RealForm& form) const {
    std::vector<std::optional<Fact>> inputs(node.inputs.size());
    std::vector<std::optional<Fact>> outputs(node.outputs.size());
    std::vector<WeightPtr> constants;
    std::vector<StoredQuantized> origins;
    for (std::size_t position = 0; position < inputs.size(); ++position) {
        const ValueId id = node.inputs[position];
        auto [weight, earlier] = constantAt(id);
        std::ranges::move(earlier, std::back_inserter(origins));
        const QuantizationPtr quantization = form.input(position);
        if (weight && quantization) {
            origins.push_back({weight->dtype, quantization, elementCount(weight->extents)});
            weight = dequantizedLazily(weight, quantization);
        }
        if (id)
            inputs[position] = weight         ? factOfWeight(*weight)
                               : quantization ? Fact{DType::Float32, m_graph.fact(id).shape}
                                              : m_graph.fact(id);
        constants.push_back(std::move(weight));
    }
    for (std::size_t index = 0; index < outputs.size(); ++index)
        if (const ValueId id = node.outputs[index])
            outputs[index] = form.output(index) ? Fact{DType::Float32, m_graph.fact(id).shape} : m_graph.fact(id);
    return {{std::move(inputs), form.dataInputs, std::move(outputs)}, std::move(constants), std::move(origins)};
}

void NodeConverter::prefer(RealForm& form, RealInputs& inputs) const {
    const PortFacts& ports = inputs.ports;
    const WeightPtr second = ports.hasInput(1) ? inputs.constants[form.dataInputs[1]] : nullptr;
    if (!second || !isFloat(ports.input(0).dtype)) return;
    if (form.op->equals(FamilyOperator(Elementwise{BinaryFunction::Pow})) && second->extents.empty() &&
        second->available() && second->load().reals() == Reals{2}) {
        form.op = makeOperator(Unary{UnaryFunction::Square});
        form.dataInputs.resize(1);
        inputs.ports = {ports.inputsByPosition(), form.dataInputs, {ports.output()}};
        return;
    }
    if (!form.op->equals(FamilyOperator(MatMul{})) || second->extents.size() != 2 || ports.input(0).rank() < 3) return;
    const OperatorPtr swap = makeOperator(Transpose{{1, 0}});
    const WeightPtr byUnit =
        foldedLazily(swap, withOutputsInferred(*swap, {{ports.input(1)}, {0}, {Fact()}}), {second});
    std::vector<std::optional<Fact>> facts = ports.inputsByPosition();
    facts[form.dataInputs[1]] = factOfWeight(*byUnit);
    PortFacts swapped(facts, form.dataInputs, {ports.output()});
    if (!spell(m_graph.edits().operators(), makeOperator(Dense{}), std::vector(facts.size(), ValueId(0)), swapped))
        return;
    form.op = makeOperator(Dense{});
    inputs.ports = std::move(swapped);
    inputs.constants[form.dataInputs[1]] = byUnit;
}

void NodeConverter::convert(NodeId id) {
    Node node = m_graph.node(id);
    if (isInTarget(node)) return;
    // Such as the indices of a max pooling, which an exporter leaves in place.
    if (node.meaning.op && (node.meaning.op->category() == Category::Pooling ||
                            node.meaning.op->category() == Category::Normalization || node.meaning.op->as<Dropout>()))
        while (node.outputs.size() > 1 && !m_graph.isRead(node.outputs.back())) node.outputs.pop_back();
    if (node.meaning.status != Meaning::Status::Whole) throw Error("{}", node.meaning.problem);
    if (node.meaning.op->as<VariableHandle>())
        throw Error("it names a variable, which keeps its value from one call to the next");
    RealForm form = formOf(node);
    RealInputs inputs = inputsOf(node, form);
    const ValueId first = m_graph.output(id);
    WeightPtr folded = constantOf(node.meaning);
    if (!folded && !form.output(0) && !form.activation)
        folded = form.op ? foldedLazily(form.op, inputs.ports, inputs.constants) : inputs.constants[form.dataInputs[0]];
    if (folded && first) {
        m_computed[first] = {folded, inputs.origins};
        return;
    }

    Patch patch(m_graph.edits());
    auto step = std::make_shared<Conversion>();
    if (node.outputs.empty()) {
        if (node.meaning.op->as<Check>()) step->differences = {"an assertion of the original fails"};
        if (!node.meaning.op->as<Check>() && !node.inputs.empty()) throw Error("it changes state, and gives no result");
        return commit(patch, id, {}, std::move(step));
    }
    const std::vector<WeightPtr> givenConstants = inputs.constants;
    if (form.op) prefer(form, inputs);
    const std::string name = m_graph.nameOf(id);
    Quantizer quantizer(patch, m_graph.edits(), name);
    const auto realInput = [&](std::size_t position) {
        const ValueId input = node.inputs[position];
        if (inputs.constants[position] &&
            (m_computed.contains(input) || inputs.constants[position] != m_graph.value(input).weight))
            return quantizer.constant(m_graph.value(input).name, inputs.constants[position], inputs.origins);
        return form.input(position) ? quantizer.dequantize(input, form.input(position)) : input;
    };
    std::vector<ValueId> results;
    if (form.op) {
        const Translation parts = translate(form.op, inputs.ports, inputs.constants, m_graph.edits().operators());
        results = patch.add(name, parts.graph, [&](ValueId part) {
            const WeightPtr& weight = parts.graph.value(part).weight;
            return weight ? quantizer.constant(name + "_constant", weight, inputs.origins) : realInput(part.index());
        });
        if (inputs.constants != givenConstants) step->remarks.emplace_back("Its weights are transposed once.");
        step->differences.insert(parts.differences.begin(), parts.differences.end());
        if (std::string remark = remarkOnWeights(parts, inputs.constants); !remark.empty())
            step->remarks.push_back(std::move(remark));
    } else {
        results = {realInput(form.dataInputs[0])};
    }
    if (const auto& activation = form.activation)
        results[0] =
            patch.add(name + "_activation",
                      makeOperator(Unary{activation->function, activation->alpha, activation->beta}), {results[0]});
    for (std::size_t index = 0; index < results.size(); ++index)
        if (const ValueId old = node.outputs[index]; old && form.output(index))
            results[index] = quantizer.quantize(results[index], form.output(index), m_graph.fact(old).dtype, old);
    commit(patch, id, std::move(results), std::move(step));
}

void NodeConverter::storeIfStillRead(NodeId id) {
    if (!m_graph.now().has(id) || !m_computed.contains(m_graph.output(id))) return;
    const ValueId output = m_graph.output(id);
    const auto isLeft = [&](const Use& use) { return !isInTarget(m_graph.node(use.node)); };
    if (std::ranges::any_of(m_graph.edits().uses(output), isLeft)) return;
    Patch patch(m_graph.edits());
    std::vector<ValueId> results;
    Constant constant = m_computed.at(output);
    // XNNPACK dequantizes a constant for its own use, and leaves an output that is one unwritten.
    if (m_keepsScalesWithTensors && m_graph.edits().isOutput(output)) constant.origins.clear();
    if (m_graph.isRead(output))
        results = {Quantizer(patch, m_graph.edits(), m_graph.nameOf(id))
                       .constant(m_graph.value(output).name, constant.weight, constant.origins)};
    auto step = std::make_shared<Conversion>();
    step->remarks = {"It depends on constants alone."};
    commit(patch, id, std::move(results), std::move(step));
}

void NodeConverter::commit(Patch& patch, NodeId id, std::vector<ValueId> results, std::shared_ptr<Conversion> step) {
    const Node& node = m_graph.node(id);
    step->name = m_graph.nameOf(id);
    step->type = node.source->type;
    for (std::size_t index = 0; index < results.size(); ++index) {
        const ValueId old = node.outputs[index];
        if (!old) continue;
        ValueId& result = results[index];
        const bool isItsOwn =
            patch.isNew(result) && patch.value(result).producer && std::ranges::count(results, result) == 1;
        if (!isItsOwn && m_graph.edits().isOutput(old)) result = copyOf(patch, m_graph.edits(), step->name, result);
        patch.replace(old, result);
    }
    patch.erase(id);
    patch.eraseOrphans(
        [&](NodeId other) { return m_computed.contains(m_graph.output(other)) || m_graph.isRemovable(other); });
    step->parts = patch.addedTypes();
    patch.commit(id, std::move(step));
}

}  // namespace graphstep::converting
