#pragma once

#include "core/ir/history.h"
#include "core/ir/notation.h"
#include "passes/jobs/input_files.h"

#include <QWidget>

class QComboBox;
class QFormLayout;
class QLineEdit;

namespace graphstep {

/// The fields that say where one input comes from.
class InputRow final : public QWidget {
public:
    InputRow(const Revision& end, ValueId input, const Notation& notation, const InputFiles& current);

    /// Throws Error, naming the input, for what cannot be read.
    void addTo(InputFiles& files) const;

private:
    enum class Source { Default, File, Image, Typed };

    Source source() const;
    QString nameFor(const QString& label) const;
    QComboBox* addBox(const QString& label, const QStringList& items);
    QLineEdit* addField(const QString& label);
    void addImageFields(const Layout& layout, bool isQuantized);
    void showCurrent(const InputFiles& current);
    void showPreprocessing(const Preprocessing& steps);
    Preprocessing preprocessing() const;
    void showFields();
    void browse();

    std::string m_name;
    QFormLayout* m_form;
    QLayout* m_pathRow = nullptr;
    QComboBox* m_source = nullptr;
    QComboBox* m_preset = nullptr;
    QComboBox* m_resizing = nullptr;
    QComboBox* m_order = nullptr;
    QLineEdit* m_path = nullptr;
    QLineEdit* m_values = nullptr;
    QLineEdit* m_scale = nullptr;
    QLineEdit* m_mean = nullptr;
    QLineEdit* m_deviation = nullptr;
};

}  // namespace graphstep
