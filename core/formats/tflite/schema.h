#pragma once

#include "core/base/dtype.h"

#include <optional>
#include <string>
#include <vector>

// The numbers of the fields that graphstep uses, table by table, and what the codes in them stand for.

namespace graphstep::tflite {

constexpr const char* fileIdentifier = "TFL3";
constexpr std::int64_t schemaVersion = 3;

namespace model_field {
enum : std::uint8_t { Version, Codes, Subgraphs, Description, Buffers, NamelessMetadata, Metadata, Signatures };
}
namespace code_field {
enum : std::uint8_t { ShortCode, CustomName, Version, Code };
}
namespace subgraph_field {
enum : std::uint8_t { Tensors, Inputs, Outputs, Operators, Name };
}
namespace tensor_field {
enum : std::uint8_t {
    Shape,
    Type,
    Buffer,
    Name,
    Quantization,
    IsVariable,
    Sparsity,
    ShapeSignature,
    HasRank,
    ExternalBuffer = 10
};
}
namespace quantization_field {
enum : std::uint8_t { Min, Max, Scale, ZeroPoint, DetailsKind, Details, Axis };
}
/// The kind of details that is a table of these fields, of which the first two are the indices of tensors.
constexpr std::int64_t blockwiseDetails = 2;
namespace blockwise_field {
enum : std::uint8_t { Scales, ZeroPoints, BlockSize };
}
namespace sparsity_field {
enum : std::uint8_t { Order, BlockMap, Levels };
}
namespace level_field {
enum : std::uint8_t { Compressed, Size, SegmentsKind, Segments, IndicesKind, Indices };
}
namespace operator_field {
enum : std::uint8_t {
    Code,
    Inputs,
    Outputs,
    OptionsKind,
    Options,
    CustomOptions,
    Intermediates = 8,
    CustomOptionsOffset,
    CustomOptionsSize,
    MoreOptionsKind,
    MoreOptions
};
}
namespace buffer_field {
enum : std::uint8_t { Data, Offset, Size };
}
/// A metadata entry names a buffer, and a signature's entry a tensor.
namespace entry_field {
enum : std::uint8_t { Name, Index };
}
namespace signature_field {
enum : std::uint8_t { Inputs, Outputs, Key, Subgraph = 4 };
}

constexpr std::int64_t customCode = 32;
/// What the one-byte field for an operator's code holds when the code is larger.
constexpr std::int64_t largestShortCode = 127;

/// "CONV_2D", or "BUILTIN_300" for a code that is newer than graphstep.
std::string builtinName(std::int64_t code);
std::optional<std::int64_t> builtinCode(std::string_view name);

/// Unknown for resources, variants and newer types.
DType dtypeOfCode(std::int64_t code);
std::optional<std::int64_t> codeOfDType(DType dtype);

struct OptionField {
    enum class Kind : std::uint8_t { Unused, Integer, Real, Choice, Type, Text, List, Bytes, Subgraph, Subgraphs };

    std::string name;
    Kind kind = Kind::Unused;
    DType type = DType::Unknown;  ///< Of the number, or of a list's entries.
    std::int64_t fallback = 0;
    std::vector<std::string> choices;
};

struct OptionsTable {
    /// Its place in the union of options tables, or in the second such union.
    int kind = 0;
    bool inSecondUnion = false;
    std::vector<OptionField> fields;
};

/// Null for an operator that has no options.
const OptionsTable* optionsTableOf(std::string_view type);

}  // namespace graphstep::tflite
