#pragma once

#include "core/formats/io/wire.h"

/// The numbers of the protocol buffer fields that we read.
namespace graphstep::tensorflow {

// clang-format off
namespace graph_field { enum : std::uint8_t { Node = 1, Library = 2, Versions = 4 }; }
namespace version_field { enum : std::uint8_t { Producer = 1, LeastConsumer = 2 }; }
namespace node_field { enum : std::uint8_t { Name = 1, Type = 2, Input = 3, Device = 4, Attribute = 5 }; }
namespace entry_field { enum : std::uint8_t { Key = 1, Value = 2 }; }
/// A list has the same numbers for its items, except for functions.
namespace value_field {
enum : std::uint8_t { List = 1, Text, Integer, Real, Truth, Type, Shape, Tensor, Placeholder, Function };
}
namespace reference_field { enum : std::uint8_t { Name = 1, Attribute = 2 }; }
namespace shape_field { enum : std::uint8_t { Dim = 2, UnknownRank = 3 }; }
namespace dim_field { enum : std::uint8_t { Size = 1 }; }
namespace tensor_field {
enum : std::uint8_t {
    Type = 1, Shape = 2, Content = 4, Floats, Doubles, Int32s, Strings, Complex64s, Int64s, Truths, Complex128s, Halves,
    UInt32s = 16, UInt64s, Float8s
};
}
namespace library_field { enum : std::uint8_t { Function = 1 }; }
namespace function_field { enum : std::uint8_t { Signature = 1, Node = 3, Result = 4, ControlResult = 6 }; }
namespace signature_field {
enum : std::uint8_t { Name = 1, Input, Output, Attribute, Stateful = 17, ControlOutput = 20 };
}
namespace argument_field { enum : std::uint8_t { Name = 1, Type = 3, TypeAttribute = 4 }; }
// clang-format on

/// The keys under which a model's metadata has the versions.
constexpr std::pair<std::uint32_t, std::string_view> versionKeys[] = {
    {version_field::Producer, "GraphDef version"}, {version_field::LeastConsumer, "least consumer version"}};

}  // namespace graphstep::tensorflow
