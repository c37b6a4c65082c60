#include "views/dialogs/inputs_dialog.h"

#include "core/runtime/inputs.h"
#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/dialogs/image_decoder.h"
#include "views/dialogs/input_row.h"

#include <QBoxLayout>
#include <QDialogButtonBox>
#include <QLabel>
#include <QPushButton>
#include <QScrollArea>

namespace graphstep {

InputsDialog::InputsDialog(const Workspace& workspace, const InputFiles& current, Chosen chosen, QWidget* parent)
    : QDialog(parent), m_workspace(workspace), m_archive(current.archive), m_chosen(std::move(chosen)),
      m_error(messageLabel("error")) {
    setWindowTitle(tr("Inputs"));
    setAttribute(Qt::WA_DeleteOnClose);
    auto* rows = new QWidget;
    auto* list = new QVBoxLayout(rows);
    list->setContentsMargins({});
    const Revision end = workspace.document.analysis().end();
    for (const ValueId id : end.inputs())
        list->addWidget(m_rows.emplace_back(new InputRow(end, id, workspace.notation(), current)));
    if (m_rows.empty()) list->addWidget(plainLabel(tr("The model takes no inputs."), "muted"));
    list->addStretch(1);
    auto* area = new QScrollArea;
    area->setFrameShape(QFrame::NoFrame);
    area->setFocusPolicy(Qt::NoFocus);
    area->setWidgetResizable(true);
    area->setWidget(rows);

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    buttons->addButton(tr("Run"), QDialogButtonBox::AcceptRole)->setDefault(true);
    connect(buttons, &QDialogButtonBox::accepted, this, &InputsDialog::check);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(&workspace.document, &Document::analysisChanged, this, &QDialog::reject);
    connect(this, &QDialog::rejected, &m_job, &LatestJob::cancel);
    m_error->setAccessibleName(tr("Refusal"));
    auto* column = new QVBoxLayout(this);
    column->addWidget(area, 1);
    column->addWidget(m_error);
    column->addWidget(buttons);
    m_error->hide();
    resize(520, m_rows.size() > 1 ? 520 : 420);
}

void InputsDialog::check() {
    InputFiles files{.archive = m_archive, .decodeImage = decodeImage};
    try {
        for (const InputRow* row : m_rows) row->addTo(files);
    } catch (const Error& error) {
        return refuse(qtText(error.what()));
    }
    m_job.replace(
        [files, analysis = m_workspace.document.analysis()](const Progress&) {
            const GraphPtr graph = analysis.graphToRun();
            checkInputs(*graph, readInputs(files, *graph));
            return files;
        },
        [this](const InputFiles& fitting) {
            accept();
            m_chosen(fitting);
        },
        [this](const QString& cause) { refuse(cause); });
}

void InputsDialog::refuse(const QString& cause) {
    m_error->setText(tr("Could not run: %1").arg(cause.left(600)));
    m_error->show();
}

}  // namespace graphstep
