#pragma once

#include "passes/jobs/input_files.h"
#include "views/state/latest_job.h"
#include "views/state/workspace.h"

#include <QDialog>

class QLabel;

namespace graphstep {

class InputRow;

/// Asks where each input of the model is to come from. It stays open until they fit the model.
class InputsDialog final : public QDialog {
public:
    using Chosen = std::function<void(const InputFiles&)>;

    /// It starts from the `current` sources.
    InputsDialog(const Workspace& workspace, const InputFiles& current, Chosen chosen, QWidget* parent);

private:
    void check();
    void refuse(const QString& cause);

    const Workspace m_workspace;
    std::filesystem::path m_archive;
    Chosen m_chosen;
    std::vector<InputRow*> m_rows;
    QLabel* m_error;
    LatestJob m_job{this};
};

}  // namespace graphstep
