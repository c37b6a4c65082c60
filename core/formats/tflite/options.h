#pragma once

#include "core/formats/tflite/flat.h"
#include "core/ir/source.h"

#include <functional>

// An operator's options are its node's attributes, under the names of their fields.

namespace graphstep::tflite {

/// Holds the bytes of a custom operator's options, whether or not they could be read as attributes too.
constexpr std::string_view rawOptionsName = "custom_options";
/// Larger options of a custom operator are data and not parameters, so they stay bytes.
constexpr std::size_t mostCustomBytes = 16'384;

/// Adds the options of a built-in operator to `source`, which has its type. A field that is newer than graphstep
/// becomes an attribute without a value, which no row reads and no export can write.
void readOptions(const FlatTable& op, Source& source, const std::function<Region(std::int64_t)>& subgraphAt);
/// The fields of the operator's table that hold them. Throws Error for an attribute that is no option.
std::vector<FlatWriter::Field> writeOptions(FlatWriter& out, const Source& source,
                                            const std::function<std::int64_t(const Region&)>& indexOf);

/// Adds the bytes, and if they are a FlexBuffers map, its entries too.
void readCustomOptions(const SharedBytes& bytes, Source& source);
/// The bytes as they were, unless an entry has been edited. Throws Error if that cannot be written.
Tensor customOptionsOf(const Source& source);

}  // namespace graphstep::tflite
