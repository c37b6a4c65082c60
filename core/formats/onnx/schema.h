#pragma once

#include "core/formats/io/wire.h"

/// The numbers of the fields that we read or write, a namespace for each of ONNX's messages.
namespace graphstep::onnx {

// clang-format off
namespace model_field {
enum : std::uint32_t { IrVersion = 1, Producer, ProducerVersion, Domain, Version, Doc, Graph, Opset, Metadata = 14,
                       Training = 20, Function = 25, Configuration };
}
namespace graph_field {
enum : std::uint32_t { Node = 1, Name, Initializer = 5, Doc = 10, Input, Output, ValueInfo, Annotation,
                       SparseInitializer, Metadata };
}
namespace function_field {
enum : std::uint32_t { Name = 1, Input = 4, Output, Attribute, Node, Doc, Opset, Domain, Default, ValueInfo, Overload };
}
namespace node_field {
enum : std::uint32_t { Input = 1, Output, Name, Type, Attribute, Doc, Domain, Overload, Metadata };
}
namespace attribute_field {
enum : std::uint32_t { Name = 1, Float, Int, String, Tensor, Graph, Floats, Ints, Strings, Tensors, Graphs, Doc = 13,
                       TypeProto, TypeProtos, Kind = 20, Reference, SparseTensor, SparseTensors };
}
namespace tensor_field {
enum : std::uint32_t { Dims = 1, Type, Segment, Floats, Int32s, Strings, Int64s, Name, Raw, Doubles, UInt64s, Doc,
                       External, Location, Metadata = 16 };
}
namespace sparse_field { enum : std::uint32_t { Values = 1, Indices, Dims }; }
namespace value_field { enum : std::uint32_t { Name = 1, Type, Doc, Metadata }; }
namespace type_field { enum : std::uint32_t { Tensor = 1, Sequence = 4, Map, Denotation, SparseTensor = 8, Optional }; }
/// Of a tensor's type. A sequence and an optional have their element's type at the same number.
namespace tensor_type_field { enum : std::uint32_t { Element = 1, Shape }; }
namespace shape_field { enum : std::uint32_t { Dim = 1 }; }
namespace dim_field { enum : std::uint32_t { Value = 1, Param }; }
namespace opset_field { enum : std::uint32_t { Domain = 1, Version }; }
namespace entry_field { enum : std::uint32_t { Key = 1, Value }; }
namespace annotation_field { enum : std::uint32_t { Tensor = 1, Parameters }; }

enum class AttributeKind { Undefined, Float, Int, String, Tensor, Graph, Floats, Ints, Strings, Tensors, Graphs,
                           SparseTensor, SparseTensors, TypeProto };
// clang-format on

/// Of tensor_field::Location.
constexpr std::int64_t externalLocation = 1;
constexpr int firstIrWithOpsets = 3;

inline wire::Message keyValueEntry(std::string_view key, std::string_view value) {
    return wire::Message().bytes(entry_field::Key, key).bytes(entry_field::Value, value);
}

inline wire::Message opsetEntry(std::string_view domain, int version) {
    return wire::Message().bytes(opset_field::Domain, domain).integer(opset_field::Version, version);
}

}  // namespace graphstep::onnx
