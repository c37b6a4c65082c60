#pragma once

#include "core/ir/graph.h"

#include <QString>

namespace graphstep {

/// How a picture becomes an input: each sample from 0 to 255 gives `(sample * scale - mean) / deviation`.
struct ImageRecipe {
    QString path;
    bool crops = false;  ///< Keeps the proportions and cuts off the rim, instead of stretching.
    bool blueFirst = false;
    double scale = 1;
    /// One for all channels, or one for each in the tensor's order.
    Reals mean{0};
    Reals deviation{1};
};

/// The layout in which a picture is given to this input: its own, or else the one in which the channels number 1, 3
/// or 4. Undefined if it cannot take a picture.
Layout imageLayoutFor(const Fact& fact, const Layout& known);

/// Resized to the input; an open height or width is the picture's own. Throws Error.
Tensor imageTensor(const ImageRecipe& recipe, const Fact& fact, const Layout& known);

}  // namespace graphstep
