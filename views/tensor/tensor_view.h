#pragma once

#include "views/common/panel.h"
#include "views/tensor/summary.h"

namespace graphstep {

class ElementBrowser;
class Histogram;
class Page;
class TextPane;

/// The elements of the selected tensor, or of the selected node's first output: a weight's at any time, and others'
/// after a run.
class TensorView final : public Panel {
public:
    explicit TensorView(const Workspace& workspace, QWidget* parent = nullptr);

private:
    /// Where the elements come from: at most one of the last three.
    struct Origin {
        ValueId value;
        Layout layout;
        WeightPtr weight;
        std::shared_ptr<Executor> executor;
        std::shared_ptr<const Contents> inferred;

        bool operator==(const Origin&) const = default;
    };

    void refresh() override;
    Origin originAtCursor() const;
    void load(std::function<Tensor(const Progress&)> fetch);
    void setSummary(TensorSummary summary, const QString& failure);
    void describe();
    void addStatistics(Page& page);
    void addItems(Page& page);
    void save();

    Origin m_origin;
    TensorSummary m_summary;
    QString m_failure;
    TextPane* m_title;
    ElementBrowser* m_browser;
    Histogram* m_histogram;
    TextPane* m_statistics;
    LatestJob& m_job = addJob();
    LatestJob& m_saving = addJob();
};

}  // namespace graphstep
