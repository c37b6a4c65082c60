#include "app/window/export_dialog.h"

#include "app/window/examples.h"
#include "core/formats/format.h"
#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/state/options.h"

#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QDir>
#include <QFormLayout>
#include <QGuiApplication>
#include <QLabel>
#include <QLineEdit>
#include <QProgressBar>
#include <QPushButton>

namespace graphstep {
namespace {

QLayout* fieldWithButton(QWidget* field, QWidget* button) {
    auto* row = new QHBoxLayout;
    row->setSpacing(6);
    row->addWidget(field, 1);
    row->addWidget(button);
    return row;
}

bool canLeaveSymbolsOpen(const ExportPlan& plan) {
    return !plan.analysis.options.infer.symbols.empty() && (plan.pass ? !plan.step : plan.cuts());
}

}  // namespace

ExportDialog::ExportDialog(const Workspace& workspace, Draft draft, QWidget* parent)
    : QDialog(parent), m_whole{workspace.document.analysis()}, m_draft(std::move(draft)),
      m_verdict(workspace.document.verdict()), m_revision(new QComboBox), m_fixSymbols(new QCheckBox),
      m_cut(new QCheckBox(tr("Only the part between the marked tensors"))), m_format(new QComboBox),
      m_path(new QLineEdit), m_notes(messageLabel()), m_failure(messageLabel("error")), m_command(new QLineEdit),
      m_progress(new QProgressBar), m_write(pushButton(tr("Export"), [this] { write(); })) {
    setWindowTitle(tr("Export"));
    const CutMarks& cut = workspace.cursor.cut();
    m_whole.from.assign(cut.from.begin(), cut.from.end());
    m_whole.until.assign(cut.until.begin(), cut.until.end());
    m_cut->setChecked(!workspace.cursor.cut().empty());
    offerRevisions(workspace);
    offerSymbols();
    offerFormats();
    arrange();
    m_path->setText(suggestedPath());

    const auto suggestAgain = [this] {
        const QString typed = m_path->text();
        const QString renamed = typed.chopped(formatSuffix(typed).size()) + m_format->currentData().toString();
        const bool isUsers = m_path->isModified();
        m_path->setText(isUsers ? renamed : suggestedPath());
        m_path->setModified(isUsers);
        preview();
    };
    connect(m_revision, &QComboBox::activated, this, &ExportDialog::followConversion);
    connect(m_revision, &QComboBox::activated, this, suggestAgain);
    connect(m_format, &QComboBox::activated, this, suggestAgain);
    connect(m_cut, &QCheckBox::toggled, this, suggestAgain);
    connect(m_fixSymbols, &QCheckBox::toggled, this, &ExportDialog::preview);
    connect(m_path, &QLineEdit::textEdited, this, &ExportDialog::preview);
    connect(&m_writing, &LatestJob::runningChanged, this, [this] {
        m_progress->setVisible(m_writing.isRunning());
        for (QWidget* control : std::initializer_list<QWidget*>{m_choices, m_write})
            control->setEnabled(!m_writing.isRunning());
    });
    preview();
}

void ExportDialog::offerRevisions(const Workspace& workspace) {
    const Analysis& analysis = m_whole.analysis;
    const Stage stage = workspace.cursor.stage();
    const auto offer = [this](const QString& text, PassId pass, StepId step, bool preferred) {
        m_revision->addItem(text);
        m_revisions.emplace_back(pass, step);
        if (preferred) m_revision->setCurrentIndex(m_revision->count() - 1);
    };
    offer(m_draft.edits.empty() ? tr("The model as it was opened") : tr("The model with your edits"), {}, {}, true);
    offer(tr("The end of InferShape, with the chosen sizes"), shapePass(), {}, choosesSizes(analysis.options.infer));
    for (std::size_t index = 1; index < pipeline().size(); ++index) {
        const Pass& pass = pipeline()[index];
        const bool isRequested = pass.isRequested && pass.isRequested(analysis.options);
        if (pass.choose && !isRequested) continue;
        offer(tr("The end of %1").arg(qtText(pass.title)), PassId(index), {},
              stage == PassId(index) || (stage == Stage::run() && isRequested));
    }
    const Revision current = workspace.revision();
    if (stage.pass() && workspace.cursor.subgraph().empty() && current.step() < current.history().lastStep())
        offer(tr("The current step (%1 of %2)").arg(current.step().index()).arg(qtText(stage.title())), stage.pass(),
              current.step(), false);
}

void ExportDialog::offerSymbols() {
    QStringList values;
    for (const auto& [symbol, size] : m_whole.analysis.options.infer.symbols)
        values << tr("%1 at %2").arg(shortened(symbol, 30), QString::number(size));
    m_fixSymbols->setText(tr("Fi&x %1 in the file").arg(shortened(values.join(", ").toStdString(), 70)));
    m_fixSymbols->setAccessibleName(tr("Fix the sizes"));
    // Sizes chosen while editing are usually test values, so by default they stay out of the file.
    m_fixSymbols->setChecked(m_draft.edits.empty());
}

void ExportDialog::offerFormats() {
    const std::string& dialect = m_whole.analysis.model->graph->dialect;
    if (const Format* own = formatNamed(dialect); own && own->write) m_format->addItem(own->title, own->suffix);
    for (const Format& format : formats())
        if (format.convertsAt && format.name != dialect)
            m_format->addItem(tr("%1, converted").arg(format.title), format.suffix);
    m_format->addItem(tr("graphstep (.graph.json), which holds any operator in any layout"), ".graph.json");
    followConversion();
}

void ExportDialog::followConversion() {
    if (m_revisions[m_revision->currentIndex()].first == convertPass())
        m_format->setCurrentIndex(m_format->findData(formatNamed(m_whole.analysis.options.convert.format)->suffix));
}

void ExportDialog::arrange() {
    const std::initializer_list<std::pair<QWidget*, QString>> names{
        {m_revision, tr("What to export")}, {m_format, tr("Format")},        {m_path, tr("File")},
        {m_notes, tr("Export notes")},      {m_failure, tr("Export error")}, {m_command, tr("Command line")},
        {m_progress, tr("Progress")}};
    for (const auto& [widget, name] : names) widget->setAccessibleName(name);
    m_command->setReadOnly(true);
    m_command->setPlaceholderText(tr("No single command does this"));
    m_notes->setAlignment(Qt::AlignTop);
    m_notes->setMinimumHeight(54);
    m_progress->setRange(0, 0);
    m_progress->setTextVisible(false);
    const auto browse = [this] {
        askFileToSave(this, tr("Export"), {'*' + m_format->currentData().toString()}, m_path->text(),
                      [this](const QString& path) {
                          m_path->setText(path);
                          m_path->setModified(true);
                          preview();
                      });
    };
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    buttons->addButton(m_write, QDialogButtonBox::ActionRole);
    connect(buttons, &QDialogButtonBox::rejected, this, &ExportDialog::reject);

    auto* form = new QFormLayout(m_choices);
    form->setContentsMargins({});
    form->setVerticalSpacing(10);
    form->addRow(tr("Graph"), m_revision);
    form->addRow(QString(), m_fixSymbols);
    form->setRowVisible(m_fixSymbols, !m_whole.analysis.options.infer.symbols.empty());
    form->addRow(QString(), m_cut);
    form->setRowVisible(m_cut, m_cut->isChecked());
    form->addRow(tr("Format"), m_format);
    form->addRow(tr("File"), fieldWithButton(m_path, pushButton(tr("Browse…"), browse)));
    form->addRow(tr("Command"), fieldWithButton(m_command, pushButton(tr("Copy"), [this] {
                                                    QGuiApplication::clipboard()->setText(m_command->text());
                                                })));
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(18, 18, 18, 14);
    column->setSpacing(12);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_choices, m_failure, m_notes, m_progress, buttons})
        column->addWidget(widget);
    column->setStretchFactor(m_notes, 1);
    m_progress->hide();
    m_write->setDefault(true);
    m_path->setFocus();
    setMinimumWidth(680);
}

