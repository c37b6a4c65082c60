#include "views/panels/cost_view.h"

#include "core/ir/dim/quantity_text.h"
#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/common/sheet.h"
#include "views/panels/overlay_source.h"

#include <QAction>
#include <QComboBox>
#include <QGridLayout>
#include <QLabel>

namespace graphstep {
namespace {

ModelCost sampleCost(const Revision& end, const ExampleSizes& sizes) {
    ModelCost cost = costOf(end);
    cost.peakBytes = sizes(cost.peakBytes);
    cost.total = {};
    for (Cost& node : cost.nodes) {
        for (Dim* figure : {&node.operations, &node.parameters, &node.activationBytes}) *figure = sizes(*figure);
        cost.total += node;
    }
    return cost;
}

QString costSummary(const ModelCost& cost) {
    QString text = QObject::tr("%1 operations, %2 parameters\n%3 peak memory")
                       .arg(shortened(countText(cost.total.operations), 60),
                            shortened(countText(cost.total.parameters), 60), shortened(bytesText(cost.peakBytes), 60));
    if (cost.total.incomplete > 0)
        text += QObject::tr(", without the %1 marked ?").arg(quantity(cost.total.incomplete, "node"));
    return text;
}

}  // namespace

CostView::CostView(const Workspace& workspace, const OverlaySource& overlay, QWidget* parent)
    : Panel(workspace, parent), m_grouping(new QComboBox), m_totals(messageLabel()),
      m_sheet(new SheetView(tr("Cost"))) {
    m_grouping->setAccessibleName(tr("Cost by"));
    m_grouping->addItems({tr("by node"), tr("by group"), tr("by operator")});
    m_totals->setAccessibleName(tr("Total cost"));
    m_totals->setAlignment(Qt::AlignTop);
    m_totals->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    auto* colour = new QComboBox;
    colour->setAccessibleName(tr("Colour by"));
    for (QAction* choice : overlay.choices()) {
        colour->addItem(colour->count() == 0 ? tr("no colour") : choice->text().toLower());
        connect(choice, &QAction::triggered, colour,
                [colour, index = colour->count() - 1] { colour->setCurrentIndex(index); });
    }
    connect(colour, &QComboBox::activated, &overlay, [&overlay](int index) { overlay.choices()[index]->trigger(); });

    auto* grid = new QGridLayout;
    grid->setContentsMargins(0, 4, 0, 0);
    grid->addWidget(m_sheet, 0, 0, 2, 1);
    grid->addWidget(m_totals, 1, 1, 1, 2);
    grid->setColumnStretch(0, 1);
    grid->setRowStretch(1, 1);
    for (QComboBox* box : {m_grouping, colour}) {
        box->setProperty("role", "small");
        grid->addWidget(box, 0, box == colour ? 2 : 1);
    }
    column().addLayout(grid);
    connect(m_grouping, &QComboBox::activated, this, [this] { setStructure(m_structure); });
    connect(&workspace.document, &Document::shownRunChanged, this, [this] { setStructure(m_structure); });
    refreshOn(workspace.cursor, &Cursor::moved);
    onGraphChanged([this](bool another) {
        m_job.cancel();
        if (another) present(std::make_shared<const Table>(Table{.totals = tr("Counting…")}));
    });
}

void CostView::setStructure(canvas::StructurePtr structure) {
    m_structure = std::move(structure);
    m_shown = {};
    invalidate();
}

CostView::Table CostView::tabulate(const Revision& end, const Analysis& analysis, const RunResult* run,
                                   Grouping grouping, const canvas::StructurePtr& structure) {
    const ModelCost cost = sampleCost(end, analysis.sizes);
    Table table{.totals = costSummary(cost) + '\n' + sizesText(analysis)};
    const auto secondsOf = [&](std::span<const NodeId> members) {
        double sum = std::nan("");
        for (const NodeId id : members)
            if (run && id.index() < run->record.nodes.size() &&
                run->record.nodes[id.index()].state == NodeRun::State::Done)
                sum = std::fmax(sum, 0) + run->record.nodes[id.index()].seconds;
        return sum;
    };
    if (run)
        table.totals =
            table.totals.trimmed() + '\n' + tr("%1 in the last run").arg(durationText(secondsOf(run->record.order)));
    const auto addSum = [&](const std::string& name, const std::vector<NodeId>& members) {
        if (!members.empty())
            table.rows.push_back({name, quantity(std::ssize(members), "node").toStdString(), members.front(),
                                  cost.sum(members), secondsOf(members)});
    };
    if (grouping == Grouping::Group && structure) {
        for (const canvas::Group& group : structure->groups) {
            std::vector<NodeId> members;
            for (int item = group.first; item <= group.last; ++item)
                if (end.has(structure->items[item].node)) members.push_back(structure->items[item].node);
            addSum(group.parent < 0 ? group.title : structure->groups[group.parent].title + " › " + group.title,
                   members);
        }
        return table;
    }
    std::map<std::string, std::vector<NodeId>> byType;
    for (std::size_t index = 0; index < cost.nodes.size(); ++index) {
        const NodeId id(index);
        if (!end.has(id)) continue;
        if (grouping == Grouping::Node)
            table.rows.push_back(
                {end.link(id).text, end.node(id).source->type, id, cost.nodes[index], secondsOf({&id, 1})});
        if (grouping == Grouping::Operator) byType[end.node(id).source->type].push_back(id);
    }
    for (const auto& [type, members] : byType) addSum(type, members);
    return table;
}

void CostView::refresh() {
    const Analysis& analysis = m_workspace.analysis();
    const Revision end = analysis.after(m_workspace.cursor.stage().shownPass());
    if (std::exchange(m_shown, end) == end) return;
    const canvas::StructurePtr structure =
        m_structure && m_structure->history == analysis.pictureOf(m_workspace.cursor.stage().shownPass()) ? m_structure
                                                                                                          : nullptr;
    m_job.replace(
        [analysis, run = m_workspace.run(), end, structure,
         grouping = Grouping(m_grouping->currentIndex())](const Progress&) {
            return std::make_shared<const Table>(tabulate(end, analysis, run.get(), grouping, structure));
        },
        [this](const std::shared_ptr<const Table>& table) { present(table); },
        [this](const QString& failure) { present(std::make_shared<const Table>(Table{.totals = failure})); });
}

void CostView::present(const std::shared_ptr<const Table>& table) {
    const auto figures = [table](const QString& title, Dim Cost::* figure, std::string (*inWords)(const Dim&)) {
        const auto text = [=](std::size_t row) {
            const Cost& cost = table->rows[row].cost;
            if (cost.*figure == Dim(0)) return QString(cost.incomplete > 0 ? "?" : "");
            return shortened(inWords(cost.*figure)) + (cost.incomplete > 0 ? " + ?" : "");
        };
        return Sheet::Column{title, 92, text,
                             [=](std::size_t row) { return sizeForRanking(table->rows[row].cost.*figure); }};
    };
    m_totals->setText(table->totals);
    m_sheet->setSheet(
        {table->rows.size(),
         {{tr("name"), 170, [table](std::size_t row) { return shortened(table->rows[row].name); }, {}, true},
          {tr("what"), 90, [table](std::size_t row) { return shortened(table->rows[row].kind); }},
          figures(tr("operations"), &Cost::operations, countText),
          figures(tr("parameters"), &Cost::parameters, countText),
          figures(tr("activations"), &Cost::activationBytes, bytesText),
          {tr("time"), 80,
           [table](std::size_t row) {
               return std::isnan(table->rows[row].seconds) ? QString() : durationText(table->rows[row].seconds);
           },
           [table](std::size_t row) { return table->rows[row].seconds; }}},
         [this, table](std::size_t row) { m_workspace.cursor.reveal({.node = table->rows[row].first}); }});
}

}  // namespace graphstep
