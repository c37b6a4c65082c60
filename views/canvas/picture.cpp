#include "views/canvas/picture.h"

#include "core/base/files.h"
#include "core/ir/error.h"
#include "views/canvas/captions.h"
#include "views/canvas/scene_painter.h"

#include <QBuffer>
#include <QImage>
#include <QPdfWriter>
#include <QSvgGenerator>

#include <QPainter>
#include <cmath>

namespace graphstep {
namespace canvas {
namespace {

enum class PictureFormat { Svg, Png, Pdf, Dot };

constexpr double smallestLegibleScale = 0.5;
constexpr double legendHeight = 34;
constexpr double longestImageSide = 32000;  ///< QPainter's limit.
constexpr double mostImagePixels = 40e6;
constexpr double longestPageSide = 14400;  ///< In points: the limit of PDF readers.

PictureFormat formatOf(const std::filesystem::path& path) {
    const auto index =
        QStringList{".svg", ".png", ".pdf", ".dot"}.indexOf(QString::fromStdString(path.extension()).toLower());
    if (index < 0) throw Error("{}: a picture's name must end in .svg, .png, .pdf or .dot", path.string());
    return static_cast<PictureFormat>(index);
}

QRectF wholeArea(const Scene& scene) {
    const QRectF area = scene.bounds().adjusted(-24, -24, 24, 32 + legendHeight);
    const double widening = std::max(0.0, 480 - area.width()) / 2;  // For the legend.
    return area.adjusted(-widening, 0, widening, 0);
}

double imageScale(const QRectF& area) {
    return std::min({2.0, longestImageSide / std::max(area.width(), area.height()),
                     std::sqrt(mostImagePixels / (area.width() * area.height()))});
}

bool isLegible(PictureFormat format, const QRectF& area) {
    return format != PictureFormat::Png || imageScale(area) >= smallestLegibleScale;
}

/// `detail` is the zoom whose level of detail is wanted: vectors keep their text at any scale.
void paintPicture(QPaintDevice& device, const Scene& scene, const Look& look, const QRectF& area, double scale,
                  double detail, const Progress& progress) {
    QPainter painter(&device);
    painter.scale(scale, scale);
    painter.translate(-area.topLeft());
    painter.fillRect(area, look.theme->canvas);
    const TypeFaces faces;
    const Legend legend = paintScene(painter, scene, look, faces, area, detail, progress);
    legend.paint(painter, area.bottomLeft() + QPointF(16, -legendHeight / 2), area.width() - 32, *look.theme, faces,
                 true);
}

/// Graphviz gives a meaning to backslashes and to entities in a label.
QString quotedForDot(QStringList lines) {
    lines.removeAll(QString());
    for (QString& line : lines) line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    return '"' + lines.join("\\n") + '"';
}

QByteArray dotText(const Scene& scene, const Look& look, const QRectF& area) {
    const Structure& structure = *scene.structure;
    const Theme& theme = Theme::light();
    QString text =
        "digraph model {\n  node [shape=box, style=\"rounded,filled\", fontname=\"sans-serif\", fontsize=11];\n"
        "  edge [fontname=\"sans-serif\", fontsize=10];\n";
    const auto isShown = [&](int box) { return scene.isPresent(box, look.at) && scene.boxRect(box).intersects(area); };
    for (int index = 0; index < std::ssize(scene.boxes); ++index) {
        if (!isShown(index)) continue;
        const SceneBox& box = scene.boxes[index];
        const BoxCaption caption = boxCaption(structure, box, look.at);
        const QColor fill = !look.problemsIn(box.item, scene.lastItem(index)).empty() ? theme.problemFill
                            : box.shape == SceneBox::Shape::Transform                 ? theme.insertedFill
                            : box.shape == SceneBox::Shape::Terminal                  ? theme.terminal
                                                                                      : theme.surface;
        const QString label =
            quotedForDot({(caption.title + ' ' + caption.detail).trimmed(), caption.name, caption.note});
        text += QString("  n%1 [label=%2, fillcolor=\"%3\"];\n").arg(QString::number(index), label, fill.name());
    }
    std::set<std::tuple<int, int, ValueId>> intoGroups;
    for (const Wire& wire : structure.wires) {
        const int from = scene.boxOf(wire.from);
        const int to = scene.boxOf(wire.to);
        if (from < 0 || to < 0 || !isShown(from) || !isShown(to) || !structure.exists(wire, look.at)) continue;
        const ValueId value = structure.valueAt(wire.from, wire.fromPort, look.at);
        if (scene.boxes[to].group >= 0 && (from == to || !intoGroups.emplace(from, to, value).second)) continue;
        QString style = "style=dashed";
        if (value) {
            const EdgeCaption caption = edgeCaption(structure, value, look);
            style = QString("label=%1, color=\"%2\"")
                        .arg(quotedForDot({caption.shape, caption.layout, caption.type}),
                             theme.layoutColour(caption.layout.toStdString()).name());
        }
        text += QString("  n%1 -> n%2 [%3];\n").arg(QString::number(from), QString::number(to), style);
    }
    return (text + "}\n").toUtf8();
}

}  // namespace

std::string writeScene(const std::filesystem::path& path, const Scene& scene, const Look& look, const QRectF& crop,
                       const Progress& progress) {
    const PictureFormat format = formatOf(path);
    const QRectF area = crop.isEmpty() ? wholeArea(scene) : crop;
    AtomicFile file(path);
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    if (format == PictureFormat::Dot) {
        buffer.write(dotText(scene, look, area));
    } else if (format == PictureFormat::Svg) {
        QSvgGenerator svg;
        svg.setOutputDevice(&buffer);
        svg.setResolution(96);
        svg.setSize(area.size().toSize());
        svg.setViewBox(QRectF(QPointF(), area.size()));
        svg.setTitle("Model graph");
        svg.setDescription("Drawn by graphstep");
        paintPicture(svg, scene, look, area, 1, 1, progress);
        // Without a fallback, a viewer that lacks our font would use a serif one.
        const QByteArray family = "font-family=\"" + interfaceFont().family().toUtf8();
        buffer.buffer().replace(family + '"', family + ", sans-serif\"");
    } else if (format == PictureFormat::Pdf) {
        const double scale = std::min(1.0, longestPageSide / std::max(area.width(), area.height()));
        QPdfWriter pdf(&buffer);
        pdf.setCreator("graphstep");
        pdf.setResolution(72);
        pdf.setPageSize(
            QPageSize((area.size() * scale).expandedTo({3, 3}), QPageSize::Point, {}, QPageSize::ExactMatch));
        pdf.setPageMargins({});
        paintPicture(pdf, scene, look, area, scale, 1, progress);
    } else {
        const double scale = imageScale(area);
        QImage image((area.size() * scale).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
        image.fill(look.theme->canvas);
        if (!image.isNull())
            paintPicture(image, scene, look, area, scale, isLegible(format, area) ? 1 : scale, progress);
        if (!image.save(&buffer, "PNG")) throw Error("{}: not enough memory for the picture", path.string());
    }
    progress.checkpoint();
    file.write(std::string_view(buffer.data().constData(), buffer.size()));
    file.commit();
    return isLegible(format, area) ? "" : "The graph is too large for a legible PNG. SVG and PDF have room for it.";
}

}  // namespace canvas

std::string writePicture(const std::filesystem::path& path, const Revision& at, const PictureOptions& options,
                         const Progress& progress) {
    using namespace canvas;
    const PictureFormat format = formatOf(path);
    const Revision end(at.sharedHistory());
    const auto structure = std::make_shared<const Structure>(
        at.sharedHistory(), progress, options.problems ? options.problems : end, options.notation);
    const Folding folded{initialFolds(*structure)};
    Scene scene(structure, options.folded ? folded : Folding{std::vector(structure->groups.size(), Fold::Flat)},
                progress);
    std::string remark;
    if (!isLegible(format, wholeArea(scene)) && scene.folding != folded) {
        scene = Scene(structure, folded, progress);
        remark = "Groups are folded, since the whole graph is too large for a PNG. SVG and PDF have room for it.";
    }

    Look look{.at = at};
    look.addProblems(*structure, at);
    if (options.problems) look.addProblems(*structure, options.problems);
    if (at.step() != StepId(0) && at.step() < at.history().lastStep())
        look.currentItem = structure->itemOf(at.history().step(at.step()).node);
    if (std::string worse = writeScene(path, scene, look, {}, progress); !worse.empty()) remark = std::move(worse);
    if (!scene.placed.fallbackReason.empty())
        remark += (remark.empty() ? "" : " ") + ("Placed without Graphviz: " + scene.placed.fallbackReason);
    return remark;
}

}  // namespace graphstep
