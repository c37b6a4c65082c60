#include "passes/jobs/export.h"

#include "core/formats/graph_json/graph_json.h"
#include "passes/export/extract.h"
#include "passes/export/size_notes.h"
#include "passes/rewritten_model.h"

namespace graphstep {

Model ExportPlan::model(const Progress& progress) const {
    const Model& opened = *analysis.model;
    if (!pass && !cuts())
        return exportNeedsShapes(opened, path)
                   ? rewrittenModel(opened, Revision(inferShape(opened.graph, {}, progress)))
                   : opened;
    const PassId shown = pass ? pass : shapePass();
    Revision revision = analysis.after(shown).at(step);
    if (leavesSymbolsOpen) {
        PassOptions options = analysis.options;
        options.infer.symbols.clear();
        revision = analyze(analysis.model, options, shown, progress).end();
    }
    return cuts() ? extractPart(opened, revision, from, until) : rewrittenModel(opened, revision);
}

Strings ExportPlan::sizeNotes() const {
    if (!pass && !cuts()) return {};
    InferOptions sizes = analysis.options.infer;
    if (leavesSymbolsOpen) sizes.symbols.clear();
    return chosenSizeNotes(*analysis.model->graph, sizes);
}

bool exportNeedsShapes(const Model& model, const std::filesystem::path& path) {
    return model.format == "graphstep" && !isGraphJsonPath(path);
}

}  // namespace graphstep
