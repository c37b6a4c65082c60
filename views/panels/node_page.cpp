#include "views/common/format.h"
#include "views/common/page.h"
#include "views/dialogs/prompts.h"
#include "views/dialogs/rule_dialog.h"
#include "views/panels/inspector.h"

namespace graphstep {

void Inspector::describeNode(Page& page, NodeId id) {
    const Node& node = m_at.node(id);
    const Source& source = *node.source;
    addHeading(page, node.transform ? tr("Inserted node") : tr("Node"), {.node = id});
    page.text(shortened(source.qualifiedType()), Tone::Strong).text("  " + shortened(node.name));
    if (source.wrapping)
        page.paragraph()
            .text(tr("Runs in "), Tone::Muted)
            .layout(source.wrapping->change.to)
            .text(tr(". Its attributes are written for "), Tone::Muted)
            .layout(source.wrapping->change.from)
            .text(".", Tone::Muted);
    addNodeProblems(page, id);
    addAttributes(page, id);
    addSubgraphs(page, id);
    addPorts(page, id);
    if (node.controlInputs.empty()) return;
    page.heading(tr("Runs after"));
    for (const NodeId earlier :
         std::span(node.controlInputs).first(std::min(node.controlInputs.size(), mostInspectorRows)))
        page.line().link(m_at.link(earlier));
}

void Inspector::addNodeProblems(Page& page, NodeId id) {
    const Analysis& analysis = m_workspace.analysis();
    bool explained = false;
    for (const HistoryPtr& history : analysis.histories)
        for (const Problem& problem : history->problems()) {
            if (problem.node != id) continue;
            page.paragraph().text(shortened(problem.message, 600),
                                  problem.kind == Problem::Kind::Conflict ? Tone::Bad : Tone::Notice);
            explained = true;
        }
    const Meaning& meaning = m_at.node(id).meaning;
    if (!explained && !meaning.problem.empty()) page.paragraph().text(shortened(meaning.problem, 600), Tone::Notice);
    if (canDefineShape(m_workspace, id))
        page.paragraph().action(tr("Define its shape…"), [this, id] { promptShapeRule(m_workspace, this, id); });
    const auto& run = m_workspace.run();
    if (run && id.index() < run->record.nodes.size() && run->record.nodes[id.index()].state == NodeRun::State::Failed)
        page.paragraph().text(tr("It failed to run: ") + shortened(run->record.nodes[id.index()].message, 600),
                              Tone::Bad);
}

void Inspector::addAttributes(Page& page, NodeId id) {
    const Source& source = *m_at.node(id).source;
    for (const Attribute& attribute :
         std::span(source.attributes).first(std::min(source.attributes.size(), mostInspectorRows))) {
        if (std::holds_alternative<Region>(attribute.value)) continue;
        page.row().text(shortened(attribute.name, 40), Tone::Muted).cell();
        const QString text = shortened(textOf(attribute.value), 160);
        if (!canEditAttribute(m_workspace, id, attribute.name))
            page.text(text);
        else
            page.action(
                text.isEmpty() ? tr("empty") : text,
                [this, id, name = attribute.name] { promptAttribute(m_workspace, this, id, name); }, tr("Edit"));
    }
}

void Inspector::addSubgraphs(Page& page, NodeId id) {
    const auto regions = m_at.node(id).source->regions();
    if (!regions.empty()) page.heading(tr("Subgraphs"));
    for (int index = 0; index < std::min(regions.size(), mostInspectorRows); ++index) {
        const SubgraphSite site{id, index};
        const QString name = shortened(regions[index].first, 40);
        if (m_workspace.analysis().end().subgraph(site))
            page.row().action(name, [this, site] { m_workspace.cursor.enter(site); }, tr("Go inside"));
        else
            page.row().text(name);
        page.cell().text(quantity(std::ssize(regions[index].second.graph->nodes()), "node"), Tone::Muted);
    }
}

void Inspector::addPorts(Page& page, NodeId id) {
    const Node& node = m_at.node(id);
    for (const bool isInput : {true, false}) {
        const std::vector<ValueId>& values = isInput ? node.inputs : node.outputs;
        if (!values.empty()) page.heading(isInput ? tr("Inputs") : tr("Outputs"));
        for (int position = 0; position < std::min(values.size(), mostInspectorRows); ++position)
            addPort(page, isInput ? node.inputName(position) : node.outputName(position), values[position],
                    isInput ? id : NodeId());
        if (values.size() > mostInspectorRows)
            page.paragraph().text(tr("and %1 more").arg(values.size() - mostInspectorRows), Tone::Muted);
    }
}

void Inspector::addPort(Page& page, const std::string& port, ValueId id, NodeId reader) {
    page.row().text(shortened(port, 40), Tone::Muted).cell();
    if (!id) {
        page.text(tr("absent"), Tone::Muted);
        return;
    }
    const Value& value = m_at.value(id);
    const Fact& fact = m_at.fact(id);
    page.link(m_at.link(id)).text("\n");
    if (fact.dtype != DType::Unknown) page.text(qtText(nameOf(fact.dtype)) + "  ", Tone::Muted);
    const std::int64_t mostElementsInline = isInteger(fact.dtype) ? 16 : 4;
    const bool isInline = fact.contents && fact.count().constant().value_or(0) <= mostElementsInline;
    if (!isInline || fact.rank() > 1) addShape(page, id);
    if (isInline)
        addContents(page.text(fact.rank() > 1 ? " = " : ""), id, reader);
    else if (value.kind == Value::Kind::Weight && !(value.weight && value.weight->available()))
        page.text(tr("  no data"), Tone::Notice);
}

}  // namespace graphstep
