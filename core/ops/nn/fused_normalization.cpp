#include "core/ops/nn/fused_normalization.h"

#include "core/kernels/binary.h"
#include "core/ops/layers.h"
#include "core/ops/nn/normalization.h"

#include "core/ops/generate/fill.h"
#include "core/ops/lowering.h"
#include <numeric>

namespace graphstep {
namespace {

/// Adds a row of the table to each row of the sum. `rows` repeats if it is shorter.
void addTableRows(const Tensor& table, const Ints& rows, const Tensor& sum) {
    if (!isFloat(table.dtype())) throw Error("an embedding table cannot hold {}", nameOf(table.dtype()));
    for (std::int64_t index = 0; index < sum.extents()[0]; ++index) {
        const std::int64_t row = rows[index % rows.size()];
        if (row < 0 || row >= table.extents()[0])
            throw Error("the index {} lies outside a table of {} rows", row, table.extents()[0]);
        kernels::binary(kernels::BinaryFunction::Add, itemOf(sum, index), itemOf(table, row), {itemOf(sum, index)});
    }
}

}  // namespace

void SkipNormalization::infer(Inference& facts) const {
    const Port data = facts.input(0);
    facts.sameType({data, facts.input(1), facts.output(), facts.output(3)});
    for (const int index : {0, 3})
        if (facts.output(index).present()) facts.sameShape({data, facts.output(index)}, "normalizing keeps the shape");
    if (!data.rank()) return;
    for (const int index : {2, 3, 4})
        facts.setShape(facts.input(index), {data[-1]}, "there is one parameter for each feature");
    Sizes dims = data.dims();
    requireBroadcastsTo(facts, facts.input(1), dims);
    dims.back() = 1;
    for (const int index : {1, 2}) {
        facts.setType(facts.output(index), DType::Float32, "statistics are kept in float32");
        facts.setShape(facts.output(index), dims, "a statistic covers the features");
    }
}

void SkipNormalization::lower(Lowering& lowering) const {
    const PortFacts& ports = lowering.ports();
    const DType dtype = ports.input(0).dtype;
    const auto real = [&](int index) {
        return ports.hasInput(index) ? lowering.cast(lowering.input(index), realTypeFor(dtype)) : ValueId();
    };
    std::vector<ValueId> terms{real(0), real(1), real(4)};
    std::erase(terms, ValueId());
    const ValueId sum = lowering.add(Elementwise{}, terms);
    const bool givesStatistics = ports.hasOutput(1) || ports.hasOutput(2);
    const std::vector<ValueId> results =
        lowering.addAll(makeOperator(LayerNormalization{{}, epsilon, centers}), {sum, real(2), real(3)},
                        std::vector(!givesStatistics ? 1
                                    : centers        ? 3
                                                     : 2,
                                    true));
    const auto give = [&](int index, ValueId value, DType type) {
        if (ports.hasOutput(index)) lowering.setOutput(index, lowering.cast(value, type));
    };
    give(0, results.front(), dtype);
    if (ports.hasOutput(1)) give(1, centers ? results[1] : lowering.add(Fill{}, {results[1]}), DType::Float32);
    give(2, results.back(), DType::Float32);
    give(3, sum, dtype);
}

void EmbeddingNormalization::infer(Inference& facts) const {
    const Port tokens = facts.input(0);
    facts.sameType({facts.input(2), facts.input(3), facts.input(4), facts.output(), facts.output(2)});
    facts.setType(facts.output(1), DType::Int32, "lengths are 32-bit integers");
    if (facts.input(1).present() != facts.input(4).present())
        throw Error("segments and their table must come together");
    facts.setRank(tokens, 2, "the tokens are a batch of sequences");
    facts.setRank(facts.input(2), 2, "a table is a matrix");
    const Size features = facts.input(2)[1];
    for (const int index : {1, 7}) facts.setShape(facts.input(index), tokens.dims(), "there is one for each token");
    facts.setShape(facts.input(8), {{}, tokens[1]}, "each token has a position");
    requireBroadcastsTo(facts, facts.input(8), tokens.dims());
    for (const int index : {3, 4}) facts.setShape(facts.input(index), {{}, features}, "the embeddings are added up");
    for (const int index : {5, 6})
        facts.setShape(facts.input(index), {features}, "there is one parameter for each feature");
    for (const int index : {0, 2})
        facts.setShape(facts.output(index), {tokens[0], tokens[1], features}, "each token gets an embedding");
    facts.setShape(facts.output(1), {tokens[0]}, "each sequence has a length");
}

void EmbeddingNormalization::run(Execution& io) const {
    const std::int64_t batch = io.input(0).extents()[0];
    const std::int64_t steps = io.input(0).extents()[1];
    const Tensor sum = Tensor::zeros(realTypeFor(io.input(2).dtype()), {batch * steps, io.input(2).extents()[1]});
    Ints positions(batch > 0 ? steps : 0);
    std::iota(positions.begin(), positions.end(), 0);
    addTableRows(io.input(2), io.input(0).integers(), sum);
    addTableRows(io.input(3), io.input(8) ? io.input(8).integers() : positions, sum);
    if (io.input(1)) addTableRows(io.input(4), io.input(1).integers(), sum);
    deliver(io, compute(LayerNormalization{{}, epsilon}, {sum, io.input(5), io.input(6)}));
    deliver(io, sum, 2);
    Tensor lengths = Tensor::zeros(DType::Int32, {batch});
    const Ints mask = io.input(7) ? io.input(7).integers() : Ints();
    for (std::size_t index = 0; index < mask.size(); ++index)
        lengths.writable<std::int32_t>()[index / steps] += mask[index] == 1;
    deliver(io, lengths, 1);
}

}  // namespace graphstep
