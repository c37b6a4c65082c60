#include "tests/fuzz/vocabulary.h"

#include "core/base/files.h"

#include <set>

namespace graphstep::fuzz {
namespace {

Strings readQuotedWords() {
    std::set<std::filesystem::path> sources;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(GRAPHSTEP_FORMATS))
        if (entry.is_regular_file()) sources.insert(entry.path());
    Strings words;
    for (const auto& source : sources) {
        const SharedBytes file = mapFile(source);
        const std::string_view text = file.text();
        for (auto quote = text.find('"'); quote != text.npos; quote = text.find('"', quote + 1)) {
            auto end = quote + 1;
            while (end < text.size() && (std::isalnum(static_cast<unsigned char>(text[end])) || text[end] == '_'))
                ++end;
            if (end == quote + 1 || end == text.size() || text[end] != '"') continue;
            words.emplace_back(text.substr(quote + 1, end - quote - 1));
            quote = end;
        }
    }
    return words;
}

const Strings& wordsInOrder() {
    static const Strings words = readQuotedWords();
    return words;
}

}  // namespace

const Strings& vocabulary() {
    static const Strings words = [] {
        const std::set<std::string> distinct(wordsInOrder().begin(), wordsInOrder().end());
        return Strings(distinct.begin(), distinct.end());
    }();
    return words;
}

Strings wordsAfter(const std::string& word) {
    constexpr std::size_t reach = 8;
    const Strings& words = wordsInOrder();
    std::set<std::string> found;
    for (std::size_t at = 0; at < words.size(); ++at)
        if (words[at] == word)
            found.insert(words.begin() + at + 1, words.begin() + std::min(at + 1 + reach, words.size()));
    return {found.begin(), found.end()};
}

}  // namespace graphstep::fuzz
