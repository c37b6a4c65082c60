#pragma once

#include "core/formats/binding/binding.h"

#include <set>

namespace graphstep::fuzz {

/// What a binding row reads, found by trying it.
struct RowSurvey {
    struct Parameter {
        std::string name;
        bool required = false;
        std::vector<AttributeValue> samples;  ///< One of each kind that the row takes, and each of its words.
    };

    std::vector<Parameter> attributes;
    std::set<std::string> parameterPorts;
};

const RowSurvey& surveyOf(const Dialect& dialect, const Binding& row);

}  // namespace graphstep::fuzz
