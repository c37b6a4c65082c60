#include "core/formats/pytorch/operator_table.h"
#include "core/ops/math/complex.h"
#include "core/ops/math/determinant.h"
#include "core/ops/math/einsum.h"
#include "core/ops/math/matmul.h"
#include "core/ops/signal/dft.h"

#include <ranges>

namespace graphstep::pytorch {
namespace {

/// With the real and the imaginary part along a new last axis.
Term asPairs(const Term& x) {
    return stack(
        {x.add(ComplexPart{ComplexPart::Part::Real}, {x}), x.add(ComplexPart{ComplexPart::Part::Imaginary}, {x})}, -1);
}

Term asComplex(const Term& real, const Term& imaginary) {
    return real.add(MakeComplex{real.dtype() == DType::Float64 ? DType::Complex128 : DType::Complex64},
                    {real, imaginary});
}

Term ofPairs(const Term& pairs) {
    return asComplex(pairs.select(-1, 0), pairs.select(-1, 1));
}

Term transformed(const Term& pairs, std::int64_t axis, bool inverse, bool oneSided = false, const Term& length = {}) {
    return pairs.add(Dft{Operand(Tensor::scalar(axis)), length ? parameter(0) : Operand(), inverse, oneSided}, {pairs},
                     {length});
}

/// `points` to the power of minus half of `halves`.
Term normalized(const Term& x, const Term& points, std::int64_t halves) {
    return halves == 0
               ? x
               : x * points.item().cast(x.dtype()).apply(BinaryFunction::Pow, -0.5 * static_cast<double>(halves));
}

void addFourierTransforms(OperatorTable& table) {
    constexpr Category arithmetic = Category::Arithmetic;
    table.define("view_as_real(self)", Category::Shape,
                 "Gives the two parts of each complex number along a new last axis.",
                 [](CompositeCall& call) { call.give(asPairs(call["self"])); });
    table.define("view_as_complex(self)", Category::Shape, "Makes complex numbers of the pairs along the last axis.",
                 [](CompositeCall& call) { call.give(ofPairs(call["self"])); });
    table.define("polar(abs, angle)", arithmetic, "Makes complex numbers of magnitudes and angles.",
                 [](CompositeCall& call) {
                     call.give(asComplex(call["abs"] * call["angle"].apply(UnaryFunction::Cos),
                                         call["abs"] * call["angle"].apply(UnaryFunction::Sin)));
                 });
    table.define("_fft_r2c(self; dim, normalization, onesided)", arithmetic,
                 "Takes the Fourier transform of real data.", [](CompositeCall& call) {
                     const Ints axes = call["self"].axes(call.integers("dim"));
                     Term pairs = call["self"].unsqueeze({-1});
                     for (const std::int64_t axis : std::views::reverse(axes))
                         pairs = transformed(pairs, axis, false, axis == axes.back() && call.flag("onesided"));
                     call.give(ofPairs(normalized(pairs, call["self"].count(axes), call.integer("normalization"))));
                 });
    table.define("_fft_c2c(self; dim, normalization, forward)", arithmetic,
                 "Takes the Fourier transform of complex data, or its inverse.", [](CompositeCall& call) {
                     const Ints axes = call["self"].axes(call.integers("dim"));
                     Term pairs = asPairs(call["self"]);
                     for (const std::int64_t axis : axes) pairs = transformed(pairs, axis, !call.flag("forward"));
                     call.give(ofPairs(normalized(pairs, call["self"].count(axes),
                                                  call.integer("normalization") - (call.flag("forward") ? 0 : 2))));
                 });
    table.define("_fft_c2r(self, last_dim_size; dim, normalization)", arithmetic,
                 "Takes the inverse Fourier transform that gives real data.", [](CompositeCall& call) {
                     const Ints axes = call["self"].axes(call.integers("dim"));
                     Term pairs = asPairs(call["self"]);
                     for (const std::int64_t axis : axes)
                         pairs = axis == axes.back() ? transformed(pairs, axis, true, true, call["last_dim_size"])
                                                     : transformed(pairs, axis, true);
                     call.give(normalized(pairs.select(-1, 0), pairs.count(axes), call.integer("normalization") - 2));
                 });
}

/// With no axis given, it is the first that has size 3.
void lowerCross(CompositeCall& call) {
    const Shape& shape = call.lowering().shape(call["self"].id());
    const std::int64_t axis = call.has("dim") ? call.integer("dim") : std::ranges::find(shape, Dim(3)) - shape.begin();
    const auto turned = [&](const char* port, const Ints& order) { return call[port].gather(axis, call.list(order)); };
    call.give(turned("self", {1, 2, 0}) * turned("other", {2, 0, 1}) -
              turned("self", {2, 0, 1}) * turned("other", {1, 2, 0}));
}

void lowerTensordot(CompositeCall& call) {
    const auto arranged = [](const Term& x, const Ints& summed, bool summedFirst) {
        Ints kept = x.axesFrom(0);
        std::erase_if(kept, [&](std::int64_t axis) { return std::ranges::count(summed, axis) > 0; });
        Ints order = summedFirst ? summed : kept;
        std::ranges::copy(summedFirst ? kept : summed, std::back_inserter(order));
        const Term moved = x.transpose(order);
        const Term sizes = summedFirst ? moved.sizes(std::ssize(summed)) : moved.sizes(0, std::ssize(kept));
        return std::pair(moved.reshape(summedFirst ? concat({x.count(summed), x.count(kept)})
                                                   : concat({x.count(kept), x.count(summed)})),
                         sizes);
    };
    const auto [left, rows] = arranged(call["self"], call["self"].axes(call.integers("dims_self")), false);
    const auto [right, columns] = arranged(call["other"], call["other"].axes(call.integers("dims_other")), true);
    call.give(matmul(left, right).reshape(concat({rows, columns})));
}

}  // namespace

void addProductOperators(OperatorTable& table) {
    constexpr Category layer = Category::Layer;
    table.bind<Dense>("linear(input, weight, bias?)");
    table.bind<MatMul>("matmul|mm|bmm|mv|dot(self, other|mat2|vec|tensor)");
    table.bind<Gemm>("addmm(self, mat1, mat2)")
        .dataOrder({"mat1", "mat2", "self"})
        .field(&Gemm::alpha, attribute("alpha").optional())
        .field(&Gemm::beta, attribute("beta").optional());
    table.define("baddbmm|addmv(self, batch1|mat, batch2|vec; beta=1, alpha=1)", layer,
                 "Adds a multiple of a matrix product to a multiple of the first operand.", [](CompositeCall& call) {
                     const Term product = matmul(call["batch1"], call["batch2"]) * call.real("alpha");
                     call.give(call.real("beta") == 0 ? product : product + call["self"] * call.real("beta"));
                 });
    table.bind<Einsum>("einsum(tensors*; path)").field(&Einsum::equation, attribute("equation"));
    table.bind<Determinant>("linalg_det(A)");
    table.define("outer|ger(self^, vec2^)", layer, "Multiplies each element of one list by each of another.",
                 [](CompositeCall& call) { call.give(call["self"].unsqueeze({1}) * call["vec2"]); });
    table.define("tensordot(self, other; dims_self, dims_other)", layer, "Sums products over pairs of axes.",
                 lowerTensordot);
    table.define("bilinear(input1, input2, weight, bias?)", layer, "Applies a learned bilinear form to two inputs.",
                 [](CompositeCall& call) {
                     const Term result =
                         call.add(Einsum{"...i,oij,...j->...o"}, {call["input1"], call["weight"], call["input2"]});
                     call.give(call["bias"] ? result + call["bias"] : result);
                 });
    table.define("linalg_cross(self, other; dim=-1)", Category::Arithmetic,
                 "Takes the cross product of vectors of three elements.", lowerCross);
    table.define("cross(self, other; dim)", Category::Arithmetic,
                 "Takes the cross product of vectors of three elements.", lowerCross);
    addFourierTransforms(table);
}

}  // namespace graphstep::pytorch
