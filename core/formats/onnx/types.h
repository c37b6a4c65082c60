#pragma once

#include "core/formats/wire.h"
#include "core/ir/fact.h"

#include <map>

namespace graphstep {

/// By ONNX's number for it, as in Cast's `to`. Unknown if there is none.
DType dtypeOfOnnx(std::int64_t code);
std::int64_t onnxCodeOf(DType dtype);

namespace onnx {

/// Converts between facts and the types of one model, whose dims may have any text for a name.
class Types {
public:
    /// Names the symbols of the main graph's inputs first, so that they keep their names and expressions can use them.
    explicit Types(std::string_view graph = {});

    /// An optional reads as what it holds. Nothing is known of a map.
    Fact read(std::string_view type, int depth = 0);
    /// Keeps what a fact cannot say of `previous`, such as being optional. Empty if the element type is unknown.
    wire::Message write(const Fact& fact, std::string_view previous = {}) const;

private:
    Dim readDim(std::string_view dim);
    Dim dimNamed(std::string_view text);

    std::map<std::string, Dim, std::less<>> m_dims;
    std::map<std::string, std::string> m_spellings;  ///< By symbol.
};

}  // namespace onnx
}  // namespace graphstep