ExportPlan ExportDialog::plan() const {
    ExportPlan chosen = m_cut->isChecked() ? m_whole : ExportPlan{m_whole.analysis};
    std::tie(chosen.pass, chosen.step) = m_revisions[m_revision->currentIndex()];
    chosen.leavesSymbolsOpen = canLeaveSymbolsOpen(chosen) && !m_fixSymbols->isChecked();
    const QString typed = m_path->text().trimmed();
    chosen.path = pathOf(typed.startsWith("~/") ? QDir::homePath() + typed.mid(1) : typed);
    return chosen;
}

QString ExportDialog::suggestedPath() const {
    const QFileInfo source(pathText(m_whole.analysis.model->path));
    const Layout& to = m_whole.analysis.options.layout.to;
    const bool laidOut = plan().pass && plan().pass >= layoutPass();
    const QString tag = m_cut->isChecked()              ? "part"
                        : plan().pass == convertPass()  ? "converted"
                        : laidOut && to.defined()       ? qtText(to.text()).toLower()
                        : plan().pass == simplifyPass() ? "simplified"
                                                        : "export";
    const QString stem = source.fileName().chopped(formatSuffix(source.fileName()).size());
    const QDir folder = isExample(m_whole.analysis.model->path) ? QDir::home() : source.absoluteDir();
    return folder.filePath(stem + '-' + tag + m_format->currentData().toString());
}

