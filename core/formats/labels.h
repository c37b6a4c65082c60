#pragma once

#include "core/formats/model.h"

namespace graphstep {

/// The names of a classifier's classes, by index.
using ClassLabels = Strings;

/// One label a line, or a JSON list, or a dictionary from index to label in JSON or Python. Throws Error.
ClassLabels readLabels(const std::filesystem::path& path);
/// Those in the model's metadata, or in a text file that is packed with it. Empty if there are none.
ClassLabels labelsOf(const Model& model);

/// The last axis that has one element for each label.
std::optional<int> classAxisOf(const Extents& extents, const ClassLabels& labels);

}  // namespace graphstep
