#include "views/canvas/captions.h"

#include "core/ir/dialect.h"

#include "core/ir/error.h"
#include "core/ops/description.h"
#include "core/ops/operator.h"
#include "core/ops/port_facts.h"
#include "passes/jobs/run.h"
#include "views/canvas/scopes.h"
#include "views/canvas/shape_text.h"
#include "views/common/format.h"

#include <fmt/ranges.h>

namespace graphstep::canvas {
namespace {

constexpr int longestNote = 44;

QString digitsOf(QString text) {
    text.removeIf([](QChar letter) { return !letter.isDigit(); });
    return text;
}

/// " max" for a type that can be any of several functions, and " + Relu6" for a fused activation.
QString kindSuffix(const Operator& op, const QString& type) {
    const QString kind = qtText(kindOf(op));
    const bool isGeneric = type == "Activation" || type == "Pooling" || type == "LeakyReLU";
    const std::string activation = fusedActivationOf(op);
    return (isGeneric && kind.compare(type, Qt::CaseInsensitive) != 0 ? " · " + kind : QString()) +
           (activation.empty() ? QString() : " + " + qtText(activation));
}

/// The first constant that a node reads, unless the summary of its parameters has given it.
void noteConstant(const Structure& structure, const Node& node, const Revision& at, BoxCaption& caption) {
    for (int port = 0; port < node.portCount(); ++port) {
        if (!structure.isFolded(node.inputs[port])) continue;
        const QString portName = node.meaning.signature ? oneLine(node.inputName(port)) : "constant";
        const QString constant = constantText(node.inputs[port], at);
        const bool isParameter = !node.meaning.isData(port);
        if (isParameter && constant.startsWith('=') && !caption.detail.isEmpty() &&
            digitsOf(constant) == digitsOf(caption.detail))
            continue;
        const NodeId producer = at.value(node.inputs[port]).producer;
        caption.isNoteConverted = at.has(producer) && at.node(producer).transform;
        caption.note = oneLine((caption.isNoteConverted ? "+ " : "") + portName + ' ' + constant, longestNote);
        return;
    }
}

}  // namespace

QString oneLine(std::string_view text, int limit) {
    return oneLine(qtText(text.substr(0, 4 * limit + 4)), limit);
}

QString oneLine(QString line, int limit) {
    if (line.size() > limit) line = line.left(limit - (line[limit - 1].isHighSurrogate() ? 1 : 0)) + u'…';
    for (QChar& letter : line)
        if (!letter.isPrint() && !letter.isSurrogate()) letter = u' ';
    return line;
}

QString shortName(const Node& node, const Revision& at) {
    std::string_view name = node.name;
    if (name.empty() && !node.outputs.empty() && node.outputs[0]) name = at.value(node.outputs[0]).name;
    // TFLite's converter joins the names of fused operators with ';'. The last component only repeats the operator.
    const bool isConverted = traitsOf(node.source->dialect).joinsFusedNames;
    QStringList parts =
        oneLine(isConverted ? name.substr(0, name.find(';')) : name, 400).split('/', Qt::SkipEmptyParts);
    if (isConverted && parts.size() > 1) parts.pop_back();
    if (parts.size() == 1 && !isConverted && hasRecordedScope(node))
        parts.prepend(oneLine(fmt::format("{}", fmt::join(node.scope, "."))));
    if (!parts.isEmpty() && parts.back() == qtText(node.source->type)) parts.pop_back();
    for (qsizetype i = parts.size() - 1; i > 0; --i)
        if (parts[i] == parts[i - 1] || parts[i].startsWith(parts[i - 1] + '.')) parts.removeAt(i - 1);
    return parts.join('/');
}

BoxCaption itemCaption(const Structure& structure, int item, const Revision& at) {
    if (structure.items[item].kind != Item::Kind::Node) {
        const ValueId value = structure.valueAt(item, 0, at);
        return {.title = value ? oneLine(at.value(value).name) : QString()};
    }
    const Node& node = at.node(structure.items[item].node);
    if (node.transform) return {.title = "+ " + oneLine(node.transform->text()), .name = oneLine(node.name)};
    BoxCaption caption{.title = oneLine(node.source->type), .name = shortName(node, at)};
    if (node.meaning.op) caption.title += kindSuffix(*node.meaning.op, caption.title);
    try {
        if (node.meaning.op) caption.detail = oneLine(node.meaning.op->summary(PortFacts(at, node)), 20);
    } catch (const Error&) {
        caption.detail.clear();  // Its parameters do not fit its inputs, which inference reports.
    }
    if (const std::size_t count = node.source->regions().size(); count > 0)
        caption.detail = count == 1 ? "› subgraph" : QString("› %1 subgraphs").arg(count);
    noteConstant(structure, node, at, caption);
    return caption;
}

BoxCaption groupCaption(const Structure& structure, int index) {
    const Group& group = structure.groups[index];
    BoxCaption caption{.title = oneLine(group.title), .name = quantity(group.nodeCount, "node")};
    if (group.layerCount > 0) caption.layers = QString::number(group.layerCount) + ' ' + oneLine(group.layerType, 24);
    if (group.repeats > 0) caption.detail = QString("×%1").arg(group.repeats);
    if (group.block >= 0) {
        const BlockInstance& instance = structure.history->base()->blocks[group.block];
        caption.detail = oneLine(instance.block, 24);
        caption.note = "reads " + keyList(instance.reads);
    }
    return caption;
}

BoxCaption boxCaption(const Structure& structure, const SceneBox& box, const Revision& at) {
    return box.group >= 0 ? groupCaption(structure, box.group) : itemCaption(structure, box.item, at);
}

QString bundleCaption(int count, bool isControl) {
    return quantity(count, isControl ? "control edge" : "tensor");
}

QString sourceCaption(const Structure& structure, int item, int port, const Revision& at) {
    if (const ValueId value = structure.valueAt(item, port, at)) return oneLine(at.value(value).name);
    const NodeId node = structure.items[item].node;
    return node ? oneLine(at.node(node).label()) : QString();
}

QString keyList(const std::vector<std::pair<std::string, ValueId>>& dictionary) {
    QStringList keys;
    for (const auto& entry : dictionary) keys << oneLine(entry.first);
    return keys.isEmpty() ? "nothing" : keys.join(", ");
}

double EdgeCaption::tailWidth(const TypeFaces& faces) const {
    return (layout.isEmpty() ? 0 : faces.labelBold.width(layout) + 5) +
           (type.isEmpty() ? 0 : faces.small.width(type) + 5);
}

EdgeCaption edgeCaption(const Structure& structure, ValueId value, const Look& look) {
    const Observation* seen = look.observed(value);
    const Fact* stored = seen || look.showsDeclared ? nullptr : structure.storedFact(value, look.at);
    Fact ran;
    if (seen && !seen->isSequence && !bestFact(value, look.at).exact()) ran = Fact::of(seen->dtype, seen->extents);
    const Fact& fact = ran.shape            ? ran
                       : look.showsDeclared ? look.at.value(value).stored
                       : stored             ? *stored
                                            : bestFact(value, look.at);
    EdgeCaption caption{.isStored = stored != nullptr};
    if (!look.showsDeclared || fact.shape || fact.sequence)
        caption.shape = oneLine(shortShape(fact, structure.notation));
    if (caption.isStored) caption.shape += " (stored)";
    if (look.layoutOf(value).defined() && !look.showsDeclared) caption.layout = oneLine(look.layoutOf(value).text());
    if (fact.dtype != DType::Unknown && fact.dtype != DType::Float32 && !caption.shape.startsWith('='))
        caption.type = qtText(nameOf(fact.dtype));
    return caption;
}

QString returnedKey(const Structure& structure, int group, ValueId value) {
    if (group < 0 || structure.groups[group].block < 0) return {};
    for (const auto& [key, returned] : structure.history->base()->blocks[structure.groups[group].block].returns)
        if (returned == value) return oneLine(key, 24) + ": ";
    return {};
}

}  // namespace graphstep::canvas
