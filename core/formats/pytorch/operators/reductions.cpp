#include "core/formats/pytorch/operator_table.h"
#include "core/ops/math/reduce.h"
#include "core/ops/math/top_k.h"

#include <cmath>

namespace graphstep::pytorch {
namespace {

/// No list, or an empty one, means all.
Ints reducedAxes(const CompositeCall& call, const Term& x) {
    const Ints listed = call.integers("dim");
    return listed.empty() || x.rank() == 0 ? x.axesFrom(0) : x.axes(listed);
}

Term countOfTrue(const CompositeCall& call, const Term& flags) {
    const bool reducesNothing = call.has("dim") && call.integers("dim").empty() && call.has("dtype");
    return flags.cast(DType::Int32)
        .sum(reducesNothing ? Ints() : reducedAxes(call, flags), call.has("keepdim") && call.flag("keepdim"));
}

template <bool largest>
void lowerExtreme(CompositeCall& call) {
    const Term x = call["self"];
    if (call["other"]) return call.give(x.apply(largest ? BinaryFunction::Max : BinaryFunction::Min, call["other"]));
    const Ints axes = reducedAxes(call, x);
    call.give(x.reduce(largest ? Reduction::Max : Reduction::Min, axes, call.flag("keepdim")));
    if (call.wants(1))
        call.give(axes.empty() ? call.scalar(0, DType::Int64)
                               : call.add(ArgReduce{largest, Axis(axes[0]), call.flag("keepdim")}, {x}),
                  1);
}

template <bool takesRoot>
void lowerVariance(CompositeCall& call) {
    const Term x = call["self"];
    const Ints axes = reducedAxes(call, x);
    const double correction = call.has("correction") ? call.real("correction") : call.flag("unbiased") ? 1 : 0;
    const Term mean = x.reduce(Reduction::Mean, axes, true);
    const Term freedom = (x.count(axes).item().cast(x.dtype()) - correction).apply(BinaryFunction::Max, 0);
    const Term variance = (x - mean).apply(UnaryFunction::Square).sum(axes, call.flag("keepdim")) / freedom;
    call.give(takesRoot ? variance.apply(UnaryFunction::Sqrt) : variance);
    if (call.wants(1)) call.give(call.flag("keepdim") ? mean : mean.squeeze(axes), 1);
}

Term normOf(const Term& x, double power, const Ints& axes, bool keepsAxes) {
    const Term size = x.apply(UnaryFunction::Abs);
    if (std::isinf(power)) return size.reduce(power > 0 ? Reduction::Max : Reduction::Min, axes, keepsAxes);
    if (power == 0) return x.apply(BinaryFunction::NotEqual, 0).cast(x.dtype()).sum(axes, keepsAxes);
    if (power == 1 || axes.empty()) return size.sum(axes, keepsAxes);
    if (power == 2) return x.reduce(Reduction::L2, axes, keepsAxes);
    return size.apply(BinaryFunction::Pow, power).sum(axes, keepsAxes).apply(BinaryFunction::Pow, 1 / power);
}

void addNorms(OperatorTable& table) {
    constexpr Category pooling = Category::Pooling;
    table.define("linalg_vector_norm|norm(self^; ord=2, p, dim, keepdim=False, dtype)", pooling,
                 "Takes a vector norm over some axes.", [](CompositeCall& call) {
                     call.give(normOf(call["self"], call.real(call.has("p") ? "p" : "ord"),
                                      reducedAxes(call, call["self"]), call.flag("keepdim")));
                 });
    table.define(
        "pairwise_distance(x1^, x2^; p=2, eps=1e-06, keepdim=False)", pooling,
        "Gives the distance between vectors along the last axis.", [](CompositeCall& call) {
            call.give(normOf(call["x1"] - call["x2"] + call.real("eps"), call.real("p"), {-1}, call.flag("keepdim")));
        });
    table.define("cdist|_cdist_forward(x1, x2; p=2, compute_mode)", pooling,
                 "Gives the distance from each row of one matrix to each row of another.", [](CompositeCall& call) {
                     call.give(
                         normOf(call["x1"].unsqueeze({-2}) - call["x2"].unsqueeze({-3}), call.real("p"), {-1}, false));
                 });
    table.define("pdist|_pdist_forward(self; p=2)", pooling,
                 "Lists the distances between all pairs of a matrix's rows.", [](CompositeCall& call) {
                     const Term x = call["self"];
                     const Term rows = x.size(0);
                     const Term row = positions(rows);
                     const Term starts = row * (rows * 2 - row - 1) / 2;
                     const Term pair = positions(rows * (rows - 1) / 2);
                     const Term first = (starts <= pair.unsqueeze({1})).cast(DType::Int64).sum({1}) - 1;
                     call.give(normOf(x.gather(0, first) - x.gather(0, pair - starts.gather(0, first) + first + 1),
                                      call.real("p"), {1}, false));
                 });
    table.define("cosine_similarity(x1^, x2^; dim=1, eps=1e-08)", pooling,
                 "Gives the cosine of the angle between vectors along an axis.", [](CompositeCall& call) {
                     const Ints axis{call.integer("dim")};
                     const auto unit = [&](const Term& own, const Term& other) {
                         const Term x = own.expand(other.sizes());
                         return x / normOf(x, 2, axis, true).apply(BinaryFunction::Max, call.real("eps"));
                     };
                     call.give((unit(call["x1"], call["x2"]) * unit(call["x2"], call["x1"])).sum(axis));
                 });
    table.define("_weight_norm(v, g; dim=0)", Category::Normalization, "Scales each slice of a weight to a given norm.",
                 [](CompositeCall& call) {
                     Ints others = call["v"].axesFrom(0);
                     std::erase(others, call.integer("dim"));
                     call.give(call["v"] * (call["g"] / normOf(call["v"], 2, others, true)));
                 });
}

void addSorting(OperatorTable& table) {
    const Location lastAxis = attribute("dim").orDefault(-1);
    table.bind<TopK>("topk(self, k[]; sorted) -> values, indices")
        .field(&TopK::count, input("k"))
        .field(&TopK::axis, lastAxis)
        .field(&TopK::largest, attribute("largest").optional());
    table.bind("sort(self; stable) -> values, indices", TopK{.largest = false})
        .field(&TopK::axis, lastAxis)
        .field(&TopK::largest, attribute("descending").optional());
    table.bind("argsort(self; stable)", TopK{.largest = false, .givesValues = false})
        .field(&TopK::axis, lastAxis)
        .field(&TopK::largest, attribute("descending").optional());
    table.define("bucketize|searchsorted(self^, boundaries|sorted_sequence^; right=False, side, out_int32, dtype=*)",
                 Category::Arithmetic, "Finds the place of each element in a sorted list.", [](CompositeCall& call) {
                     const Term bounds =
                         call["boundaries"].rank() > 1 ? call["boundaries"].unsqueeze({-2}) : call["boundaries"];
                     const Term x = call["self"].unsqueeze({-1});
                     const bool right = call.has("side") ? call.text("side") == "right" : call.flag("right");
                     call.give((right ? x < bounds : x <= bounds)
                                   .apply(UnaryFunction::Not)
                                   .cast(call.dtype("dtype", DType::Int64))
                                   .sum({-1}));
                 });
    table.schema().computesInCommonType = true;
    table.define(
        "isin(elements|element^, test_elements|test_element^; assume_unique, invert=False)", Category::Arithmetic,
        "Tells which elements occur in a second tensor.", [](CompositeCall& call) {
            const Term found =
                equal(call["elements"].unsqueeze({-1}), call["test_elements"].flat()).cast(DType::Int32).sum({-1});
            call.give(found.apply(call.flag("invert") ? BinaryFunction::Equal : BinaryFunction::Greater, 0));
        });
    table.schema().computesInCommonType = true;
}

}  // namespace

void addReductionOperators(OperatorTable& table) {
    constexpr Category pooling = Category::Pooling;
    const std::pair<const char*, Reduction> reductions[] = {
        {"sum", Reduction::Sum},  {"mean", Reduction::Mean}, {"prod", Reduction::Product},
        {"amax", Reduction::Max}, {"amin", Reduction::Min},  {"logsumexp", Reduction::LogSumExp}};
    for (const auto& [name, reduction] : reductions)
        table.bind(fmt::format("{}(self^; dtype)", name), Reduce{.reduction = reduction, .keepDims = false})
            .field(&Reduce::axes, attribute("dim").optional())
            .field(&Reduce::keepDims, attribute("keepdim").optional());
    for (const bool largest : {true, false})
        table.bind(largest ? "argmax(self)" : "argmin(self)", ArgReduce{.largest = largest, .keepDims = false})
            .field(&ArgReduce::axis, attribute("dim").optional())
            .field(&ArgReduce::keepDims, attribute("keepdim").optional());
    for (const bool product : {false, true})
        table.bind(product ? "cumprod(self^; dtype)" : "cumsum(self^; dtype)", Cumulative{product})
            .field(&Cumulative::axis, attribute("dim"));
    table.define("max(self^, other^?; dim, keepdim=False) -> values, indices?", pooling,
                 "Gives the largest element of all, along an axis, or of two operands.", lowerExtreme<true>);
    table.define("min(self^, other^?; dim, keepdim=False) -> values, indices?", pooling,
                 "Gives the smallest element of all, along an axis, or of two operands.", lowerExtreme<false>);
    table.define("any(self; dim, keepdim=False, dtype=*)", pooling,
                 "Tells whether any element over some axes is not zero.", [](CompositeCall& call) {
                     call.give(countOfTrue(call, call["self"].cast(DType::Bool))
                                   .apply(BinaryFunction::Greater, 0)
                                   .cast(call.dtype("dtype", DType::Bool)));
                 });
    table.define("all(self; dim, keepdim=False, dtype=*)", pooling, "Tells whether no element over some axes is zero.",
                 [](CompositeCall& call) {
                     call.give(countOfTrue(call, call["self"].cast(DType::Bool).apply(UnaryFunction::Not))
                                   .apply(BinaryFunction::Equal, 0)
                                   .cast(call.dtype("dtype", DType::Bool)));
                 });
    table.define(
        "count_nonzero(self; dim)", pooling, "Counts the elements over some axes that are not zero.",
        [](CompositeCall& call) { call.give(countOfTrue(call, call["self"].cast(DType::Bool)).cast(DType::Int64)); });
    table.define("var|var_mean(self; dim, unbiased=True, correction, keepdim=False) -> result, mean?", pooling,
                 "Takes the variance over some axes.", lowerVariance<false>);
    table.define("std|std_mean(self; dim, unbiased=True, correction, keepdim=False) -> result, mean?", pooling,
                 "Takes the standard deviation over some axes.", lowerVariance<true>);
    table.define("diff(self, prepend?, append?; n=1, dim=-1)", Category::Arithmetic,
                 "Gives the differences between neighbours along an axis.", [](CompositeCall& call) {
                     constexpr std::int64_t highestOrder = 64;
                     const std::int64_t axis = call.integer("dim");
                     if (call.integer("n") > highestOrder)
                         throw Error("the order is {}; the limit is {}", call.integer("n"), highestOrder);
                     Terms parts{call["prepend"], call["self"], call["append"]};
                     std::erase_if(parts, [](const Term& part) { return !part; });
                     Term x = call.integer("n") == 0 ? call["self"] : concat(parts, axis);
                     for (std::int64_t order = 0; order < call.integer("n"); ++order)
                         x = x.slice(axis, 1).apply(x.dtype() == DType::Bool ? BinaryFunction::Xor
                                                                             : BinaryFunction::Sub,
                                                    x.slice(axis, 0, -1));
                     call.give(x);
                 });
    addNorms(table);
    addSorting(table);
}

}  // namespace graphstep::pytorch
