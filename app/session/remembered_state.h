#pragma once

#include "passes/jobs/input_files.h"
#include "views/state/edit.h"

#include <QPointF>
#include <QStringList>

#include <filesystem>

namespace graphstep {

/// How the user left a model. It names everything, since the file may have changed by the time it is opened again.
struct RememberedState {
    struct Input {
        Shape shape;
        QString declared;  ///< What the file said then. Once it says otherwise, the file is right.
    };
    struct View {
        QString node;  ///< A lastingName(), or empty for no view.
        bool isFolded = false;
        QPointF offset;
        double zoom = 1;
    };

    std::map<std::string, Input> inputs;
    std::map<std::string, std::int64_t> symbols;
    LayoutOptions layout;
    SimplifyOptions simplify;
    ConvertOptions convert;
    InputFiles sources;  ///< Of a run's inputs.
    std::filesystem::path labels;
    Stage stage = shapePass();
    View view;
    QStringList folds;        ///< As the canvas names them.
    QStringList breakpoints;  ///< Each a lastingName(), after its subgraphPrefix().

    void setSizes(const InferOptions& options, const Graph& graph);
    /// The symbols, and the shapes of the inputs that the graph still declares as it did.
    InferOptions sizesFor(const Graph& graph) const;
};

/// Empty for a model that is not remembered. The bundled examples never are.
RememberedState recall(const std::filesystem::path& model);
/// Forgets the model that was left longest ago if there are too many.
void remember(const std::filesystem::path& model, const RememberedState& state);

/// Newest first, and only those that still exist.
QStringList recentFiles();
void rememberFile(const std::filesystem::path& path);

}  // namespace graphstep
