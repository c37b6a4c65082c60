#pragma once

#include "views/state/latest_job.h"
#include "views/state/workspace.h"

#include <QDialog>

class QLabel;

namespace graphstep {

/// Asks where each input of the model is to come from, and makes the tensors. It stays open until they fit the model.
class InputsDialog final : public QDialog {
public:
    /// Inputs that are to be drawn from the seed are left out.
    using Chosen = std::function<void(std::vector<NamedTensor>)>;

    InputsDialog(const Workspace& workspace, Chosen chosen, QWidget* parent);

    /// Takes note of which inputs the latest run was given, so that those can stay as they are.
    void open() override;
    /// Makes a picture the source of the input of that name.
    void proposeImage(const std::string& input, const QString& path);

private:
    class Row;

    void makeTensors();

    const Workspace m_workspace;
    Chosen m_chosen;
    std::vector<Row*> m_rows;
    QLabel* m_error;
    LatestJob m_job{this};
};

}  // namespace graphstep
