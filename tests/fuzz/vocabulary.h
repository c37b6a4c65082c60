#pragma once

#include "core/ir/attribute.h"

namespace graphstep::fuzz {

/// The words that core/formats has in quotes: keys, operators, attributes and their values. Taken from the sources, so
/// that the fuzzers know a new row without being told. Sorted.
const Strings& vocabulary();
/// Those that stand shortly after a word there, as an attribute's values do after its name.
Strings wordsAfter(const std::string& word);

}  // namespace graphstep::fuzz
