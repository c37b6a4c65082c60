#include "views/canvas/tips.h"

#include "core/ops/description.h"
#include "core/runtime/executor.h"
#include "views/canvas/captions.h"
#include "views/canvas/shape_text.h"
#include "views/common/format.h"

#include <QLocale>

namespace graphstep::canvas {
namespace {

constexpr int mostTipLines = 12;
constexpr std::size_t mostProblemsInATip = 4;

QStringList nodeTip(const Structure& structure, NodeId id, const Revision& at) {
    const Node& node = at.node(id);
    QStringList lines{oneLine(node.source->qualifiedType())};
    if (node.meaning.op) lines << oneLine(descriptionOf(*node.meaning.op));
    if (!node.name.empty()) lines << oneLine(node.name, 600).replace(';', "; ");
    if (node.transform) lines << "Inserted: " + oneLine(node.transform->text());
    for (const Attribute& attribute : node.source->attributes)
        if (lines.size() < mostTipLines) lines << oneLine(attribute.name + " = " + briefTextOf(attribute.value), 80);
    for (int port = 0; port < node.portCount() && lines.size() < 2 * mostTipLines; ++port) {
        const ValueId input = node.inputs[port];
        if (!structure.isFolded(input)) continue;
        lines << oneLine(qtText(node.inputName(port)) + ' ' + constantText(input, at), 80);
        if (const NodeId producer = at.value(input).producer; producer && !at.value(input).weight)
            lines.back() += ", through " + oneLine(at.node(producer).source->type, 40);
    }
    return lines;
}

QStringList groupTip(const Structure& structure, int index) {
    const Group& group = structure.groups[index];
    QStringList lines{oneLine(group.title), quantity(group.nodeCount, "node")};
    if (group.repeats > 0) lines << QString("%1 repeats of the same operators").arg(group.repeats);
    if (group.block >= 0) {
        const Graph& graph = *structure.history->base();
        const BlockInstance& instance = graph.blocks[group.block];
        lines << "An instance of " + oneLine(instance.block);
        for (const auto& [key, value] : instance.reads)
            if (value && lines.size() < mostTipLines)
                lines << oneLine("reads " + key + " ← " + graph.value(value).name);
        lines << "returns " + keyList(instance.returns);
    }
    return lines;
}

QString rangeText(const Observation& seen) {
    const kernels::Statistics& numbers = seen.statistics;
    QStringList parts;
    if (numbers.min <= numbers.max) parts << oneLine(fmt::format("from {:.4g} to {:.4g}", numbers.min, numbers.max));
    if (numbers.nans > 0) parts << QString("%1 NaN").arg(numbers.nans);
    if (numbers.infinities() > 0) parts << QString("%1 infinite").arg(numbers.infinities());
    return "In the run: " + qtText(extentsText(seen.extents)) + ", " +
           (parts.isEmpty() ? "no elements" : parts.join(", "));
}

/// For a bundle, a control edge, or a tag that several stubs share.
QStringList wiresTip(const Structure& structure, const std::vector<const Wire*>& wires, const Revision& at) {
    QStringList lines{bundleCaption(static_cast<int>(wires.size()), std::ranges::all_of(wires, &Wire::isControl))};
    for (const Wire* wire : wires) {
        if (lines.size() > mostTipLines)
            return lines << "and " + QString::number(std::ssize(wires) - mostTipLines) + " more";
        const QString name = sourceCaption(structure, wire->from, wire->fromPort, at);
        const ValueId value = structure.valueAt(wire->from, wire->fromPort, at);
        lines << (value ? name + "  " + oneLine(shortShape(bestFact(value, at), structure.notation))
                        : "Runs after " + name);
    }
    return lines;
}

QStringList boxTip(int index, const Scene& scene, const Look& look, QStringList lines) {
    const SceneBox& box = scene.boxes[index];
    const NodeId node = scene.nodeOf(index);
    if (box.group >= 0) lines = groupTip(*scene.structure, box.group);
    if (node) lines = nodeTip(*scene.structure, node, look.at);
    const auto problems = look.problemsIn(box.item, scene.lastItem(index));
    for (const auto& problem : problems.first(std::min(problems.size(), mostProblemsInATip)))
        lines << oneLine(scene.structure->notation.renamed(problem.message), 400);
    if (box.group >= 0 || (node && !look.at.node(node).source->regions().empty())) lines << "Double-click to open.";
    return lines;
}

}  // namespace

QStringList valueTip(const Structure& structure, ValueId value, const Look& look) {
    const Revision& at = look.at;
    const Fact* stored = look.showsDeclared ? nullptr : structure.storedFact(value, at);
    const Fact& fact = look.showsDeclared ? at.value(value).stored : stored ? *stored : bestFact(value, at);
    QStringList lines{oneLine(at.value(value).name)};
    const std::string type = fact.dtype == DType::Unknown ? "" : std::string(nameOf(fact.dtype)) + ' ';
    lines << oneLine(type + (fact.shape || fact.sequence ? structure.notation.renamed(fact.displayShape())
                             : look.showsDeclared        ? "no declared shape"
                                                         : "shape unknown"),
                     2000);
    if (stored) lines << "Stored in the file. It could not be inferred.";
    if (look.layoutOf(value).defined()) lines << "Layout " + oneLine(look.layoutOf(value).text());
    if (fact.contents) lines << oneLine("= " + structure.notation.renamed(fact.contents->text()), 400);
    if (const Dim bytes = fact.byteCount(); bytes.constant())
        lines << QLocale(QLocale::English).formattedDataSize(*bytes.constant(), 1);
    else if (bytes.known())
        lines << oneLine(structure.notation.inFull(bytes), 400) + " bytes";
    return lines;
}

QStringList tipOf(const Hit& hit, const Scene& scene, const Look& look, const RunRecord* run) {
    const Structure& structure = *scene.structure;
    if (hit.kind == Hit::Kind::FrameTitle) return groupTip(structure, scene.frames[hit.index]) << "Click to close.";
    const ValueId value = scene.valueOf(hit, look.at);
    const bool isPlainPort = value && hit.kind == Hit::Kind::Port;
    const std::vector<const Wire*> wires = isPlainPort ? std::vector<const Wire*>() : scene.wiresOf(hit, look.at);
    QStringList lines;
    if (wires.size() > (value ? 1 : 0)) {
        lines = wiresTip(structure, wires, look.at);
    } else if (value) {
        lines = valueTip(structure, value, look);
        if (run && value.index() < run->values.size() && run->values[value.index()])
            lines << rangeText(*run->values[value.index()]);
    }
    if (hit.kind == Hit::Kind::Tag) lines << "Double-click to go to its source.";
    return hit.kind == Hit::Kind::Box ? boxTip(hit.index, scene, look, std::move(lines)) : lines;
}

QString asToolTip(const QStringList& lines) {
    QStringList escaped;
    for (const QString& line : lines) escaped << line.toHtmlEscaped();
    const bool isLong = std::ranges::any_of(lines, [](const QString& line) { return line.size() > 80; });
    escaped.front() = "<b>" + escaped.front() + "</b>";
    return QString("<p style='white-space:%1'>%2</p>").arg(isLong ? "pre-wrap" : "pre", escaped.join("<br>"));
}

}  // namespace graphstep::canvas
