#include "views/state/edit.h"

#include "core/edit/edit.h"
#include "core/formats/rules.h"
#include "core/ir/dim/parser.h"
#include "core/ir/error.h"
#include "passes/export/free_symbol.h"
#include "views/common/format.h"
#include "views/state/options.h"

namespace graphstep {
namespace {

constexpr QLatin1String byNodeName("node:");
constexpr QLatin1String byOutputName("output:");

template <class Setting>
void moveSetting(std::map<std::string, Setting>& settings, const std::string& from, const std::string& to) {
    auto entry = settings.extract(from);
    if (!entry) return;
    entry.key() = to;
    settings.insert(std::move(entry));
}

/// Options name things, so they must follow an edit that renames them or takes an input away.
void carryOptions(PassOptions& options, const Graph& before, const Graph& after) {
    for (const ValueId id : before.inputs) {
        const std::string& name = before.value(id).name;
        if (std::ranges::find(after.inputs, id) == after.inputs.end()) {
            options.infer.shapes.erase(name);
            options.layout.inputs.erase(name);
            options.infer.symbols.clear();
        }
        moveSetting(options.infer.shapes, name, after.value(id).name);
        moveSetting(options.layout.inputs, name, after.value(id).name);
        // An unnamed size has a symbol that is called after its input.
        if (name != after.value(id).name)
            for (int axis = 0; axis < before.value(id).stored.rank().value_or(0); ++axis)
                options.infer.symbols.erase(symbolNameFor(fmt::format("{}_dim{}", name, axis)));
    }
    const auto isGone = [&](const auto& setting) { return !after.findValue(setting.first); };
    for (const ValueId id : before.outputs)
        moveSetting(options.layout.outputs, before.value(id).name, after.value(id).name);
    for (const NodeId id : before.nodes()) moveSetting(options.layout.pins, before.node(id).name, after.node(id).name);
    std::erase_if(options.layout.outputs, isGone);
    for (const NodeId id : before.nodes())
        if (after.node(id).removed) options.layout.pins.erase(before.node(id).name);
}

NodeId editedNode(const Graph& graph, const Edit::Subject& subject) {
    if (subject.index < 0) return {};
    const NodeId before(subject.index);
    const bool isInPlace =
        before.index() < graph.nodeCount() && !graph.node(before).removed && lastingName(graph, before) == subject.name;
    const NodeId node = isInPlace ? before : nodeWithLastingName(graph, subject.name);
    if (!node || qtText(graph.node(node).source->type) != subject.type)
        throw Error("the model has no {} called '{}'", subject.type.toStdString(),
                    subject.name.section(':', 1).toStdString());
    return node;
}

ValueId editedTensor(const Graph& graph, const Edit::Subject& subject) {
    if (subject.index < 0) return {};
    const ValueId before(subject.index);
    const bool isInPlace = before.index() < graph.valueCount() && !graph.value(before).removed &&
                           qtText(graph.value(before).name) == subject.name;
    const ValueId tensor = isInPlace ? before : graph.findValue(subject.name.toStdString());
    if (!tensor) throw Error("the model has no tensor called '{}'", subject.name.toStdString());
    return tensor;
}

/// For what a kind of edit cannot do without, which a damaged record may lack.
template <class Id>
Id neededSubject(Id id) {
    if (!id) throw Error("the model does not have what the edit is about");
    return id;
}

Fact factToDeclare(const Model& model, ValueId output, const InferOptions& sizes, const Progress& progress) {
    Fact fact = Revision(inferShape(model.graph, sizes, progress)).fact(output);
    // Sizes that the user is only trying out must not be declared as the model's.
    if (fact.shape && choosesSizes(sizes)) fact.shape = Shape(fact.shape->size());
    return fact;
}

Model editedModel(const Model& model, const Edit& edit, const Progress& progress) {
    const NodeId node = editedNode(*model.graph, edit.node);
    const ValueId tensor = editedTensor(*model.graph, edit.tensor);
    const std::string word = edit.words.value(0).toStdString();
    const std::string second = edit.words.value(1).toStdString();
    const auto declared = [&](ValueId output) { return factToDeclare(model, output, edit.sizes, progress); };
    switch (edit.kind) {
    case Edit::Kind::Bypass: return withNodeBypassed(model, neededSubject(node), declared);
    case Edit::Kind::Delete: return withoutNode(model, neededSubject(node), declared);
    case Edit::Kind::Attribute: return withAttribute(model, neededSubject(node), word, second);
    case Edit::Kind::Constant: return withConstant(model, neededSubject(tensor), word, node);
    case Edit::Kind::Quantization: return withQuantization(model, neededSubject(tensor), word, second);
    case Edit::Kind::FixInput: return withFixedInput(model, neededSubject(tensor), word);
    case Edit::Kind::Name:
        return node ? withNodeName(model, node, word) : withTensorName(model, neededSubject(tensor), word);
    case Edit::Kind::Output: return withOutput(model, tensor, declared(neededSubject(tensor)));
    case Edit::Kind::Feed: {
        const Model feeder = loadModel(word, {}, progress);
        return withInputFrom(model, neededSubject(tensor), feeder, neededSubject(feeder.graph->findValue(second)));
    }
    case Edit::Kind::ControlDependency:
        return withControlDependency(model, neededSubject(node),
                                     neededSubject(nodeWithLastingName(*model.graph, edit.words.value(0))));
    case Edit::Kind::Rules: return withRules(model, word);
    case Edit::Kind::FreeSymbol:
        if (auto freed = freeSymbol(model, word, edit.sizes, progress)) return std::move(freed->model);
        throw Error("no edit frees '{}' in the model as it is now", word);
    }
    throw Error("this version of graphstep does not know that kind of edit");
}

}  // namespace

QString lastingName(const Graph& graph, NodeId node) {
    const Node& named = graph.node(node);
    const bool isTold = !named.name.empty() && graph.findNode(named.name) == node;
    if (isTold) return byNodeName + qtText(named.name);
    if (named.outputs.empty() || !named.outputs.front()) return {};
    return byOutputName + qtText(graph.value(named.outputs.front()).name);
}

NodeId nodeWithLastingName(const Graph& graph, const QString& name) {
    if (name.startsWith(byNodeName)) return graph.findNode(name.mid(byNodeName.size()).toStdString());
    if (!name.startsWith(byOutputName)) return {};
    const ValueId output = graph.findValue(name.mid(byOutputName.size()).toStdString());
    return output ? graph.value(output).producer : NodeId();
}

Edit::Subject::Subject(const Graph& graph, NodeId node) {
    if (!node) return;
    name = lastingName(graph, node);
    index = static_cast<int>(node.index());
    type = qtText(graph.node(node).source->type);
}

Edit::Subject::Subject(const Graph& graph, ValueId tensor) {
    if (!tensor) return;
    name = qtText(graph.value(tensor).name);
    index = static_cast<int>(tensor.index());
}

Model Edit::apply(const Model& model, PassOptions& options, const Progress& progress) const {
    Model edited = editedModel(model, *this, progress);
    if (kind == Kind::FreeSymbol) options.infer = sizes;
    carryOptions(options, *model.graph, *edited.graph);
    return edited;
}

}  // namespace graphstep
