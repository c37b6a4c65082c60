#include "core/formats/pytorch/operator_table.h"
#include "core/formats/pytorch/operators/terms.h"
#include "core/ops/math/matmul.h"
#include "core/ops/nn/recurrent.h"
#include "core/ops/nn/softmax.h"

#include <cmath>

namespace graphstep::pytorch {
namespace {

using kernels::RecurrentCell;

/// Each head of keys or values serves several neighbouring heads of queries.
Term withHeadsOf(const Term& x, const Term& query) {
    if (x.rank() < 3 || x.dim(-3) == query.dim(-3) || x.dim(-3) == Dim(1)) return x;
    return x.gather(-3, positions(query.size(-3)) / (query.size(-3) / x.size(-3)));
}

void lowerAttention(CompositeCall& call) {
    if (call.real("dropout_p") != 0) throw Error("attention with dropout is not supported");
    const Term query = call["query"];
    const Term key = withHeadsOf(call["key"], query);
    const Term hidden = query.number(-HUGE_VAL);
    const Term scale = call.has("scale")
                           ? query.number(call.real("scale"))
                           : query.size(-1).item().cast(DType::Float32).apply(UnaryFunction::Rsqrt).cast(query.dtype());
    Term scores = call.add(MatMul{.transposeRight = true}, {query * scale, key});
    if (call.flag("is_causal"))
        scores = where(positions(key.size(-2)) <= positions(query.size(-2)).unsqueeze({1}), scores, hidden);
    const Term mask = call["attn_mask"];
    const Term bias = !mask                         ? Term()
                      : mask.dtype() == DType::Bool ? where(mask, query.number(0), hidden)
                                                    : mask.cast(query.dtype());
    if (bias) scores = scores + bias;
    Term result = matmul(call.add(Softmax{}, {scores}), withHeadsOf(call["value"], query));
    // A query that sees no key gives zeros.
    if (bias) result = where(isFullyMasked(bias, -1), query.number(0), result);
    call.give(result);
    if (call.wants(1)) call.give(scores.reduce(kernels::Reduction::LogSumExp, {-1}), 1);
}

/// The states and parameters of a recurrent operator, in the order of its arguments.
class RecurrentArguments {
public:
    explicit RecurrentArguments(Terms all) : m_all(std::move(all)) {}
    Term next() {
        if (m_used == m_all.size()) throw Error("it has too few parameters for its layers");
        return m_all[m_used++];
    }
    bool isDone() const { return m_used == m_all.size(); }

private:
    Terms m_all;
    std::size_t m_used = 0;
};

/// From PyTorch's order of the gates to that of kernels::RecurrentCell.
Term withGatesReordered(const Term& weights, RecurrentCell cell) {
    if (cell == RecurrentCell::Plain) return weights;
    const Ints order = cell == RecurrentCell::Lstm ? Ints{0, 3, 1, 2} : Ints{1, 0, 2};
    return weights.unmerge(0, weights.list({std::ssize(order), -1})).gather(0, weights.list(order)).merge(0, 1);
}

template <RecurrentCell cell, UnaryFunction activation = UnaryFunction::Tanh>
void lowerRecurrent(CompositeCall& call) {
    RecurrentArguments arguments(call.group());
    if (call.flag("train") && call.real("dropout") != 0) throw Error("dropout between layers is not supported");
    const std::int64_t directions = call.flag("bidirectional") ? 2 : 1;
    const Term firstStates = arguments.next();
    const Term firstCells = cell == RecurrentCell::Lstm ? arguments.next() : Term();
    if (firstCells && firstCells.dim(-1) != firstStates.dim(-1))
        throw Error("an LSTM with projections is not supported");
    Recurrent layer{.cell = cell,
                    .stateSize = firstStates.extent(-1),
                    .direction = directions == 2 ? RecurrentDirection::Both : RecurrentDirection::Forward,
                    .resetsAfterProduct = cell == RecurrentCell::Gru};
    if (activation != UnaryFunction::Tanh) layer.activations.resize(directions, {activation});
    Term x = call.flag("batch_first") ? call["input"].swap(0, 1) : call["input"];
    Terms lastStates;
    Terms lastCells;
    for (std::int64_t index = 0; index == 0 || index < call.integer("num_layers"); ++index) {
        Terms weights[3];
        for (std::int64_t direction = 0; direction < directions; ++direction) {
            for (const int kind : {0, 1}) weights[kind].push_back(withGatesReordered(arguments.next(), cell));
            if (call.flag("has_biases"))
                weights[2].push_back(
                    concat({withGatesReordered(arguments.next(), cell), withGatesReordered(arguments.next(), cell)}));
        }
        const auto own = [&](const Term& all) {
            return all ? all.slice(0, index * directions, (index + 1) * directions) : Term();
        };
        const Terms results = call.addAll(makeOperator(layer),
                                          {x,
                                           stack(weights[0], 0),
                                           stack(weights[1], 0),
                                           weights[2].empty() ? Term() : stack(weights[2], 0),
                                           {},
                                           own(firstStates),
                                           own(firstCells)},
                                          {}, std::vector(firstCells ? 3 : 2, true));
        x = directions == 1 ? results[0].squeeze({1}) : results[0].swap(1, 2).merge(2, 3);
        lastStates.push_back(results[1]);
        if (firstCells) lastCells.push_back(results[2]);
    }
    if (!arguments.isDone()) throw Error("it has too many parameters for its layers");
    call.give(
        {call.flag("batch_first") ? x.swap(0, 1) : x, concat(lastStates), firstCells ? concat(lastCells) : Term()});
}

Terms gatesOf(const CompositeCall& call, const Term& gates, std::int64_t count) {
    Terms parts;
    for (const ValueId part : call.lowering().split(gates.id(), Axis(-1), count)) parts.push_back(call.term(part));
    return parts;
}

void addCells(OperatorTable& table) {
    using enum UnaryFunction;
    table.define("lstm_cell(input, hx*, w_ih, w_hh, b_ih?, b_hh?) -> state, cell", Category::Layer,
                 "Takes one step of an LSTM.", [](CompositeCall& call) {
                     RecurrentArguments states(call.group());
                     const Terms gates = gatesOf(call,
                                                 call.add(Dense{}, {call["input"], call["w_ih"], call["b_ih"]}) +
                                                     call.add(Dense{}, {states.next(), call["w_hh"], call["b_hh"]}),
                                                 4);
                     const Term cell =
                         gates[1].apply(Sigmoid) * states.next() + gates[0].apply(Sigmoid) * gates[2].apply(Tanh);
                     call.give({gates[3].apply(Sigmoid) * cell.apply(Tanh), cell});
                 });
    table.define("gru_cell(input, hx, w_ih, w_hh, b_ih?, b_hh?)", Category::Layer, "Takes one step of a GRU.",
                 [](CompositeCall& call) {
                     const Terms fresh =
                         gatesOf(call, call.add(Dense{}, {call["input"], call["w_ih"], call["b_ih"]}), 3);
                     const Terms old = gatesOf(call, call.add(Dense{}, {call["hx"], call["w_hh"], call["b_hh"]}), 3);
                     const Term candidate = (fresh[2] + (fresh[0] + old[0]).apply(Sigmoid) * old[2]).apply(Tanh);
                     call.give(candidate + (fresh[1] + old[1]).apply(Sigmoid) * (call["hx"] - candidate));
                 });
}

void lowerEmbeddingBag(CompositeCall& call) {
    enum Mode { Sum, Mean, Max };
    const Term indices = call["indices"].flat().cast(DType::Int64);
    const Term offsets = call["offsets"].cast(DType::Int64);
    const Term bags = offsets.size(0) - (call.flag("include_last_offset") ? 1 : 0);
    const Term rows = call["weight"].gather(0, indices);
    // Padding, and what lies past the last bag, goes to a spare bag.
    const Term own = (offsets <= positions(indices.size(0)).unsqueeze({1})).cast(DType::Int64).sum({1}) - 1;
    const Term bag = where(equal(indices, indices.number(call.real("padding_idx"))), bags, own);
    const auto merged = [&](const Term& items, double start, kernels::Merge merge) {
        const Term empty = call.filled(concat({bags + 1, items.sizes(1)}), items.number(start));
        return withSlices(empty, 0, bag, items, merge).slice(0, call.list({0}), bags);
    };
    const Term counts = merged(indices.filledWith(1), 0, kernels::Merge::Add);
    const Term divisor = counts.cast(rows.dtype()).unsqueeze({1});
    if (call.integer("mode") == Max)
        return call.give(
            where(rows.number(0) < divisor, merged(rows, -HUGE_VAL, kernels::Merge::Maximum), rows.number(0)));
    const Term sums =
        merged(call["per_sample_weights"] ? rows * call["per_sample_weights"].flat().unsqueeze({1}) : rows, 0,
               kernels::Merge::Add);
    call.give(call.integer("mode") == Mean ? sums / divisor.apply(BinaryFunction::Max, 1) : sums);
}

}  // namespace

void addSequenceOperators(OperatorTable& table) {
    constexpr Category layer = Category::Layer;
    table.define("scaled_dot_product_attention|_scaled_dot_product_flash_attention_for_cpu(query, key, value, "
                 "attn_mask?; dropout_p=0, is_causal=False, scale, enable_gqa) -> result, log_sums?",
                 layer, "Mixes the values by the softmax of each query's products with the keys.", lowerAttention);
    const auto outline = [](std::string_view name) {
        return fmt::format("{}(input, states_and_parameters|hx|params*; has_biases, num_layers, dropout, train, "
                           "bidirectional, batch_first) -> result, last_states?, last_cells?",
                           name);
    };
    table.define(outline("lstm"), layer, "Runs layers of LSTM cells over a sequence.",
                 lowerRecurrent<RecurrentCell::Lstm>);
    table.define(outline("gru"), layer, "Runs layers of GRU cells over a sequence.",
                 lowerRecurrent<RecurrentCell::Gru>);
    table.define(outline("rnn_tanh"), layer, "Runs layers of plain recurrent cells with tanh over a sequence.",
                 lowerRecurrent<RecurrentCell::Plain>);
    table.define(outline("rnn_relu"), layer, "Runs layers of plain recurrent cells with Relu over a sequence.",
                 lowerRecurrent<RecurrentCell::Plain, UnaryFunction::Relu>);
    addCells(table);
    table.define(
        "embedding_bag|_embedding_bag|_embedding_bag_forward_only(weight, indices, offsets, per_sample_weights?; "
        "mode=0, include_last_offset=False, padding_idx=-1) -> result, offset2bag?, bag_size?, max_indices?",
        layer, "Gives the sum, mean or max of the embeddings in each bag of indices.", lowerEmbeddingBag);
}

}  // namespace graphstep::pytorch
