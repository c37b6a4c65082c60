#pragma once

#include "core/formats/model.h"

#include <filesystem>
#include <functional>

namespace graphstep::fuzz {

/// An Error or a cancellation is a proper end. Any other exception passes.
void allowingRefusal(const std::function<void()>& action);

/// How far a model got.
enum class Reach { Unbound, Conflict, Inferred, Ran };

/// Infers the model and, if that shows it to be small, runs it. Throws std::logic_error for a fault of ours.
Reach inferAndRun(const Model& model);

/// Does what a user can do with an open model: both passes with their words, a run of either graph, and exports into
/// `folder`. Whatever this throws is a fault, since it takes every Error for a proper refusal.
void exercise(const Model& model, const std::filesystem::path& folder);

}  // namespace graphstep::fuzz
