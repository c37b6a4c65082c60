#pragma once

#include "views/common/panel.h"
#include "views/tensor/quantization.h"
#include "views/tensor/summary.h"

namespace graphstep {

class ElementBrowser;
class Histogram;
class Page;
class TextPane;
class WatchList;

/// The elements of the selected tensor, or of the selected node's first output: a weight's at any time, and others'
/// after a run.
class TensorView final : public Panel {
public:
    enum class Size { InPanel, Large };

    TensorView(const Workspace& workspace, WatchList& watchList, Size size = Size::InPanel, QWidget* parent = nullptr);

private:
    /// What is shown of a quantized tensor.
    enum class Part { Quantized, Real, Scales, ZeroPoints };

    struct Loaded {
        TensorSummary summary;
        std::optional<ShownQuantization> quantization;
        Part part = Part::Quantized;
        QString failure;
    };
    using Writer = std::function<void(const std::filesystem::path&, const Progress&)>;

    void arrangeLarge();
    void refresh() override;
    ValueId valueAtCursor() const;
    void loadOrigin();
    void load(std::function<Loaded(const Progress&)> fetch);
    void setLoaded(Loaded loaded);
    void describe();
    void addQuantization(Page& page, const ShownQuantization& shown);
    void addStatistics(Page& page);
    void addLargest(Page& page);
    void addItems(Page& page);
    void addSaving(Page& page);
    void save(const QString& filter, const QString& suggestion, const Writer& write);

    WatchList& m_watchList;
    Size m_size;
    TensorOrigin m_origin;
    Loaded m_loaded;
    // These two are kept from one tensor to the next.
    Part m_wantedPart = Part::Quantized;
    std::size_t m_largestShown = 5;
    TextPane* m_title;
    ElementBrowser* m_browser;
    Histogram* m_histogram;
    TextPane* m_statistics;
    LatestJob& m_job = addJob();
    LatestJob& m_saving = addJob();
};

}  // namespace graphstep
