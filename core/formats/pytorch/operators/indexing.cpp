#include "core/formats/pytorch/operator_table.h"
#include "core/formats/pytorch/operators/terms.h"
#include "core/ops/index/gather.h"
#include "core/ops/index/non_zero.h"
#include "core/ops/index/scatter.h"
#include "core/ops/index/unique.h"

namespace graphstep::pytorch {
namespace {

using kernels::Merge;

/// NumPy's advanced indexing: the indexed axes come first, and the indices broadcast.
class AdvancedIndex {
public:
    explicit AdvancedIndex(const CompositeCall& call) : m_data(call["self"]) {
        const Terms given = call.group();
        const Ints places = call.has("places") ? call.integers("places", given.size()) : Ints();
        std::int64_t extra = 0;
        for (std::int64_t member = 0; const Term& index : given) {
            const std::int64_t axis = (places.empty() ? member : places[member]) + extra;
            ++member;
            if (index.dtype() != DType::Bool && index.dtype() != DType::UInt8) {
                add(axis, index.cast(DType::Int64));
                continue;
            }
            const Term coordinates = call.add(NonZero{}, {index});
            for (int row = 0; row < index.rank(); ++row) add(axis + row, coordinates.select(0, row));
            extra += index.rank() - 1;
        }
        if (m_indices.empty()) throw Error("a mask must have an axis");
        m_order = m_axes;
        for (const std::int64_t axis : m_data.axesFrom(0))
            if (std::ranges::count(m_axes, axis) == 0) m_order.push_back(axis);
    }

    Term gathered() const {
        if (m_indices.size() == 1) return m_data.gather(m_axes[0], m_indices[0]);
        const Term at = coordinates();
        const Term result = m_data.add(GatherND{}, {m_data.transpose(m_order), at});
        return result.transpose(placeOfIndexedAxes(result.rank(), at.rank() - 1));
    }

    Term scattered(const Term& values, Merge merge) const {
        const Term at = coordinates();
        const Term front = m_data.transpose(m_order);
        const int rank = at.rank() - 1 + m_data.rank() - static_cast<int>(m_axes.size());
        Ints spare = values.axesFrom(0);
        spare.resize(std::max(0, values.rank() - rank));
        const Term fitted = values.squeeze(spare);
        const Term aligned = fitted.alignedAt(rank - fitted.rank(), rank)
                                 .transpose(Permutation(placeOfIndexedAxes(rank, at.rank() - 1)).inverse().integers());
        const Term updates = aligned.expand(concat({at.sizes(0, at.rank() - 1), front.sizes(std::ssize(m_axes))}));
        return m_data.add(ScatterND{merge}, {front, at, updates}).transpose(Permutation(m_order).inverse().integers());
    }

private:
    void add(std::int64_t axis, const Term& index) {
        m_axes.push_back(m_data.axis(axis));
        m_indices.push_back(index);
    }

    Term coordinates() const {
        if (m_indices.size() == 1) return m_indices[0].unsqueeze({-1});
        Term common = m_indices[0];
        for (const Term& index : std::span(m_indices).subspan(1)) common = common.expand(index.sizes());
        const Term sizes = common.sizes();
        Terms columns;
        for (const Term& index : m_indices) columns.push_back(index.expand(sizes));
        return stack(columns, -1);
    }

    /// Indexed axes that are neighbours keep their place in the result.
    Ints placeOfIndexedAxes(int rank, int indexRank) const {
        Ints order = Permutation::identity(rank).integers();
        if (m_axes.back() - m_axes.front() + 1 == std::ssize(m_axes))
            std::rotate(order.begin(), order.begin() + indexRank,
                        order.begin() + std::min<std::int64_t>(rank, indexRank + m_axes.front()));
        return order;
    }

