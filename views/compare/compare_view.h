#pragma once

#include "views/common/panel.h"

#include <filesystem>

namespace graphstep {

class ErrorPlot;
class Page;
class SheetView;
class TextPane;
struct ShownComparison;

/// The open model against a second one, or against saved tensors. It compares again after each edit and each run.
class CompareView final : public Panel {
    Q_OBJECT
public:
    /// `chooseFile` asks the user for something to compare with.
    CompareView(const Workspace& workspace, std::function<void()> chooseFile, QWidget* parent = nullptr);

    /// Runs the model if it has not run, and then stops at the first divergence.
    void compareWith(const std::filesystem::path& other, const LoadOptions& load);

signals:
    /// There is nothing to compare with any more.
    void finished();

private:
    void refresh() override;
    void start();
    void finish();
    void setComparison(std::shared_ptr<const ShownComparison> comparison);
    void markCanvas();
    void listChanges();
    void listNumbers();
    void describeNumbers(Page& page);
    void describeDivergence(Page& page, const std::string& sentence);
    void describeDivergingNodes(Page& page, const std::string& sentence);
    void describeInnerDivergence(Page& page, const QString& sentence);
    void stopAtDivergence();
    void exportReproducer();

    std::function<void()> m_chooseFile;
    std::filesystem::path m_other;  ///< Empty while there is nothing to compare with.
    LoadOptions m_load;
    std::shared_ptr<const ShownComparison> m_comparison;
    bool m_stopsWhenDone = false;
    bool m_showsDivergingNodes = false;
    Highlight m_lit;
    QString m_exported;
    TextPane* m_summary;
    SheetView* m_changes;
    ErrorPlot* m_plot;
    SheetView* m_numbers;
    LatestJob& m_job = addJob();
    LatestJob& m_exporting = addJob();
};

}  // namespace graphstep
