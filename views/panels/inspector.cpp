#include "views/panels/inspector.h"

#include "core/ir/dim/quantity_text.h"
#include "views/common/format.h"
#include "views/common/text_pane.h"
#include "views/dialogs/prompts.h"

#include "passes/simplify/rewrite.h"
#include "views/common/page.h"
#include "views/dialogs/rule_dialog.h"
#include "views/panels/quantization_rows.h"
#include "views/panels/rewrite_links.h"
#include <QBoxLayout>

namespace graphstep {
namespace {

/// Long lists are cut here, so that no node can make the page slow.
constexpr std::size_t mostInspectorRows = 48;

QString roleOfValue(const Revision& at, ValueId id) {
    const Value& value = at.value(id);
    if (std::ranges::count(at.history().base()->captures, id) > 0) return QObject::tr("From the outer graph");
    if (value.kind == Value::Kind::Input) return QObject::tr("Input");
    if (value.kind == Value::Kind::Weight) return QObject::tr("Weight");
    if (std::ranges::find(at.outputs(), id) != at.outputs().end()) return QObject::tr("Output");
    return value.weight ? QObject::tr("Constant") : QObject::tr("Tensor");
}

}  // namespace

Inspector::Inspector(const Workspace& workspace, QWidget* parent)
    : Panel(workspace, parent), m_text(new TextPane(workspace.cursor, tr("Inspector"))) {
    column().addWidget(m_text);
    refreshOn(workspace.cursor, &Cursor::moved);
    refreshOn(workspace.cursor, &Cursor::selectionChanged);
    refreshOn(workspace.document, &Document::shownRunChanged);
}

void Inspector::refresh() {
    const Document& document = m_workspace.document;
    const Cursor& cursor = m_workspace.cursor;
    m_at = m_workspace.revision();
    Selection shown = cursor.selection();
    const bool stepping = cursor.stage() == Stage::run() || document.stepAt(cursor) < document.lastStep(cursor);
    if (shown.empty() && stepping) shown.node = document.currentNode(cursor);
    Page page;
    const History& rewrites = m_workspace.analysis().after(simplifyPass()).history();
    // A node that Simplify has removed is shown as it last was.
    if (const StepId removal = stepThatRemoved(rewrites, shown.node);
        removal && cursor.stage() >= simplifyPass() && !m_at.has(shown.node))
        if (cursor.stage() > simplifyPass() || removal <= m_at.step())
            m_at = m_workspace.analysis().after(simplifyPass()).at(StepId(removal.index() - 1));
    if (m_at.has(shown.node))
        describeNode(page, shown.node);
    else if (m_at.has(shown.value))
        describeValue(page, shown.value);
    else if (!shown.empty())
        page.heading(tr("Selection")).paragraph().text(tr("It is not in the graph at this step."), Tone::Muted);
    else if (cursor.subgraph().empty())
        describeModel(page);
    else
        describeSubgraph(page);
    m_text->setPage(page);
}

void Inspector::addHeading(Page& page, const QString& title, Selection subject) {
    page.heading(title);
    if (m_workspace.cursor.subgraph().empty())
        page.text("   ").action(tr("Edit…"), [this, subject] {
            m_workspace.cursor.select(subject);
            emit m_workspace.requests.showCommands();
        });
    page.paragraph();
}

void Inspector::addContents(Page& page, ValueId id, NodeId reader) {
    const QString text = shortened(m_at.fact(id).contents->text(), 160);
    if (canEditConstant(m_workspace, id))
        page.action(text, [this, id, reader] { promptConstant(m_workspace, this, id, reader); }, tr("Edit"));
    else
        page.text(text);
}

void Inspector::addShape(Page& page, ValueId id) {
    const Fact& fact = m_at.fact(id);
    const auto askAbout = [&](const QString& text, int axis) {
        page.action(text, [this, id, axis] { m_workspace.cursor.ask({id, axis}); }, tr("Why this size?"));
    };
    if (fact.sequence || fact.rank() == 0) page.text(shortened(fact.shapeText()));
    if (!fact.sequence && !fact.shape) askAbout(tr("unknown shape"), -1);
    for (int axis = 0; axis < fact.rank().value_or(0); ++axis) {
        const Dim& dim = (*fact.shape)[axis];
        const bool isCompound = dim.known() && !dim.constant() && !dim.symbolName();
        if (axis > 0) page.text(QStringLiteral("\u2009×\u2009"), Tone::Muted);
        askAbout(isCompound ? '(' + shortened(dim.text(), 120) + ')' : shortened(dim.text(), 60), axis);
    }
    if (m_at.layout(id).defined()) page.text(" ").layout(m_at.layout(id));
}

void Inspector::describeValue(Page& page, ValueId id) {
    const Value& value = m_at.value(id);
    const Fact& fact = m_at.fact(id);
    addHeading(page, roleOfValue(m_at, id), {.value = id});
    page.text(shortened(value.name), Tone::Strong);
    page.row().text(tr("shape"), Tone::Muted).cell();
    addShape(page, id);
    page.row().text(tr("type"), Tone::Muted).cell().text(qtText(nameOf(fact.dtype)));
    if (fact.byteCount().known()) page.text(", " + shortened(bytesText(fact.byteCount())));
    addQuantizationRows(page, m_workspace, this, id, value);
    if (!fact.shapeKnown() && value.producer && value.stored.shape)
        page.row().text(tr("file says"), Tone::Muted).cell().text(shortened(value.stored.shapeText()));
    if (fact.contents) addContents(page.row().text(tr("holds"), Tone::Muted).cell(), id, {});
    if (value.change.changes()) page.row().text(tr("changed"), Tone::Muted).cell().text(qtText(value.change.text()));
    if (m_at.has(value.producer)) page.row().text(tr("from"), Tone::Muted).cell().link(m_at.link(value.producer));
    addOuterValue(page, id);
    addReaders(page, id);
}

void Inspector::addOuterValue(Page& page, ValueId id) {
    SubgraphPath around = m_workspace.cursor.subgraph();
    if (around.empty()) return;
    const SubgraphSite site = around.back();
    around.pop_back();
    const Revision outer = m_workspace.document.analysis().around(m_workspace.cursor.subgraph());
    if (const ValueId source = outerValueOf(outer.node(site.owner), site.index, id))
        page.row()
            .text(tr("outside"), Tone::Muted)
            .cell()
            .within(around)
            .link(outer.link(source))
            .within(m_workspace.cursor.subgraph());
}

void Inspector::addReaders(Page& page, ValueId id) {
    constexpr std::size_t mostReaders = 8;
    std::size_t readers = 0;
    for (std::size_t index = 0; index < m_at.history().nodeCount(); ++index) {
        const NodeId node(index);
        const std::vector<ValueId>& inputs = m_at.node(node).inputs;
        if (std::ranges::find(inputs, id) == inputs.end() || !m_at.has(node) || ++readers > mostReaders) continue;
        page.row().text(readers == 1 ? tr("read by") : QString(), Tone::Muted).cell().link(m_at.link(node));
    }
    if (readers > mostReaders) page.row().cell().text(tr("and %1 more").arg(readers - mostReaders), Tone::Muted);
}

void Inspector::describeModel(Page& page) {
    const Model& model = *m_workspace.analysis().model;
    page.heading(tr("Model")).paragraph().text(pathText(model.path.filename()), Tone::Strong);
    const auto entry = [&](const QString& name, const QString& text) {
        page.row().text(name, Tone::Muted).cell().text(text);
    };
    entry(tr("format"), qtText(model.format));
    std::size_t nested = 0;
    forEachGraph(m_workspace.analysis().inferred(),
                 [&](const Revision& graph, const SubgraphPath& path, const std::string&) {
                     nested += path.empty() ? 0 : graph.history().original()->nodeCount();
                 });
    entry(tr("size"), quantity(std::ssize(model.graph->nodes()), "node") +
                          (nested > 0 ? tr(", and %1 in subgraphs").arg(nested) : QString()));
    for (const auto& [name, text] :
         std::span(model.metadata).first(std::min(model.metadata.size(), mostInspectorRows / 4)))
        entry(shortened(name, 24), shortened(text, 120));
    addOutputs(page);
}

void Inspector::describeSubgraph(Page& page) {
    const SubgraphPath& path = m_workspace.cursor.subgraph();
    const QString name = shortened(m_workspace.document.analysis().prefixOf(path)).chopped(1);
    page.heading(tr("Subgraph"))
        .text("   ")
        .action(
            tr("Step out"), [this, depth = path.size() - 1] { m_workspace.cursor.leaveTo(depth); }, tr("Shift+F11"));
    page.paragraph().text(name, Tone::Strong);
    page.row()
        .text(tr("size"), Tone::Muted)
        .cell()
        .text(quantity(std::ssize(m_workspace.analysis().model->graph->nodes()), "node"));
    addOutputs(page);
}

void Inspector::addOutputs(Page& page) {
    page.heading(tr("Outputs"));
    const std::vector<ValueId>& outputs = m_at.outputs();
    for (const ValueId id : std::span(outputs).first(std::min(outputs.size(), mostInspectorRows / 4))) {
        page.paragraph().link(m_at.link(id)).line();
        page.text(qtText(nameOf(m_at.fact(id).dtype)) + "  ", Tone::Muted);
        addShape(page, id);
    }
    if (outputs.size() > mostInspectorRows / 4)
        page.paragraph().text(tr("and %1 more").arg(outputs.size() - mostInspectorRows / 4), Tone::Muted);
}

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
    addRewriteHistory(page, m_workspace, id);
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
        if (m_workspace.analysis().around({site}))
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
