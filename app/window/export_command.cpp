#include "app/window/export_command.h"

#include "core/formats/format.h"
#include "views/common/format.h"

#include <QFileInfo>
#include <QRegularExpression>

namespace graphstep {
namespace {

QString shellWord(QString word) {
    static const QRegularExpression harmless(R"(^[\w@%+=:,./-]+$)");
    return word.contains(harmless) ? word : '\'' + word.replace('\'', R"('\'')") + '\'';
}

void addSetting(QStringList& words, const char* flag, const std::string& name, const QString& value) {
    words << flag << qtText(name) + '=' + value;
}

void addInferFlags(QStringList& words, const InferOptions& options) {
    for (const auto& [name, shape] : options.shapes) {
        QStringList dims;
        for (const Dim& dim : shape) dims << qtText(dim.text());
        addSetting(words, "--shape", name, dims.join(','));
    }
    for (const auto& [name, size] : options.symbols) addSetting(words, "--dim", name, QString::number(size));
}

void addLayoutFlags(QStringList& words, const LayoutOptions& options) {
    if (options.to.defined()) words << "--to" << qtText(options.to.text());
    for (const auto& [flag, layouts] : {std::pair{"--input-layout", &options.inputs},
                                        {"--output-layout", &options.outputs},
                                        {"--pin", &options.pins}})
        for (const auto& [name, layout] : *layouts) addSetting(words, flag, name, qtText(layout.text()));
    if (options.planner == Planner::Classic) words << "--classic";
}

}  // namespace

QString exportCommandLine(const ExportPlan& plan, const Draft& draft) {
    const auto& [analysis, pass, step, from, until, leavesSymbolsOpen, path] = plan;
    if (step) return {};
    const LoadOptions& load = draft.load;
    const SimplifyOptions& simplify = analysis.options.simplify;
    const auto isFixedInput = [](const Edit& edit) { return edit.kind == Edit::Kind::FixInput; };
    const bool isWholePass = !plan.cuts() && std::ranges::all_of(draft.edits, isFixedInput);
    const QString command = isWholePass && pass == layoutPass()     ? "layout"
                            : isWholePass && pass == convertPass()  ? "convert"
                            : isWholePass && pass == simplifyPass() ? "simplify"
                                                                    : "export";
    const bool converts = pass == convertPass();
    if (converts && (command != "convert" || !analysis.options.layout.pins.empty())) return {};
    QStringList words{"graphstep", command, pathText(analysis.model->path)};
    if (pass && pass != shapePass() && command == "export") words << "--pass" << qtText(passAt(pass).id);
    if (!load.weights.empty()) words << "--weights" << pathText(load.weights);
    if (!load.part.empty()) words << "--member" << qtText(load.part);
    if (!load.rules.empty()) words << "--rules" << pathText(load.rules);
    for (const Edit& edit : draft.edits) {
        if (isFixedInput(edit))
            words << "--value" << edit.tensor.name + '=' + edit.words.value(0);
        else if (edit.kind == Edit::Kind::FreeSymbol && pass)
            words << "--free" << edit.words;
        else
            return {};
    }
    InferOptions sizes = analysis.options.infer;
    if (leavesSymbolsOpen) sizes.symbols.clear();
    if (pass || plan.cuts()) addInferFlags(words, sizes);
    if (pass && pass >= simplifyPass() && simplify.enabled) {
        if (pass != simplifyPass() && !converts) words << "--simplify";
        for (const std::string& skipped : simplify.skipped) words << "--skip" << qtText(skipped);
    }
    const LayoutOptions& layout = analysis.options.layout;
    if (pass && pass >= layoutPass())
        addLayoutFlags(words, converts ? LayoutOptions{{}, layout.inputs, layout.outputs} : layout);
    if (const ConvertOptions& target = analysis.options.convert; converts) {
        if (!targetFormatOf(path)) words << "--format" << qtText(target.format);
        if (target.opset != 0) words << "--opset" << QString::number(target.opset);
        if (target.halfWeights) words << "--float16";
    }
    for (const ValueId id : from) words << "--from" << qtText(analysis.model->graph->value(id).name);
    for (const ValueId id : until) words << "--until" << qtText(analysis.model->graph->value(id).name);
    words << "-o" << pathText(path);
    for (QString& word : words) word = shellWord(word);
    return words.join(' ');
}

bool isSameFile(const std::filesystem::path& first, const std::filesystem::path& second) {
    return QFileInfo(pathText(first)) == QFileInfo(pathText(second));
}

QString formatSuffix(const QString& path) {
    for (const char* suffix : {".graph.json", "-symbol.json"})
        if (path.endsWith(suffix)) return suffix;
    const QString extension = QFileInfo(path).suffix();
    return extension.isEmpty() ? extension : '.' + extension;
}

}  // namespace graphstep
