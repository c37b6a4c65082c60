// Python's arithmetic on sizes. Each number is a tensor with no axes.

#include "core/formats/pytorch/operator_table.h"
#include "core/ops/control/check.h"
#include "core/ops/math/cast.h"
#include "core/ops/math/unary.h"
#include "core/ops/shape/identity.h"
#include "core/ops/shape/rearrange.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/shape_of.h"

namespace graphstep::pytorch {
namespace {

template <UnaryFunction rounding>
void lowerToInteger(CompositeCall& call) {
    const Term x = call["x"];
    call.give((isFloat(x.dtype()) ? x.apply(rounding) : x).cast(DType::Int64));
}

void addPythonArithmetic(OperatorTable& table) {
    using enum BinaryFunction;
    const std::pair<const char*, BinaryFunction> functions[] = {
        {"operator.add", Add},          {"operator.sub", Sub},           {"operator.mul", Mul},
        {"operator.truediv", Div},      {"operator.floordiv", FloorDiv}, {"operator.mod", Mod},
        {"operator.pow", Pow},          {"operator.and_", And},          {"operator.or_", Or},
        {"operator.lshift", ShiftLeft}, {"operator.rshift", ShiftRight}, {"torch.sym_min", Min},
        {"torch.sym_max", Max},         {"operator.eq", Equal},          {"operator.ne", NotEqual},
        {"operator.lt", Less},          {"operator.le", LessOrEqual},    {"operator.gt", Greater},
        {"operator.ge", GreaterOrEqual}};
    for (const auto& [name, function] : functions) {
        table.bind(fmt::format("{}(a^, b^)", name), Elementwise{function});
        table.schema().computesInCommonType = function >= Equal && function <= GreaterOrEqual;
    }
    table.bind("operator.neg(a)", Unary{UnaryFunction::Neg});
    table.bind("operator.abs(a)", Unary{UnaryFunction::Abs});
    table.bind("torch.sym_not(a)", Unary{UnaryFunction::Not});
    table.bind("torch._sym_sqrt|torch.sym_sqrt(a^)", Unary{UnaryFunction::Sqrt});
    table.bind<Identity>("operator.pos(a)");
    table.bind<Where>("torch.sym_ite(b, t^, f^)");
    table.bind("torch.sym_float(a)", Cast{DType::Float64});
    constexpr Category shape = Category::Shape;
    table.define("math.trunc|torch.sym_int(x|a)", shape, "Rounds a number toward zero.",
                 lowerToInteger<UnaryFunction::Trunc>);
    table.define("math.floor(x)", shape, "Rounds a number down.", lowerToInteger<UnaryFunction::Floor>);
    table.define("math.ceil(x)", shape, "Rounds a number up.", lowerToInteger<UnaryFunction::Ceil>);
    table.define("builtins.round(x|number)", shape, "Rounds a number to the nearest integer.",
                 lowerToInteger<UnaryFunction::Round>);
    table.bind<Elementwise>("torch.sym_sum(args^*)");
}

void addSizeQueries(OperatorTable& table) {
    constexpr Category shape = Category::Shape;
    table.bind<Stack>("size_list(sizes*)");
    table.bind<SizeOf>("sym_numel(self)");
    table.define("sym_size(self; dim)", shape, "Gives the size of one axis.", [](CompositeCall& call) {
        call.give(call["self"].sizes().select(0, call["self"].axis(call.integer("dim"))));
    });
    table.define("sym_stride(self; dim, storage_order)", shape,
                 "Gives the distance in memory between neighbours along an axis.", [](CompositeCall& call) {
                     const Ints order = toIntegers(call.attribute("storage_order"));
                     const auto own = std::ranges::find(order, call["self"].axis(call.integer("dim")));
                     call.give(call["self"].count(Ints(own == order.end() ? own : own + 1, order.end())).item());
                 });
    table.define("sym_storage_offset(self; own_offset)", shape, "Gives where a tensor starts in its memory.",
                 [](CompositeCall& call) { call.give(call.list({call.integer("own_offset")}).item()); });
    table.define("sym_is_contiguous(self; is_contiguous)", shape,
                 "Tells whether a tensor lies in memory in row-major order.",
                 [](CompositeCall& call) { call.give(call.constant(Tensor::scalar(call.flag("is_contiguous")))); });
    table.define(
        "item|_local_scalar_dense(self; dtype=*)", shape, "Gives a tensor's one element as a number.",
        [](CompositeCall& call) { call.give(call["self"].item().cast(call.dtype("dtype", call["self"].dtype()))); });
}

}  // namespace

void addNumberOperators(OperatorTable& table) {
    addPythonArithmetic(table);
    addSizeQueries(table);
    table.bind<Check>("_assert_scalar|_assert_async(self) ->")
        .field(&Check::message, attribute("assert_msg").optional());
    table.bind("sym_constrain_range|sym_constrain_range_for_size(size) ->", Check{Check::Condition::InRange})
        .field(&Check::least, attribute("min").optional())
        .field(&Check::most, attribute("max").optional());
}

}  // namespace graphstep::pytorch
