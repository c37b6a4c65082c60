#include "app/session/remembered_state.h"

#include "app/session/option_records.h"
#include "app/window/examples.h"
#include "core/ir/error.h"
#include "views/common/format.h"
#include "views/panels/shape_text.h"

#include <QFileInfo>
#include <QSettings>

#include <cmath>

namespace graphstep {
namespace {

constexpr int rememberedStateVersion = 1;
constexpr int mostRememberedModels = 50;
constexpr qsizetype mostRecentFiles = 8;

/// The latest comes first.
QVariantList rememberedModels() {
    const QSettings settings;
    const bool isReadable = settings.value("models/version").toInt() == rememberedStateVersion;
    return isReadable ? settings.value("models/list").toList() : QVariantList();
}

QString rememberedPath(const std::filesystem::path& model) {
    return QFileInfo(pathText(model)).absoluteFilePath();
}

QString declaredText(const Value& value) {
    return qtText(value.stored.shapeText());
}

QString absoluteText(const std::filesystem::path& path) {
    return path.empty() ? QString() : rememberedPath(path);
}

QVariantMap recordOfSources(const InputFiles& sources) {
    QVariantMap files;
    QVariantMap preprocessing;
    QVariantMap typed;
    for (const auto& [name, path] : sources.named) files[qtText(name)] = absoluteText(path);
    for (const auto& [name, steps] : sources.preprocessing)
        preprocessing[qtText(name)] = qtText(preprocessingText(steps));
    for (const auto& [name, text] : sources.typed) typed[qtText(name)] = qtText(text);
    return {{"archive", absoluteText(sources.archive)},
            {"files", files},
            {"preprocessing", preprocessing},
            {"typed", typed}};
}

InputFiles sourcesInRecord(const QVariantMap& record) {
    InputFiles sources{pathOf(record["archive"].toString())};
    for (const auto& [name, path] : record["files"].toMap().toStdMap())
        sources.named.emplace_back(name.toStdString(), pathOf(path.toString()));
    for (const auto& [name, text] : record["typed"].toMap().toStdMap())
        sources.typed[name.toStdString()] = text.toString().toStdString();
    try {
        for (const auto& [name, text] : record["preprocessing"].toMap().toStdMap())
            sources.preprocessing[name.toStdString()] = parsePreprocessing(text.toString().toStdString());
    } catch (const Error&) {
        return {};
    }
    return sources;
}

QVariantMap recordOf(const QString& path, const RememberedState& left) {
    QVariantMap inputs;
    for (const auto& [name, input] : left.inputs)
        inputs[qtText(name)] = QStringList{typedShape(input.shape), input.declared};
    QVariantMap symbols;
    for (const auto& [name, size] : left.symbols) symbols[qtText(name)] = qlonglong{size};
    return {{"path", path},
            {"inputs", inputs},
            {"symbols", symbols},
            {"layouts", recordOfLayouts(left.layout)},
            {"simplify", recordOfSimplify(left.simplify)},
            {"convert", recordOfConvert(left.convert)},
            {"sources", recordOfSources(left.sources)},
            {"labels", absoluteText(left.labels)},
            {"folds", left.folds},
            {"stage", qtText(left.stage.id())},
            {"node", left.view.node},
            {"folded", left.view.isFolded},
            {"offset", left.view.offset},
            {"zoom", left.view.zoom},
            {"breakpoints", left.breakpoints}};
}

/// Release 0.1.0 stored the stage's number.
Stage stageIn(const QString& stored) {
    const QStringList byNumber{"model", "infer-shape", "correct-layout", "run"};
    bool isNumber = false;
    const int number = stored.toInt(&isNumber);
    return Stage::named((isNumber ? byNumber.value(number) : stored).toStdString()).value_or(shapePass());
}

RememberedState rememberedStateIn(const QVariantMap& record) {
    RememberedState left;
    for (const auto& [name, input] : record["inputs"].toMap().toStdMap()) {
        const QStringList texts = input.toStringList();
        try {
            left.inputs[name.toStdString()] = {parseTypedShape(texts.value(0)), texts.value(1)};
        } catch (const Error&) {
            continue;
        }
    }
    for (const auto& [name, size] : record["symbols"].toMap().toStdMap())
        left.symbols[name.toStdString()] = size.toLongLong();
    left.stage = stageIn(record["stage"].toString());
    const RememberedState::View view{record["node"].toString(), record["folded"].toBool(), record["offset"].toPointF(),
                                     record["zoom"].toDouble()};
    if (std::isnormal(view.zoom) && view.zoom > 0 && std::isfinite(view.offset.manhattanLength())) left.view = view;
    left.layout = layoutsInRecord(record["layouts"].toMap());
    left.simplify = simplifyInRecord(record["simplify"].toMap());
    left.convert = convertInRecord(record["convert"].toMap());
    left.sources = sourcesInRecord(record["sources"].toMap());
    left.labels = pathOf(record["labels"].toString());
    left.folds = record["folds"].toStringList();
    left.breakpoints = record["breakpoints"].toStringList();
    return left;
}

}  // namespace

void RememberedState::setSizes(const InferOptions& options, const Graph& graph) {
    symbols = options.symbols;
    for (const auto& [name, shape] : options.shapes)
        if (const ValueId id = graph.findValue(name)) inputs[name] = {shape, declaredText(graph.value(id))};
}

InferOptions RememberedState::sizesFor(const Graph& graph) const {
    InferOptions options{.symbols = symbols};
    for (const auto& [name, input] : inputs) {
        const ValueId id = graph.findValue(name);
        if (id && !graph.value(id).producer && declaredText(graph.value(id)) == input.declared)
            options.shapes[name] = input.shape;
    }
    return options;
}

RememberedState recall(const std::filesystem::path& model) {
    const QString path = rememberedPath(model);
    for (const QVariant& record : rememberedModels())
        if (record.toMap().value("path").toString() == path) return rememberedStateIn(record.toMap());
    return {};
}

void remember(const std::filesystem::path& model, const RememberedState& state) {
    if (isExample(model)) return;
    const QString path = rememberedPath(model);
    QVariantList records = rememberedModels();
    records.removeIf([&](const QVariant& record) { return record.toMap().value("path").toString() == path; });
    records.prepend(recordOf(path, state));
    QSettings settings;
    settings.setValue("models/version", rememberedStateVersion);
    settings.setValue("models/list", records.mid(0, mostRememberedModels));
}

QStringList recentFiles() {
    QStringList files = QSettings().value("recent").toStringList();
    files.removeIf([](const QString& file) { return !QFileInfo::exists(file); });
    return files;
}

void rememberFile(const std::filesystem::path& path) {
    if (isExample(path)) return;
    const QFileInfo file(pathText(path));
    QStringList files = recentFiles();
    files.removeAll(file.absoluteFilePath());
    files.prepend(file.absoluteFilePath());
    QSettings().setValue("recent", files.mid(0, mostRecentFiles));
}

}  // namespace graphstep
