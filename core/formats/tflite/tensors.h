#pragma once

#include "core/formats/tflite/envelope.h"
#include "core/ir/graph.h"

// What a tensor's table says beyond its name, type, shape, quantization and data is kept in the attributes of its
// value's record.

namespace graphstep::tflite {

/// The attribute that tells which of the file's subgraphs a tensor of the main graph is from, unless the first.
constexpr const char* subgraphNote = "subgraph";
/// The attribute that tells of a scheme of quantization other than scales along one axis.
/// For a matrix with a scale for each block of a row. The scales are a tensor.
constexpr const char* blockSizeNote = "block_size";
constexpr const char* blockScalesNote = "block_scales";
constexpr const char* detailsNote = "quantization_details";

/// A weight if it has data or is a variable, and otherwise a computed value. Where the file does not tell ranks, a
/// tensor without axes is a scalar if it `isInput`, and else may be anything.
Value readTensor(const FlatTable& table, const Buffers& buffers, bool fileTellsRanks, bool isInput);
void addNote(Value& value, const std::string& name, AttributeValue content);
const AttributeValue* noteOf(const Value& value, std::string_view name);

/// `fact` has at least the type. Throws Error for what the format cannot hold.
FlatWriter::Ref writeTensor(FileAssembly& file, const Value& value, const Fact& fact, bool mustBeSparse = false,
                            std::int64_t indexOfScales = -1);

}  // namespace graphstep::tflite
