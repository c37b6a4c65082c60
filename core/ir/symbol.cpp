#include "core/ir/symbol.h"

#include "core/ir/error.h"
#include "core/ir/node_builder.h"
#include "core/ir/symbol_node.h"

#include <fmt/format.h>

#include <unordered_map>
#include <unordered_set>

namespace graphstep {
namespace {

std::string entryName(const Symbol::Entry& entry) {
    const SymbolNode& maker = *entry.node;
    if (const std::string& own = maker.outputs[entry.index].value.name; !own.empty()) return own;
    if (maker.isVariable()) return maker.node.name;
    const auto count = static_cast<int>(maker.outputs.size());
    const auto& signature = maker.node.meaning.signature;
    const PortSpec* declared = signature ? signature->outputs.at(entry.index, count) : nullptr;
    std::string port = declared ? declared->name : "output";
    if ((!declared || declared->arity == PortSpec::Arity::Group) && count > 1) port += std::to_string(entry.index);
    return maker.node.name.empty() ? port : maker.node.name + "_" + port;
}

std::vector<std::pair<std::string, std::string>> attributeTexts(const SymbolNode& node) {
    std::vector<std::pair<std::string, std::string>> texts;
    if (const Source* source = node.source())
        for (const Attribute& attribute : source->attributes)
            texts.emplace_back(attribute.name, textOf(attribute.value));
    return texts;
}

std::string nodeLine(const SymbolNode& node) {
    Strings words;
    const Node plain = node.asNode();
    for (int position = 0; position < node.inputs.size(); ++position)
        if (node.inputs[position].node)
            words.push_back(fmt::format("{}={}", plain.inputName(position), entryName(node.inputs[position])));
    std::string line = node.isVariable()
                           ? "variable " + node.node.name
                           : fmt::format("{}{}{}({})", node.node.name, node.node.name.empty() ? "" : " = ",
                                         node.node.source->qualifiedType(), fmt::join(words, ", "));
    words.clear();
    for (const auto& [key, text] : attributeTexts(node)) words.push_back(fmt::format("{}={}", key, text));
    if (!words.empty()) line += fmt::format(" {{{}}}", fmt::join(words, ", "));
    words.clear();
    for (const SymbolNodePtr& awaited : node.controlInputs) words.push_back(awaited->node.name);
    if (!words.empty()) line += fmt::format(" after {}", fmt::join(words, ", "));
    words.clear();
    for (const SymbolNode::Output& output : node.outputs)
        if (!output.value.name.empty()) words.push_back(output.value.name);
    if (!words.empty()) line += fmt::format(" -> {}", fmt::join(words, ", "));
    return line;
}

}  // namespace

Symbol Symbol::variable(std::string name, Fact declared) {
    auto made = std::make_shared<SymbolNode>();
    made->node.name = std::move(name);
    made->outputs.push_back({{.kind = Value::Kind::Input, .stored = std::move(declared)}});
    return Symbol().over({{std::move(made)}});
}

Symbol Symbol::constant(std::string name, const Tensor& tensor) {
    Symbol result = variable(std::move(name));
    result.m_outputs.front().node->outputs.front().value = {.kind = Value::Kind::Weight,
                                                            .weight = Weight::holding(tensor)};
    return result;
}

Symbol Symbol::functor(std::string_view op, const Attributes& attributes, Rules rules, std::optional<int> outputCount) {
    Source source = sourceFor(op);
    std::string name;
    for (const auto& [key, value] : attributes) {
        if (key == "name")
            name = textOf(value);
        else
            source.set(key, value);
    }
    Symbol result = functor(std::move(source), std::move(rules), outputCount);
    result.m_outputs.front().node->node.name = std::move(name);
    return result;
}

Symbol Symbol::functor(Source source, Rules rules, std::optional<int> outputCount) {
    const auto made = std::make_shared<SymbolNode>();
    made->kind = SymbolNode::Kind::Functor;
    made->node.source = std::make_shared<const Source>(inDialectForm(std::move(source)));
    made->rules = std::move(rules);
    made->bind();
    if (!made->node.meaning.signature) throw Error("{}", made->node.meaning.problem);
    const int count = outputCount.value_or(usualOutputCount(*made->node.meaning.signature, *made->node.source));
    if (count < 1) throw Error("{} cannot have {} outputs", made->node.source->type, count);
    made->outputs.resize(count);
    Symbol result;
    for (int index = 0; index < count; ++index)
        if (index == 0 || made->shows(index)) result.m_outputs.push_back({made, index});
    return result;
}

Symbol Symbol::group(const std::vector<Symbol>& symbols) {
    Symbol result;
    for (const Symbol& symbol : symbols) {
        std::ranges::copy(symbol.m_outputs, std::back_inserter(result.m_outputs));
        if (!result.m_frame) result.m_frame = symbol.m_frame;
    }
    return result;
}

Symbol Symbol::over(std::vector<Entry> entries) const {
    Symbol result;
    result.m_outputs = std::move(entries);
    result.m_frame = m_frame;
    return result;
}

std::vector<SymbolNodePtr> Symbol::reachable(bool withUnused) const {
    std::vector<SymbolNodePtr> roots = withUnused ? m_members : std::vector<SymbolNodePtr>();
    for (const Entry& entry : m_outputs) roots.push_back(entry.node);
    return depthFirst(roots);
}

std::vector<Symbol> Symbol::outputs() const {
    std::vector<Symbol> result;
    result.reserve(m_outputs.size());
    for (const Entry& entry : m_outputs) result.push_back(over({entry}));
    return result;
}

Symbol Symbol::operator[](std::size_t index) const {
    if (index >= m_outputs.size())
        throw Error("there is no output {} in a symbol that has {}", index, m_outputs.size());
    return over({m_outputs[index]});
}

Symbol Symbol::deepCopy() const {
    std::unordered_map<const SymbolNode*, SymbolNodePtr> copies{{nullptr, nullptr}};
    const std::vector<SymbolNodePtr> originals = reachable(true);
    for (const SymbolNodePtr& original : originals) copies[original.get()] = std::make_shared<SymbolNode>(*original);
    for (const SymbolNodePtr& original : originals) {
        SymbolNode& copy = *copies[original.get()];
        for (Entry& input : copy.inputs) input.node = copies[input.node.get()];
        for (SymbolNodePtr& awaited : copy.controlInputs) awaited = copies[awaited.get()];
        copy.feedback = copies[copy.feedback.lock().get()];
    }
    Symbol result = *this;
    for (Entry& entry : result.m_outputs) entry.node = copies[entry.node.get()];
    for (SymbolNodePtr& member : result.m_members) member = copies[member.get()];
    return result;
}

std::string Symbol::text() const {
    std::string result = fmt::format("outputs: {}\n", fmt::join(outputNames(), ", "));
    for (const SymbolNodePtr& node : reachable())
        if (node->kind != SymbolNode::Kind::Feedback) result += nodeLine(*node) + "\n";
    return result;
}

std::vector<Symbol> Symbol::inputs(Inputs which) const {
    const std::vector<SymbolNodePtr> nodes = reachable();
    std::unordered_set<const SymbolNode*> updated;
    for (const SymbolNodePtr& node : nodes)
        for (int position = 0; position < node->inputs.size(); ++position)
            if (const PortSpec* port = node->inputPort(position); port && port->role == PortSpec::Role::Auxiliary)
                updated.insert(node->inputs[position].node.get());
    std::vector<Symbol> result;
    for (const SymbolNodePtr& node : nodes)
        if (node->isVariable() &&
            (which == Inputs::All || updated.contains(node.get()) == (which == Inputs::Auxiliary)))
            result.push_back(over({{node}}));
    return result;
}

std::vector<std::string> Symbol::inputNames(Inputs which) const {
    return group(inputs(which)).outputNames();
}

std::vector<std::string> Symbol::outputNames() const {
    std::vector<std::string> names(m_outputs.size());
    std::ranges::transform(m_outputs, names.begin(), entryName);
    return names;
}

Symbol Symbol::internals() const {
    std::vector<Entry> entries;
    for (const SymbolNodePtr& node : reachable())
        for (int index = 0; index < node->outputs.size(); ++index)
            if (node->kind != SymbolNode::Kind::Feedback && node->shows(index)) entries.push_back({node, index});
    return over(std::move(entries));
}

Symbol Symbol::children() const {
    std::vector<Entry> entries;
    std::unordered_set<const SymbolNode*> seen;
    for (const Entry& output : m_outputs)
        if (seen.insert(output.node.get()).second)
            std::ranges::copy_if(output.node->inputs, std::back_inserter(entries),
                                 [](const Entry& input) { return input.node != nullptr; });
    return over(std::move(entries));
}

SymbolNode& Symbol::soleNode(std::string_view action) const {
    if (m_outputs.empty()) throw Error("cannot {} a symbol that has no output", action);
    if (std::ranges::any_of(m_outputs, [&](const Entry& entry) { return entry.node != m_outputs.front().node; }))
        throw Error("cannot {} a group of several nodes; pick one output first", action);
    return *m_outputs.front().node;
}

void Symbol::addControlDependencies(const Symbol& before) {
    SymbolNode& waiting = soleNode("add a control dependency to");
    if (waiting.isVariable()) throw Error("the variable '{}' is not computed, so it cannot wait", waiting.node.name);
    for (const SymbolNodePtr& node : before.reachable())
        if (node.get() == &waiting) throw Error("'{}' would wait for its own result", waiting.node.label());
    for (const Entry& entry : before.m_outputs)
        if (entry.node->isVariable())
            throw Error("the variable '{}' is not computed, so nothing can wait for it", entry.node->node.name);
    for (const Entry& entry : before.m_outputs)
        if (std::ranges::count(waiting.controlInputs, entry.node) == 0) waiting.controlInputs.push_back(entry.node);
}

void Symbol::setAttributes(const Attributes& attributes) {
    SymbolNode& target = soleNode("set attributes on");
    for (const auto& [key, value] : attributes) {
        if (key == "name") {
            target.node.name = textOf(value);
            continue;
        }
        Source source = target.source() ? *target.source() : Source();
        source.set(key, value);
        (target.isVariable() ? target.outputs.front().value.source : target.node.source) =
            std::make_shared<const Source>(inDialectForm(std::move(source)));
    }
    target.bind();
}

std::optional<std::string> Symbol::attribute(std::string_view key) const {
    const SymbolNode& target = soleNode("read an attribute of");
    if (key == "name") return target.node.name;
    if (key == "op_name") return target.node.source ? target.node.source->type : "null";
    if (key == "_value_index") {
        Ints indices;
        for (const Entry& entry : m_outputs) indices.push_back(entry.index);
        return fmt::format("{}", fmt::join(indices, ", "));
    }
    const AttributeValue* value = target.source() ? target.source()->find(key) : nullptr;
    return value ? std::optional(textOf(*value)) : std::nullopt;
}

std::map<std::string, std::string> Symbol::attributes() const {
    const auto texts = attributeTexts(soleNode("list the attributes of"));
    return {texts.begin(), texts.end()};
}

std::map<std::string, std::string> Symbol::allAttributes() const {
    std::map<std::string, std::string> result;
    for (const NodeAttribute& each : attributesByNode()) result[each.node + "$" + each.key] = each.value;
    return result;
}

std::vector<Symbol::NodeAttribute> Symbol::attributesByNode() const {
    soleNode("list the attributes of");
    std::vector<NodeAttribute> result;
    for (const SymbolNodePtr& node : reachable())
        for (auto& [key, text] : attributeTexts(*node))
            result.push_back({node->node.name, std::move(key), std::move(text)});
    return result;
}

}  // namespace graphstep
