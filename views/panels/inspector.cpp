#include "views/panels/inspector.h"

#include "core/ir/dim/quantity_text.h"
#include "views/common/format.h"
#include "views/common/text_pane.h"
#include "views/dialogs/prompts.h"

#include "core/formats/format.h"
#include "core/ops/description.h"
#include "passes/simplify/rewrite.h"
#include "views/common/page.h"
#include "views/dialogs/rule_dialog.h"
#include "views/panels/operator_help_rows.h"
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

void addReaders(Page& page, const Revision& at, ValueId id) {
    constexpr std::size_t mostReaders = 8;
    std::size_t readers = 0;
    for (std::size_t index = 0; index < at.history().nodeCount(); ++index) {
        const NodeId node(index);
        const std::vector<ValueId>& inputs = at.node(node).inputs;
        if (std::ranges::find(inputs, id) == inputs.end() || !at.has(node) || ++readers > mostReaders) continue;
        page.row().text(readers == 1 ? QObject::tr("read by") : QString(), Tone::Muted).cell().link(at.link(node));
    }
    if (readers > mostReaders)
        page.row().cell().text(QObject::tr("and %1 more").arg(readers - mostReaders), Tone::Muted);
}

void addPorts(Page& page, const TensorRows& tensors, NodeId id) {
    const Node& node = tensors.at().node(id);
    for (const bool isInput : {true, false}) {
        const std::vector<ValueId>& values = isInput ? node.inputs : node.outputs;
        if (!values.empty()) page.heading(isInput ? QObject::tr("Inputs") : QObject::tr("Outputs"));
        for (int position = 0; position < std::min(values.size(), mostInspectorRows); ++position) {
            page.row()
                .text(shortened(isInput ? node.inputName(position) : node.outputName(position), 40), Tone::Muted)
                .cell();
            if (values[position])
                tensors.addTensor(page, values[position], isInput ? id : NodeId());
            else
                page.text(QObject::tr("absent"), Tone::Muted);
        }
        if (values.size() > mostInspectorRows)
            page.paragraph().text(QObject::tr("and %1 more").arg(values.size() - mostInspectorRows), Tone::Muted);
    }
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
    const Cursor& cursor = m_workspace.cursor;
    const Selection shown = m_workspace.subject();
    const TensorRows tensors(m_workspace, this, revisionWith(shown.node));
    Page page = newPage();
    if (tensors.at().has(shown.node))
        describeNode(page, tensors, shown.node);
    else if (tensors.at().has(shown.value))
        describeValue(page, tensors, shown.value);
    else if (!shown.empty())
        page.heading(tr("Selection")).paragraph().text(tr("It is not in the graph at this step."), Tone::Muted);
    else if (cursor.group())
        describeGroup(page, m_workspace, tensors, *cursor.group(),
                      costAt(m_workspace.analysis().after(cursor.stage().shownPass())));
    else if (cursor.subgraph().empty())
        describeModel(page, m_workspace, tensors, m_metadata, costAt(m_workspace.analysis().inferred()));
    else
        describeSubgraph(page, m_workspace, tensors);
    m_text->setPage(page);
}

Revision Inspector::revisionWith(NodeId node) const {
    Revision at = m_workspace.revision();
    const Stage stage = m_workspace.cursor.stage();
    if (!node || at.has(node) || stage < simplifyPass()) return at;
    // The current step may have just removed or replaced it.
    if (stage.pass() && at.step() != StepId(0))
        if (Revision before = at.at(StepId(at.step().index() - 1)); before.has(node)) return before;
    const Revision simplified = m_workspace.analysis().after(simplifyPass());
    const StepId removal = stepThatRemoved(simplified.history(), node);
    return removal && (stage > simplifyPass() || removal <= at.step()) ? simplified.at(StepId(removal.index() - 1))
                                                                       : at;
}

