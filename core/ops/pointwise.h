#pragma once

// What the families that work element by element share.

#include "core/ops/rules.h"

#include <map>

namespace graphstep {

constexpr const char* elementByElement = "it works element by element";
constexpr const char* worksOnEachElement = "works on each element, wherever it lies";

/// Throws Error unless the tensor holds booleans, integers or real floats.
kernels::View numbersOf(const Tensor& tensor);

/// Gives the output the shape to which all inputs broadcast, and the inputs what that shape tells about them.
void inferBroadcast(Inference& facts);
/// Each input takes the change in the axes that it has.
LayoutAnswer followBroadcast(const LayoutQuestion& question, OperatorPtr op);

/// Stands numbers in for strings, so that the kernels can compare and select them.
class StringNumbers {
public:
    /// Any other tensor is returned as it is.
    Tensor encode(const Tensor& tensor);
    Tensor decode(const Tensor& numbers) const;

private:
    std::map<std::string, std::int64_t> m_numbers;
    std::vector<const std::string*> m_strings;
};

}  // namespace graphstep
