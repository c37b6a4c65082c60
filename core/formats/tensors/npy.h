#pragma once

#include "core/ir/tensor.h"

namespace graphstep {

bool looksLikeNpy(std::string_view bytes);

/// Gives a row-major tensor in this machine's byte order, read in place where the file is already so. Throws Error.
Tensor decodeNpy(const SharedBytes& file);

/// A .npy file in two parts, so that the elements need no copy.
struct EncodedNpy {
    std::string header;
    Tensor elements;
};
EncodedNpy encodeNpy(const Tensor& tensor);

}  // namespace graphstep
