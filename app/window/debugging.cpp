#include "app/window/debugging.h"

#include "app/session/session.h"
#include "core/base/memory.h"
#include "core/formats/tensors/tensor_files.h"
#include "core/ir/dim/quantity_text.h"
#include "core/ir/error.h"
#include "core/runtime/subgraph_entry.h"
#include "core/runtime/typed_values.h"
#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/debug/debug_view.h"
#include "views/dialogs/break_dialog.h"
#include "views/dialogs/inputs_dialog.h"
#include "views/timeline/stepper.h"

#include <QAction>
#include <QMainWindow>

namespace graphstep {
namespace {

Fact observedFact(const RunResult& run, ValueId value) {
    if (const std::optional<Observation>& seen = run.record.values[value.index()])
        return Fact::of(seen->dtype, seen->extents);
    const Value& unseen = run.executor->graph()->value(value);
    return unseen.weight ? Fact::of(unseen.weight->dtype, unseen.weight->extents) : unseen.stored;
}

}  // namespace

Debugging::Debugging(Session& session, Stepper& stepper, QMainWindow* window)
    : QObject(window), setInputs(makeCommand(this, tr("Set In&puts…"), Qt::CTRL | Qt::SHIFT | Qt::Key_I,
                                             [this] { askInputs(m_session.inputs()); })),
      breakOn(makeCommand(this, tr("Break &On…"), Qt::SHIFT | Qt::Key_F9,
                          [this] {
                              askBreakConditions(
                                  m_window, *m_workspace.analysis().end().graph(), m_view->conditions(),
                                  [this](const BreakConditions& chosen) { m_view->setConditions(chosen); });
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
      enter(makeCommand(this, tr("St&ep Into"), Qt::Key_F11, [this] { stepInto(); })),
      leave(makeCommand(this, tr("Step O&ut"), Qt::SHIFT | Qt::Key_F11, [this] { stepOut(); })),
      setIteration(
          makeCommand(this, tr("Choose the I&teration…"), Qt::CTRL | Qt::Key_F11, [this] { changeIteration(); })),
      setMemory(makeCommand(this, tr("&Memory for Activations…"), {}, [this] { askMemory(); })), m_session(session),
      m_stepper(stepper), m_workspace(session.workspace()), m_window(window),
      m_view(new DebugView(m_workspace, window)) {
    m_view->offer({enter, leave, setIteration, breakOn, overrideTensor, clearOverrides, setInputs});
    stepper.setBreakTest([view = m_view](const Steps& steps, StepId step) { return view->stopsAt(steps, step); });

    connect(&m_workspace.cursor, &Cursor::moved, this, &Debugging::updateCommands);
    connect(&m_workspace.cursor, &Cursor::selectionChanged, this, &Debugging::updateCommands);
    connect(&m_workspace.document, &Document::shownRunChanged, this, [this] {
        m_job.cancel();
        std::vector<ValueId> overridden;
        for (const auto& [value, tensor] : m_session.setup().overrides)
            if (value.path == m_workspace.cursor.subgraph()) overridden.push_back(value.id);
        m_view->setOverridden(std::move(overridden));
        updateCommands();
    });
    connect(&m_workspace.document, &Document::analysisChanged, this, [this](bool another) {
        if (another) m_view->setConditions({});
        updateCommands();
    });
    updateCommands();
}

QWidget* Debugging::view() const {
    return m_view;
}

NodeId Debugging::chosenNode() const {
    const Revision shown = m_workspace.revision();
    const Selection& selection = m_workspace.cursor.selection();
    if (!shown) return {};
    NodeId node = m_workspace.subject().node;
    if (shown.has(selection.value)) node = shown.value(selection.value).producer;
    return shown.has(node) ? node : NodeId();
}

ValueId Debugging::chosenValue() const {
    const auto& run = m_workspace.run();
    if (!run || m_workspace.cursor.stage() != Stage::run()) return {};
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
    enter->setEnabled(m_workspace.document.subgraphToEnter(m_workspace.cursor, chosenNode()) ||
                      m_stepper.forward->isEnabled());
    leave->setEnabled(!m_workspace.cursor.subgraph().empty() || m_stepper.isInOpenGroup());
    setIteration->setEnabled(m_workspace.document.run() && graphAroundLoop());
}

void Debugging::askInputs(const InputFiles& proposed) {
    (new InputsDialog(
         m_workspace, proposed, [this](const InputFiles& chosen) { m_session.runOn(chosen); }, m_window))
        ->open();
}

void Debugging::askInputsWithImage(const std::string& input, const QString& path) {
    InputFiles proposed = m_session.inputs();
    proposed.typed.erase(input);
    proposed.named.emplace_back(input, pathOf(path));
    askInputs(proposed);
}

void Debugging::askOverride() {
    const ValueId value = chosenValue();
    const auto run = m_workspace.run();
    const Fact fact = observedFact(*run, value);
    askText(m_window, tr("Override"),
            tr("%1 is %2 %3. Type one number to fill it, or every element. What follows%4 is computed again.")
                .arg(shortened(run->executor->graph()->value(value).name, 60), qtText(nameOf(fact.dtype)),
                     shortened(fact.displayShape(), 60),
                     m_workspace.cursor.subgraph().empty() ? QString() : tr(" in this subgraph")),
            "0", [this, run, value, fact](const QString& text) {
                if (run != m_workspace.run()) throw Error("the model has been run again since this opened");
                applyOverride(value, typedTensor(text.toStdString(), fact));
            });
}

void Debugging::askOverrideFile() {
    const auto load = [this, run = m_workspace.run(), value = chosenValue()](const QString& path) {
        if (run != m_workspace.run()) return;
        m_job.replace(
            [run, value, path](const Progress&) {
                const std::string& name = run->executor->graph()->value(value).name;
                const Tensor tensor = readTensor(pathOf(path), name);
                const Fact fact = observedFact(*run, value);
                if (fact.extents().value_or(tensor.extents()) != tensor.extents())
                    throw Error("the file holds {}, but '{}' is {}", extentsText(tensor.extents()), name,
                                fact.displayShape());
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
    const ValueAddress address{m_workspace.cursor.subgraph(), value};
    std::erase_if(setup.overrides, [&](const auto& earlier) { return earlier.first == address; });
    setup.overrides.emplace_back(address, tensor);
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

void Debugging::stepInto() {
    const auto site = m_workspace.document.subgraphToEnter(m_workspace.cursor, chosenNode());
    if (!site) return m_stepper.stepIntoGroup();
    const auto goIn = [&cursor = m_workspace.cursor, entered = *site](std::int64_t iteration) {
        cursor.enter(entered, iteration);
        cursor.setStep(StepId(0));
    };
    const Revision shown = m_workspace.revision();
    if (m_workspace.cursor.stage() == Stage::run() && repeatsSubgraphs(shown.node(site->owner)))
        askIteration(site->owner, shown, 0, goIn);
    else
        goIn(0);
}

void Debugging::stepOut() {
    if (m_stepper.isInOpenGroup()) return m_stepper.stepOutOfGroup();
    if (const SubgraphPath& path = m_workspace.cursor.subgraph(); !path.empty())
        m_workspace.cursor.leaveTo(path.size() - 1);
}

Revision Debugging::graphAroundLoop() const {
    const SubgraphPath& path = m_workspace.cursor.subgraph();
    if (path.empty()) return {};
    Revision outer = m_workspace.document.analysis().around(path);
    return repeatsSubgraphs(outer.node(path.back().owner)) ? outer : Revision();
}

void Debugging::changeIteration() {
    Cursor& cursor = m_workspace.cursor;
    askIteration(cursor.subgraph().back().owner, graphAroundLoop(), cursor.iterations().back(),
                 [&cursor](std::int64_t iteration) { cursor.setIteration(iteration); });
}

void Debugging::askIteration(NodeId loop, const Revision& graph, std::int64_t proposed,
                             std::function<void(std::int64_t)> take) {
    askText(m_window, tr("Iteration"),
            tr("Which iteration of %1? The first is 0.").arg(shortened(graph.link(loop).text, 60)),
            QString::number(proposed),
            [this, model = m_workspace.document.analysis().model, take = std::move(take)](const QString& text) {
                bool isNumber = false;
                const std::int64_t iteration = text.toLongLong(&isNumber);
                if (!isNumber || iteration < 0) throw Error("an iteration is a whole number of at least 0");
                if (model != m_workspace.document.analysis().model)
                    throw Error("the model has changed since this opened");
                take(iteration);
            });
}

}  // namespace graphstep
