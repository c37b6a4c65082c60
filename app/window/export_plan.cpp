#include "app/window/export_plan.h"

#include "passes/export/extract.h"
#include "passes/export/size_notes.h"
#include "passes/rewritten_model.h"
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

Model modelToExport(const ExportPlan& plan) {
    const auto& [analysis, revision, cut, leavesSymbolsOpen, path] = plan;
    if (!cut.empty())
        return extractPart(*analysis.model, revision ? revision : Revision(analysis.shapes),
                           {cut.from.begin(), cut.from.end()}, {cut.until.begin(), cut.until.end()});
    // Another format than the file's needs the types of the outputs, which only inference knows.
    if (!revision && analysis.model->format == "graphstep" && formatSuffix(pathText(path)) != ".graph.json")
        return rewrittenModel(*analysis.model, Revision(inferShape(analysis.model->graph)));
    return revision ? rewrittenModel(*analysis.model, revision) : *analysis.model;
}

}  // namespace

Model ExportPlan::model(const Progress& progress) const {
    if (!leavesSymbolsOpen) return modelToExport(*this);
    ExportPlan open = *this;
    PassOptions options = analysis.options;
    options.infer.symbols.clear();
    open.analysis = analyseModel(analysis.model, options, {}, progress);
    if (revision)
        open.revision =
            Revision(revision.sharedHistory() == analysis.layouts ? open.analysis.layouts : open.analysis.shapes);
    return modelToExport(open);
}

std::vector<std::string> ExportPlan::sizeNotes() const {
    if (!revision && cut.empty()) return {};
    InferOptions sizes = analysis.options.infer;
    if (leavesSymbolsOpen) sizes.symbols.clear();
    return chosenSizeNotes(*analysis.model->graph, sizes);
}

QString ExportPlan::commandLine(const Draft& draft) const {
    const LoadOptions& load = draft.load;
    const bool laidOut = revision.sharedHistory() == analysis.layouts;
    if ((revision && revision.step() < revision.history().lastStep()) || (laidOut && !cut.empty())) return {};
    QStringList words{"graphstep", laidOut ? "layout" : "export", pathText(analysis.model->path)};
    if (!load.weights.empty()) words << "--weights" << pathText(load.weights);
    if (!load.rules.empty()) words << "--rules" << pathText(load.rules);
    for (const Edit& edit : draft.edits) {
        if (edit.kind != Edit::Kind::FreeSymbol || laidOut || !revision) return {};
        words << "--free" << edit.words;
    }
    InferOptions sizes = analysis.options.infer;
    if (leavesSymbolsOpen) sizes.symbols.clear();
    if (revision || !cut.empty()) addInferFlags(words, sizes);
    if (laidOut) addLayoutFlags(words, analysis.options.layout);
    for (const ValueId id : cut.from) words << "--from" << qtText(analysis.model->graph->value(id).name);
    for (const ValueId id : cut.until) words << "--until" << qtText(analysis.model->graph->value(id).name);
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
