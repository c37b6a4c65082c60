#include "views/dialogs/inputs_dialog.h"

#include "core/formats/tensors/tensor_files.h"
#include "core/ir/error.h"
#include "core/runtime/inputs.h"
#include "core/runtime/typed_values.h"
#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/dialogs/image_tensor.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QScrollArea>

namespace graphstep {
namespace {

enum class InputKind { Seeded, File, Image, Typed, Unchanged };

/// A scale may be a fraction, since 1/255 is the usual one.
double scaleIn(const QString& text) {
    const Reals parts = numbersIn(QString(text).replace('/', ' ').toStdString());
    if (std::ssize(parts) != text.count('/') + 1 || parts.size() > 2 || (parts.size() == 2 && parts[1] == 0))
        throw Error("the scale is one number or a fraction, such as 1/255");
    return parts.size() == 2 ? parts[0] / parts[1] : parts[0];
}

}  // namespace

class InputsDialog::Row final : public QWidget {
public:
    /// Runs off the GUI thread. No tensor stands for a seeded one.
    using Maker = std::function<Tensor(const Progress&)>;

    Row(ValueId id, std::string name, Fact fact, Layout layout)
        : m_id(id), m_name(std::move(name)), m_fact(std::move(fact)), m_layout(std::move(layout)),
          m_form(new QFormLayout(this)) {
        m_form->setContentsMargins(0, 0, 0, 10);
        auto* title = new QHBoxLayout;
        title->addWidget(plainLabel(shortened(m_name, 40), "strong"));
        title->addWidget(plainLabel(qtText(nameOf(m_fact.dtype)) + " " + shortened(m_fact.shapeText(), 40), "muted"),
                         1);
        m_form->addRow(title);
        m_kind = addBox(tr("Source"), {tr("Seeded random"), tr("Tensor file"), tr("Image"), tr("Typed values")});

        m_path = new QLineEdit;
        m_path->setAccessibleName(nameFor(tr("File")));
        m_pathRow = new QHBoxLayout;
        m_pathRow->addWidget(m_path, 1);
        m_pathRow->addWidget(pushButton(tr("Browse…"), [this] { browse(); }));
        m_form->addRow(tr("File"), m_pathRow);
        m_values = addField(tr("Values"), {});
        m_values->setPlaceholderText(tr("One number for all, or every element: 1, 2, 3"));
        m_resizing = addBox(tr("Resize"), {tr("Stretch to fit"), tr("Crop the centre")});
        const Layout pictured = imageLayoutFor(m_fact, m_layout);
        const QString laidOut = pictured.defined() ? tr(", as %1").arg(qtText(pictured.text())) : QString();
        m_order = addBox(tr("Channels"), {"RGB" + laidOut, "BGR" + laidOut});
        m_scale = addField(tr("Scale"), isInteger(m_fact.dtype) ? "1" : "1/255");
        m_mean = addField(tr("Mean"), "0");
        m_deviation = addField(tr("Deviation"), "1");
        for (QLineEdit* field : {m_scale, m_mean, m_deviation})
            field->setToolTip(tr("Each sample from 0 to 255 becomes (sample × scale − mean) / deviation.\n"
                                 "The mean and the deviation may have a number for each channel."));
        connect(m_kind, &QComboBox::currentIndexChanged, this, [this] { showFields(); });
        showFields();
    }

    const std::string& name() const { return m_name; }

    void setImage(const QString& path) {
        m_kind->setCurrentIndex(static_cast<int>(InputKind::Image));
        m_path->setText(path);
    }

    void follow(const std::shared_ptr<const RunResult>& run) {
        const bool wasGiven =
            run && run->record.values[m_id.index()] && std::ranges::count(run->inputs.seeded, m_name) == 0;
        const int unchanged = static_cast<int>(InputKind::Unchanged);
        if (!wasGiven && kind() == InputKind::Unchanged) m_kind->setCurrentIndex(0);
        if (!wasGiven) return m_kind->removeItem(unchanged);
        if (m_kind->count() == unchanged) m_kind->addItem(tr("As in the last run"));
        if (kind() == InputKind::Seeded) m_kind->setCurrentIndex(unchanged);
    }

    Maker maker(const std::shared_ptr<const RunResult>& run) const {
        const QString path = m_path->text().trimmed();
        if (needsFile() && path.isEmpty()) return [](const Progress&) -> Tensor { throw Error("no file is chosen"); };
        switch (kind()) {
        case InputKind::Seeded: break;
        case InputKind::File: return [path, name = m_name](const Progress&) { return readTensor(pathOf(path), name); };
        case InputKind::Image:
            return [recipe = ImageRecipe{path, m_resizing->currentIndex() == 1, m_order->currentIndex() == 1},
                    scale = m_scale->text(), mean = m_mean->text().toStdString(),
                    deviation = m_deviation->text().toStdString(), fact = m_fact, layout = m_layout](const Progress&) {
                return imageTensor({recipe.path, recipe.crops, recipe.blueFirst, scaleIn(scale), numbersIn(mean),
                                    numbersIn(deviation)},
                                   fact, layout);
            };
        case InputKind::Typed:
            return [text = m_values->text().toStdString(), fact = m_fact](const Progress&) {
                return typedTensor(text, fact);
            };
        case InputKind::Unchanged:
            if (!run) break;
            return [run, id = m_id](const Progress& progress) { return run->executor->tensor(id, progress); };
        }
        return [](const Progress&) { return Tensor(); };
    }

private:
    InputKind kind() const { return InputKind(m_kind->currentIndex()); }
    bool needsFile() const { return kind() == InputKind::File || kind() == InputKind::Image; }
    QString nameFor(const QString& label) const { return InputsDialog::tr("%1 of %2").arg(label, shortened(m_name)); }

