#include "app/session/option_records.h"

#include "core/ir/error.h"
#include "views/common/format.h"
#include "views/panels/shape_text.h"

namespace graphstep {
namespace {

template <class Setting, class Write>
QVariantMap recordOfSettings(const std::map<std::string, Setting>& settings, Write write) {
    QVariantMap record;
    for (const auto& [name, setting] : settings) record[qtText(name)] = write(setting);
    return record;
}

template <class Read>
auto settingsInRecord(const QVariant& record, Read read) {
    std::map<std::string, decltype(read(QString()))> settings;
    for (const auto& [name, text] : record.toMap().toStdMap()) {
        try {
            settings.emplace(name.toStdString(), read(text.toString()));
        } catch (const Error&) {
            continue;
        }
    }
    return settings;
}

QString storedLayoutText(const Layout& layout) {
    return qtText(layout.text());
}

Layout storedLayoutIn(const QString& text) {
    return Layout(text.toStdString());
}

}  // namespace

QVariantMap recordOfSizes(const InferOptions& sizes) {
    return {{"shapes", recordOfSettings(sizes.shapes, typedShape)},
            {"symbols", recordOfSettings(sizes.symbols, [](std::int64_t size) { return QString::number(size); })}};
}

InferOptions sizesInRecord(const QVariantMap& record) {
    return {settingsInRecord(record["shapes"], parseTypedShape),
            settingsInRecord(record["symbols"], [](const QString& text) { return std::int64_t{text.toLongLong()}; })};
}

QVariantMap recordOfSimplify(const SimplifyOptions& options) {
    QStringList skipped;
    for (const std::string& entry : options.skipped) skipped << qtText(entry);
    return {{"enabled", options.enabled}, {"skipped", skipped}};
}

SimplifyOptions simplifyInRecord(const QVariantMap& record) {
    SimplifyOptions options{.enabled = record["enabled"].toBool()};
    for (const QString& entry : record["skipped"].toStringList()) options.skipped.insert(entry.toStdString());
    return options;
}

QVariantMap recordOfConvert(const ConvertOptions& options) {
    return {{"enabled", options.enabled},
            {"format", qtText(options.format)},
            {"opset", options.opset},
            {"float16", options.halfWeights}};
}

ConvertOptions convertInRecord(const QVariantMap& record) {
    return {record["enabled"].toBool(), record["format"].toString().toStdString(), record["opset"].toInt(),
            record["float16"].toBool()};
}

QVariantMap recordOfLayouts(const LayoutOptions& layouts) {
    QVariantMap record{{"inputs", recordOfSettings(layouts.inputs, storedLayoutText)},
                       {"outputs", recordOfSettings(layouts.outputs, storedLayoutText)},
                       {"pins", recordOfSettings(layouts.pins, storedLayoutText)},
                       {"classic", layouts.planner == Planner::Classic}};
    if (layouts.to.defined()) record["to"] = storedLayoutText(layouts.to);
    return record;
}

LayoutOptions layoutsInRecord(const QVariantMap& record) {
    LayoutOptions layouts{.inputs = settingsInRecord(record["inputs"], storedLayoutIn),
                          .outputs = settingsInRecord(record["outputs"], storedLayoutIn),
                          .pins = settingsInRecord(record["pins"], storedLayoutIn),
                          .planner = record["classic"].toBool() ? Planner::Classic : Planner::FewestBytes};
    try {
        if (record.contains("to")) layouts.to = storedLayoutIn(record["to"].toString());
    } catch (const Error&) {
        layouts.to = {};
    }
    return layouts;
}

}  // namespace graphstep
