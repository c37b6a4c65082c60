#pragma once

#include "core/formats/io/wire.h"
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
    /// The symbol that a dim's name was read as, if it has been met.
    std::optional<std::string> symbolSpelled(std::string_view name) const;

private:
    /// An expression's text with the file's names in place of its symbols, and back.
    std::string inFileNames(const std::string& expression) const;
    std::string inSymbolNames(std::string expression) const;
    Dim readDim(std::string_view dim);
    Dim dimNamed(std::string_view text);

    std::map<std::string, Dim, std::less<>> m_dims;
    std::map<std::string, std::string> m_spellings;  ///< By symbol.
    /// The inputs' names that are no symbols as they stand, each with its symbol. The longest come first.
    std::vector<std::pair<std::string, std::string>> m_respelled;
};

}  // namespace onnx
}  // namespace graphstep
