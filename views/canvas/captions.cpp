#include "views/canvas/captions.h"

#include "core/ir/error.h"
#include "core/ops/operator.h"
#include "core/ops/port_facts.h"
#include "core/runtime/executor.h"

#include <QLocale>

#include <fmt/ranges.h>

namespace graphstep::canvas {
namespace {

constexpr int longestDimOnAnEdge = 16;
constexpr int longestContentsOnAnEdge = 34;
constexpr int longestShapeOnAnEdge = 46;
constexpr int longestNote = 22;
constexpr int mostTipLines = 12;

/// "= [batch, 3]" for a scalar or short list, which says more than its shape does. Otherwise nothing.
std::string shortContents(const Fact& fact, std::size_t limit) {
    if (!fact.contents || !fact.shape || fact.shape->size() > 1) return {};
    if (const auto count = fact.count().constant(); !count || *count > 8) return {};
    const std::string text = fact.contents->text();
    if (text.size() > limit) return {};
    return "= " + (fact.shape->empty() ? text.substr(1, text.size() - 2) : text);
}

/// Weights and inputs are what the file says they are, even before a pass has begun.
const Fact& bestFact(ValueId id, const Revision& at) {
    const Value& value = at.value(id);
    return at.fact(id).shape || at.fact(id).sequence || (value.producer && !value.weight) ? at.fact(id) : value.stored;
}

std::string constantText(ValueId id, const Revision& at) {
    const Fact& fact = bestFact(id, at);
    if (std::string text = shortContents(fact, longestNote); !text.empty()) return text;
    const WeightPtr& weight = at.value(id).weight;
    return fact.shape || !weight ? fact.shapeText() : Fact::of(weight->dtype, weight->extents).shapeText();
}

/// "/stem/conv/Conv" says no more than "stem/conv" beneath the title Conv.
std::string_view shortName(const Node& node, const Revision& at) {
    std::string_view name = node.name;
    if (name.empty() && !node.outputs.empty() && node.outputs[0]) name = at.value(node.outputs[0]).name;
    if (name.size() > node.source->type.size() + 1 && name.ends_with('/' + node.source->type))
        name.remove_suffix(node.source->type.size() + 1);
    if (name.starts_with('/')) name.remove_prefix(1);
    return name == node.source->type ? std::string_view() : name;
}

std::string shortDim(const Dim& dim, std::size_t limit = longestDimOnAnEdge) {
    std::string text = dim.text();
    if (dim.constant() || !dim.known() || dim.symbolName()) return text;
    std::erase(text, ' ');
    if (text.size() > limit) return fmt::format("ƒ({})", fmt::join(dim.symbols(), ","));
    return '(' + text + ')';
}

std::string shortShape(const Fact& fact) {
    if (fact.sequence) return "sequence of " + shortDim(fact.sequence->length);
    if (std::string text = shortContents(fact, longestContentsOnAnEdge); !text.empty()) return text;
    if (!fact.shape || fact.shape->empty()) return fact.shapeText();
    std::string text;
    for (const int limit : {longestDimOnAnEdge, 0}) {
        text.clear();
        for (const Dim& dim : *fact.shape) text += (text.empty() ? "" : "×") + shortDim(dim, limit);
        if (text.size() <= longestShapeOnAnEdge) break;
    }
    return text;
}

QString keyList(const std::vector<std::pair<std::string, ValueId>>& dictionary) {
    QStringList keys;
    for (const auto& entry : dictionary) keys << oneLine(entry.first);
    return keys.isEmpty() ? "nothing" : keys.join(", ");
}

}  // namespace

QString oneLine(std::string_view text, int limit) {
    QString line = QString::fromUtf8(QByteArrayView(text.substr(0, 4 * limit + 4)));
    if (line.size() > limit) line = line.left(limit - (line[limit - 1].isHighSurrogate() ? 1 : 0)) + u'…';
    for (QChar& letter : line)
        if (!letter.isPrint() && !letter.isSurrogate()) letter = u' ';
    return line;
}

QString counted(int count, const char* noun) {
    return QString("%1 %2%3").arg(QLocale(QLocale::English).toString(count), noun, count == 1 ? "" : "s");
}

BoxCaption itemCaption(const Structure& structure, int item, const Revision& at) {
    if (structure.items[item].kind != Item::Kind::Node) {
        const ValueId value = structure.valueAt(item, 0, at);
        return {.title = value ? oneLine(at.value(value).name) : QString()};
    }
    const Node& node = at.node(structure.items[item].node);
    if (node.transform) return {.title = "+ " + oneLine(node.transform->text()), .name = oneLine(node.name)};
    BoxCaption caption{.title = oneLine(node.source->type), .name = oneLine(shortName(node, at))};
    try {
        if (node.meaning.op) caption.detail = oneLine(node.meaning.op->summary(PortFacts(at, node)), 20);
    } catch (const Error&) {
        caption.detail.clear();  // Its parameters do not fit its inputs, which inference reports.
    }
    if (const std::size_t bodies = node.source->regions().size(); bodies > 0)
        caption.detail = bodies == 1 ? "▸ body" : QString("▸ %1 bodies").arg(bodies);
    for (int port = 0; port < node.portCount() && caption.note.isEmpty(); ++port)
        if (structure.isFolded(node.inputs[port])) {
            const std::string portName = node.meaning.signature ? node.inputName(port) : "constant";
            caption.note = oneLine(portName + ' ' + constantText(node.inputs[port], at), 2 * longestNote);
            const NodeId producer = at.value(node.inputs[port]).producer;
            caption.isNoteConverted = at.has(producer) && at.node(producer).transform;
            if (caption.isNoteConverted) caption.note.prepend("+ ");
        }
    return caption;
}

BoxCaption groupCaption(const Structure& structure, int index) {
    const Group& group = structure.groups[index];
    BoxCaption caption{.title = oneLine(group.title), .name = counted(group.nodeCount, "node")};
    if (group.repeats > 0) caption.detail = QString("×%1").arg(group.repeats);
    if (group.block >= 0) {
        const BlockInstance& instance = structure.history->base()->blocks[group.block];
        caption.detail = oneLine(instance.block, 24);
        caption.note = "reads " + keyList(instance.reads);
    }
    return caption;
}

EdgeCaption edgeCaption(const Structure& structure, ValueId value, const Revision& at, const Layout& layout) {
    const Fact* stored = structure.storedFact(value, at);
    EdgeCaption caption{.isStored = stored != nullptr};
    caption.shape = oneLine(shortShape(stored ? *stored : bestFact(value, at)));
    if (caption.isStored) caption.shape += " (stored)";
    if (layout.defined()) caption.layout = oneLine(layout.text());
    return caption;
}

QString returnedKey(const Structure& structure, int group, ValueId value) {
    if (group < 0 || structure.groups[group].block < 0) return {};
    for (const auto& [key, returned] : structure.history->base()->blocks[structure.groups[group].block].returns)
        if (returned == value) return oneLine(key, 24) + ": ";
    return {};
}

QStringList nodeTip(const Structure& structure, NodeId id, const Revision& at) {
    const Node& node = at.node(id);
    QStringList lines{oneLine(node.source->qualifiedType())};
    if (!node.name.empty()) lines << oneLine(node.name);
    if (node.transform) lines << "Inserted: " + oneLine(node.transform->text());
    for (const Attribute& attribute : node.source->attributes)
        if (lines.size() < mostTipLines) lines << oneLine(attribute.name + " = " + textOf(attribute.value), 80);
    for (int port = 0; port < node.portCount() && lines.size() < 2 * mostTipLines; ++port)
        if (structure.isFolded(node.inputs[port]))
            lines << oneLine(node.inputName(port) + ' ' + constantText(node.inputs[port], at), 80);
    return lines;
}

QStringList groupTip(const Structure& structure, int index) {
    const Group& group = structure.groups[index];
    QStringList lines{oneLine(group.title), counted(group.nodeCount, "node")};
    if (group.repeats > 0) lines << QString("%1 runs of the same operators").arg(group.repeats);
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

QStringList valueTip(const Structure& structure, ValueId value, const Look& look) {
    const Revision& at = look.at;
    const Fact* stored = structure.storedFact(value, at);
    const Fact& fact = stored ? *stored : bestFact(value, at);
    QStringList lines{oneLine(at.value(value).name)};
    const std::string type = fact.dtype == DType::Unknown ? "" : std::string(nameOf(fact.dtype)) + ' ';
    lines << oneLine(type + (fact.shape || fact.sequence ? fact.shapeText() : "shape unknown"), 2000);
    if (stored) lines << "Stored in the file. It could not be inferred.";
    if (look.layoutOf(value).defined()) lines << "Layout " + oneLine(look.layoutOf(value).text());
    if (fact.contents) lines << oneLine("= " + fact.contents->text(), 400);
    if (const Dim bytes = fact.byteCount(); bytes.constant())
        lines << QLocale(QLocale::English).formattedDataSize(*bytes.constant(), 1);
    else if (bytes.known())
        lines << oneLine(bytes.text(), 400) + " bytes";
    return lines;
}

QString rangeText(const Observation& seen) {
    const kernels::Statistics& numbers = seen.statistics;
    QStringList parts;
    if (numbers.min <= numbers.max) parts << oneLine(fmt::format("from {:.4g} to {:.4g}", numbers.min, numbers.max));
    if (numbers.nans > 0) parts << QString("%1 NaN").arg(numbers.nans);
    if (numbers.infinities() > 0) parts << QString("%1 infinite").arg(numbers.infinities());
    return "In the run: " + (parts.isEmpty() ? "no elements" : parts.join(", "));
}

}  // namespace graphstep::canvas