QStringList ExportDialog::cautions(const ExportPlan& chosen) const {
    QStringList lines;
    for (const std::string& note : chosen.sizeNotes()) lines << shortened(note, 400);
    if (chosen.pass == convertPass())
        for (const std::string& note : differencesOf(chosen.analysis.after(convertPass())))
            lines << shortened(note, 400);
    if (chosen.analysis.inferred().history().hasConflict())
        lines << tr("The model has conflicts, so runtimes may reject it.");
    const bool isDoubtful =
        m_verdict.state == Verdict::State::Mismatch || m_verdict.state == Verdict::State::Unverified;
    if (isDoubtful && chosen.pass && chosen.pass != shapePass()) lines << shortened(m_verdict.message, 400);
    if (isSameFile(chosen.path, chosen.analysis.model->path))
        lines << tr("This replaces the open file, which is then read again. That cannot be undone.");
    return lines;
}

void ExportDialog::preview() {
    const ExportPlan chosen = plan();
    const QString path = pathText(chosen.path);
    m_format->setCurrentIndex(std::max(0, m_format->findData(formatSuffix(path).toLower())));
    m_fixSymbols->setEnabled(canLeaveSymbolsOpen(chosen));
    m_command->setText(exportCommandLine(chosen, m_draft));
    m_command->setCursorPosition(0);
    m_write->setEnabled(!path.isEmpty());
    m_write->setText(QFileInfo(path).isFile() ? tr("Replace") : tr("Export"));
    m_previewing.replace(
        [chosen](const Progress& progress) { return previewConverting(chosen.model(progress), chosen.path, progress); },
        [this, warnings = cautions(chosen)](const std::vector<std::string>& notes) {
            QStringList lines;
            for (const std::string& note : notes) lines << shortened(note, 600);
            showOutcome((lines + warnings).join('\n'), {});
        },
        [this](const QString& failure) { showOutcome({}, failure); });
}

void ExportDialog::write() {
    m_previewing.cancel();
    const ExportPlan chosen = plan();
    m_writing.replace(
        [chosen](const Progress& progress) { return exportConverting(chosen.model(progress), chosen.path, progress); },
        [this, path = pathText(chosen.path)](const ExportReport&) {
            accept();
            emit exported(path, !m_cut->isChecked());
        },
        [this](const QString& failure) { showOutcome({}, failure); });
}

void ExportDialog::showOutcome(const QString& notes, const QString& failure) {
    m_notes->setText(notes);
    m_failure->setText(failure);
    m_failure->setVisible(!failure.isEmpty());
    layout()->activate();
    resize(width(), std::max(height(), heightForWidth(width())));
}

void ExportDialog::reject() {
    m_writing.cancel();
    QDialog::reject();
}

}  // namespace graphstep
