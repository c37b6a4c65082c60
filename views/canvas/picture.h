#pragma once

#include "core/base/progress.h"
#include "core/ir/history.h"
#include "core/ir/notation.h"

#include <QRectF>

#include <filesystem>

namespace graphstep {
namespace canvas {

struct Look;
struct Scene;

/// Writes an area of a scene, or all of it if `crop` is empty, as writePicture() does.
std::string writeScene(const std::filesystem::path& path, const Scene& scene, const Look& look, const QRectF& crop,
                       const Progress& progress);

}  // namespace canvas

struct PictureOptions {
    /// Folds a large model as the window does. One too large for a legible PNG is folded anyway.
    bool folded = false;
    Revision problems;  ///< The end of InferShape, for a picture of a later pass: its problems are marked too.
    Notation notation;
};

/// Draws the whole graph at a step. The extension picks the format: .svg, .png, .pdf or .dot. Throws Error, or
/// Cancelled, and then leaves the destination as it was.
/// Returns what the user should be told about the picture, if anything. Needs a QGuiApplication, which may be
/// offscreen, and runs on any thread.
std::string writePicture(const std::filesystem::path& path, const Revision& at, const PictureOptions& options = {},
                         const Progress& progress = {});

}  // namespace graphstep
