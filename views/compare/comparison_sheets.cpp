#include "views/compare/comparison_sheets.h"

#include "passes/accuracy/accuracy_text.h"
#include "views/common/format.h"

#include <cmath>

namespace graphstep {
namespace {

QString changeKindText(GraphChange::Kind kind) {
    if (kind == GraphChange::Kind::Changed) return QObject::tr("changed");
    return kind == GraphChange::Kind::Added ? QObject::tr("added") : QObject::tr("removed");
}

/// Colours only the nodes whose outputs differ.
Overlay differenceOverlay(const ShownComparison& comparison, const NumericDiff& numbers) {
    double largest = 0;
    for (const TensorDifference& tensor : numbers.tensors)
        if (!tensor.comparison.agrees() && std::isfinite(errorOf(tensor))) largest = std::max(largest, errorOf(tensor));
    Overlay overlay{QObject::tr("error"), std::vector(comparison.graph->nodeCount(), std::nan("")),
                    largest > 0 ? realText(largest, 3) : QString()};
    for (const TensorDifference& tensor : numbers.tensors) {
        const NodeId producer = comparison.graph->value(tensor.value).producer;
        if (tensor.comparison.agrees() || !producer) continue;
        double& number = overlay.byNode[producer.index()];
        number = std::fmax(number, largest > 0 ? std::min(errorOf(tensor), largest) : 1);
    }
    return overlay;
}

/// By the error as a share of the values, in which the faulty layers stand out more than in decibels.
Overlay layerOverlay(const Accuracy& accuracy, const Graph& graph, std::vector<NodeId> PairedLayer::* nodes) {
    Overlay overlay{QObject::tr("own error"), std::vector(graph.nodeCount(), std::nan(""))};
    double largest = 0;
    for (const PairedLayer& layer : accuracy.layers) {
        if (layer.ownDecibels() >= exactDecibels) continue;
        const double share = std::min(1.0, std::pow(10, -layer.ownDecibels() / 20));
        largest = std::max(largest, share);
        for (const NodeId node : layer.*nodes)
            overlay.byNode[node.index()] = std::fmax(overlay.byNode[node.index()], share);
    }
    overlay.largestText = qtText(shareText(largest));
    return largest > 0 ? overlay : Overlay();
}

}  // namespace

QString changeCountsText(const std::vector<GraphChange>& changes) {
    using enum GraphChange::Kind;
    QStringList parts;
    for (const GraphChange::Kind kind : {Changed, Added, Removed})
        if (const auto count = std::ranges::count(changes, kind, &GraphChange::kind); count > 0)
            parts << QString::number(count) + ' ' + changeKindText(kind);
    return parts.join(", ") + '.';
}

Sheet changeSheet(const ComparisonPtr& shown) {
    return {
        shown->changes.size(),
        {{QObject::tr("change"), 68, [shown](std::size_t row) { return changeKindText(shown->changes[row].kind); }},
         {QObject::tr("node"), 96, [shown](std::size_t row) { return shortened(shown->changes[row].name); }, {}, true},
         {QObject::tr("how"), 100, [shown](std::size_t row) { return shortened(shown->changes[row].detail, 400); }}}};
}

Sheet differenceSheet(const ComparisonPtr& shown) {
    const auto at = [shown](std::size_t row) -> const TensorDifference& { return shown->numbers->tensors[row]; };
    const auto figure = [at](const QString& title, double kernels::Difference::* member, int digits) {
        const auto number = [at, member](std::size_t row) {
            const auto& difference = at(row).comparison.difference;
            return difference ? (*difference).*member : std::nan("");
        };
        const auto text = [number, digits](std::size_t row) {
            return std::isnan(number(row)) ? QString("–") : realText(number(row), digits);
        };
        return Sheet::Column{title, 76, text, number};
    };
    const auto name = [at, graph = shown->graph](std::size_t row) {
        return shortened(graph->value(at(row).value).name);
    };
    const auto verdict = [at](std::size_t row) {
        const TensorDifference& tensor = at(row);
        const QString layout =
            tensor.change.changes() ? QObject::tr(" in %1").arg(qtText(tensor.change.to.text())) : QString();
        if (tensor.comparison.agrees()) return QObject::tr("agrees") + layout;
        return tensor.comparison.difference ? QObject::tr("differs") + layout : shortened(tensor.comparison.problem);
    };
    const NumericDiff& numbers = *shown->numbers;
    const bool namesLayouts = std::ranges::any_of(numbers.tensors, &LayoutChange::changes, &TensorDifference::change);
    std::vector<Sheet::Column> columns{{QObject::tr("tensor"), Sheet::Column::spareWidth, name, {}, true},
                                       figure(QObject::tr("error"), &kernels::Difference::largest, 3),
                                       figure(QObject::tr("cosine"), &kernels::Difference::cosine, 5),
                                       {QObject::tr("result"), namesLayouts ? 112 : 64, verdict}};
    if (numbers.matchedByValue)
        columns.insert(columns.begin() + 1, {QObject::tr("against"),
                                             Sheet::Column::spareWidth,
                                             [at](std::size_t row) { return shortened(at(row).counterpart); },
                                             {},
                                             true});
    return {numbers.tensors.size(), std::move(columns)};
}

Sheet layerSheet(const ComparisonPtr& shown) {
    const auto at = [shown](std::size_t row) -> const PairedLayer& {
        return shown->accuracy.value()[shown->ranking[row]];
    };
    const auto figure = [at](const QString& title, int width, double (*number)(const PairedLayer&),
                             std::string (*text)(double)) {
        return Sheet::Column{
            title, width,
            [=](std::size_t row) { return std::isnan(number(at(row))) ? QString() : qtText(text(number(at(row)))); },
            [=](std::size_t row) { return number(at(row)); }};
    };
    return {
        shown->ranking.size(),
        {{QObject::tr("layer"),
          Sheet::Column::spareWidth,
          [at, shown](std::size_t row) { return shortened(layerTitle(*shown->graph, at(row))); },
          {},
          true},
         figure(
             QObject::tr("own dB"), 72, [](const PairedLayer& layer) { return layer.ownDecibels(); }, decibelsText),
         figure(
             QObject::tr("total dB"), 72, [](const PairedLayer& layer) { return layer.accumulatedDecibels(); },
             decibelsText),
         figure(
             QObject::tr("weights dB"), 84, [](const PairedLayer& layer) { return layer.weightDecibels(); },
             decibelsText),
         figure(QObject::tr("clipped"), 64, [](const PairedLayer& layer) { return layer.clippedShare(); }, shareText)}};
}

Sheet float16Sheet(const GraphPtr& graph, const std::shared_ptr<const std::vector<Float16Risk>>& risks) {
    return {risks->size(),
            {{QObject::tr("tensor"),
              260,
              [=](std::size_t row) { return shortened(graph->value((*risks)[row].value).name); },
              {},
              true},
             {QObject::tr("risk"), 80, [=](std::size_t row) { return qtText((*risks)[row].kindId()); }},
             {QObject::tr("how"), 200, [=](std::size_t row) { return qtText((*risks)[row].text()); }}}};
}

Overlay errorOverlay(const ShownComparison& comparison) {
    if (comparison.leadsWithAccuracy)
        return layerOverlay(comparison.accuracy.value(), *comparison.graph, &PairedLayer::computingNodes);
    return comparison.numbers && comparison.numbers->firstDivergence()
               ? differenceOverlay(comparison, *comparison.numbers)
               : Overlay();
}

Overlay secondErrorOverlay(const ShownComparison& comparison) {
    return comparison.leadsWithAccuracy
               ? layerOverlay(comparison.accuracy.value(), *comparison.second, &PairedLayer::secondNodes)
               : Overlay();
}

}  // namespace graphstep
