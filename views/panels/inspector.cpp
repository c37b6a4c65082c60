#include "views/panels/inspector.h"

#include "core/ir/dim/quantity_text.h"
#include "views/common/format.h"
#include "views/common/text_pane.h"
#include "views/dialogs/prompts.h"

#include "views/panels/quantization_rows.h"
#include <QBoxLayout>

namespace graphstep {
namespace {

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
    const Revision outer = m_workspace.document.analysis().inferred().subgraph(around);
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
    forEachGraph(m_at, [&](const Revision& graph, const SubgraphPath& path, const std::string&) {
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
    const QString name = shortened(subgraphPrefix(*m_workspace.document.analysis().model->graph, path)).chopped(1);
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

}  // namespace graphstep
