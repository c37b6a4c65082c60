#pragma once

#include <string>
#include <string_view>

namespace graphstep::tensorflow {

/// Whether it is a GraphDef or a SavedModel in the text form of protocol buffers.
bool looksLikeText(std::string_view bytes);
/// The same message in binary form, without the fields that graphstep does not read. Throws Error with the line.
std::string binaryOfText(std::string_view text);

}  // namespace graphstep::tensorflow
