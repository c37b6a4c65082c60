#include "core/formats/pytorch/operator_table.h"
#include "core/ops/generate/random.h"
#include "core/ops/generate/range.h"
#include "core/ops/math/top_k.h"

namespace graphstep::pytorch {
namespace {

/// Some of these operators take their shape and default type from a tensor, and some from arguments.
Term sizesToMake(const CompositeCall& call) {
    return call["size"] ? call["size"] : call["self"].sizes();
}

DType typeToMake(const CompositeCall& call) {
    return call.dtype("dtype", call["self"] ? call["self"].dtype() : DType::Float32);
}

template <int value>
void lowerConstantFill(CompositeCall& call) {
    call.give(call.filled(sizesToMake(call), call.scalar(value, typeToMake(call))));
}

Term drawn(const CompositeCall& call, const Term& sizes, Distribution distribution, DType dtype = DType::Float32) {
    return call.add(Random{.distribution = distribution, .shape = parameter(0), .dtype = dtype}, {}, {sizes});
}

void lowerDropout(CompositeCall& call) {
    const Term x = call["input"];
    if (call.has("train") && !call.flag("train"))
        return call.give({x, call.filled(x.sizes(), call.scalar(1, DType::Bool))});
    const double ratio = call.real("p");
    const Term kept = call.scalar(ratio, DType::Float32) <= drawn(call, x.sizes(), Distribution::Uniform);
    call.give({x * kept.cast(x.dtype()) * (ratio < 1 ? 1 / (1 - ratio) : 0), kept});
}

void addRandomOperators(OperatorTable& table) {
    constexpr Category other = Category::Other;
    table.define(
        "rand|rand_like(self?, size?; dtype=*)", other, "Draws each element evenly from 0 to 1.",
        [](CompositeCall& call) { call.give(drawn(call, sizesToMake(call), Distribution::Uniform, typeToMake(call))); },
        true);
    table.define(
        "randn|randn_like(self?, size?; dtype=*)", other, "Draws each element from the standard normal distribution.",
        [](CompositeCall& call) { call.give(drawn(call, sizesToMake(call), Distribution::Normal, typeToMake(call))); },
        true);
    table.define(
        "uniform(self; from=0, to=1)", other, "Draws each element evenly from a range.",
        [](CompositeCall& call) {
            call.give(drawn(call, call["self"].sizes(), Distribution::Uniform, call["self"].dtype()) *
                          (call.real("to") - call.real("from")) +
                      call.real("from"));
        },
        true);
    table.define(
        "randint|randint_like(self?, size?; low=0, high, dtype=*)", other,
        "Draws each element evenly from a range of integers.",
        [](CompositeCall& call) {
            const Term fraction = drawn(call, sizesToMake(call), Distribution::Uniform, DType::Float64);
            call.give(
                ((fraction * (call.real("high") - call.real("low"))).apply(UnaryFunction::Floor) + call.real("low"))
                    .cast(typeToMake(call)));
        },
        true);
    table.define(
        "bernoulli(self, p?)", other, "Draws each element as 1 with a given probability, and otherwise as 0.",
        [](CompositeCall& call) {
            const Term chance = (call["p"] ? call["p"] : call["self"]).cast(DType::Float32);
            call.give((drawn(call, call["self"].sizes(), Distribution::Uniform) < chance).cast(call["self"].dtype()));
        },
        true);
    table.define(
        "randperm(n[]; dtype=*)", other, "Gives the integers below n in a random order.",
        [](CompositeCall& call) {
            const Term keys = drawn(call, call["n"], Distribution::Uniform);
            call.give(call.add(TopK{.givesValues = false}, {keys}).cast(call.dtype("dtype", DType::Int64)));
        },
        true);
    table.define("native_dropout(input; p, train) -> result, mask?", other,
                 "In training, zeroes random elements and scales up the rest.", lowerDropout, true);
    table
        .define("dropout(input; p, train)", other, "In training, zeroes random elements and scales up the rest.",
                lowerDropout, true)
        .when([](NodeReader& node) { return node.node().source->type.starts_with("dropout"); });
}

}  // namespace

void addCreationOperators(OperatorTable& table) {
    constexpr Category constant = Category::Constant;
    table.define("zeros|zeros_like|new_zeros|zero(self?, size?; dtype=*)", constant, "Gives a tensor of zeros.",
                 lowerConstantFill<0>);
    table.define("ones|ones_like|new_ones(self?, size?; dtype=*)", constant, "Gives a tensor of ones.",
                 lowerConstantFill<1>);
    table.define("empty|empty_like|new_empty|empty_strided|new_empty_strided|empty_permuted(self?, size?, stride?; "
                 "dtype=*, physical_layout)",
                 constant, "Gives a tensor whose elements are yet to be written. Here they are zeros.",
                 lowerConstantFill<0>);
    table.define("full|full_like|new_full|fill(self?, size?, fill_value|value^; dtype=*)", constant,
                 "Gives a tensor with one value everywhere.", [](CompositeCall& call) {
                     call.give(call.filled(sizesToMake(call), call["fill_value"].cast(typeToMake(call))));
                 });
    table.define("scalar_tensor(s^; dtype=*)", constant, "Makes a tensor of a number.",
                 [](CompositeCall& call) { call.give(call["s"].cast(typeToMake(call))); });
    table.define(
        "arange(start?, end, step?; dtype=*)", constant, "Counts from a start up to an end, which is excluded.",
        [](CompositeCall& call) {
            Terms bounds{call["start"] ? call["start"] : call.scalar(0, DType::Int64), call["end"],
                         call["step"] ? call["step"] : call.scalar(1, DType::Int64)};
            if (std::ranges::none_of(bounds, [](const Term& bound) { return isFloat(bound.dtype()); })) {
                for (Term& bound : bounds) bound = bound.cast(DType::Int64);
                return call.give(
                    call.add(Range{parameter(0), parameter(1), parameter(2)}, {}, bounds).cast(typeToMake(call)));
            }
            for (Term& bound : bounds) bound = bound.cast(DType::Float64);
            const Term length = ((bounds[1] - bounds[0]) / bounds[2]).apply(UnaryFunction::Ceil).cast(DType::Int64);
            call.give((positions(length).cast(DType::Float64) * bounds[2] + bounds[0]).cast(typeToMake(call)));
        });
    table.define("linspace(start, end, steps; dtype=*)", constant,
                 "Gives evenly spaced numbers from a start to an end, both included.", [](CompositeCall& call) {
                     const Term start = call["start"].cast(DType::Float64);
                     const Term gaps = (call["steps"] - 1).apply(BinaryFunction::Max, 1).cast(DType::Float64);
                     const Term offsets =
                         positions(call["steps"]).cast(DType::Float64) * (call["end"].cast(DType::Float64) - start);
                     call.give((start + offsets / gaps).cast(typeToMake(call)));
                 });
    table.define("eye(n, m?; dtype=*)", constant, "Gives a matrix with ones on its diagonal.", [](CompositeCall& call) {
        call.give(equal(positions(call["n"]).unsqueeze({1}), positions(call["m"] ? call["m"] : call["n"]))
                      .cast(typeToMake(call)));
    });
    table.define("one_hot(self, num_classes?)", Category::Shape,
                 "Adds an axis that is 1 at each index and 0 elsewhere.", [](CompositeCall& call) {
                     const Term x = call["self"];
                     const Term given = call["num_classes"];
                     const bool isOpen = !given || (given.fact().exact() && given.values() == Ints{-1});
                     const Term classes = isOpen ? x.reduce(kernels::Reduction::Max, x.axesFrom(0)) + 1 : given;
                     call.give(equal(x.unsqueeze({-1}), positions(classes)).cast(DType::Int64));
                 });
    table.define("element_positions(self)", constant, "Numbers the elements in row-major order.",
                 [](CompositeCall& call) { call.give(positions(call["self"].count()).reshape(call["self"].sizes())); });
    addRandomOperators(table);
}

}  // namespace graphstep::pytorch
