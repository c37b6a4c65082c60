#include "views/tensor/watch_list.h"

#include "core/ir/error.h"
#include "views/common/format.h"
#include "views/common/text_pane.h"

#include <QBoxLayout>

namespace graphstep {

WatchList::WatchList(const Workspace& workspace, QWidget* parent)
    : Panel(workspace, parent), m_pane(new TextPane(workspace.cursor, tr("Watch list"))) {
    column().addWidget(m_pane);
    refreshOn(workspace.cursor, &Cursor::moved);
    refreshOn(workspace.document, &Document::shownRunChanged);
    refreshOn(*this, &WatchList::watchedChanged);
    connect(&workspace.document, &Document::analysisChanged, this, [this](bool another) {
        // Ids past the model's own belong to one run of CorrectLayout.
        const Graph& graph = *m_workspace.analysis().model->graph;
        std::erase_if(m_watched, [&](ValueId id) { return another || id.index() >= graph.valueCount(); });
        m_elsewhere.clear();
        m_job.cancel();
        m_origins.clear();
    });
    connect(&workspace.cursor, &Cursor::subgraphChanged, this, [this] {
        m_elsewhere[std::exchange(m_graph, m_workspace.cursor.subgraph())] = std::move(m_watched);
        m_watched = m_elsewhere[m_graph];
        m_job.cancel();
        m_origins.clear();
    });
}

bool WatchList::holds(ValueId value) const {
    return std::ranges::find(m_watched, value) != m_watched.end();
}

void WatchList::toggle(ValueId value) {
    if (std::erase(m_watched, value) == 0) m_watched.push_back(value);
    m_job.cancel();
    m_origins.clear();
    emit watchedChanged();
}

void WatchList::refresh() {
    setCollapsed(m_watched.empty());
    std::vector<TensorOrigin> origins;
    origins.reserve(m_watched.size());
    for (const ValueId id : m_watched) origins.push_back(originOf(m_workspace, id));
    if (std::exchange(m_origins, origins) != origins) read();
    describe();
}

void WatchList::read() {
    m_readings.clear();
    m_job.replace(
        [origins = m_origins, run = m_workspace.run()](const Progress& progress) {
            std::vector<WatchedValue> readings;
            for (const TensorOrigin& origin : origins) {
                WatchedValue& reading = readings.emplace_back();
                if (origin.executor && origin.value.index() < run->record.values.size())
                    reading.seen = run->record.values[origin.value.index()];
                try {
                    if (!reading.seen && origin.available()) reading.seen = observe(origin.fetch(progress));
                } catch (const Error& error) {
                    reading.failure = shortened(error.what());
                }
            }
            return readings;
        },
        [this](std::vector<WatchedValue> readings) {
            m_readings = std::move(readings);
            describe();
        },
        [this](const QString& failure) {
            m_readings.assign(m_origins.size(), WatchedValue{std::nullopt, failure});
            describe();
        });
}

void WatchList::describe() {
    const Revision end = m_workspace.analysis().end();
    Page page;
    page.heading(tr("Watch"));
    for (std::size_t index = 0; index < m_watched.size(); ++index) {
        const ValueId id = m_watched[index];
        page.paragraph().link(end.link(id)).text("  ");
        page.action("×", [this, id] { toggle(id); }, tr("Stop watching it"));
        addReading(page.line(), index);
    }
    m_pane->setPage(page);
}

void WatchList::addReading(Page& page, std::size_t index) const {
    const TensorOrigin& origin = m_origins[index];
    const Cursor& cursor = m_workspace.cursor;
    const NodeId producer = origin.executor ? origin.revision.value(origin.value).producer : NodeId();
    if (index >= m_readings.size()) {
        page.text(tr("Reading…"), Tone::Muted);
    } else if (producer && cursor.stage() == Stage::run() && !m_workspace.document.reached(cursor, producer)) {
        page.text(tr("Not computed at this step"), Tone::Muted);
    } else if (const auto& seen = m_readings[index].seen) {
        const kernels::Statistics& figures = seen->statistics;
        page.text(qtText(extentsText(seen->extents)), Tone::Muted);
        if (figures.nans > 0) page.text(tr("  %1 NaN").arg(figures.nans), Tone::Bad);
        if (figures.infinities() > 0) page.text(tr("  %1 Inf").arg(figures.infinities()), Tone::Bad);
        if (figures.finite() > 0)
            page.line().text(tr("%1 to %2, mean %3")
                                 .arg(realText(figures.min, 3), realText(figures.max, 3), realText(figures.mean, 3)));
    } else if (!m_readings[index].failure.isEmpty()) {
        page.text(m_readings[index].failure, Tone::Bad);
    } else if (origin.value && !m_workspace.run()) {
        page.action(tr("Run the model"), [this] { emit m_workspace.requests.run(); });
    } else {
        page.text(tr("Not in the graph at this step"), Tone::Muted);
    }
}

}  // namespace graphstep
