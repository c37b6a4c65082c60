#include "core/ops/text/tf_idf_vectorizer.h"

#include "core/ops/element_arithmetic.h"
#include "core/ops/pointwise.h"

#include <map>

namespace graphstep {
namespace {

/// Each n-gram's position in the pool, which is the index of its column and of its weight.
std::map<Ints, std::size_t> positionsByNgram(const TfIdfVectorizer& op, const Ints& pool) {
    std::map<Ints, std::size_t> positions;
    std::size_t next = 0;
    for (std::int64_t length = 1; length <= std::ssize(op.starts); ++length) {
        const std::int64_t begin = op.starts[length - 1];
        const std::int64_t end = length < std::ssize(op.starts) ? op.starts[length] : std::ssize(pool);
        if (begin < 0 || end < begin || end > std::ssize(pool) || (end - begin) % length != 0)
            throw Error("the pool does not hold whole n-grams of length {}", length);
        for (std::int64_t at = begin; at < end; at += length) {
            if (next == op.columns.size()) throw Error("there are more n-grams than columns for them");
            positions[Ints(pool.begin() + at, pool.begin() + at + length)] = next++;
        }
    }
    return positions;
}

}  // namespace

void TfIdfVectorizer::infer(Inference& facts) const {
    const Port tokens = facts.input(0);
    facts.setType(facts.output(), DType::Float32, "counts are float32");
    if (columns.empty() || std::ranges::min(columns) < 0) throw Error("each n-gram needs a column from 0 up");
    if (!tokens.rank()) return;
    if (*tokens.rank() > 2) throw Error("it takes a row or a matrix of tokens, not {}", tokens.fact().displayShape());
    const Size width = Size(std::ranges::max(columns)) + 1;
    facts.setShape(facts.output(), tokens.rank() == 2 ? Sizes{tokens[0], width} : Sizes{width},
                   "each n-gram has a column");
}

void TfIdfVectorizer::run(Execution& io) const {
    if ((io.input(0).dtype() == DType::String) == stringPool.empty())
        throw Error("the tokens and the pool differ in type");
    StringNumbers strings;
    const auto known = positionsByNgram(
        *this, stringPool.empty() ? integerPool
                                  : strings.encode(Tensor::ofStrings({std::ssize(stringPool)}, stringPool)).integers());
    const Ints tokens = strings.encode(io.input(0)).integers();
    const std::int64_t rowLength = io.input(0).rank() == 0 ? 1 : io.input(0).extents().back();
    const std::int64_t width = io.outputExtents().back();
    const std::int64_t longest = std::min(maxLength, std::ssize(starts));
    if (!weights.empty() && weights.size() != columns.size())
        throw Error("{} n-grams have {} weights", columns.size(), weights.size());
    const bool weighted = weighting != Weighting::Count && !weights.empty();

    const auto counts = io.output().writable<float>();
    std::ranges::fill(counts, 0.0F);
    for (std::int64_t first = 0; first < std::ssize(tokens); ++first) {
        const std::int64_t row = first / rowLength;
        const std::int64_t left = (row + 1) * rowLength - first;
        for (std::int64_t skip = 0; skip <= std::min(maxSkip, left); ++skip) {
            Ints ngram;
            for (std::int64_t offset = 0; offset < left && std::ssize(ngram) < longest; offset += skip + 1) {
                ngram.push_back(tokens[first + offset]);
                if (std::ssize(ngram) < minLength || (ngram.size() == 1 && skip > 0)) continue;
                const auto found = known.find(ngram);
                if (found == known.end()) continue;
                const float weight = weighted ? static_cast<float>(weights[found->second]) : 1;
                float& count = counts[row * width + columns[found->second]];
                count = weighting == Weighting::Presence ? weight : count + weight;
            }
        }
    }
}

}  // namespace graphstep
