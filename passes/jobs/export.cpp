#include "passes/jobs/export.h"

#include "core/formats/graph_json/graph_json.h"
#include "core/ir/error.h"
#include "passes/export/extract.h"
#include "passes/export/size_notes.h"
#include "passes/rewritten_model.h"

namespace graphstep {

namespace {

/// A pass may have replaced a tensor of the model by a new one.
std::vector<ValueId> tensorsAt(const Revision& revision, std::vector<ValueId> tensors) {
    for (ValueId& id : tensors) {
        const ValueId written = id;
        for (std::size_t index = 0; index < revision.history().valueCount() && !revision.has(id); ++index)
            if (revision.value(ValueId(index)).origin == written) id = ValueId(index);
        if (!revision.has(id))
            throw Error("a pass has removed '{}', so the graph cannot be cut there", revision.value(written).name);
    }
    return tensors;
}

}  // namespace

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
    return cuts() ? extractPart(opened, revision, tensorsAt(revision, from), tensorsAt(revision, until))
                  : rewrittenModel(opened, revision);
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
