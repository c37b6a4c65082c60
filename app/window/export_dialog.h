#pragma once

#include "app/window/export_plan.h"
#include "views/state/latest_job.h"
#include "views/state/workspace.h"

#include <QDialog>

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QProgressBar;

namespace graphstep {

/// Chooses what to export, says beforehand what the result will be, and writes it in the background.
class ExportDialog final : public QDialog {
    Q_OBJECT
public:
    /// No command line is offered for a model with edits, which the file does not have.
    ExportDialog(const Workspace& workspace, LoadOptions load, bool isEdited, QWidget* parent = nullptr);

    void reject() override;

signals:
    /// `isWhole` is false for a part that was cut out.
    void exported(const QString& path, bool isWhole);

private:
    void offerRevisions(const Workspace& workspace);
    void offerFormats();
    void arrange();
    ExportPlan plan() const;
    QString suggestedPath() const;
    void preview();
    void write();
    void showOutcome(const QString& notes, const QString& failure);

    ExportPlan m_whole;
    LoadOptions m_load;
    bool m_isEdited;
    std::vector<Revision> m_revisions;
    QComboBox* m_revision;
    QCheckBox* m_cut;
    QComboBox* m_format;
    QLineEdit* m_path;
    QLabel* m_notes;
    QLabel* m_failure;
    QLineEdit* m_command;
    QProgressBar* m_progress;
    QPushButton* m_write;
    LatestJob m_previewing{this};
    LatestJob m_writing{this};
};

}  // namespace graphstep
