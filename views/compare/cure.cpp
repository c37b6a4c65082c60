#include "views/compare/cure.h"

#include "core/formats/format.h"
#include "passes/accuracy/accuracy_text.h"
#include "views/common/controls.h"
#include "views/common/format.h"

#include <QWidget>

namespace graphstep {

QString outputsText(const Graph& first, const Accuracy& accuracy) {
    const auto worst = std::ranges::min_element(accuracy.outputs, {}, [&](const OutputAccuracy& output) {
        return std::pair(accuracy.isClose(output), decibelsOf(output.noise));
    });
    if (worst == accuracy.outputs.end()) return QObject::tr("No output could be compared.");
    const kernels::Noise& noise = worst->noise;
    QStringList figures;
    if (worst->holdsReals && noise.broken > 0) figures << QObject::tr("not finite");
    if (worst->holdsReals && noise.broken == 0)
        figures << QObject::tr("SQNR %1 dB, max error %2, cosine %3")
                       .arg(qtText(decibelsText(decibelsOf(noise))), realText(noise.maxError, 3),
                            realText(cosineOf(noise), 5));
    if (worst->compared > 0)
        figures << (worst->holdsReals ? QObject::tr("top class ") : QString()) + qtText(topClassText(*worst));
    return (accuracy.outputs.size() > 1 ? QObject::tr("Worst output %1: %2.") : QObject::tr("Output %1: %2."))
        .arg(shortened(first.value(worst->value).name, 40), figures.join(", "));
}

Cure::Cure(QWidget& owner, Requests& requests, LatestJob& trying, LatestJob& exporting, std::function<void()> changed)
    : m_owner(owner), m_requests(requests), m_trying(trying), m_exporting(exporting), m_changed(std::move(changed)) {}

void Cure::setComparison(ComparisonPtr comparison) {
    m_comparison = std::move(comparison);
    keep({});
}

void Cure::keep(std::vector<LayerId> chosen) {
    m_chosen = std::move(chosen);
    m_mixed = nullptr;
    m_exported.clear();
    m_trying.cancel();
    m_changed();
    if (m_chosen.empty()) return;
    m_trying.replace(
        [shown = m_comparison, chosen = m_chosen](const Progress& progress) {
            return std::make_shared<const MixedComparison>(
                keepInFloat(*shown, *shown->target, shown->request, chosen, progress));
        },
        [this](std::shared_ptr<const MixedComparison> mixed) {
            m_mixed = std::move(mixed);
            m_changed();
        },
        [this](const QString& cause) {
            keep({});
            emit m_requests.reportFailure(QObject::tr("Could not keep the layer in float"), cause);
        });
}

void Cure::describe(Page& page, LayerId selected) {
    const Graph& first = *m_comparison->graph;
    const Accuracy& accuracy = m_comparison->accuracy.value();
    const auto offer = [&](const QString& text, std::vector<LayerId> more) {
        std::erase_if(more, [&](LayerId id) { return !id || std::ranges::count(m_chosen, id) > 0; });
        if (more.empty()) return;
        more.insert(more.end(), m_chosen.begin(), m_chosen.end());
        page.text("   ").action(
            text, [this, more] { keep(more); },
            QObject::tr("Runs the other model with this model's nodes in their place"));
    };
    offer(QObject::tr("Keep it in float"), {selected});
    if (accuracy.faulty().size() > 1)
        offer(QObject::tr("Keep all %1 faulty layers in float").arg(accuracy.faulty().size()), accuracy.faulty());
    if (m_chosen.empty()) return;
    if (!m_mixed) {
        page.line().text(QObject::tr("Running with %1 in float…").arg(quantity(std::ssize(m_chosen), "layer")),
                         Tone::Muted);
    } else {
        const bool isHealthy = m_mixed->accuracy.health() == Accuracy::Health::Healthy;
        page.line().text(shortened(keptText(first, accuracy, m_mixed->kept), 120) + ". ");
        page.text(outputsText(first, m_mixed->accuracy) +
                      (isHealthy ? QObject::tr(" Healthy.") : QObject::tr(" Not healthy yet.")),
                  isHealthy ? Tone::Good : Tone::Notice);
        page.text("   ").action(QObject::tr("Export this mixed model…"), [this] { exportMixed(); });
    }
    page.text("   ").action(QObject::tr("Reset"), [this] { keep({}); });
    if (!m_exported.isEmpty()) page.text("   " + m_exported, Tone::Good);
}

void Cure::exportMixed() {
    const Format* format = formatNamed(m_mixed->model.format);
    const QString suffix = format && format->write ? format->suffix : ".graph.json";
    const auto write = [this, mixed = m_mixed](const QString& path) {
        m_exporting.replace(
            [mixed, path](const Progress& progress) { return exportModel(mixed->model, pathOf(path), progress); },
            [this](const ExportReport& written) {
                m_exported = writtenFilesText(written);
                m_changed();
            },
            [this](const QString& cause) {
                emit m_requests.reportFailure(QObject::tr("Could not export the mixed model"), cause);
            });
    };
    askFileToSave(&m_owner, QObject::tr("Export the mixed model"), {QObject::tr("Models (*%1)").arg(suffix)},
                  "mixed" + suffix, write);
}

}  // namespace graphstep
