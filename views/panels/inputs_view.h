#pragma once

#include "views/common/panel.h"

class QComboBox;
class QLabel;
class QLineEdit;

namespace graphstep {

class TextPane;

/// The model's inputs, whose shapes, symbols and layouts can be changed, and where a run's data comes from.
class InputsView final : public Panel {
public:
    explicit InputsView(const Workspace& workspace, QWidget* parent = nullptr);

private:
    /// What decides which fields exist. They are kept while it stays the same, so that typing is not interrupted.
    struct InputKey {
        ValueId value;
        std::string name;
        int rank = 0;

        bool operator==(const InputKey&) const = default;
    };
    struct InputFields {
        QLabel* type;
        QLineEdit* shape;
        QComboBox* layout;
    };

    void refresh() override;
    void buildInputs();
    void buildSymbols();
    void orderFields();
    void showValues();
    void showFooter();
    /// Applies the field's text as it is typed, after a pause, and when it is left. `apply` throws Error to refuse.
    void applyLive(QLineEdit* field, const std::function<void(const QString&, bool finished)>& apply);
    void setShape(const InputKey& input, const QString& text, bool finished);
    void setSymbol(const std::string& symbol, const QString& text);

    std::vector<InputKey> m_inputs;
    std::vector<std::string> m_symbols;
    std::vector<InputFields> m_inputFields;
    std::vector<QLineEdit*> m_symbolFields;
    std::size_t m_limit;
    QWidget* m_inputRows;
    QWidget* m_symbolRows;
    QLabel* m_error;
    TextPane* m_footer;
};

}  // namespace graphstep
