#include "core/formats/labels.h"

#include "core/base/files.h"
#include "core/formats/io/zip_reader.h"
#include "core/formats/tflite/archive.h"
#include "core/ir/error.h"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <ranges>

namespace graphstep {
namespace {

constexpr std::size_t largestLabelFile = 16 << 20;
constexpr std::size_t mostLabels = 1 << 20;

std::string_view trimmedLabel(std::string_view text) {
    const std::size_t start = std::min(text.find_first_not_of(" \t\r\n"), text.size());
    return text.substr(start, text.find_last_not_of(" \t\r\n") + 1 - start);
}

/// The entries of a list or dictionary, whose strings may have either kind of quote.
ClassLabels labelsInLiteral(std::string_view text) {
    ClassLabels labels;
    std::string word;
    bool quoted = false;
    std::optional<std::size_t> key;
    for (std::size_t at = 1; at < text.size(); ++at) {
        const char letter = text[at];
        if (letter == '"' || letter == '\'') {
            const std::size_t start = at;
            quoted = true;
            while (++at < text.size() && text[at] != letter)
                word += text[text[at] == '\\' && at + 1 < text.size() ? ++at : at];
            // JSON writes other scripts as escapes.
            const auto decoded = nlohmann::json::parse(text.substr(start, at + 1 - start), nullptr, false);
            if (decoded.is_string()) word = decoded.get<std::string>();
        } else if (letter == ':') {
            std::size_t index = 0;
            const auto [end, failure] = std::from_chars(word.data(), word.data() + word.size(), index);
            if (failure != std::errc() || end != word.data() + word.size() || index >= mostLabels)
                throw Error("the key '{}' is not the index of a class", word);
            key = index;
            word.clear();
        } else if (letter == ',' || at + 1 == text.size()) {
            if (!std::exchange(quoted, false) && word.empty() && !key) continue;
            const std::size_t index = std::exchange(key, std::nullopt).value_or(labels.size());
            labels.resize(std::max(labels.size(), index + 1));
            labels[index] = std::exchange(word, {});
        } else if (letter == '[' || letter == '{') {
            throw Error("a label must be text, not a list or a dictionary");
        } else if (letter > ' ') {
            word += letter;
        }
    }
    return labels;
}

bool isLiteral(std::string_view text) {
    return (text.starts_with('{') && text.ends_with('}')) ||
           (text.starts_with('[') && text.ends_with(']') && trimmedLabel(text.substr(1)).find_first_of("\"'") == 0);
}

ClassLabels labelsIn(std::string_view text) {
    if (text.size() > largestLabelFile) throw Error("a list of labels may have at most 16 MiB");
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    if (text.find('\0') != std::string_view::npos) throw Error("it is not UTF-8 text");
    if (isLiteral(trimmedLabel(text))) return labelsInLiteral(trimmedLabel(text));
    ClassLabels labels;
    // Blank lines at the start keep their places, since they stand for a class such as the background.
    for (const auto line : std::views::split(text.substr(0, text.find_last_not_of(" \t\r\n") + 1), '\n'))
        labels.emplace_back(trimmedLabel({line.begin(), line.end()}));
    return labels;
}

}  // namespace

ClassLabels readLabels(const std::filesystem::path& path) {
    const SharedBytes file = mapFile(path);
    try {
        ClassLabels labels = labelsIn(file.text());
        if (labels.empty()) throw Error("it has no labels");
        return labels;
    } catch (const Error& error) {
        throw Error("{}: {}", path.string(), error.what());
    }
}

ClassLabels labelsOf(const Model& model) {
    constexpr std::string_view keys[] = {"names", "labels", "classes", "class_names", "class_labels", "id2label"};
    try {
        for (const auto& [key, text] : model.metadata)
            if (std::ranges::count(keys, key) > 0 && (isLiteral(text) || text.find('\n') != std::string::npos))
                return labelsIn(text);
        const SharedBytes packed = model.format == "tflite" ? tflite::trailingArchive(model.record) : SharedBytes();
        if (packed.bytes.empty()) return {};
        const ZipReader archive(SharedBytes::holding(tflite::archiveMovedTo(packed, 0)));
        for (const ZipReader::Entry& entry : archive.entries())
            if (entry.name.find("label") != std::string::npos && entry.size <= largestLabelFile)
                return labelsIn(archive.read(entry).text());
    } catch (const Error&) {
        // Metadata is free text, so what does not read as labels is something else.
        return {};
    }
    return {};
}

std::optional<int> classAxisOf(const Extents& extents, const ClassLabels& labels) {
    for (int axis = static_cast<int>(extents.size()) - 1; axis >= 0 && labels.size() > 1; --axis)
        if (extents[axis] == std::ssize(labels)) return axis;
    return std::nullopt;
}

}  // namespace graphstep
