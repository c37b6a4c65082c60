#include "views/panels/variable_lists.h"

#include "core/ir/symbol.h"
#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/common/sheet.h"

#include <QBoxLayout>
#include <QLabel>

namespace graphstep {
namespace {

/// The arguments, and the auxiliary states.
std::array<std::vector<ValueId>, 2> variablesOf(const Model& model) {
    std::unordered_map<std::string_view, ValueId> byName;
    for (const ValueId id : model.graph->values())
        if (!model.graph->value(id).producer) byName.emplace(model.graph->value(id).name, id);
    const Symbol symbol = Symbol::fromGraph(*model.graph, model.rules);
    const auto listed = [&](Symbol::Inputs which) {
        std::vector<ValueId> values;
        for (const std::string& name : symbol.inputNames(which))
            if (const auto found = byName.find(name); found != byName.end()) values.push_back(found->second);
        return values;
    };
    return {listed(Symbol::Inputs::ReadOnly), listed(Symbol::Inputs::Auxiliary)};
}

}  // namespace

VariableLists::VariableLists(const Workspace& workspace, QWidget* parent)
    : Panel(workspace, parent), m_arguments(new SheetView(tr("Arguments"))),
      m_states(new SheetView(tr("Auxiliary states"))), m_failure(messageLabel("error")) {
    auto* row = new QHBoxLayout;
    row->setSpacing(16);
    row->addWidget(m_arguments);
    row->addWidget(m_states);
    column().addWidget(m_failure);
    column().addLayout(row);
    m_failure->hide();
    onGraphChanged([this](bool another) {
        m_job.cancel();
        if (!another) return;
        m_arguments->setSheet({});
        m_states->setSheet({});
    });
}

void VariableLists::refresh() {
    const auto present = [this](const std::array<std::vector<ValueId>, 2>& variables, const QString& failure = {}) {
        list(*m_arguments, quantity(std::ssize(variables[0]), "argument"), variables[0]);
        list(*m_states, quantity(std::ssize(variables[1]), "auxiliary state"), variables[1]);
        m_failure->setText(failure);
        m_failure->setVisible(!failure.isEmpty());
    };
    m_job.replace([model = m_workspace.analysis().model](const Progress&) { return variablesOf(*model); }, present,
                  [present](const QString& failure) { present({}, failure); });
}

void VariableLists::list(SheetView& view, const QString& title, std::vector<ValueId> values) {
    const Revision end = m_workspace.analysis().inferred();
    const auto ids = std::make_shared<const std::vector<ValueId>>(std::move(values));
    view.setSheet({ids->size(),
                   {{title, 220, [end, ids](std::size_t row) { return shortened(end.value((*ids)[row]).name); }},
                    {tr("shape"), 100,
                     [end, ids, notation = m_workspace.notation()](std::size_t row) {
                         return shortened(notation.displayShape(end.fact((*ids)[row])));
                     }}},
                   [this, ids](std::size_t row) { m_workspace.cursor.reveal({.value = (*ids)[row]}); }});
}

}  // namespace graphstep
