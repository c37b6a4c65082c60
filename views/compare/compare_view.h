#pragma once

#include "views/common/panel.h"
#include "views/compare/cure.h"

#include <filesystem>

namespace graphstep {

class ErrorPlot;
class PairView;
class TextPane;

/// The open model against a second one, or against saved tensors. It compares again after each edit and each run.
class CompareView final : public Panel {
    Q_OBJECT
public:
    /// `chooseFile` asks the user for something to compare with. `inputFiles` gives the run's, whose preprocessing
    /// samples get too.
    CompareView(const Workspace& workspace, std::function<void()> chooseFile, std::function<InputFiles()> inputFiles,
                QWidget* parent = nullptr);

    /// Runs the model if it has not run, and then stops at the first divergence or the worst layer.
    void compareWith(const std::filesystem::path& other, const LoadOptions& load);

signals:
    /// There is nothing to compare with any more.
    void finished();
    /// The second model's graph is to stand beside the first. Null ends that.
    void secondShown(const graphstep::ComparisonPtr& comparison);

private:
    void refresh() override;
    void start();
    void finish();
    void setComparison(ComparisonPtr comparison);
    void markCanvas();
    void chooseChange(std::size_t row);
    void chooseTensor(std::size_t row);
    void chooseLayer(std::size_t row);
    void addCommands(Page& page);
    void askSamples();
    void askTolerance();
    void describeAccuracy(Page& page);
    void describeNumbers(Page& page);
    void describeDivergence(Page& page, const std::string& sentence);
    void describeDivergingNodes(Page& page, const std::string& sentence);
    void describeInnerDivergence(Page& page, const QString& sentence);
    void stopAtDivergence();
    void exportReproducer();

    std::function<void()> m_chooseFile;
    std::function<InputFiles()> m_inputFiles;
    ComparisonSettings m_settings;
    ComparisonPtr m_comparison;
    bool m_stopsWhenDone = false;
    bool m_showsDivergingNodes = false;
    bool m_showsSecond = false;
    LayerId m_layer;
    Highlight m_lit;
    QString m_overlayTitle;
    QString m_exported;
    TextPane* m_summary;
    SheetView* m_changes;
    ErrorPlot* m_plot;
    SheetView* m_numbers;
    SheetView* m_layers;
    PairView* m_pair;
    QWidget* m_float16;
    LatestJob& m_job = addJob();
    LatestJob& m_exporting = addJob();
    Cure m_cure;
};

}  // namespace graphstep