const ModelCost* Inspector::costAt(const Revision& revision) {
    if (std::exchange(m_counted, revision) == revision) return m_cost.get();
    m_cost = nullptr;
    m_job.replace(
        [revision](const Progress&) {
            return std::make_shared<const ModelCost>(costOf(revision, PeakMemory::LeftUnknown));
        },
        [this](std::shared_ptr<const ModelCost> cost) {
            m_cost = std::move(cost);
            invalidate();
        },
        [this](const QString& cause) {
            emit m_workspace.requests.reportFailure(tr("Could not count the cost"), cause);
        });
    return nullptr;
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

void Inspector::describeValue(Page& page, const TensorRows& tensors, ValueId id) {
    const Revision& at = tensors.at();
    const Value& value = at.value(id);
    const Fact fact = tensors.fact(id);
    const auto row = [&](const QString& name) -> Page& { return page.row().text(name, Tone::Muted).cell(); };
    addHeading(page, roleOfValue(at, id), {.value = id});
    page.text(shortened(value.name), Tone::Strong);
    tensors.addShape(row(tr("shape")), id);
    if (fact.dtype != DType::Unknown) row(tr("type")).text(qtText(nameOf(fact.dtype)));
    if (const Dim bytes = m_workspace.analysis().sizes(fact.byteCount()); bytes.constant()) {
        row(tr("size")).text(shortened(bytesText(bytes)));
        if (!fact.extents()) page.text("  " + sizesText(m_workspace.analysis()), Tone::Muted);
    }
    addQuantizationRows(page, m_workspace, this, id, value);
    if (!fact.shapeKnown() && value.producer && value.stored.shape && !tensors.showsDeclared())
        row(tr("file says")).text(shortened(value.stored.displayShape()));
    if (fact.contents) tensors.addContents(row(tr("holds")), id, {});
    if (value.change.changes()) row(tr("changed")).text(qtText(value.change.text()));
    if (at.has(value.producer)) row(tr("from")).link(at.link(value.producer));
    addOuterValue(page, id);
    addReaders(page, at, id);

    Metadata notes = value.source ? value.source->metadata : Metadata();
    if (value.source)
        for (const Attribute& attribute : value.source->attributes)
            notes.emplace_back(attribute.name, briefTextOf(attribute.value));
    if (const Format* format = formatNamed(m_workspace.analysis().model->format); format && format->tensorNotes)
        std::ranges::move(format->tensorNotes(value), std::back_inserter(notes));
    m_metadata.add(page, notes);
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

void Inspector::describeNode(Page& page, const TensorRows& tensors, NodeId id) {
    const Revision& at = tensors.at();
    const Node& node = at.node(id);
    const Source& source = *node.source;
    addHeading(page, node.transform ? tr("Inserted node") : tr("Node"), {.node = id});
    page.text(shortened(source.qualifiedType()), Tone::Strong).text("  " + shortened(node.name));
    addHelp(page, at, id);
    if (source.wrapping)
        page.paragraph()
            .text(tr("Runs in "), Tone::Muted)
            .layout(source.wrapping->change.to)
            .text(tr(". Its attributes are written for "), Tone::Muted)
            .layout(source.wrapping->change.from)
            .text(".", Tone::Muted);
    addRewriteHistory(page, m_workspace, id);
    addNodeProblems(page, at, id);
    addAttributes(page, node, id);
    addSubgraphs(page, node, id);
    addPorts(page, tensors, id);
    if (!node.controlInputs.empty()) page.heading(tr("Runs after"));
    for (const NodeId earlier :
         std::span(node.controlInputs).first(std::min(node.controlInputs.size(), mostInspectorRows)))
        page.line().link(at.link(earlier));
    m_metadata.add(page, source.metadata);
}

void Inspector::addHelp(Page& page, const Revision& at, NodeId id) {
    const Node& node = at.node(id);
    page.line().text(node.meaning.op ? shortened(descriptionOf(*node.meaning.op), 400) + ' ' : QString(), Tone::Muted);
    page.action(m_showsHelp ? tr("Hide help") : tr("Help"), [this] {
        m_showsHelp = !m_showsHelp;
        invalidate();
    });
    if (!m_showsHelp) return;
    const OperatorHelp help = helpFor(*at.graph(), node, m_workspace.analysis().model->rules.get());
    if (help.description.empty()) page.line().text(tr("graphstep does not know this operator."), Tone::Muted);
    addOperatorHelp(page, help);
    if (!node.source->attributes.empty()) page.heading(tr("Attributes"));
}

void Inspector::addNodeProblems(Page& page, const Revision& at, NodeId id) {
    const Analysis& analysis = m_workspace.analysis();
    bool explained = false;
    for (const HistoryPtr& history : analysis.histories)
        for (const Problem& problem : history->problems()) {
            if (problem.node != id) continue;
            page.paragraph().text(shortened(problem.message, 600),
                                  problem.kind == Problem::Kind::Conflict ? Tone::Bad : Tone::Notice);
            explained = true;
        }
    const Meaning& meaning = at.node(id).meaning;
    if (!explained && !meaning.problem.empty()) page.paragraph().text(shortened(meaning.problem, 600), Tone::Notice);
    if (canDefineShape(m_workspace, id))
        page.paragraph().action(tr("Define its shape…"), [this, id] { promptShapeRule(m_workspace, this, id); });
    const auto& run = m_workspace.run();
    if (run && id.index() < run->record.nodes.size() && run->record.nodes[id.index()].state == NodeRun::State::Failed)
        page.paragraph().text(tr("It failed to run: ") + shortened(run->record.nodes[id.index()].message, 600),
                              Tone::Bad);
}

void Inspector::addAttributes(Page& page, const Node& node, NodeId id) {
    const Source& source = *node.source;
    for (const Attribute& attribute :
         std::span(source.attributes).first(std::min(source.attributes.size(), mostInspectorRows))) {
        if (std::holds_alternative<Region>(attribute.value)) continue;
        page.row().text(shortened(attribute.name, 40), Tone::Muted).cell();
        const QString text = shortened(briefTextOf(attribute.value), 160);
        if (!canEditAttribute(m_workspace, id, attribute.name))
            page.text(text);
        else
            page.action(
                text.isEmpty() ? tr("empty") : text,
                [this, id, name = attribute.name] { promptAttribute(m_workspace, this, id, name); }, tr("Edit"));
    }
}

void Inspector::addSubgraphs(Page& page, const Node& node, NodeId id) {
    const auto regions = node.source->regions();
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

}  // namespace graphstep
