#include "core/formats/rules.h"

#include "core/formats/binding/binding.h"
#include "core/formats/dialects.h"
#include "core/formats/graph_json/spelling.h"
#include "core/ops/shape_rule.h"

namespace graphstep {
namespace {

using graph_json::Json;

PortList readRulePorts(const Json& place, const Strings& spellings) {
    std::vector<PortSpec> specs;
    for (const std::string& spelling : spellings) {
        const PortSpec spec(spelling);
        if (spec.name.empty() || std::ranges::count(specs, spec.name, &PortSpec::name) > 0)
            throw place.error(fmt::format("expected a name of its own for each port, not '{}'", spelling));
        specs.push_back(spec);
    }
    return place.blamed([&] { return PortList(specs); });
}

ShapeRule::Output readRuleOutput(const Json& json, const ShapeRule& rule) {
    json.allowOnly("dtype, shape, position");
    const auto isInput = [&](const Json& name) { return rule.ports.inputs.position(name.text(), 0) >= 0; };
    ShapeRule::Output output;
    if (const Json* dtype = json.find("dtype")) {
        if (isInput(*dtype))
            output.typeOf = dtype->text();
        else if (const auto named = dtypeNamed(dtype->text()))
            output.dtype = *named;
        else
            throw dtype->expected("an input's name or an element type such as float32");
    }
    const Json* shape = json.find("shape");
    if (!shape || shape->is(Json::Kind::Null)) return output;
    if (shape->is(Json::Kind::Text)) {
        if (!isInput(*shape)) throw shape->expected("a list of sizes or an input's name");
        output.shapeOf = shape->text();
        return output;
    }
    if (shape->items().size() > maxRank) throw shape->error(fmt::format("a shape has at most {} axes", maxRank));
    output.sizes.emplace();
    for (const Json& size : shape->items()) {
        output.sizes->push_back(size.is(Json::Kind::Text)   ? size.text()
                                : size.is(Json::Kind::Null) ? ""
                                                            : std::to_string(size.integer()));
        if (!size.is(Json::Kind::Null)) size.blamed([&] { rule.check(output.sizes->back()); });
    }
    return output;
}

void readRuleLayouts(const Json& json, ShapeRule& rule) {
    for (const Json& entry : json.membersAt("layouts")) {
        const int output = rule.ports.outputs.position(entry.key(), static_cast<int>(rule.outputs.size()));
        if (output < 0 && rule.ports.inputs.position(entry.key(), 0) < 0)
            throw entry.error(fmt::format("{} has no port '{}'", json.key(), entry.key()));
        const Layout& layout = rule.layouts[entry.key()] = graph_json::readLayout(entry);
        if (const auto* sizes = output < 0 ? nullptr : &rule.outputs[output].sizes;
            sizes && *sizes && (*sizes)->size() != layout.rank())
            throw entry.expected(fmt::format("a layout of {} axes", (*sizes)->size()));
    }
}

void bindRule(Dialect& rules, const Json& json) {
    json.allowOnly("inputs, attrs, outputs, layouts");
    auto rule = std::make_shared<ShapeRule>();
    Strings inputs;
    Strings outputs;
    for (const Json& port : json.itemsAt("inputs")) inputs.push_back(port.text());
    const auto outputEntries = graph_json::inOrderOfPosition(json["outputs"].members());
    for (const Json& port : outputEntries) outputs.push_back(port.key());
    if (outputs.empty()) throw json["outputs"].error("expected at least one output");
    rule->ports = {readRulePorts(json, inputs), readRulePorts(json["outputs"], outputs)};
    for (const Json& attribute : json.membersAt("attrs")) {
        if (rule->ports.inputs.position(attribute.key(), 0) >= 0)
            throw attribute.error(fmt::format("'{}' names both an input and an attribute", attribute.key()));
        rule->defaults[attribute.key()] = graph_json::readPlainValue(attribute, false);
    }
    for (const Json& output : outputEntries) rule->outputs.push_back(readRuleOutput(output, *rule));
    readRuleLayouts(json, *rule);

    Binding& binding = rules.addBinding(json.key());
    *binding.signature = rule->ports;
    Row<RuledOperator>(binding, {rule}).readOnly().custom([](NodeReader& reader, RuledOperator& op) {
        // Such a node is never run, so an attribute that the rule does not name cannot matter.
        for (const Attribute& each : reader.node().source->attributes) reader.attribute(each.name);
        for (const auto& [name, fallback] : op.rule->defaults)
            op.attributes[name] = detail::spellingAt(
                reader, fallback.index() == 0 ? attribute(name) : attribute(name).orDefault(fallback));
    });
}

GraphPtr reboundGraph(const GraphPtr& original, const Dialect* rules, std::map<const Graph*, GraphPtr>& done) {
    GraphPtr& result = done[original.get()];
    if (result) return result;
    Graph graph = *original;
    for (const NodeId id : graph.nodes()) {
        if (graph.node(id).source->regions().empty()) continue;
        Source source = *graph.node(id).source;
        if (source.body) source.body->graph = reboundGraph(source.body->graph, rules, done);
        for (Attribute& attribute : source.attributes)
            if (auto* region = std::get_if<Region>(&attribute.value))
                region->graph = reboundGraph(region->graph, rules, done);
        graph.node(id).source = std::make_shared<const Source>(std::move(source));
    }
    bindGraph(graph, rules);
    return result = std::make_shared<const Graph>(std::move(graph));
}

}  // namespace

void addRules(Model& model, std::string_view text) {
    const Json added = Json::parse(text)["operators"];
    auto rules = std::make_shared<Dialect>("rules");
    for (const Json& rule : added.members()) bindRule(*rules, rule);
    if (model.rules)
        for (const auto& earlier : model.rules->bindings())
            if (!added.find(earlier->type)) rules->addBinding(earlier->type) = *earlier;

    Json all(Json::Kind::Object);
    const Json before = model.rulesText.empty() ? all : Json::parse(model.rulesText);
    for (const Json& rule : before.membersAt("operators"))
        if (!added.find(rule.key())) all.add(rule);
    for (const Json& rule : added.members()) all.add(rule);
    model.rulesText = Json(Json::Kind::Object).add("operators", std::move(all)).dump() + "\n";
    model.rules = std::move(rules);
}

Model withRules(Model model, std::string_view text) {
    addRules(model, text);
    std::map<const Graph*, GraphPtr> done;
    const bool asLoaded = model.graph == model.loadedGraph;
    model.graph = reboundGraph(model.graph, model.rules.get(), done);
    if (asLoaded) model.loadedGraph = model.graph;
    return model;
}

}  // namespace graphstep
