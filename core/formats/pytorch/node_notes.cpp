#include "core/formats/pytorch/node_notes.h"

#include "core/base/limits.h"

#include <ranges>

namespace graphstep::pytorch {
namespace {

std::vector<std::string_view> piecesOf(std::string_view text, std::string_view separator) {
    std::vector<std::string_view> pieces;
    for (const auto piece : std::views::split(text, separator)) pieces.emplace_back(piece.begin(), piece.end());
    return pieces;
}

/// The innermost frame that is not in PyTorch's own layers or in generated code, as "file:line" and its code.
void addSourceLine(Metadata& metadata, std::string_view trace) {
    const std::vector<std::string_view> frames = piecesOf(trace, "File \"");
    const auto isUsers = [](std::string_view frame) {
        const std::string_view file = frame.substr(0, frame.find('"'));
        return file.size() < frame.size() && !file.starts_with('<') && !file.starts_with("torch/") &&
               file.find("/torch/") == file.npos;
    };
    const auto found = std::ranges::find_if(std::views::reverse(frames), isUsers);
    if (found == frames.rend()) return;
    const std::vector<std::string_view> lines = piecesOf(*found, "\n");
    const std::vector<std::string_view> place = piecesOf(lines[0], "\", line ");
    if (place.size() == 2)
        metadata.emplace_back("source", fmt::format("{}:{}", place[0], place[1].substr(0, place[1].find(','))));
    if (const std::size_t start = lines.size() > 1 ? lines[1].find_first_not_of(' ') : lines[0].npos;
        start != lines[0].npos)
        metadata.emplace_back("code", lines[1].substr(start));
}

}  // namespace

NodeNotes::NodeNotes(const Json& node) {
    const Json* notes = node.find("metadata");
    if (!notes) return;
    addSourceLine(metadata, notes->textAt("stack_trace"));
    const std::string stack = notes->textAt("nn_module_stack");
    std::string_view outer;
    std::string_view type;
    // Each module is "key,path,class".
    for (const std::string_view module : piecesOf(stack, ";")) {
        const std::vector<std::string_view> fields = piecesOf(module, ",");
        if (fields.size() < 3 || fields[1].empty() || fields[1] == outer || scope.size() >= maxNesting) continue;
        const bool isInside =
            !outer.empty() && fields[1].starts_with(outer) && fields[1].substr(outer.size()).starts_with('.');
        scope.emplace_back(fields[1].substr(isInside ? outer.size() + 1 : 0));
        outer = fields[1];
        type = fields.back();
    }
    if (!outer.empty())
        metadata.emplace_back("module", fmt::format("{} ({})", outer, type.substr(type.rfind('.') + 1)));
}

}  // namespace graphstep::pytorch
