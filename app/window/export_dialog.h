#pragma once

#include "app/window/export_command.h"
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
    ExportDialog(const Workspace& workspace, Draft draft, QWidget* parent = nullptr);

    void reject() override;

signals:
    /// `isWhole` is false for an extracted subgraph.
    void exported(const QString& path, bool isWhole);

private:
    void offerRevisions(const Workspace& workspace);
    void offerSymbols();
    void offerFormats();
    /// Chooses the format that Convert has written, if that is the graph to export.
    void followConversion();
    void arrange();
    ExportPlan plan() const;
    QString suggestedPath() const;
    QStringList cautions(const ExportPlan& chosen) const;
    void preview();
    void write();
    void showOutcome(const QString& notes, const QString& failure);

    ExportPlan m_whole;
    Draft m_draft;
    Verdict m_verdict;
    std::vector<std::pair<PassId, StepId>> m_revisions;
    QWidget* m_choices = new QWidget;
    QComboBox* m_revision;
    QCheckBox* m_fixSymbols;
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
