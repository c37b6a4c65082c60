#include "core/formats/pytorch/operator_table.h"
#include "core/ops/math/cast.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/diagonal.h"
#include "core/ops/shape/expand.h"
#include "core/ops/shape/pad.h"
#include "core/ops/shape/rearrange.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/reshape_like.h"
#include "core/ops/shape/slice.h"
#include "core/ops/shape/split.h"
#include "core/ops/shape/squeeze.h"
#include "core/ops/shape/transpose.h"

namespace graphstep::pytorch {
namespace {

/// One axis, which families hold as a list.
const Codec<Operand> oneAxis{[](const AttributeValue& value) { return Operand(Ints{toInteger(value)}); },
                             [](const Operand& axes) -> AttributeValue {
                                 if (!axes.literal() || axes.literal().count() != 1) throw Error("it takes one axis");
                                 return axes.literal().integers().front();
                             }};

void addReshapes(OperatorTable& table) {
    constexpr Category shape = Category::Shape;
    table.bind<Reshape>("reshape(self, shape)").field(&Reshape::shape, input("shape"));
    table.bind<Reshape>("view|view_copy|_unsafe_view(self, size?)")
        .when([](NodeReader& node) { return node.position("size") >= 0; })
        .field(&Reshape::shape, input("size"));
    table.bind("view(self, size?)", Cast{.reinterprets = true}).field(&Cast::to, attribute("dtype")).readOnly();
    table.bind<ReshapeLike>("view_as|reshape_as(self, other)");
    table.bind<Unsqueeze>("unsqueeze|unsqueeze_copy(self)").field(&Unsqueeze::axes, attribute("dim"), oneAxis);
    table.define("squeeze|squeeze_copy(self; dim)", shape, "Drops the listed axes, or all axes, where their size is 1.",
                 [](CompositeCall& call) {
                     const Term x = call["self"];
                     Ints axes = call.has("dim") && x.rank() > 0 ? x.axes(call.integers("dim")) : x.axesFrom(0);
                     std::erase_if(axes, [&](std::int64_t axis) {
                         return x.dim(axis) == Dim(0) || x.dim(axis).upperBound() != 1;
                     });
                     call.give(x.squeeze(axes));
                 });
    table.define("flatten|ravel(self; start_dim=0, end_dim=-1)", shape, "Joins a range of axes into one.",
                 [](CompositeCall& call) {
                     const Term x = call["self"];
                     if (x.rank() > 1 && call.integer("start_dim") == 1 &&
                         x.axis(call.integer("end_dim")) == x.rank() - 1)
                         return call.give(call.add(Flatten{}, {x}));
                     call.give(x.rank() == 0 ? x.flat() : x.merge(call.integer("start_dim"), call.integer("end_dim")));
                 });
    table.define("unflatten(self, sizes; dim)", shape, "Splits one axis into several.",
                 [](CompositeCall& call) { call.give(call["self"].unmerge(call.integer("dim"), call["sizes"])); });
    table.define("resize(self, size)", shape,
                 "Reads the first elements under another shape, and adds zeros if there are too few.",
                 [](CompositeCall& call) {
                     Term count = call.list({1});
                     for (std::int64_t axis = 0; axis < call["size"].extent(0); ++axis)
                         count = count * call["size"].slice(0, axis, axis + 1);
                     const Term enough = concat({call["self"].flat(), call.filled(count, call["self"].number(0))});
                     call.give(enough.slice(0, call.list({0}), count).reshape(call["size"]));
                 });
}

void addTransposes(OperatorTable& table) {
    constexpr Category shape = Category::Shape;
    table.bind<Transpose>("permute|permute_copy(self)").field(&Transpose::order, attribute("dims"));
    table.bind<Transpose>("t|t_copy|numpy_T(self)").readOnly();
    table.bind("mT(self)", Transpose{.swapped = std::pair(Axis(-2), Axis(-1))}).readOnly();
    table.bind<Transpose>("transpose|transpose_copy|swapdims|swapaxes(self)")
        .readOnly()
        .custom([](NodeReader& node, Transpose& op) {
            const auto axis = [&](const char* name, const char* other) {
                return Axis(toInteger(detail::spellingAt(node, attribute(node.attribute(other) ? other : name))));
            };
            op.swapped = {axis("dim0", "axis0"), axis("dim1", "axis1")};
        });
    table.define("movedim|moveaxis(self; source, destination)", shape, "Moves some axes to other places.",
                 [](CompositeCall& call) {
                     const Term x = call["self"];
                     if (x.rank() == 0) return call.give(x);
                     const Ints from = x.axes(call.integers("source"));
                     const Ints to = x.axes(call.integers("destination", from.size()));
                     Ints rest = x.axesFrom(0);
                     std::erase_if(rest, [&](std::int64_t axis) { return std::ranges::count(from, axis) > 0; });
                     Ints order;
                     for (std::size_t next = 0; order.size() < x.rank();) {
                         const std::size_t moved = std::ranges::find(to, std::ssize(order)) - to.begin();
                         if (moved == to.size() && next == rest.size()) throw Error("an axis is named twice");
                         order.push_back(moved < to.size() ? from[moved] : rest[next++]);
                     }
                     call.give(x.transpose(order));
                 });
    table.bind<Reverse>("flip(self)").field(&Reverse::axes, attribute("dims"));
    table.define("roll(self, shifts[]; dims)", shape,
                 "Shifts elements along some axes. Those that fall off one end come back at the other.",
                 [](CompositeCall& call) {
                     const Ints listed = call.integers("dims");
                     Term x = listed.empty() ? call["self"].flat() : call["self"];
                     for (std::int64_t index = 0; const std::int64_t axis : listed.empty() ? Ints{0} : listed) {
                         const Term shift = call["shifts"].slice(0, index, index + 1);
                         const Term source =
                             (positions(x.size(axis)) - shift)
                                 .apply(BinaryFunction::Mod, x.size(axis).apply(BinaryFunction::Max, 1));
                         x = x.gather(axis, source);
                         ++index;
                     }
                     call.give(listed.empty() ? x.reshape(call["self"].sizes()) : x);
                 });
    table.define("channel_shuffle(self; groups)", shape, "Interleaves groups of channels.", [](CompositeCall& call) {
        call.give(
            call["self"].unmerge(1, call.list({call.integer("groups"), -1})).swap(1, 2).reshape(call["self"].sizes()));
    });
}

void lowerTile(CompositeCall& call) {
    const Term x = call["self"];
    const auto entries = static_cast<int>(call["repeats"].extent(0));
    const int rank = std::max(x.rank(), entries);
    const Term repeats = concat({call.list(Ints(rank - entries, 1)), call["repeats"]});
    call.give(rank == 0 ? x : call.add(Tile{parameter(0)}, {x.alignedAt(rank - x.rank(), rank)}, {repeats}));
}

void lowerRepeatInterleave(CompositeCall& call) {
    const Term repeats = call["repeats"];
    const Term x = !call["self"]     ? positions(repeats.size(0)).cast(repeats.dtype())
                   : call.has("dim") ? call["self"]
                                     : call["self"].flat();
    const int axis = call.has("dim") ? x.axis(call.integer("dim")) : 0;
    if (repeats.fact().count() == Dim(1)) {
        const Term times = repeats.cast(DType::Int64).flat();
        return call.give(x.unsqueeze({axis + 1})
                             .expand(concat({times, call.list(Ints(x.rank() - axis - 1, 1))}))
                             .merge(axis, axis + 1));
    }
    // A result's slice comes from as many slices on as have ended before it.
    const Term ends = repeats.cast(DType::Int64).cumulativeSum(0);
    const Term places = positions(call["output_size"] ? call["output_size"] : repeats.cast(DType::Int64).sum({0}));
    call.give(x.gather(axis, (ends <= places.unsqueeze({1})).cast(DType::Int64).sum({1})));
}

void addRepeats(OperatorTable& table) {
    constexpr Category shape = Category::Shape;
    // A -1 keeps a size, as a 1 does in a broadcast.
    table.define("expand|expand_copy|broadcast_to(self, size)", shape, "Repeats axes of size 1 to fit a shape.",
                 [](CompositeCall& call) { call.give(call["self"].expand(call["size"].apply(UnaryFunction::Abs))); });
    table.bind<Expand>("expand_as(self, other)").readOnly();
    table.define("broadcast_tensors(tensors*) -> results*", shape, "Repeats each operand to their common shape.",
                 [](CompositeCall& call) {
                     Term common = call.group().front();
                     for (const Term& member : call.group()) common = common.expand(member.sizes());
                     for (int index = 0; const Term& member : call.group())
                         call.give(member.expand(common.sizes()), index++);
                 });
    table.define("meshgrid(tensors*; indexing=ij) -> results*", shape,
                 "Repeats each list over the grid that all of them span.", [](CompositeCall& call) {
                     Terms lists = call.group();
                     const bool swaps = call.text("indexing") == "xy" && lists.size() > 1;
                     if (swaps) std::swap(lists[0], lists[1]);
                     Terms sizes;
                     for (const Term& list : lists) sizes.push_back(list.flat().size(0));
                     const Term grid = concat(sizes);
                     for (int axis = 0; axis < lists.size(); ++axis)
                         call.give(lists[axis].flat().alignedAt(axis, static_cast<int>(lists.size())).expand(grid),
                                   swaps && axis < 2 ? 1 - axis : axis);
                 });
    table.define("repeat|tile(self, repeats|dims)", shape, "Repeats the whole tensor along each axis.", lowerTile);
    table.define("repeat_interleave(self?, repeats, output_size?; dim)", shape,
                 "Repeats each slice along an axis, in place.", lowerRepeatInterleave);
}

/// Cuts at `bounds`, which are where the parts begin.
void giveParts(CompositeCall& call, Terms bounds) {
    bounds.push_back(call.list({INT64_MAX}));
    for (int index = 0; index < call.outputCount(); ++index)
        call.give(call["self"].slice(call.integer("dim"), bounds.at(index), bounds.at(index + 1)), index);
}

void lowerChunk(CompositeCall& call) {
    const Term length = (call["self"].size(call.integer("dim")) + (call.real("chunks") - 1)) / call.real("chunks");
    Terms bounds;
    for (int index = 0; index < call.outputCount(); ++index) bounds.push_back(length * index);
    giveParts(call, bounds);
}

void lowerTensorSplit(CompositeCall& call) {
    Terms bounds{call.list({0})};
    const Term size = call["self"].size(call.integer("dim"));
    const double parts = call.outputCount();
    for (int index = 1; index < call.outputCount(); ++index)
        bounds.push_back(call["indices"]
                             ? call["indices"].slice(0, index - 1, index)
                             : size / parts * index +
                                   size.apply(BinaryFunction::Mod, parts).apply(BinaryFunction::Min, index));
    giveParts(call, bounds);
}

void addCutsAndJoins(OperatorTable& table) {
    constexpr Category shape = Category::Shape;
    const Location dim = attribute("dim").orDefault(0);
    table.bind<Concat>("cat|concat|concatenate(tensors^*)").field(&Concat::axis, dim);
    table.bind<Stack>("stack(tensors^*)").field(&Stack::axis, dim);
    table.define("hstack(tensors^*)", shape, "Joins tensors side by side.", [](CompositeCall& call) {
        Terms parts = call.group();
        for (Term& part : parts) part = part.rank() == 0 ? part.flat() : part;
        call.give(concat(parts, parts[0].rank() == 1 ? 0 : 1));
    });
    table.define("vstack(tensors^*)", shape, "Joins tensors one under another.", [](CompositeCall& call) {
        Terms parts = call.group();
        for (Term& part : parts) part = part.rank() < 2 ? part.alignedAt(2 - part.rank(), 2) : part;
        call.give(concat(parts));
    });
    table.bind("slice|slice_copy(self, start[]?, end[]?, step[]?)", Slice{Operand(Ints{0}), Operand(Ints{INT64_MAX})})
        .field(&Slice::axes, dim, oneAxis)
        .field(&Slice::starts, input("start"))
        .field(&Slice::ends, input("end"))
        .field(&Slice::steps, input("step"));
    table.define("narrow|narrow_copy(self, start[], length[]; dim)", shape, "Takes a run of slices along an axis.",
                 [](CompositeCall& call) {
                     const Term x = call["self"];
                     const Term given = call["start"].flat();
                     const Term start = given - given.apply(BinaryFunction::Max, -1).apply(BinaryFunction::Min, 0) *
                                                    x.size(call.integer("dim"));
                     call.give(x.slice(call.integer("dim"), start, start + call["length"]));
                 });
    table.bind<Split>("split_with_sizes|split_with_sizes_copy|unsafe_split_with_sizes(self, split_sizes) -> results*")
        .field(&Split::axis, dim)
        .field(&Split::sizes, input("split_sizes"));
    table.bind("unbind|unbind_copy(self) -> results*", Split{.dropAxis = Split::DropAxis::Always})
        .field(&Split::axis, dim)
        .readOnly();
    table.bind("chunk|unsafe_chunk(self) -> results*", Split{.lastMayBeSmaller = true})
        .when([](NodeReader& node) {
            return node.attribute("chunks") && toInteger(*node.attribute("chunks")) == std::ssize(node.node().outputs);
        })
        .field(&Split::axis, dim)
        .field(&Split::parts, attribute("chunks"));
    table.define("chunk(self; chunks, dim=0) -> results*", shape, "Cuts an axis into at most so many equal parts.",
                 lowerChunk);
    table.define("split|split_copy|unsafe_split(self, split_size[]; dim=0) -> results*", shape,
                 "Cuts an axis into parts of a given size.", [](CompositeCall& call) {
                     const Term x = call["self"];
                     const Term size = call["split_size"];
                     const int whole = call.outputCount() - 1;
                     const Term sizes =
                         size.extent(0) > 1
                             ? size
                             : concat({size.expand(call.list({whole})), x.size(call.integer("dim")) - size * whole});
                     call.give(call.addAll(makeOperator(Split{Axis(call.integer("dim")), parameter(0)}), {x}, {sizes},
                                           std::vector(call.outputCount(), true)));
                 });
    table.define("tensor_split(self, indices?; sections, dim=0) -> results*", shape,
                 "Cuts an axis at given places, or into nearly equal parts.", lowerTensorSplit);
}

/// PyTorch lists the amounts before and after the last axis first.
void readPaddedAxes(NodeReader& node, Pad& op) {
    const std::int64_t amounts = toInteger(detail::spellingAt(node, attribute("amounts")));
    if (amounts % 2 != 0 || amounts > 2 * std::int64_t{maxRank})
        throw Error("it needs two amounts for each padded axis");
    Ints axes;
    while (2 * std::ssize(axes) < amounts) axes.push_back(-1 - std::ssize(axes));
    op.axes = Operand(axes);
}

void addPadding(OperatorTable& table) {
    using enum Pad::Mode;
    const auto modes =
        names<Pad::Mode>({{"constant", Constant}, {"reflect", Reflect}, {"replicate", Edge}, {"circular", Wrap}});
    const auto bind = [&](std::string_view type, Pad::Mode mode) {
        auto row = table.bind(fmt::format("{}(self, pad|padding, value^?)", type), Pad{.mode = mode, .paired = true});
        table.schema().lengths["pad"] = "amounts";
        return row.field(&Pad::pads, input("pad")).field(&Pad::value, input("value")).custom(readPaddedAxes);
    };
    bind("pad", Constant).field(&Pad::mode, attribute("mode").optional(), modes);
    bind("constant_pad_nd", Constant);
    bind("reflection_pad1d|reflection_pad2d|reflection_pad3d", Reflect);
    bind("replication_pad1d|replication_pad2d|replication_pad3d", Edge);
    table.bind("triu(self, diagonal?)", Band{.first = Operand(Tensor::scalar<std::int64_t>(0))})
        .field(&Band::first, input("diagonal"));
    table.bind("tril(self, diagonal?)", Band{.last = Operand(Tensor::scalar<std::int64_t>(0))})
        .field(&Band::last, input("diagonal"));
}

}  // namespace

void addMovementOperators(OperatorTable& table) {
    for (const auto add : {addReshapes, addTransposes, addRepeats, addCutsAndJoins, addPadding}) add(table);
}

}  // namespace graphstep::pytorch
