#pragma once

#include "views/common/page.h"
#include "views/compare/comparison_sheets.h"
#include "views/state/latest_job.h"
#include "views/state/workspace.h"

namespace graphstep {

/// The layers that the user keeps in float, and how close the second model is then.
class Cure {
public:
    /// `changed` is called when describe() would say something else. The references must outlive this.
    Cure(QWidget& owner, Requests& requests, LatestJob& trying, LatestJob& exporting, std::function<void()> changed);

    /// Keeps no layer.
    void setComparison(ComparisonPtr comparison);
    /// With the links that keep `selected`, or all faulty layers.
    void describe(Page& page, LayerId selected);

private:
    void keep(std::vector<LayerId> chosen);
    void exportMixed();

    QWidget& m_owner;
    Requests& m_requests;
    LatestJob& m_trying;
    LatestJob& m_exporting;
    std::function<void()> m_changed;
    ComparisonPtr m_comparison;
    std::vector<LayerId> m_chosen;
    std::shared_ptr<const MixedComparison> m_mixed;
    QString m_exported;
};

/// "logits 12.1 dB, cosine 0.9703, top class changed" for the worst output.
QString outputsText(const Graph& first, const Accuracy& accuracy);

}  // namespace graphstep
