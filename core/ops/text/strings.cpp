#include "core/ops/text/strings.h"

#include "core/ops/element_arithmetic.h"
#include "core/ops/pointwise.h"

namespace graphstep {
namespace {

Strings splitString(std::string_view text, const StringSplit& how) {
    constexpr std::string_view spaces = " \t\n\v\f\r";
    const bool atSpaces = how.delimiter.empty();
    if (atSpaces) text = text.substr(0, text.find_last_not_of(spaces) + 1);
    Strings pieces;
    for (bool more = !text.empty(); more;) {
        if (atSpaces) text.remove_prefix(text.find_first_not_of(spaces));
        const std::size_t cut = atSpaces ? text.find_first_of(spaces) : text.find(how.delimiter);
        more = cut != std::string_view::npos && std::ssize(pieces) != how.maxSplits;
        pieces.emplace_back(more ? text.substr(0, cut) : text);
        if (more) text.remove_prefix(cut + how.delimiter.size());
    }
    return pieces;
}

}  // namespace

void StringConcat::infer(Inference& facts) const {
    for (const Port& port : facts.ports()) facts.setType(port, DType::String, "it works on strings");
    inferBroadcast(facts);
}

void StringConcat::run(Execution& io) const {
    const Extents extents = io.outputExtents();
    Strings joined(elementCount(extents));
    for (const int index : {0, 1}) {
        const auto positions = broadcastPositions(io.input(index).extents(), extents);
        for (std::size_t i = 0; i < joined.size(); ++i) joined[i] += io.input(index).strings()[positions[i]];
    }
    io.setOutput(0, Tensor::ofStrings(extents, std::move(joined)));
}

void StringSplit::infer(Inference& facts) const {
    const Port input = facts.input(0);
    for (const Port& port : {input, facts.output(0)}) facts.setType(port, DType::String, "it works on strings");
    facts.setType(facts.output(1), DType::Int64, "counts are int64");
    facts.sameShape({input, facts.output(1)}, "each string has a count");
    if (!input.rank()) return;
    Sizes dims = input.dims();
    dims.push_back(facts.dataDependent("pieces"));
    facts.setShape(facts.output(0), dims, "the pieces lie along a new axis");
}

void StringSplit::run(Execution& io) const {
    std::vector<Strings> rows;
    Ints counts;
    for (const std::string& text : io.input(0).strings())
        counts.push_back(std::ssize(rows.emplace_back(splitString(text, *this))));
    Extents extents = io.input(0).extents();
    io.setOutput(1, Tensor::of(extents, counts));
    extents.push_back(counts.empty() ? 0 : std::ranges::max(counts));
    Strings padded;
    for (Strings& row : rows) {
        row.resize(extents.back());
        std::ranges::move(row, std::back_inserter(padded));
    }
    io.setOutput(0, Tensor::ofStrings(extents, std::move(padded)));
}

void StringNormalizer::infer(Inference& facts) const {
    const Port input = facts.input(0);
    for (const Port& port : facts.ports()) facts.setType(port, DType::String, "it works on strings");
    if (input.rank().value_or(0) == 0) return;
    Sizes dims = input.dims();
    dims.back() = stopWords.empty() ? max(dims.back(), 1) : facts.dataDependent("words", 1);
    facts.setShape(facts.output(), dims, "the words that are left, or one empty string");
}

void RegexFullMatch::infer(Inference& facts) const {
    facts.setType(facts.output(), DType::Bool, "a test gives booleans");
    facts.sameShape(facts.ports(), elementByElement);
}

}  // namespace graphstep
