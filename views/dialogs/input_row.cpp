#include "views/dialogs/input_row.h"

#include "core/ir/error.h"
#include "views/common/controls.h"
#include "views/common/format.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

#include <fmt/ranges.h>

namespace graphstep {

InputRow::InputRow(const Revision& end, ValueId input, const Notation& notation, const InputFiles& current)
    : m_name(end.value(input).name), m_form(new QFormLayout(this)) {
    const Fact& fact = end.fact(input);
    m_form->setContentsMargins(0, 0, 0, 10);
    auto* title = new QHBoxLayout;
    title->addWidget(plainLabel(shortened(m_name, 40), "strong"));
    title->addWidget(plainLabel(qtText(nameOf(fact.dtype)) + " " + shortened(notation.displayShape(fact), 40), "muted"),
                     1);
    m_form->addRow(title);

    const QString usual =
        current.archive.empty() ? tr("Seeded random") : tr("From %1").arg(pathText(current.archive.filename()));
    m_source = addBox(tr("Source"), {usual, tr("Tensor file"), tr("Image"), tr("Typed values")});
    m_path = new QLineEdit;
    m_path->setAccessibleName(nameFor(tr("File")));
    m_pathRow = new QHBoxLayout;
    m_pathRow->addWidget(m_path);
    m_pathRow->addWidget(pushButton(tr("Browse…"), [this] { browse(); }));
    m_form->addRow(tr("File"), m_pathRow);
    m_values = addField(tr("Values"));
    m_values->setPlaceholderText(tr("One number for all, or every element: 1, 2, 3"));
    addImageFields(imageLayoutFor(fact, end.layout(input)), isInteger(fact.dtype));

    showCurrent(current);
    connect(m_source, &QComboBox::currentIndexChanged, this, &InputRow::showFields);
    showFields();
}

void InputRow::addImageFields(const Layout& layout, bool isQuantized) {
    QStringList presets;
    for (const PreprocessingPreset& preset : preprocessingPresets()) presets << preset.title;
    if (!isQuantized) presets.front() += tr(" (0 to 1)");
    m_preset = addBox(tr("Preprocessing"), presets << tr("Custom"));
    m_preset->setToolTip(tr("For a quantized input, the result is then quantized with that input's own scale."));
    m_resizing = addBox(tr("Resize"), {tr("Stretch to fit"), tr("Crop the centre")});
    const QString laidOut = layout.defined() ? tr(", as %1").arg(qtText(layout.text())) : QString();
    m_order = addBox(tr("Channels"), {"RGB" + laidOut, "BGR" + laidOut});
    m_scale = addField(tr("Scale"));
    m_mean = addField(tr("Mean"));
    m_deviation = addField(tr("Deviation"));
    for (QLineEdit* field : {m_scale, m_mean, m_deviation}) {
        field->setToolTip(tr("Each sample from 0 to 255 becomes (sample × scale − mean) / deviation.\n"
                             "The mean and the deviation may have a number for each channel."));
        connect(field, &QLineEdit::textEdited, this, [this] { m_preset->setCurrentIndex(m_preset->count() - 1); });
    }
    connect(m_preset, &QComboBox::activated, this, [this](int index) {
        if (index < std::ssize(preprocessingPresets())) {
            Preprocessing steps = preprocessingPresets()[index].steps;
            steps.crops = m_resizing->currentIndex() == 1;
            showPreprocessing(steps);
        }
        showFields();
    });
}

void InputRow::showCurrent(const InputFiles& current) {
    const auto own = current.preprocessing.find(current.preprocessing.contains(m_name) ? m_name : std::string());
    showPreprocessing(own == current.preprocessing.end() ? Preprocessing() : own->second);
    for (const auto& [name, path] : current.named) {
        if (name != m_name) continue;
        m_source->setCurrentIndex(static_cast<int>(isImageFile(path) ? Source::Image : Source::File));
        m_path->setText(pathText(path));
    }
    if (!current.typed.contains(m_name)) return;
    m_source->setCurrentIndex(static_cast<int>(Source::Typed));
    m_values->setText(qtText(current.typed.at(m_name)));
}

void InputRow::showPreprocessing(const Preprocessing& steps) {
    const auto isSame = [&](const PreprocessingPreset& preset) {
        const auto numbersOf = [](const Preprocessing& of) {
            return std::tie(of.usesOwnRange, of.scale, of.mean, of.deviation);
        };
        return numbersOf(preset.steps) == numbersOf(steps);
    };
    m_preset->setCurrentIndex(
        static_cast<int>(std::ranges::find_if(preprocessingPresets(), isSame) - preprocessingPresets().begin()));
    m_resizing->setCurrentIndex(steps.crops ? 1 : 0);
    m_order->setCurrentIndex(steps.blueFirst ? 1 : 0);
    m_scale->setText(steps.usesOwnRange || steps.scale == 1.0 / 255 ? "1/255" : qtText(fmt::format("{}", steps.scale)));
    m_mean->setText(qtText(fmt::format("{}", fmt::join(steps.mean, ", "))));
    m_deviation->setText(qtText(fmt::format("{}", fmt::join(steps.deviation, ", "))));
}

Preprocessing InputRow::preprocessing() const {
    const auto numbers = [](const QLineEdit* field) { return field->text().replace(',', ' ').toStdString(); };
    Preprocessing steps;
    if (m_preset->currentIndex() > 0)
        steps = parsePreprocessing(
            fmt::format("scale={},mean={},std={}", numbers(m_scale), numbers(m_mean), numbers(m_deviation)));
    steps.crops = m_resizing->currentIndex() == 1;
    steps.blueFirst = m_order->currentIndex() == 1;
    return steps;
}

void InputRow::addTo(InputFiles& files) const {
    try {
        if (source() == Source::Typed) files.typed[m_name] = m_values->text().toStdString();
        if (source() != Source::File && source() != Source::Image) return;
        if (m_path->text().trimmed().isEmpty()) throw Error("no file is chosen");
        files.named.emplace_back(m_name, pathOf(m_path->text().trimmed()));
        if (source() == Source::Image) files.preprocessing[m_name] = preprocessing();
    } catch (const Error& error) {
        throw Error("the input '{}': {}", m_name, error.what());
    }
}

InputRow::Source InputRow::source() const {
    return Source(m_source->currentIndex());
}

QString InputRow::nameFor(const QString& label) const {
    return tr("%1 of %2").arg(label, shortened(m_name));
}

QComboBox* InputRow::addBox(const QString& label, const QStringList& items) {
    auto* box = new QComboBox;
    box->addItems(items);
    box->setAccessibleName(nameFor(label));
    m_form->addRow(label, box);
    return box;
}

QLineEdit* InputRow::addField(const QString& label) {
    auto* field = new QLineEdit;
    field->setMaxLength(1 << 24);
    field->setAccessibleName(nameFor(label));
    m_form->addRow(label, field);
    return field;
}

void InputRow::showFields() {
    const bool isImage = source() == Source::Image;
    m_form->setRowVisible(m_pathRow, isImage || source() == Source::File);
    m_form->setRowVisible(m_values, source() == Source::Typed);
    for (QWidget* box : {m_preset, m_resizing, m_order}) m_form->setRowVisible(box, isImage);
    for (QWidget* field : {m_scale, m_mean, m_deviation})
        m_form->setRowVisible(field, isImage && m_preset->currentIndex() > 0);
}

void InputRow::browse() {
    const QString filter = source() == Source::Image ? tr("Images (*.png *.jpg *.jpeg *.bmp *.ppm *.pgm)")
                                                     : tr("Tensors (*.npy *.npz *.pb *.safetensors)");
    askFileToOpen(this, nameFor(tr("File")), {filter}, [this](const QString& path) { m_path->setText(path); });
}

}  // namespace graphstep
