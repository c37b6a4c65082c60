#include "views/dialogs/prompts.h"

#include "core/edit/edit.h"
#include "core/ir/error.h"
#include "passes/analysis/lookup.h"
#include "views/common/controls.h"
#include "views/common/format.h"

namespace graphstep {
namespace {

/// Edits apply to the main graph only.
bool showsMainGraph(const Workspace& workspace) {
    return workspace.document.isOpen() && workspace.cursor.subgraph().empty();
}

const Graph& writtenGraph(const Workspace& workspace) {
    return *workspace.document.analysis().model->graph;
}

QString nodeName(const Workspace& workspace, NodeId node) {
    return shortened(workspace.document.analysis().inferred().link(node).text, 60);
}

void requestAttribute(const Workspace& workspace, NodeId node, const std::string& name, const QString& text) {
    emit workspace.requests.edit(
        {.kind = Edit::Kind::Attribute,
         .title = QObject::tr("set %1 of %2").arg(shortened(name, 40), nodeName(workspace, node)),
         .node = {writtenGraph(workspace), node},
         .words = {qtText(name), text.trimmed()}});
}

}  // namespace

const Node* writtenNode(const Workspace& workspace, NodeId node) {
    const bool exists = showsMainGraph(workspace) && workspace.document.analysis().inferred().has(node);
    return exists ? &writtenGraph(workspace).node(node) : nullptr;
}

const Value* writtenValue(const Workspace& workspace, ValueId value) {
    const bool exists = showsMainGraph(workspace) && workspace.document.analysis().inferred().has(value);
    return exists ? &writtenGraph(workspace).value(value) : nullptr;
}

bool canEditAttribute(const Workspace& workspace, NodeId node, const std::string& name) {
    const Node* written = writtenNode(workspace, node);
    const AttributeValue* value = written ? written->source->find(name) : nullptr;
    return value && !std::holds_alternative<Region>(*value) && !std::holds_alternative<WeightPtr>(*value);
}

void promptAttribute(const Workspace& workspace, QWidget* parent, NodeId node, const std::string& name) {
    askText(parent, QObject::tr("Attribute"),
            QObject::tr("%1 of %2, as written in the file. Leave it empty to remove it.")
                .arg(shortened(name), nodeName(workspace, node)),
            qtText(textOf(*writtenNode(workspace, node)->source->find(name))),
            [workspace, node, name](const QString& text) { requestAttribute(workspace, node, name, text); });
}

void promptAnyAttribute(const Workspace& workspace, QWidget* parent, NodeId node) {
    QStringList present;
    for (const Attribute& attribute : writtenNode(workspace, node)->source->attributes)
        if (canEditAttribute(workspace, node, attribute.name))
            present << qtText(attribute.name + " = " + textOf(attribute.value));
    const auto accept = [workspace, node](const QString& text) {
        const std::string name = text.section('=', 0, 0).trimmed().toStdString();
        if (name.empty() || !text.contains('=')) throw Error("expected a name, '=' and a value");
        requestAttribute(workspace, node, name, text.section('=', 1));
    };
    askText(parent, QObject::tr("Attribute"),
            QObject::tr("An attribute of %1 and its value, such as axis = 1:").arg(nodeName(workspace, node)), {},
            accept, present);
}

bool canEditConstant(const Workspace& workspace, ValueId value) {
    const Value* written = writtenValue(workspace, value);
    return written && constantText(*written);
}

void promptConstant(const Workspace& workspace, QWidget* parent, ValueId value, NodeId reader) {
    const GraphPtr graph = workspace.document.analysis().model->graph;
    const Value& constant = *writtenValue(workspace, value);
    const Node* written = writtenNode(workspace, reader);
    if (!written || std::ranges::find(written->inputs, value) == written->inputs.end()) reader = {};
    const QString name = shortened(constant.name, 60);
    askText(parent, QObject::tr("Constant"),
            reader ? QObject::tr("The elements of %1, for %2 only:").arg(name, nodeName(workspace, reader))
                   : QObject::tr("The elements of %1, for all its readers:").arg(name),
            qtText(constantText(constant).value_or("")), [=](const QString& text) {
                emit workspace.requests.edit({.kind = Edit::Kind::Constant,
                                              .title = QObject::tr("edit %1").arg(name),
                                              .node = {*graph, reader},
                                              .tensor = {*graph, value},
                                              .words = {text}});
            });
}

void promptFixedInput(const Workspace& workspace, QWidget* parent, ValueId input) {
    const GraphPtr graph = workspace.document.analysis().model->graph;
    const QString name = shortened(graph->value(input).name, 60);
    askText(parent, QObject::tr("Fix an Input"),
            QObject::tr("%1 becomes a constant. Its value, or a value for each element:").arg(name), {},
            [=](const QString& text) {
                emit workspace.requests.edit({.kind = Edit::Kind::FixInput,
                                              .title = QObject::tr("fix %1").arg(name),
                                              .tensor = {*graph, input},
                                              .words = {text}});
            });
}

void promptName(const Workspace& workspace, QWidget* parent, Selection subject) {
    const std::string& old =
        subject.node ? writtenNode(workspace, subject.node)->name : writtenValue(workspace, subject.value)->name;
    const QString title =
        QObject::tr("rename %1").arg(subject.node ? nodeName(workspace, subject.node) : shortened(old, 60));
    askText(parent, QObject::tr("Rename"),
            subject.node ? QObject::tr("The node's name:") : QObject::tr("The tensor's name:"), qtText(old),
            [=, graph = workspace.document.analysis().model->graph](const QString& text) {
                emit workspace.requests.edit(
                    {Edit::Kind::Name, title, {*graph, subject.node}, {*graph, subject.value}, {text.trimmed()}});
            });
}

void promptControlDependency(const Workspace& workspace, QWidget* parent, NodeId node) {
    const GraphPtr graph = workspace.document.analysis().model->graph;
    const Revision written = workspace.document.analysis().inferred();
    QStringList names;
    for (const NodeId id : graph->nodes()) names << qtText(written.link(id).text);
    const auto accept = [=](const QString& text) {
        const std::string name = text.trimmed().toStdString();
        NodeId before = name.empty() ? NodeId() : graph->findNode(name);
        if (!before) before = graph->value(tensorsNamed(*graph, {name}).front()).producer;
        if (!before) throw Error("no node makes '{}'", name);
        emit workspace.requests.edit({.kind = Edit::Kind::ControlDependency,
                                      .title = QObject::tr("make %1 wait").arg(nodeName(workspace, node)),
                                      .node = {*graph, node},
                                      .words = {lastingName(*graph, before)}});
    };
    askText(parent, QObject::tr("Control dependency"),
            QObject::tr("The node that must run before %1:").arg(nodeName(workspace, node)), {}, accept, names);
}

void promptFeed(const Workspace& workspace, QWidget* parent, ValueId input, const Model& feeder) {
    const QString name = shortened(writtenValue(workspace, input)->name, 60);
    QStringList outputs;
    for (const ValueId id : feeder.graph->outputs) outputs << shortened(feeder.graph->value(id).name);
    if (outputs.isEmpty()) {
        emit workspace.requests.reportFailure(QObject::tr("Could not feed %1").arg(name),
                                              QObject::tr("%1 has no outputs.").arg(pathText(feeder.path)));
        return;
    }
    askChoice(parent, QObject::tr("Feed an input"), QObject::tr("Which output is to feed %1?").arg(name), outputs,
              [=, tensor = Edit::Subject(writtenGraph(workspace), input)](int chosen) {
                  const std::string& output = feeder.graph->value(feeder.graph->outputs[chosen]).name;
                  emit workspace.requests.edit({.kind = Edit::Kind::Feed,
                                                .title = QObject::tr("feed %1").arg(name),
                                                .tensor = tensor,
                                                .words = {pathText(feeder.path), qtText(output)}});
              });
}

}  // namespace graphstep
