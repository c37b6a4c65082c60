#include "core/ir/error.h"
#include "core/ir/node_builder.h"
#include "core/ir/symbol_node.h"

#include <fmt/format.h>

#include <unordered_map>
#include <unordered_set>

namespace graphstep {
namespace {

using SymbolEntries = std::vector<Symbol::Entry>;
using EntriesByName = std::map<std::string, Symbol::Entry>;

/// Throws Error if an argument needs one of the nodes that are about to read it.
void requireNoLoop(const SymbolEntries& arguments, const std::unordered_set<const SymbolNode*>& readers) {
    std::vector<SymbolNodePtr> roots;
    for (const Symbol::Entry& argument : arguments) roots.push_back(argument.node);
    for (const SymbolNodePtr& node : depthFirst(roots))
        if (readers.contains(node.get())) throw Error("'{}' would need its own result", node->node.label());
}

void requireVariableIfUpdated(const SymbolNode& reader, int position, const Symbol::Entry& argument) {
    const PortSpec* port = reader.inputPort(position);
    if (port && port->role == PortSpec::Role::Auxiliary && argument.node && !argument.node->isVariable())
        throw Error("{}: the input '{}' is an auxiliary state, so it must be a variable", reader.node.label(),
                    port->name);
}

Symbol::Entry variableFor(const SymbolNode& reader, const PortSpec& port) {
    const auto made = std::make_shared<SymbolNode>();
    made->node.name = reader.node.name.empty() ? port.name : reader.node.name + "_" + port.name;
    const bool learned = port.role == PortSpec::Role::Weight || port.role == PortSpec::Role::Auxiliary;
    const Source& op = *reader.node.source;
    Source source{.dialect = op.dialect, .version = op.version, .attributes = op.attributes};
    made->outputs.push_back({{.kind = learned ? Value::Kind::Weight : Value::Kind::Input,
                              .source = std::make_shared<const Source>(std::move(source))}});
    return {made};
}

/// Puts the arguments at a functor's ports, in `draft.inputs`.
void placeArguments(SymbolNode& draft, const SymbolEntries& positional, const EntriesByName& keywords) {
    const PortList ports = draft.node.meaning.signature->inputs;
    const auto given = static_cast<int>(positional.size() + keywords.size());
    const auto declared = static_cast<int>(ports.specs().size());
    const int count = ports.group() ? std::max(given, declared - 1) : declared;
    if (positional.size() > count)
        throw Error("{} takes at most {} inputs, not {}", draft.node.label(), count, positional.size());

    draft.inputs.resize(count);
    for (const auto& [key, argument] : keywords) {
        const int position = ports.position(key, count);
        if (position < 0) {
            Strings names;
            for (const PortSpec& spec : ports.specs()) names.push_back(spec.name);
            throw Error("{} has no input '{}'; it takes {}", draft.node.label(), key, fmt::join(names, ", "));
        }
        if (ports.group() && key == ports.group()->name)
            throw Error("{}: '{}' is a group, so its members are given by position", draft.node.label(), key);
        if (!ports.group() && position < positional.size())
            throw Error("{}: the input '{}' is given both by position and by keyword", draft.node.label(), key);
        draft.inputs[position] = argument;
    }
    auto slot = draft.inputs.begin();
    for (const Symbol::Entry& argument : positional) {
        slot = std::find(slot, draft.inputs.end(), Symbol::Entry());
        *slot = argument;
    }
}

void fillWhatIsLeft(SymbolNode& draft) {
    const PortList& ports = draft.node.meaning.signature->inputs;
    const auto count = static_cast<int>(draft.inputs.size());
    if (const PortSpec* group = ports.group()) {
        if (group->countAttribute.empty()) return;
        Source source = *draft.node.source;
        const AttributeValue* declared = source.find(group->countAttribute);
        if (declared && toInteger(*declared) != ports.groupSize(count))
            throw Error("{}: '{}' is {}, but the input '{}' has {} members", draft.node.label(), group->countAttribute,
                        textOf(*declared), group->name, ports.groupSize(count));
        if (!declared) source.set(group->countAttribute, std::int64_t{ports.groupSize(count)});
        draft.node.source = std::make_shared<const Source>(inDialectForm(std::move(source)));
        return;
    }
    for (int position = 0; position < count; ++position) {
        const PortSpec& port = ports.specs()[position];
        if (port.arity == PortSpec::Arity::One && !draft.inputs[position].node)
            draft.inputs[position] = variableFor(draft, port);
    }
    while (!draft.inputs.empty() && !draft.inputs.back().node) draft.inputs.pop_back();
}

}  // namespace

void Symbol::compose(const std::vector<Symbol>& positional, const Keywords& keywords, const std::string& name) {
    if (m_outputs.empty()) throw Error("cannot compose a symbol that has no output");
    const auto onlyOutput = [](const Symbol& argument, const std::string& which) {
        if (argument.outputCount() != 1)
            throw Error("the argument {} has {} outputs; pick one with []", which, argument.outputCount());
        return argument.m_outputs.front();
    };
    SymbolEntries inOrder;
    EntriesByName byName;
    for (const Symbol& argument : positional) inOrder.push_back(onlyOutput(argument, std::to_string(inOrder.size())));
    for (const auto& [key, argument] : keywords) byName[key] = onlyOutput(argument, "'" + key + "'");

    SymbolNode* const first = m_outputs.front().node.get();
    const bool oneNode = std::ranges::all_of(m_outputs, [&](const Entry& entry) { return entry.node.get() == first; });
    if (oneNode && first->kind == SymbolNode::Kind::Functor) {
        fillPorts(inOrder, byName, name);
    } else {
        replaceVariables(inOrder, byName);
        // An output that is now an argument's is not ours to rename.
        if (!name.empty() && m_outputs.front().node.get() == first) first->node.name = name;
    }
    for (const Symbol& argument : positional)
        if (!m_frame) m_frame = argument.m_frame;
    for (const auto& keyword : keywords)
        if (!m_frame) m_frame = keyword.second.m_frame;
}

Symbol Symbol::operator()(const std::vector<Symbol>& positional, const Keywords& keywords,
                          const std::string& name) const {
    Symbol result = deepCopy();
    result.compose(positional, keywords, name);
    return result;
}

void Symbol::fillPorts(const SymbolEntries& positional, const EntriesByName& keywords, const std::string& name) {
    SymbolNode& functor = *m_outputs.front().node;
    const bool shared = m_outputs.front().node.use_count() > std::ssize(m_outputs);
    SymbolNode draft = functor;
    if (!name.empty()) draft.node.name = name;
    // An operator may have a row for each number of inputs.
    draft.inputs = positional;
    for (const auto& keyword : keywords) draft.inputs.push_back(keyword.second);
    // Nothing can lead back to a node that only this symbol holds, which keeps building a long chain linear.
    if (shared) requireNoLoop(draft.inputs, {&functor});
    draft.bind();
    if (!draft.node.meaning.signature) throw Error("{}: {}", draft.node.label(), draft.node.meaning.problem);

    draft.inputs.clear();
    placeArguments(draft, positional, keywords);
    fillWhatIsLeft(draft);
    for (int position = 0; position < draft.inputs.size(); ++position)
        requireVariableIfUpdated(draft, position, draft.inputs[position]);

    functor.kind = SymbolNode::Kind::Operator;
    functor.node = draft.node;
    functor.inputs = draft.inputs;
    functor.bind();
}

void Symbol::replaceVariables(const SymbolEntries& positional, const EntriesByName& keywords) {
    const std::vector<Symbol> variables = inputs();
    if (positional.size() > variables.size())
        throw Error("the symbol has {} inputs, but is given {}", variables.size(), positional.size());
    std::unordered_map<const SymbolNode*, Entry> replacements;
    std::unordered_set<std::string> matched;
    for (std::size_t index = 0; index < variables.size(); ++index) {
        const SymbolNode* variable = variables[index].m_outputs.front().node.get();
        const auto keyword = keywords.find(variable->node.name);
        if (index < positional.size() && keyword != keywords.end())
            throw Error("the input '{}' is given both by position and by keyword", keyword->first);
        if (index < positional.size()) replacements[variable] = positional[index];
        if (keyword == keywords.end()) continue;
        replacements[variable] = keyword->second;
        matched.insert(keyword->first);
    }
    for (const auto& keyword : keywords)
        if (!matched.contains(keyword.first))
            throw Error("the symbol has no input '{}'; it takes {}", keyword.first, fmt::join(inputNames(), ", "));

    const std::vector<SymbolNodePtr> nodes = reachable(true);
    std::unordered_set<const SymbolNode*> readers;
    for (const SymbolNodePtr& node : nodes) {
        for (int position = 0; position < node->inputs.size(); ++position) {
            const auto replacement = replacements.find(node->inputs[position].node.get());
            if (replacement == replacements.end()) continue;
            requireVariableIfUpdated(*node, position, replacement->second);
            readers.insert(node.get());
        }
    }
    SymbolEntries arguments;
    for (const auto& replacement : replacements) arguments.push_back(replacement.second);
    requireNoLoop(arguments, readers);

    const auto replace = [&](Entry& entry) {
        if (const auto found = replacements.find(entry.node.get()); found != replacements.end()) entry = found->second;
    };
    for (const SymbolNodePtr& node : nodes) {
        if (!readers.contains(node.get())) continue;
        std::ranges::for_each(node->inputs, replace);
        node->bind();
    }
    std::ranges::for_each(m_outputs, replace);
    std::erase_if(m_members, [&](const SymbolNodePtr& member) { return replacements.contains(member.get()); });
}

}  // namespace graphstep
