#pragma once

#include "passes/compare/compared_tensors.h"
#include "views/state/latest_job.h"

#include <QWidget>

class QLabel;
class QSpinBox;

namespace graphstep {

class HeatMap;

/// A compared tensor: one plane of each side and of their difference, and both sides' histograms over one range.
class PairView final : public QWidget {
public:
    /// `job` must outlive this.
    explicit PairView(LatestJob& job, QWidget* parent = nullptr);

    /// Shows itself, and the pair once it is computed. The arguments are as in a TensorDifference.
    void showPair(const std::shared_ptr<ComparedTensors>& tensors, ValueId value, const std::string& counterpart,
                  const LayoutChange& change);
    void clear();

private:
    struct Shown;
    class Histograms;

    void adopt(std::shared_ptr<const Shown> shown);
    void showPlane(int plane);

    LatestJob& m_job;
    std::shared_ptr<const Shown> m_shown;
    QLabel* m_status;
    QSpinBox* m_plane;
    QWidget* m_plots;
    std::array<HeatMap*, 3> m_maps{};
    Histograms* m_histograms;
};

}  // namespace graphstep
