#include "views/panels/summary_pages.h"

#include "core/base/source_file_log.h"
#include "core/formats/format.h"
#include "core/ir/dim/quantity_text.h"
#include "views/common/format.h"
#include "views/common/page.h"

#include <QFileInfo>

namespace graphstep {
namespace {

constexpr std::size_t mostTensorsListed = 12;

Page& namedRow(Page& page, const QString& name) {
    return page.row().text(name, Tone::Muted).cell();
}

void addCostRows(Page& page, const Analysis& analysis, const Cost* cost) {
    const QString unknownPart = cost && cost->incomplete > 0 ? " + ?" : "";
    namedRow(page, QObject::tr("parameters"));
    page.text(cost ? shortened(countText(cost->parameters), 60) : "…");
    if (cost && cost->parameters != Dim(0))
        page.text("  " + shortened(bytesText(cost->parameterBytes), 60), Tone::Muted);
    namedRow(page, QObject::tr("operations"));
    page.text(cost ? shortened(countText(analysis.sizes(cost->operations)), 60) + unknownPart : "…");
    if (cost && !cost->operations.constant()) page.text('\n' + sizesText(analysis), Tone::Muted);
}

void addFileRows(Page& page, const Model& model) {
    const Format* format = formatNamed(model.format);
    namedRow(page, QObject::tr("format")).text(format ? format->title : qtText(model.format));
    QStringList opsets;
    for (const auto& [domain, version] : model.opsets)
        opsets << (domain.empty() ? "ai.onnx" : shortened(domain, 60)) + ' ' + QString::number(version);
    if (!opsets.isEmpty()) namedRow(page, QObject::tr("opsets")).text(opsets.mid(0, 20).join('\n'));
    std::int64_t bytes = 0;
    const std::vector<std::filesystem::path> files = filesOf(model);
    for (const std::filesystem::path& file : files) bytes += QFileInfo(pathText(file)).size();
    namedRow(page, QObject::tr("on disk")).text(qtText(bytesText(bytes)));
    if (files.size() > 1) page.text(QObject::tr("  in %1").arg(quantity(std::ssize(files), "file")), Tone::Muted);
}

void addPartChoices(Page& page, const ModelParts& parts, Requests& requests) {
    if (parts.open.empty() || (parts.kind == "program" && parts.names.size() == 1)) return;
    page.heading(qtText(parts.kind + 's'));
    for (const std::string& name : std::span(parts.names).first(std::min(parts.names.size(), mostTensorsListed)))
        if (name == parts.open)
            page.line().text(shortened(name, 80), Tone::Strong).text(QObject::tr("  open"), Tone::Muted);
        else
            page.line().action(shortened(name, 80), [&requests, name] { emit requests.openPart(name); });
}

/// The activations that a group reads from outside it, and those that it gives to the outside.
std::pair<std::vector<ValueId>, std::vector<ValueId>> boundaryOf(const Revision& at, const NodeGroup& group) {
    std::set<ValueId> reads;
    std::set<ValueId> gives;
    const auto isInside = [&](ValueId id) { return group.holds(at.value(id).producer); };
    for (std::size_t index = 0; index < at.history().nodeCount(); ++index) {
        if (!at.has(NodeId(index))) continue;
        const bool isMember = group.holds(NodeId(index));
        for (const ValueId input : at.node(NodeId(index)).inputs)
            if (input && !at.value(input).weight && at.value(input).kind != Value::Kind::Weight &&
                isMember != isInside(input))
                (isMember ? reads : gives).insert(input);
    }
    std::ranges::copy_if(at.outputs(), std::inserter(gives, gives.end()), isInside);
    return {{reads.begin(), reads.end()}, {gives.begin(), gives.end()}};
}

}  // namespace

void describeModel(Page& page, const Workspace& workspace, const TensorRows& tensors, MetadataRows& metadata,
                   const ModelCost* cost) {
    const Model& model = *workspace.analysis().model;
    const QFileInfo file(pathText(model.path));
    page.heading(QObject::tr("Model")).paragraph().text(file.fileName(), Tone::Strong);
    page.line().text(file.absolutePath(), Tone::Muted);
    addFileRows(page, model);
    std::size_t nested = 0;
    forEachGraph(workspace.analysis().inferred(),
                 [&](const Revision& graph, const SubgraphPath& path, const std::string&) {
                     nested += path.empty() ? 0 : graph.history().original()->nodeCount();
                 });
    namedRow(page, QObject::tr("size"))
        .text(quantity(std::ssize(model.graph->nodes()), "node") +
              (nested > 0 ? QObject::tr(", and %1 in subgraphs").arg(nested) : QString()));
    addCostRows(page, workspace.analysis(), cost ? &cost->total : nullptr);
    addPartChoices(page, model.parts, workspace.requests);
    // In the other stages, the left panel has the inputs.
    if (tensors.showsDeclared()) tensors.addList(page, QObject::tr("Inputs"), tensors.at().inputs(), mostTensorsListed);
    tensors.addList(page, QObject::tr("Outputs"), tensors.at().outputs(), mostTensorsListed);

    Metadata notes = model.metadata;
    if (!model.graph->name.empty()) notes.emplace_back("graph name", model.graph->name);
    if (const Format* format = formatNamed(model.format); format && format->graphNotes)
        for (const auto& [key, text] : format->graphNotes(*model.graph)) notes.emplace_back("graph " + key, text);
    metadata.add(page, notes);
}

void describeSubgraph(Page& page, const Workspace& workspace, const TensorRows& tensors) {
    const SubgraphPath& path = workspace.cursor.subgraph();
    page.heading(QObject::tr("Subgraph")).text("   ");
    page.action(
        QObject::tr("Step out"), [&cursor = workspace.cursor, depth = path.size() - 1] { cursor.leaveTo(depth); },
        QObject::tr("Shift+F11"));
    page.paragraph().text(shortened(workspace.document.analysis().prefixOf(path)).chopped(1), Tone::Strong);
    namedRow(page, QObject::tr("size")).text(quantity(std::ssize(workspace.analysis().model->graph->nodes()), "node"));
    tensors.addList(page, QObject::tr("Inputs"), tensors.at().inputs(), mostTensorsListed);
    tensors.addList(page, QObject::tr("Outputs"), tensors.at().outputs(), mostTensorsListed);
}

void describeGroup(Page& page, const Workspace& workspace, const TensorRows& tensors, const NodeGroup& group,
                   const ModelCost* cost) {
    const Revision& at = tensors.at();
    std::vector<NodeId> members;
    std::map<std::string, int> types;
    for (const NodeId node : group.nodes) {
        if (!at.has(node)) continue;
        members.push_back(node);
        if (!constantOf(at.node(node).meaning)) ++types[at.node(node).source->type];
    }
    std::vector<std::pair<std::string, int>> commonest(types.begin(), types.end());
    std::ranges::stable_sort(commonest, std::greater(), &std::pair<std::string, int>::second);
    QStringList held;
    for (const auto& [type, count] : commonest) held << QString::number(count) + QChar::Nbsp + shortened(type, 40);

    page.heading(QObject::tr("Group")).paragraph().text(group.title, Tone::Strong);
    if (group.repeats > 0) page.text(QObject::tr("  %1 repeats").arg(group.repeats), Tone::Muted);
    namedRow(page, QObject::tr("holds")).text(held.mid(0, 30).join(", ") + (held.size() > 30 ? "…" : ""));
    std::erase_if(members, [&](NodeId node) { return !cost || node.index() >= cost->nodes.size(); });
    const Cost sum = cost ? cost->sum(members) : Cost();
    addCostRows(page, workspace.analysis(), cost ? &sum : nullptr);
    if (const auto& run = workspace.run(); run && workspace.cursor.stage() == Stage::run()) {
        double seconds = 0;
        for (const NodeId node : group.nodes)
            if (node.index() < run->record.nodes.size()) seconds += run->record.nodes[node.index()].seconds;
        namedRow(page, QObject::tr("time")).text(durationText(seconds));
    }
    const auto [reads, gives] = boundaryOf(at, group);
    tensors.addList(page, QObject::tr("Reads"), reads, mostTensorsListed);
    tensors.addList(page, QObject::tr("Gives"), gives, mostTensorsListed);
}

}  // namespace graphstep