    Term m_data;
    Ints m_axes;
    Terms m_indices;
    Ints m_order;
};

void lowerIndexPut(CompositeCall& call) {
    const Terms indices = call.group();
    const Term x = call["self"];
    // This form has no size that depends on data.
    if (indices.size() == 1 && indices[0].dtype() == DType::Bool && call["values"].fact().count() == Dim(1) &&
        !call.flag("accumulate")) {
        const int first = call.has("places") ? x.axis(call.integers("places", 1)[0]) : 0;
        return call.give(where(indices[0].alignedAt(0, x.rank() - first), call["values"].item(), x));
    }
    call.give(AdvancedIndex(call).scattered(call["values"], call.flag("accumulate") ? Merge::Add : Merge::Replace));
}

Term withAnAxis(const Term& x) {
    return x.rank() == 0 ? x.flat() : x;
}

/// The source may be larger than the index, or one number.
Term scatteredElements(const CompositeCall& call, const Term& data, const Term& source, Merge merge) {
    const Term index = withAnAxis(call["index"]).cast(DType::Int64);
    if (index.fact().count() == Dim(0)) return data;
    Term updates = source.rank() == 0 ? source.expand(index.sizes()) : source;
    for (int axis = 0; axis < index.rank(); ++axis)
        if (updates.dim(axis) != index.dim(axis)) updates = updates.slice(axis, call.list({0}), index.size(axis));
    const Term result = call.add(ScatterElements{Axis(call.integer("dim")), merge}, {withAnAxis(data), index, updates});
    return data.rank() == 0 ? result.item() : result;
}

Merge mergeNamed(const std::string& name) {
    return names<Merge>({{"sum", Merge::Add},
                         {"add", Merge::Add},
                         {"mean", Merge::Add},
                         {"prod", Merge::Multiply},
                         {"multiply", Merge::Multiply},
                         {"amin", Merge::Minimum},
                         {"amax", Merge::Maximum}})
        .decode(name);
}

void lowerScatterReduce(CompositeCall& call) {
    const Merge merge = mergeNamed(call.text("reduce"));
    const Term x = call["self"];
    const bool includesSelf = call.flag("include_self");
    const bool isOrdering = merge == Merge::Minimum || merge == Merge::Maximum;
    // Any one of the updates is as good a start for a min or a max as infinity.
    const Term start =
        includesSelf ? x
                     : scatteredElements(call, x, isOrdering ? call["src"] : x.number(merge == Merge::Multiply ? 1 : 0),
                                         Merge::Replace);
    const Term merged = scatteredElements(call, start, call["src"], merge);
    if (call.text("reduce") != "mean") return call.give(merged);
    const Term counts = scatteredElements(call, x.filledWith(includesSelf ? 1 : 0), x.number(1), Merge::Add)
                            .apply(BinaryFunction::Max, 1);
    call.give(merged.apply(isFloat(x.dtype()) ? BinaryFunction::Div : BinaryFunction::FloorDiv, counts));
}

void lowerSliceScatter(CompositeCall& call) {
    const Term x = call["self"];
    const int axis = x.axis(call.integer("dim"));
    const Term start = call["start"] ? call["start"] : call.list({0});
    const Term end = call["end"] ? call["end"] : call.list({INT64_MAX});
    const std::int64_t step = call["step"] ? call["step"].values().at(0) : 1;
    const Term places = positions(x.size(axis)).slice(0, start, end, step);
    if (step != 1 || !places.fact().exact() || !x.dim(axis).constant())
        return call.give(withSlices(x, axis, places, call["src"]));
    const Ints taken = places.values();
    if (taken.empty()) return call.give(x);
    Terms parts{call["src"]};
    if (taken.front() > 0) parts.insert(parts.begin(), x.slice(axis, 0, taken.front()));
    if (taken.back() + 1 < x.extent(axis)) parts.push_back(x.slice(axis, taken.back() + 1));
    call.give(concat(parts, axis));
}

/// The position in memory of each element of a strided view.
Term stridedPositions(const CompositeCall& call) {
    Term places = call["storage_offset"] ? call["storage_offset"] : call.list({call.integer("own_offset")}).item();
    for (std::int64_t axis = 0; axis < call["size"].extent(0); ++axis)
        places = places.unsqueeze({-1}) + positions(call["size"].select(0, axis)) * call["stride"].select(0, axis);
    return places;
}

Term diagonalOf(const CompositeCall& call, const Term& x) {
    const std::int64_t offset = call.integer("offset");
    const int first = x.axis(call.integer("dim1"));
    const int second = x.axis(call.integer("dim2"));
    Ints order = x.axesFrom(0);
    std::erase_if(order, [&](std::int64_t axis) { return axis == first || axis == second; });
    order.insert(order.end(), {first, second});
    const auto down = static_cast<double>(offset < 0 ? -offset : 0);
    const auto right = static_cast<double>(offset > 0 ? offset : 0);
    const Term length =
        (x.size(first) - down).apply(BinaryFunction::Min, x.size(second) - right).apply(BinaryFunction::Max, 0);
    return x.transpose(order).merge(-2, -1).gather(-1, (positions(length) + down) * x.size(second) + positions(length) +
                                                           right);
}

Term withElements(const Term& x, const Term& places, const Term& values, Merge merge = Merge::Replace) {
    return withSlices(x.flat(), 0, places.flat(), values.flat(), merge).reshape(x.sizes());
}

void addGathers(OperatorTable& table) {
    constexpr Category shape = Category::Shape;
    table.bind<Gather>("select|select_copy(self, index)").field(&Gather::axis, attribute("dim")).readOnly();
    table.bind<Gather>("embedding(weight, indices; padding_idx)");
    table.define("index_select(self, index; dim)", shape, "Picks slices along one axis.", [](CompositeCall& call) {
        call.give(call["self"].rank() == 0 ? call["self"]
                                           : call["self"].gather(call.integer("dim"), call["index"].flat()));
    });
    table.define(
        "gather(self, index; dim)", shape, "Picks one element along an axis for each index.", [](CompositeCall& call) {
            const Term index = call["index"];
            if (index.fact().count() == Dim(0)) return call.give(call.filled(index.sizes(), call["self"].number(0)));
            const Term picked =
                call.add(GatherElements{Axis(call.integer("dim"))}, {withAnAxis(call["self"]), withAnAxis(index)});
            call.give(index.rank() == 0 ? picked.item() : picked);
        });
    table.define("take_along_dim(self, indices; dim)", shape,
                 "Picks one element along an axis for each index. The other axes broadcast.", [](CompositeCall& call) {
                     if (!call.has("dim")) return call.give(call["self"].flat().gather(0, call["indices"].flat()));
                     const int axis = call["self"].axis(call.integer("dim"));
                     const auto fitted = [&](const Term& x, const Term& other) {
                         return x.expand(concat({other.sizes(0, axis), call.list({1}), other.sizes(axis + 1)}));
                     };
                     call.give(call.add(GatherElements{Axis(axis)}, {fitted(call["self"], call["indices"]),
                                                                     fitted(call["indices"], call["self"])}));
                 });
    table.define("take(self, index)", shape, "Picks elements by their positions in row-major order.",
                 [](CompositeCall& call) { call.give(call["self"].flat().gather(0, call["index"])); });
    table.define("index|_unsafe_index(self, indices*; places)", shape,
                 "Picks elements by tensors of indices or by masks, as Python's brackets do.",
                 [](CompositeCall& call) { call.give(AdvancedIndex(call).gathered()); });
    table.define("masked_select(self, mask)", shape, "Lists the elements at which a mask is true.",
                 [](CompositeCall& call) {
                     const Term chosen = call.add(NonZero{}, {call["mask"].expand(call["self"].sizes()).flat()});
                     call.give(call["self"].expand(call["mask"].sizes()).flat().gather(0, chosen.select(0, 0)));
                 });
    table.bind("nonzero|argwhere(self)", NonZero{.rowPerElement = true});
    const auto byAxis = [](CompositeCall& call) {
        const Term coordinates = call.add(NonZero{}, {withAnAxis(call["condition"])});
        for (int axis = 0; axis < call.outputCount(); ++axis) call.give(coordinates.select(0, axis), axis);
    };
    for (const char* outline :
         {"where(condition, self^?, other^?) -> results*", "nonzero_numpy(condition|self) -> results*"})
        table.define(outline, shape, "Lists the positions of the elements that are not zero, one list for each axis.",
                     byAxis);
    table.define("_unique2(self; sorted, return_inverse=False, return_counts=False) -> values, inverse?, counts?",
                 shape, "Lists the distinct elements in order.", [](CompositeCall& call) {
                     const Terms found =
                         call.addAll(makeOperator(Unique{}), {call["self"]}, {}, {true, false, true, true});
                     const Term none = call.list({});
                     call.give({found[0], call.flag("return_inverse") ? found[2].reshape(call["self"].sizes()) : none,
                                call.flag("return_counts") ? found[3] : none});
                 });
    table.define(
        "histc(self; bins=100, min=0, max=0)", shape, "Counts the elements in each of some equal ranges.",
        [](CompositeCall& call) {
            const double low = call.real("min");
            const double high = call.real("max");
            if (low >= high) throw Error("a histogram over the data's own range is not supported");
            const Term x = call["self"].flat().cast(DType::Float32);
            const double bins = call.real("bins");
            const Term bin =
                ((x - low) * bins / (high - low)).apply(UnaryFunction::Floor).apply(BinaryFunction::Min, bins - 1);
            const Term all = positions(call.list({call.integer("bins")})).cast(DType::Float32).unsqueeze({1});
            call.give((equal(all, bin) & (x <= x.number(high))).cast(call["self"].dtype()).sum({1}));
        });
    table.define("diagonal|diagonal_copy(self; offset=0, dim1=0, dim2=1)", shape, "Takes a diagonal of two axes.",
                 [](CompositeCall& call) { call.give(diagonalOf(call, call["self"])); });
    table.define("unfold|unfold_copy(self; dimension, size, step)", shape, "Lists the windows along one axis.",
                 [](CompositeCall& call) {
                     const Term x = withAnAxis(call["self"]);
                     const int axis = x.axis(call.integer("dimension"));
                     const Term starts =
                         positions((x.size(axis) - call.real("size")) / call.real("step") + 1) * call.real("step");
                     const Term windows =
                         x.gather(axis, starts.unsqueeze({1}) + positions(call.list({call.integer("size")})))
                             .moveAxis(axis + 1, -1);
                     call.give(call["self"].rank() == 0 ? windows.select(0, 0) : windows);
                 });
    table.define("as_strided|as_strided_copy(self, size, stride, storage_offset?; own_offset, storage_order)", shape,
                 "Reads a tensor's memory with other sizes and strides.", [](CompositeCall& call) {
                     call.give(call["self"]
                                   .transpose(toIntegers(call.attribute("storage_order")))
                                   .flat()
                                   .gather(0, stridedPositions(call)));
                 });
}

void addScatters(OperatorTable& table) {
    constexpr Category shape = Category::Shape;
    table.define("index_put|_unsafe_index_put(self, indices*, values^; accumulate=False, places)", shape,
                 "Writes values at tensors of indices or at a mask.", lowerIndexPut);
    table.define("scatter(self, index, src|value^; dim, reduce)", shape,
                 "Writes one element along an axis for each index.", [](CompositeCall& call) {
                     call.give(
                         scatteredElements(call, call["self"], call["src"],
                                           call.has("reduce") ? mergeNamed(call.text("reduce")) : Merge::Replace));
                 });
    table.define(
        "scatter_add(self, index, src; dim)", shape, "Adds to one element along an axis for each index.",
        [](CompositeCall& call) { call.give(scatteredElements(call, call["self"], call["src"], Merge::Add)); });
    table.define("scatter_reduce(self, index, src; dim, reduce, include_self=True)", shape,
                 "Combines the updates that go to each element.", lowerScatterReduce);
    table.define("slice_scatter(self, src^, start[]?, end[]?, step[]?; dim=0)", shape, "Replaces a slice.",
                 lowerSliceScatter);
    table.define("select_scatter(self, src^, index; dim)", shape, "Replaces one position of an axis.",
                 [](CompositeCall& call) {
                     const Term x = call["self"];
                     const int axis = x.axis(call.integer("dim"));
                     const Term isChosen =
                         equal(positions(x.size(axis)), call["index"].apply(BinaryFunction::Mod, x.size(axis)));
                     call.give(where(isChosen.alignedAt(0, x.rank() - axis), call["src"].unsqueeze({axis}), x));
                 });
    table.define("diagonal_scatter(self, src^; offset=0, dim1=0, dim2=1)", shape, "Replaces a diagonal.",
                 [](CompositeCall& call) {
                     const Term x = call["self"];
                     call.give(withElements(x, diagonalOf(call, positions(x.count()).reshape(x.sizes())), call["src"]));
                 });
    table.define("as_strided_scatter(self, src^, size, stride, storage_offset?; own_offset=0, storage_order)", shape,
                 "Writes into a tensor's memory with other sizes and strides.", [](CompositeCall& call) {
                     const Permutation order(toIntegers(call.attribute("storage_order")));
                     call.give(
                         withElements(call["self"].transpose(order.integers()), stridedPositions(call), call["src"])
                             .transpose(order.inverse().integers()));
                 });
    table.define("put(self, index, source; accumulate=False)", shape,
                 "Writes elements at their positions in row-major order.", [](CompositeCall& call) {
                     call.give(withElements(call["self"], call["index"], call["source"],
                                            call.flag("accumulate") ? Merge::Add : Merge::Replace));
                 });
    const auto bySlices = [](CompositeCall& call) {
        const Term x = withAnAxis(call["self"]);
        const int axis = x.axis(call.integer("dim"));
        const Term places = call["index"].flat();
        const Term source = call["source"].expand(concat({x.sizes(0, axis), places.size(0), x.sizes(axis + 1)}));
        const Term result = call.has("alpha") ? withSlices(x, axis, places, source * call.real("alpha"), Merge::Add)
                                              : withSlices(x, axis, places, source);
        call.give(call["self"].rank() == 0 ? result.item() : result);
    };
    table.define("index_add(self, index, source; dim, alpha=1)", shape, "Adds to slices along one axis.", bySlices);
    table.define("index_copy|index_fill(self, index, source|value^; dim)", shape, "Replaces slices along one axis.",
                 bySlices);
    table.define(
        "masked_scatter(self, mask, source)", shape,
        "Fills the places where a mask is true with a source's elements, in order.", [](CompositeCall& call) {
            const Term x = call["self"].expand(call["mask"].sizes());
            const Term mask = call["mask"].expand(x.sizes()).flat();
            const Term source = concat({x.number(0).flat(), call["source"].flat()});
            call.give(
                where(mask, source.gather(0, mask.cast(DType::Int64).cumulativeSum(0)), x.flat()).reshape(x.sizes()));
        });
}

}  // namespace

void addIndexingOperators(OperatorTable& table) {
    addGathers(table);
    addScatters(table);
}

}  // namespace graphstep::pytorch
