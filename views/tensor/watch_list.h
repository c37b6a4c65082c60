#pragma once

#include "views/common/panel.h"
#include "views/tensor/origin.h"

namespace graphstep {

class Page;
class TextPane;

/// The tensors that the user watches, each with its range in the latest run. Hidden while there are none.
class WatchList final : public Panel {
    Q_OBJECT
public:
    explicit WatchList(const Workspace& workspace, QWidget* parent = nullptr);

    bool holds(ValueId value) const;
    void toggle(ValueId value);

signals:
    void watchedChanged();

private:
    /// With neither, the tensor has no elements yet.
    struct WatchedValue {
        std::optional<Observation> seen;
        QString failure;
    };

    void refresh() override;
    void read();
    void describe();
    void addReading(Page& page, std::size_t index) const;

    std::vector<ValueId> m_watched;  ///< In the cursor's graph.
    SubgraphPath m_graph;
    std::map<SubgraphPath, std::vector<ValueId>> m_elsewhere;
    std::vector<TensorOrigin> m_origins;  ///< For each tensor, as is `m_readings` once they have been read.
    std::vector<WatchedValue> m_readings;
    TextPane* m_pane;
    LatestJob& m_job = addJob();
};

}  // namespace graphstep
