#pragma once

#include "app/window_options.h"

#include <QString>

namespace graphstep {

/// A model that is built into the program.
struct Example {
    QString file;
    QString title;
    QString description;
    WindowOptions options;  ///< The state in which it opens. `model` is yet to be set.
    QString sampleInputs;
    QString compareWith;
};

std::vector<Example> bundledExamples();
/// Readers map real files, so this copies the examples to the user's cache and returns that folder. Throws Error.
std::filesystem::path unpackExamples();
bool isExample(const std::filesystem::path& path);

}  // namespace graphstep
