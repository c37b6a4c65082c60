#include "app/window/debugging.h"

#include "app/session/session.h"
#include "app/window/main_window.h"
#include "core/formats/tensors/tensor_files.h"
#include "core/ir/dim/quantity_text.h"
#include "core/ir/error.h"
#include "core/ir/memory_claim.h"
#include "core/ops/operator.h"
#include "core/runtime/subgraph_entry.h"
#include "core/runtime/typed_values.h"
#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/debug/debug_view.h"
#include "views/dialogs/break_dialog.h"
#include "views/dialogs/inputs_dialog.h"
#include "views/timeline/stepper.h"

#include <QAction>
#include <QLabel>
#include <QPushButton>
#include <QStatusBar>

namespace graphstep {
namespace {

/// A branch or a call runs one nested graph once, so there is no iteration to ask for.
bool repeatsItsBody(const Node& node) {
    return !node.source->body && node.source->find("body");
}

Fact observedFact(const RunResult& run, ValueId value) {
    if (const std::optional<Observation>& seen = run.record.values[value.index()])
        return Fact::of(seen->dtype, seen->extents);
    const Value& unseen = run.executor->graph()->value(value);
    return unseen.weight ? Fact::of(unseen.weight->dtype, unseen.weight->extents) : unseen.stored;
}

}  // namespace

Debugging::Debugging(Session& session, Stepper& stepper, QMainWindow* window)
    : QObject(window),
      setInputs(makeCommand(this, tr("Set In&puts…"), Qt::CTRL | Qt::SHIFT | Qt::Key_I, [this] { askInputs(); })),
      breakOn(makeCommand(this, tr("Break &On…"), Qt::SHIFT | Qt::Key_F9,
                          [this] {
                              askBreakConditions(m_window, *Revision(m_workspace.document.analysis().layouts).graph(),
                                                 m_view->conditions(), [this](const BreakConditions& chosen) {
                                                     m_view->setConditions(chosen);
                                                 });
                          })),
      overrideTensor(makeCommand(this, tr("O&verride…"), Qt::Key_F4, [this] { askOverride(); })),
      overrideFromFile(
          makeCommand(this, tr("Override from a &File…"), Qt::SHIFT | Qt::Key_F4, [this] { askOverrideFile(); })),
      clearOverrides(makeCommand(this, tr("C&lear Overrides"), {},
                                 [this] {
                                     RunSetup setup = m_session.setup();
                                     setup.overrides.clear();
                                     m_session.runWith(setup);
                                 })),
      enter(makeCommand(this, tr("&Enter the Body"), Qt::Key_F11, [this] { askIteration(); })),
      setMemory(makeCommand(this, tr("&Memory for Activations…"), {}, [this] { askMemory(); })), m_session(session),
      m_workspace(session.workspace()), m_window(window), m_view(new DebugView(m_workspace, window)) {
    m_view->offer({enter, breakOn, overrideTensor, clearOverrides, setInputs});
    stepper.setBreakTest([view = m_view](const Steps& steps, StepId step) { return view->stopsAt(steps, step); });

    connect(&m_workspace.cursor, &Cursor::moved, this, &Debugging::updateCommands);
    connect(&m_workspace.cursor, &Cursor::selectionChanged, this, &Debugging::updateCommands);
    connect(&m_workspace.document, &Document::runChanged, this, [this] {
        m_job.cancel();
        std::vector<ValueId> overridden;
        for (const auto& [value, tensor] : m_session.setup().overrides) overridden.push_back(value);
        m_view->setOverridden(std::move(overridden));
        updateCommands();
    });
    connect(&m_workspace.document, &Document::analysisChanged, this, [this](bool another) {
        if (m_inputs) m_inputs->deleteLater();
        m_inputs.clear();
        if (another) m_view->setConditions({});
        updateCommands();
    });
    updateCommands();
}

QWidget* Debugging::view() const {
    return m_view;
}

NodeId Debugging::chosenNode() const {
    const auto& run = m_workspace.document.run();
    if (!run || m_workspace.cursor.stage() != Stage::Run) return {};
    const Graph& graph = *run->executor->graph();
    const Selection& selection = m_workspace.cursor.selection();
    NodeId node = selection.empty() ? m_workspace.document.currentNode(m_workspace.cursor) : selection.node;
    if (selection.value.index() < graph.valueCount()) node = graph.value(selection.value).producer;
    return node.index() < graph.nodeCount() && !graph.node(node).removed ? node : NodeId();
}

ValueId Debugging::chosenValue() const {
    const auto& run = m_workspace.document.run();
    if (!run || m_workspace.cursor.stage() != Stage::Run) return {};
    const Graph& graph = *run->executor->graph();
    ValueId value = m_workspace.cursor.selection().value;
    if (const NodeId node = chosenNode(); !value && node && !graph.node(node).outputs.empty())
        value = graph.node(node).outputs.front();
    if (value.index() >= graph.valueCount() || graph.value(value).removed) return {};
    const std::optional<Observation>& seen = run->record.values[value.index()];
    return seen && seen->isSequence ? ValueId() : value;
}

void Debugging::updateCommands() {
    const auto& run = m_workspace.document.run();
    for (QAction* action : {setInputs, breakOn, setMemory}) action->setEnabled(m_workspace.document.isOpen());
    for (QAction* action : {overrideTensor, overrideFromFile}) action->setEnabled(bool(chosenValue()));
    clearOverrides->setEnabled(run && !m_session.setup().overrides.empty());
    const NodeId node = chosenNode();
    enter->setEnabled(node && !run->executor->graph()->node(node).source->regions().empty());
}

void Debugging::askInputs() {
    if (!m_inputs)
        m_inputs = new InputsDialog(
            m_workspace, [this](std::vector<NamedTensor> tensors) { m_session.runOnTensors(std::move(tensors)); },
            m_window);
    m_inputs->open();
}

void Debugging::askInputsWithImage(const std::string& input, const QString& path) {
    askInputs();
    m_inputs->proposeImage(input, path);
}

void Debugging::askOverride() {
    const ValueId value = chosenValue();
    const auto run = m_workspace.document.run();
    const Fact fact = observedFact(*run, value);
    askText(m_window, tr("Override"),
            tr("%1 is %2 %3. Type one number to fill it, or every element. What follows is computed again.")
                .arg(shortened(run->executor->graph()->value(value).name, 60), qtText(nameOf(fact.dtype)),
                     shortened(fact.shapeText(), 60)),
            "0", [this, run, value, fact](const QString& text) {
                if (run != m_workspace.document.run()) throw Error("the model has been run again since this opened");
                applyOverride(value, typedTensor(text.toStdString(), fact));
            });
}

void Debugging::askOverrideFile() {
    const auto load = [this, run = m_workspace.document.run(), value = chosenValue()](const QString& path) {
        if (run != m_workspace.document.run()) return;
        m_job.replace(
            [run, value, path](const Progress&) {
                const std::string& name = run->executor->graph()->value(value).name;
                const Tensor tensor = readTensor(pathOf(path), name);
                const Fact fact = observedFact(*run, value);
                if (fact.extents().value_or(tensor.extents()) != tensor.extents())
                    throw Error("the file holds {}, but '{}' is {}", extentsText(tensor.extents()), name,
                                fact.shapeText());
                return convertedExactly(tensor, fact.dtype);
            },
            [this, value](const Tensor& tensor) { applyOverride(value, tensor); },
            [this](const QString& cause) {
                emit m_workspace.requests.reportFailure(tr("Could not override it"), cause);
            });
    };
    askFileToOpen(m_window, tr("Override from a file"), {tr("Tensors (*.npy *.npz *.pb *.safetensors)")}, load);
}

void Debugging::applyOverride(ValueId value, const Tensor& tensor) {
    RunSetup setup = m_session.setup();
    std::erase_if(setup.overrides, [&](const auto& earlier) { return earlier.first == value; });
    setup.overrides.emplace_back(value, tensor);
    m_session.runWith(setup);
}

void Debugging::askMemory() {
    const std::int64_t usual = usableMemory() / 4;
    askText(m_window, tr("Memory for activations"),
            tr("Tensors that do not fit are computed again when you look at them. Type a size such as 512M or 2G, or "
               "nothing for a quarter of the memory (%1).")
                .arg(qtText(bytesText(usual))),
            qtText(bytesText(m_session.setup().memory.value_or(usual))), [this](const QString& text) {
                RunSetup setup = m_session.setup();
                setup.memory.reset();
                if (!text.trimmed().isEmpty()) setup.memory = byteCountIn(text.trimmed().toStdString());
                m_session.runWith(setup);
            });
}

void Debugging::askIteration() {
    const NodeId node = chosenNode();
    const auto run = m_workspace.document.run();
    const Node& entered = run->executor->graph()->node(node);
    if (!repeatsItsBody(entered)) return enterIteration(node, 0, false);
    askText(m_window, tr("Iteration"), tr("Which iteration of %1? The first is 0.").arg(shortened(entered.label(), 60)),
            "0", [this, run, node](const QString& text) {
                bool isNumber = false;
                const std::int64_t iteration = text.toLongLong(&isNumber);
                if (!isNumber || iteration < 0) throw Error("an iteration is a whole number of at least 0");
                if (run != m_workspace.document.run()) throw Error("the model has been run again since this opened");
                enterIteration(node, iteration, true);
            });
}

void Debugging::enterIteration(NodeId node, std::int64_t iteration, bool repeats) {
    const auto run = m_workspace.document.run();
    const QString label = shortened(run->executor->graph()->node(node).label(), 60);
    m_job.replace([run, node, iteration](
                      const Progress& progress) { return enterRegion(*run->executor, node, iteration, progress); },
                  [this, label, iteration, repeats](const RegionEntry& entry) {
                      const QString body = repeats ? tr("iteration %1").arg(iteration) : shortened(entry.name, 40);
                      openRegion(entry, tr("%1 of %2").arg(body, label));
                  },
                  [this, label](const QString& cause) {
                      emit m_workspace.requests.reportFailure(tr("Could not enter %1").arg(label), cause);
                  });
}

void Debugging::openRegion(const RegionEntry& entry, const QString& place) {
    auto owned = std::make_unique<Session>();
    Session* session = owned.get();
    MainWindow* inner = MainWindow::owning(std::move(owned), m_window);

    QLabel* where = plainLabel(tr("Inside %1").arg(place), "strong");
    where->setAccessibleName(tr("Inside"));
    inner->statusBar()->setContentsMargins(12, 0, 0, 2);
    inner->statusBar()->addWidget(where, 1);
    auto* leave = new QAction(inner);
    leave->setShortcut(Qt::SHIFT | Qt::Key_F11);
    inner->addAction(leave);
    connect(leave, &QAction::triggered, m_window, [inner, outer = m_window] {
        if (inner->close()) outer->activateWindow();
    });
    inner->statusBar()->addPermanentWidget(pushButton(tr("Back out (Shift+F11)"), [leave] { leave->trigger(); }));
    connect(session, &Session::opened, inner, [inner, place, isFirst = true]() mutable {
        if (std::exchange(isFirst, false)) return inner->setWindowTitle(place + "[*] – graphstep");
        inner->statusBar()->hide();  // Another model has taken the body's place.
    });

    Model body = *m_workspace.document.analysis().model;
    body.graph = entry.graph;
    session->openBody(std::move(body), {.tensors = entry.inputs, .memory = m_session.setup().memory});
    inner->showOver(*m_window);
}

}  // namespace graphstep
