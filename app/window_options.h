#pragma once

#include "core/formats/model.h"
#include "passes/correct_layout.h"
#include "passes/infer_shape.h"

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace graphstep {

/// Files that hold a run's inputs.
struct InputFiles {
    std::filesystem::path archive;                                     ///< --inputs
    std::vector<std::pair<std::string, std::filesystem::path>> named;  ///< --input NAME=FILE
};

/// What the command line says about the window's state. The subcommands start from the same flags.
struct WindowOptions {
    enum class Pass { InferShape, CorrectLayout, Run };

    std::filesystem::path model;  ///< Empty shows the start page.
    LoadOptions load;
    InferOptions infer;
    LayoutOptions layout;  ///< Its `rules` are yet to be set from the loaded model.
    InputFiles inputs;
    std::optional<Pass> pass;
    std::optional<std::size_t> step;
    std::string select;  ///< A node or a tensor.
    std::filesystem::path screenshot;
};

/// Makes the QApplication, shows the window and returns the exit status. The platform is already chosen: offscreen
/// for a screenshot with no display. May throw Error, which ends the program with status 2.
int runWindow(const WindowOptions& options);

}  // namespace graphstep
