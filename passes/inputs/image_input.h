#pragma once

#include "core/ir/graph.h"

#include <filesystem>

namespace graphstep {

/// How a picture becomes an input: each sample from 0 to 255 gives `(sample * scale - mean) / deviation`.
struct Preprocessing {
    /// The samples span the input's own range: 0 to 1 for floats, all quantized values for a quantized input, and 0 to
    /// 255 for other integers. The three numbers below are then unused.
    bool usesOwnRange = true;
    double scale = 1;
    /// One for all channels, or one for each in the tensor's order.
    Reals mean{0};
    Reals deviation{1};
    bool blueFirst = false;
    bool crops = false;  ///< Keeps the proportions and cuts off the edges, instead of stretching.

    bool operator==(const Preprocessing&) const = default;
};

struct PreprocessingPreset {
    std::string_view id;  ///< For `--preprocess`.
    const char* title;
    Preprocessing steps;
};

/// The first is the default.
const std::vector<PreprocessingPreset>& preprocessingPresets();
/// A preset's id, or settings such as "scale=1/255,mean=0.5,std=0.5", each perhaps followed by ",bgr" and ",crop". A
/// number for each channel is written "mean=0.485:0.456:0.406". Throws Error.
Preprocessing parsePreprocessing(std::string_view text);
/// What parsePreprocessing() reads back.
std::string preprocessingText(const Preprocessing& steps);

/// Rows of pixels, each 0xAARRGGBB.
struct Pixels {
    std::int64_t width = 0;
    std::int64_t height = 0;
    std::vector<std::uint32_t> colours;
};

/// Reads a picture at a size; a side of 0 is the picture's own. Decoding needs Qt, so the caller supplies it.
using ImageDecoder = Pixels (*)(const std::filesystem::path& path, std::int64_t width, std::int64_t height, bool crops);

/// By the file's suffix.
bool isImageFile(const std::filesystem::path& path);

/// The layout in which a picture is given to an input: its own, or else the one in which the channels number 1, 3 or 4.
/// Undefined if it cannot take a picture.
Layout imageLayoutFor(const Fact& fact, const Layout& known);

/// Resized to an input of the graph, and quantized with that input's scale if it has one. Throws Error.
Tensor imageTensor(const std::filesystem::path& path, const Preprocessing& steps, ImageDecoder decode,
                   const Graph& graph, ValueId input);

}  // namespace graphstep