    QComboBox* addBox(const QString& label, const QStringList& items) {
        auto* box = new QComboBox;
        box->addItems(items);
        box->setAccessibleName(nameFor(label));
        m_form->addRow(label, box);
        return box;
    }

    QLineEdit* addField(const QString& label, const QString& text) {
        auto* field = new QLineEdit(text);
        field->setMaxLength(1 << 24);
        field->setAccessibleName(nameFor(label));
        m_form->addRow(label, field);
        return field;
    }

    void showFields() {
        m_form->setRowVisible(m_pathRow, needsFile());
        m_form->setRowVisible(m_values, kind() == InputKind::Typed);
        for (QWidget* field : std::initializer_list<QWidget*>{m_resizing, m_order, m_scale, m_mean, m_deviation})
            m_form->setRowVisible(field, kind() == InputKind::Image);
    }

    void browse() {
        const QString filter = kind() == InputKind::Image ? tr("Images (*.png *.jpg *.jpeg *.bmp *.ppm *.pgm)")
                                                          : tr("Tensors (*.npy *.npz *.pb *.safetensors)");
        askFileToOpen(this, nameFor(tr("File")), {filter}, [this](const QString& path) { m_path->setText(path); });
    }

    ValueId m_id;
    std::string m_name;
    Fact m_fact;
    Layout m_layout;
    QFormLayout* m_form;
    QHBoxLayout* m_pathRow = nullptr;
    QComboBox* m_kind = nullptr;
    QComboBox* m_resizing = nullptr;
    QComboBox* m_order = nullptr;
    QLineEdit* m_path = nullptr;
    QLineEdit* m_values = nullptr;
    QLineEdit* m_scale = nullptr;
    QLineEdit* m_mean = nullptr;
    QLineEdit* m_deviation = nullptr;
};

InputsDialog::InputsDialog(const Workspace& workspace, Chosen chosen, QWidget* parent)
    : QDialog(parent), m_workspace(workspace), m_chosen(std::move(chosen)), m_error(messageLabel("error")) {
    setWindowTitle(tr("Inputs"));
    auto* rows = new QWidget;
    auto* list = new QVBoxLayout(rows);
    list->setContentsMargins({});
    const Revision end = workspace.document.analysis().end();
    for (const ValueId id : end.inputs())
        list->addWidget(m_rows.emplace_back(new Row(id, end.value(id).name, end.fact(id), end.layout(id))));
    if (m_rows.empty()) list->addWidget(plainLabel(tr("The model takes no inputs."), "muted"));
    list->addStretch(1);
    auto* area = new QScrollArea;
    area->setFrameShape(QFrame::NoFrame);
    area->setFocusPolicy(Qt::NoFocus);
    area->setWidgetResizable(true);
    area->setWidget(rows);

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    buttons->addButton(tr("Run"), QDialogButtonBox::AcceptRole)->setDefault(true);
    connect(buttons, &QDialogButtonBox::accepted, this, [this] { makeTensors(); });
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(this, &QDialog::rejected, &m_job, &LatestJob::cancel);
    m_error->setAccessibleName(tr("Refusal"));
    auto* column = new QVBoxLayout(this);
    column->addWidget(area, 1);
    column->addWidget(m_error);
    column->addWidget(buttons);
    resize(520, m_rows.size() > 1 ? 520 : 380);
}

void InputsDialog::open() {
    for (Row* row : m_rows) row->follow(m_workspace.document.run());
    m_error->hide();
    QDialog::open();
}

void InputsDialog::proposeImage(const std::string& input, const QString& path) {
    for (Row* row : m_rows)
        if (row->name() == input) row->setImage(path);
}

void InputsDialog::makeTensors() {
    std::vector<std::pair<std::string, Row::Maker>> makers;
    makers.reserve(m_rows.size());
    for (const Row* row : m_rows) makers.emplace_back(row->name(), row->maker(m_workspace.document.run()));
    m_job.replace(
        [makers, analysis = m_workspace.document.analysis()](const Progress& progress) {
            std::vector<NamedTensor> tensors;
            for (const auto& [name, make] : makers) {
                try {
                    if (Tensor tensor = make(progress)) tensors.push_back({name, std::move(tensor)});
                } catch (const Error& error) {
                    throw Error("the input '{}': {}", name, error.what());
                }
            }
            checkInputs(*analysis.graphToRun(), tensors);
            return tensors;
        },
        [this](std::vector<NamedTensor> tensors) {
            accept();
            m_chosen(std::move(tensors));
        },
        [this](const QString& cause) {
            m_error->setText(tr("Could not run: %1").arg(cause.left(600)));
            m_error->show();
        });
}

}  // namespace graphstep
