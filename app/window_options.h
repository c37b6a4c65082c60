#pragma once

#include "core/formats/model.h"
#include "passes/jobs/input_files.h"
#include "passes/stage.h"

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace graphstep {

/// What the command line says about the window's state. The subcommands start from the same flags.
struct WindowOptions {
    std::filesystem::path model;  ///< Empty shows the start page.
    LoadOptions load;
    InferOptions infer;
    LayoutOptions layout;
    SimplifyOptions simplify;
    ConvertOptions convert;
    /// The inputs that become constants, with their elements as text.
    std::map<std::string, std::string> fixedInputs;
    InputFiles inputs;
    std::filesystem::path labels;  ///< Empty takes the class labels from the model.
    std::optional<Stage> pass;
    std::optional<std::size_t> step;
    std::string select;  ///< A node or a tensor.
    std::filesystem::path screenshot;

    /// With the pass that is asked for turned on.
    PassOptions passOptions() const {
        PassOptions options{infer, layout, simplify, convert};
        if (pass && pass->pass() && passAt(pass->pass()).choose) passAt(pass->pass()).choose(options);
        return options;
    }
};

/// Makes the QApplication, shows the window and returns the exit status. The platform is already chosen: offscreen
/// for a screenshot with no display. May throw Error, which ends the program with status 2.
int runWindow(const WindowOptions& options);

/// Qt's first argument. It finds a bundled qt.conf by this path, and would look for a bare name in PATH.
std::string nameForQt();

}  // namespace graphstep
