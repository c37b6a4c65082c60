#include "core/formats/pytorch/graph_reader.h"

#include "core/base/limits.h"
#include "core/formats/pytorch/node_notes.h"
#include "core/formats/pytorch/operator_call.h"

#include <set>

namespace graphstep::pytorch {
namespace {

/// "torch.ops.aten.add.Tensor" is the type add, and "_operator.mul" the type operator.mul.
Source sourceOfTarget(std::string_view target) {
    constexpr std::string_view operators = "torch.ops.";
    Source source{.dialect = "pytorch"};
    if (!target.starts_with(operators)) {
        source.type = target.substr(target.starts_with('_') ? 1 : 0);
        return source;
    }
    const std::string_view name = target.substr(operators.size());
    const std::string_view space = name.substr(0, name.find('.'));
    const std::string_view rest = name.substr(std::min(space.size() + 1, name.size()));
    source.type = rest.substr(0, rest.find('.'));
    if (space != "aten" && space != "higher_order") source.domain = space;
    return source;
}

/// The names in the file of the tensors and numbers that arguments refer to, with "" for a None.
Strings namesIn(const std::vector<Json>& arguments) {
    Strings names;
    for (const Json& argument : arguments)
        for (const ArgumentItem& item : itemsOf(argument)) names.push_back(item.name);
    return names;
}

/// Restores a count of nesting when it goes out of scope.
struct Deeper {
    explicit Deeper(ReadingLimits& owner) : limits(owner) {
        requireAtMost(++limits.depth, "levels of nested graphs", maxNesting);
    }
    ~Deeper() { --limits.depth; }
    ReadingLimits& limits;
};

}  // namespace

GraphReader::GraphReader(const Json& graph, ReadingLimits& limits) : m_limits(limits), m_scope{&graph} {
    requireAtMost(graph["nodes"].items().size(), "nodes", maxNodes);
    for (const Json& tensor : graph.membersAt("tensor_values")) m_builder.reserveName(tensor.key());
}

TensorMeta GraphReader::metaOf(const std::string& name) const {
    if (const Json* meta = (*m_scope.graph)["tensor_values"].find(name)) return TensorMeta(*meta);
    for (const auto& [table, dtype] : {std::pair("sym_int_values", DType::Int64),
                                       {"sym_bool_values", DType::Bool},
                                       {"sym_float_values", DType::Float64}})
        if (const Json* numbers = m_scope.graph->find(table); numbers && numbers->find(name))
            return TensorMeta::scalar(dtype);
    return {};
}

TensorId GraphReader::tensorNamed(const std::string& name) {
    // InferShape reports a name that nothing defines.
    if (!m_scope.tensors.contains(name)) define(name, m_aliases.add(m_builder.addValue(name, metaOf(name))));
    return m_scope.tensors.at(name);
}

void GraphReader::addInput(const Json& argument) {
    for (const ArgumentItem& item : itemsOf(argument)) {
        if (item.name.empty()) continue;
        const ValueId id = m_builder.addValue(item.name, metaOf(item.name), Value::Kind::Input);
        m_builder.graph().inputs.push_back(id);
        define(item.name, m_aliases.add(id));
    }
}

void GraphReader::addWeight(const std::string& name, WeightPtr weight, Metadata notes) {
    const ValueId id = m_builder.addValue(name, metaOf(name), Value::Kind::Weight);
    m_builder.graph().value(id).weight = std::move(weight);
    m_builder.graph().value(id).source =
        std::make_shared<const Source>(Source{.dialect = "pytorch", .metadata = std::move(notes)});
    define(name, m_aliases.add(id));
}

void GraphReader::addRanges(const Json& constraints) {
    std::map<std::string, std::pair<ValueId, std::int64_t>> places;
    for (const ValueId input : m_builder.graph().inputs)
        for (std::int64_t axis = 0; const Dim& size : m_builder.meta(input).fact.shape.value_or(Shape())) {
            std::string text = size.text();
            std::erase(text, ' ');
            places.try_emplace(text, input, axis++);
        }
    for (const Json& range : constraints.members()) {
        std::string key = range.key();
        std::erase(key, ' ');
        Source check{.dialect = "pytorch", .type = "sym_constrain_range"};
        // Export takes every open size for at least 2, and the program then accepts 0 and 1 too.
        if (range["min_val"].is(Json::Kind::Integer) && range["min_val"].integer() > 2)
            check.set("min", range["min_val"].integer());
        if (range["max_val"].is(Json::Kind::Integer)) check.set("max", range["max_val"].integer());
        if (!places.contains(key) || check.attributes.empty()) continue;
        const auto [input, axis] = places.at(key);
        const std::string name = fmt::format("{}_size{}", m_builder.graph().value(input).name, axis);
        m_builder.setContext({"input ranges"}, {});
        const ValueId size =
            m_builder.imply("sym_size", {input}, {{"dim", axis}}, name, TensorMeta::scalar(DType::Int64),
                            "the program was exported for a range of this size");
        m_builder.addNode(
            {.name = name + "_range", .inputs = {size}, .source = std::make_shared<const Source>(std::move(check))});
    }
}

void GraphReader::addOutput(const Json& argument) {
    Graph& graph = m_builder.graph();
    for (const ArgumentItem& item : itemsOf(argument)) {
        if (item.literal.index() != 0 && !std::holds_alternative<std::string>(item.literal))
            graph.outputs.push_back(m_builder.addConstant("output", toTensor(item.literal)));
        if (item.name.empty()) continue;
        const ValueId value = m_aliases.read(tensorNamed(item.name));
        graph.outputs.push_back(value);
        // After a write through a view, the name still belongs to the value from before.
        const ValueId earlier = graph.value(value).name == item.name ? ValueId() : graph.findValue(item.name);
        if (!earlier || !graph.value(earlier).producer || std::ranges::count(graph.outputs, earlier) > 0 ||
            std::ranges::count(graph.outputs, value) > 1)
            continue;
        m_builder.rename(earlier, item.name + "_before");
        m_builder.rename(value, item.name);
    }
}

void GraphReader::readNodes() {
    for (const Json& node : (*m_scope.graph)["nodes"].items()) {
        m_limits.progress.checkpoint();
        node.blamed([&] { readNode(node); });
    }
}

void GraphReader::readNode(const Json& node) {
    const std::string& target = node["target"].text();
    Source source = sourceOfTarget(target);
    // It restates a type that inference checks anyway.
    if (source.type == "_assert_tensor_metadata") return;
    const NodeNotes notes(node);
    m_builder.setContext(notes.scope, notes.metadata);
    source.metadata = notes.metadata;
    source.metadata.emplace_back("target", target);
    requireAtMost(node["inputs"].items().size(), "arguments of one node", maxPorts);
    if (!target.starts_with("torch.ops.higher_order.")) return readOperator(node, std::move(source));
    if (!readWrapped(node, source.type)) readControlFlow(node, std::move(source));
}

Argument GraphReader::argumentOf(const std::string& name, const Json& argument) {
    Argument result{name, isList(argument), itemsOf(argument)};
    for (ArgumentItem& item : result.items)
        if (!item.name.empty()) item.value = m_aliases.read(tensorNamed(item.name));
    return result;
}

std::vector<ValueId> GraphReader::addResults(const Json& node, const PortList* ports) {
    const Strings names = namesIn(node["outputs"].items());
    requireAtMost(names.size(), "outputs", maxPorts);
    std::vector<ValueId> results;
    for (const std::string& name : names) {
        const PortSpec* port =
            ports ? ports->at(static_cast<int>(results.size()), static_cast<int>(names.size())) : nullptr;
        const bool isSpare = port && port->arity == PortSpec::Arity::Optional && name.find("_unused_") != name.npos;
        results.push_back(name.empty() || isSpare ? ValueId() : m_builder.addValue(name, metaOf(name)));
    }
    while (!results.empty() && !results.back()) results.pop_back();
    return results;
}

void GraphReader::readOperator(const Json& node, Source source) {
    const bool isInPlace = source.domain.empty() && writesInPlace(source.type);
    const bool readsStorage = source.type == "as_strided" || source.type == "as_strided_copy";
    OperatorCall call(m_builder, std::move(source));
    TensorId first;
    TensorId written;
    for (const Json& input : node["inputs"].items()) {
        Argument argument = argumentOf(input["name"].text(), input["arg"]);
        const bool isTensor = !argument.isList && argument.items.size() == 1 && argument.items[0].value;
        const TensorId tensor = isTensor ? tensorNamed(argument.items[0].name) : TensorId();
        if (argument.name == "out" && isTensor) {
            written = tensor;
            continue;
        }
        if (&input == node["inputs"].items().data() && isTensor) {
            first = readsStorage ? m_aliases.root(tensor) : tensor;
            call.describeStorage(m_aliases.meta(tensor), m_aliases.meta(first));
            argument.items[0].value = m_aliases.read(first);
        }
        call.add(std::move(argument));
    }
    const Strings names = namesIn(node["outputs"].items());
    const std::vector<ValueId> results = addResults(node, call.outputPorts());
    const NodeId id = call.finish(node.textAt("name", names.empty() ? "" : names.front()), results);
    if (isInPlace) written = first;
    for (int index = 0; index < results.size(); ++index) {
        if (!results[index]) continue;
        const bool overwrites = written && index == 0;
        if (overwrites) m_aliases.write(written, results[0]);
        const bool isDirect = m_builder.graph().value(results[index]).producer == id;
        define(names[index], overwrites ? written
                             : isDirect ? m_aliases.addResult(id, index, first)
                                        : m_aliases.add(results[index]));
    }
}

bool GraphReader::readWrapped(const Json& node, std::string_view type) {
    const std::vector<Json>& inputs = node["inputs"].items();
    const auto body = std::ranges::find_if(inputs, [](const Json& input) { return input["arg"].find("as_graph"); });
    constexpr std::size_t enabledAt = 2;
    // Autocast that is on converts operands inside the operators, which the file does not show.
    const bool isPlain = type == "wrap_with_set_grad_enabled" ||
                         (type == "wrap_with_autocast" && inputs.size() > enabledAt &&
                          itemsOf(inputs[enabledAt]["arg"]).at(0).literal == AttributeValue(false));
    if (!isPlain || body == inputs.end()) return false;
    const Deeper deeper(m_limits);
    const Json& graph = (*body)["arg"]["as_graph"]["graph"];
    const Strings parameters = namesIn(graph["inputs"].items());
    Scope inner{&graph};
    for (auto input = body + 1; input != inputs.end(); ++input)
        for (const ArgumentItem& item : itemsOf((*input)["arg"]))
            if (const std::size_t place = input - body - 1; place < parameters.size() && !item.name.empty())
                inner.tensors[parameters[place]] = tensorNamed(item.name);
    std::swap(m_scope, inner);
    readNodes();
    std::vector<TensorId> results;
    for (const std::string& name : namesIn(graph["outputs"].items()))
        results.push_back(name.empty() ? TensorId() : tensorNamed(name));
    std::swap(m_scope, inner);
    const Strings names = namesIn(node["outputs"].items());
    for (std::size_t index = 0; index < std::min(names.size(), results.size()); ++index) {
        if (!results[index] || names[index].empty()) continue;
        define(names[index], results[index]);
        if (const ValueId value = m_aliases.read(results[index]); m_builder.graph().value(value).producer)
            m_builder.rename(value, names[index]);
    }
    return true;
}

Region GraphReader::readSubgraph(const Json& argument, const std::vector<ValueId>& captured, std::size_t passedOn) {
    const Deeper deeper(m_limits);
    const Json& json = argument["as_graph"]["graph"];
    GraphReader inner(json, m_limits);
    Graph& graph = inner.m_builder.graph();
    graph.name = argument["as_graph"].textAt("name");
    for (const Json& input : json["inputs"].items()) {
        // A number that the caller passes has a place among the inputs, and no name.
        if (namesIn({input}) == Strings{""})
            graph.inputs.push_back(inner.m_builder.addValue("number", {}, Value::Kind::Input));
        inner.addInput(input);
    }
    if (graph.inputs.size() < std::max(captured.size(), passedOn))
        throw Error("its subgraph '{}' takes fewer inputs than it is given", graph.name);
    Region region;
    graph.captures.assign(graph.inputs.end() - std::ssize(captured), graph.inputs.end());
    graph.inputs.resize(graph.inputs.size() - captured.size());
    for (const ValueId id : graph.captures) {
        graph.value(id).kind = Value::Kind::Captured;
        graph.value(id).weight = m_builder.graph().value(captured[region.captures.size()]).weight;
        region.captures.push_back(static_cast<int>(region.captures.size()));
    }
    // The subgraph gets the outer sizes, which a cut or a chosen shape may change.
    for (const auto* ids : {&graph.inputs, &graph.captures})
        for (const ValueId id : *ids) graph.value(id).stored.shape.reset();
    inner.readNodes();
    for (const Json& output : json["outputs"].items()) inner.addOutput(output);
    graph.outputs.insert(graph.outputs.end(), graph.inputs.end() - static_cast<std::ptrdiff_t>(passedOn),
                         graph.inputs.end());
    region.graph = std::make_shared<const Graph>(inner.finish());
    return region;
}

void GraphReader::readControlFlow(const Json& node, Source source) {
    const Strings names = namesIn(node["outputs"].items());
    Node made{.name = node.textAt("name", source.type), .outputs = addResults(node, nullptr)};
    std::vector<const Json*> bodies;
    std::vector<std::vector<ValueId>> lists;
    for (const Json& input : node["inputs"].items()) {
        if (input["arg"].find("as_graph")) {
            bodies.push_back(&input["arg"]);
            continue;
        }
        std::vector<ValueId>& values = lists.emplace_back();
        for (const ArgumentItem& item : argumentOf({}, input["arg"]).items)
            if (item.value || isNumber(item.literal))
                values.push_back(item.value ? item.value
                                            : m_builder.addConstant(made.name + ".operand", toTensor(item.literal)));
        made.inputs.insert(made.inputs.end(), values.begin(), values.end());
    }
    const auto is = [&](std::string_view type, std::size_t bodyCount, std::size_t listCount) {
        return source.type == type && bodies.size() == bodyCount && lists.size() == listCount;
    };
    if (is("cond", 2, 2)) {
        source.set("true_fn", readSubgraph(*bodies[0], lists[1]));
        source.set("false_fn", readSubgraph(*bodies[1], lists[1]));
        made.captureCount = static_cast<int>(lists[1].size());
    } else if (is("while_loop", 2, 2)) {
        source.set("cond_fn", readSubgraph(*bodies[0], {}));
        source.set("body_fn", readSubgraph(*bodies[1], {}, lists[1].size()));
        for (const ValueId passed : lists[1])
            made.outputs.push_back(
                m_builder.addValue(m_builder.graph().value(passed).name + "_after", m_builder.meta(passed)));
    } else if (is("scan", 1, 3) || is("map_impl", 1, 2)) {
        source.set("body", readSubgraph(*bodies[0], lists.back()));
        source.set("scanned_inputs", static_cast<std::int64_t>(lists[lists.size() - 2].size()));
        made.captureCount = static_cast<int>(lists.back().size());
    } else {
        source.domain = "higher_order";
        for (const Json* body : bodies) source.set((*body)["as_graph"].textAt("name"), readSubgraph(*body, {}));
    }
    for (std::size_t index = 0; index < std::min(names.size(), made.outputs.size()); ++index)
        if (made.outputs[index]) define(names[index], m_aliases.add(made.outputs[index]));
    made.source = std::make_shared<const Source>(std::move(source));
    m_builder.addNode(std::move(made));
}

}  // namespace graphstep::pytorch
