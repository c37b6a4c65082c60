// The linear models, support vector machines, scalers and encoders of ai.onnx.ml.

#include "core/formats/binding/composite_rows.h"
#include "core/formats/onnx/dialect.h"
#include "core/formats/onnx/operators/classical_fields.h"
#include "core/ops/classical/class_coupling.h"
#include "core/ops/classical/lookup.h"
#include "core/ops/execution.h"
#include "core/ops/movement.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/pad.h"

#include <cmath>

namespace graphstep {
namespace {

void defineClassical(Dialect& onnx, std::string_view outline, Category category, const char* sentence,
                     void (*lower)(CompositeCall&)) {
    bindComposite(onnx, RowOutline(outline), {sentence, category, lower}).domain(classicalDomain);
}

/// The first of these attributes that has entries. No tensor if none has.
Tensor firstListOf(const CompositeCall& call, std::initializer_list<const char*> attributes) {
    for (const char* name : attributes)
        if (Tensor list = call.has(name) ? listedTensor(&call.attribute(name)) : Tensor(); list.count() > 0)
            return list;
    return {};
}

Term floatList(const CompositeCall& call, const char* name) {
    return call.constant(listedTensor(&call.attribute(name)).cast(DType::Float32));
}

/// One sample may come as a list.
Term sampleRows(const CompositeCall& call) {
    const Term x = call["X"].cast(DType::Float32);
    return x.rank() == 1 ? x.unsqueeze({0}) : x;
}

Tensor classLabelsOf(const CompositeCall& call) {
    Tensor labels = firstListOf(call, {"classlabels_strings", "classlabels_ints"});
    if (!labels) throw Error("it has no class labels");
    return labels;
}

ScoreTransform transformOf(const CompositeCall& call) {
    return scoreTransforms().decode(call.attribute("post_transform"));
}

Term linearScores(const CompositeCall& call, std::int64_t targets, const char* offsets) {
    const Term scores = matmul(sampleRows(call), floatList(call, "coefficients").reshape(Ints{targets, -1}).swap(0, 1));
    return firstListOf(call, {offsets}) ? scores + floatList(call, offsets) : scores;
}

void lowerLinearClassifier(CompositeCall& call) {
    const Tensor labels = classLabelsOf(call);
    const Tensor intercepts = firstListOf(call, {"intercepts"});
    const Term scores = linearScores(call, intercepts ? intercepts.count() : labels.count(), "intercepts");
    if (scores.dim(1) != Dim(1) || labels.count() != 2)
        return call.give({bestLabels(scores, labels), transformedScores(scores, transformOf(call))});
    // ONNX Runtime reports one score as a probability, and applies no transform to it.
    call.give({bestLabels(concat({scores.apply(UnaryFunction::Neg), scores}, 1), labels),
               concat({scores.number(1) - scores, scores}, 1)});
}

/// For each sample and support vector.
Term kernelValues(const CompositeCall& call, std::int64_t vectorCount) {
    const Term x = sampleRows(call);
    const Term vectors = floatList(call, "support_vectors").reshape(Ints{vectorCount, -1});
    Reals parameters = call.has("kernel_params") ? toReals(call.attribute("kernel_params")) : Reals();
    parameters.resize(3);
    const std::string kernel = call.text("kernel_type");
    if (kernel == "RBF")
        return (x.unsqueeze({1}).apply(BinaryFunction::SquaredDifference, vectors).sum({2}) * -parameters[0])
            .apply(UnaryFunction::Exp);
    const Term products = matmul(x, vectors.swap(0, 1));
    if (kernel == "POLY") return (products * parameters[0] + parameters[1]).apply(BinaryFunction::Pow, parameters[2]);
    if (kernel == "SIGMOID") return (products * parameters[0] + parameters[1]).apply(UnaryFunction::Tanh);
    if (kernel != "LINEAR") throw Error("'{}' is not a kernel type", kernel);
    return products;
}

void lowerSvmRegressor(CompositeCall& call) {
    const std::int64_t vectors = call.integer("n_supports");
    const Term features = vectors > 0 ? kernelValues(call, vectors) : sampleRows(call);
    const Term score =
        matmul(features, floatList(call, "coefficients").unsqueeze({1})) + floatList(call, "rho").slice(0, 0, 1);
    call.give(call.flag("one_class") ? where(score.number(0) < score, score.number(1), score.number(-1)) : score);
}

/// One decision for each pair of classes, from the support vectors of those two.
class ClassPairs {
public:
    ClassPairs(const Ints& vectorsPerClass, const Reals& coefficients) : m_classes(std::ssize(vectorsPerClass)) {
        constexpr std::int64_t mostClasses = 256;
        for (const std::int64_t count : vectorsPerClass) {
            if (count < 0 || count > std::ssize(coefficients))
                throw Error("a class cannot have {} support vectors", count);
            m_starts.push_back(m_starts.back() + count);
        }
        if (m_classes < 2 || m_classes > mostClasses)
            throw Error("it has {} classes; from 2 to {} are supported", m_classes, mostClasses);
        if (std::ssize(coefficients) != vectors() * (m_classes - 1))
            throw Error("it needs a coefficient for each support vector and other class");
        for (std::int64_t first = 0; first < m_classes; ++first)
            for (std::int64_t second = first + 1; second < m_classes; ++second) {
                weights.resize(weights.size() + vectors());
                for (const auto& [own, row] : {std::pair(first, second - 1), {second, first}})
                    for (std::int64_t at = m_starts[own]; at < m_starts[own + 1]; ++at)
                        weights[weights.size() - vectors() + at] = coefficients[row * vectors() + at];
                firsts.push_back(first);
                seconds.push_back(second);
            }
    }
    std::int64_t vectors() const { return m_starts.back(); }

    Reals weights;
    Ints firsts;
    Ints seconds;

private:
    std::int64_t m_classes;
    Ints m_starts{0};
};

void lowerSvmClassifier(CompositeCall& call) {
    const Tensor labels = classLabelsOf(call);
    if (call.integers("vectors_per_class").empty()) {
        const Term scores = linearScores(call, labels.count(), "") + floatList(call, "rho").slice(0, 0, 1);
        return call.give({bestLabels(scores, labels), transformedScores(scores, transformOf(call))});
    }
    const ClassPairs pairs(call.integers("vectors_per_class", labels.count()), toReals(call.attribute("coefficients")));
    const Term weights =
        call.constant(Tensor::of({std::ssize(pairs.firsts), pairs.vectors()}, pairs.weights).cast(DType::Float32));
    const Term decisions = matmul(kernelValues(call, pairs.vectors()), weights.swap(0, 1)) + floatList(call, "rho");
    const Term winners = where(decisions.number(0) < decisions, call.list(pairs.firsts), call.list(pairs.seconds));
    call.give(bestLabels(
        equal(winners.unsqueeze({2}), call.list(firstIntegers(labels.count()))).cast(DType::Float32).sum({1}), labels));
    Term scores = labels.count() == 2 ? concat({decisions.apply(UnaryFunction::Neg), decisions}, 1) : decisions;
    if (firstListOf(call, {"prob_a"})) {
        const Term odds = (decisions * floatList(call, "prob_a") + floatList(call, "prob_b")).apply(UnaryFunction::Neg);
        scores = call.add(ClassCoupling{labels.count()},
                          {odds.apply(UnaryFunction::Sigmoid).apply(UnaryFunction::Clip, 1e-7, 1 - 1e-7)});
    }
    call.give(transformedScores(scores, transformOf(call)), 1);
}

void bindClassicalModels(Dialect& onnx) {
    constexpr Category layer = Category::Layer;
    defineClassical(
        onnx, "LinearRegressor(X; coefficients, intercepts, targets=1, post_transform=NONE) -> Y", layer,
        "Gives a weighted sum of the features for each target.", [](CompositeCall& call) {
            call.give(transformedScores(linearScores(call, call.integer("targets"), "intercepts"), transformOf(call)));
        });
    defineClassical(onnx,
                    "LinearClassifier(X; coefficients, intercepts, classlabels_ints, classlabels_strings, multi_class, "
                    "post_transform=NONE) -> Y, Z",
                    layer, "Scores each class by a weighted sum of the features, and picks the best.",
                    lowerLinearClassifier);
    defineClassical(onnx,
                    "SVMRegressor(X; coefficients, support_vectors, n_supports=0, rho, kernel_type=LINEAR, "
                    "kernel_params, one_class=0, post_transform=NONE) -> Y",
                    layer, "Gives a weighted sum of a kernel's values at the support vectors.", lowerSvmRegressor);
    defineClassical(
        onnx,
        "SVMClassifier(X; coefficients, support_vectors, vectors_per_class, rho, kernel_type=LINEAR, kernel_params, "
        "prob_a, prob_b, classlabels_ints, classlabels_strings, post_transform=NONE) -> Y, Z",
        layer,
        "Decides between each pair of classes by their support vectors, and picks the class with the most votes.",
        lowerSvmClassifier);
    defineClassical(onnx, "ZipMap(X; classlabels_int64s, classlabels_strings) -> Z", Category::Other,
                    "Pairs each score with its class label. Here the maps are the rows of a matrix, with the columns "
                    "in the order of the labels.",
                    [](CompositeCall& call) {
                        call.lowering().differsWhere(
                            "the caller expects a list of maps, and gets the matrix of their values");
                        call.give(sampleRows(call));
                    });
}

void lowerImputer(CompositeCall& call) {
    const Term x = call["X"];
    const bool isReal = isFloat(x.dtype());
    const Term missing = isReal && std::isnan(call.real("replaced_value_float"))
                             ? x.apply(UnaryFunction::IsNaN)
                             : equal(x, x.number(call.real(isReal ? "replaced_value_float" : "replaced_value_int64")));
    call.give(where(
        missing,
        call.constant(
            listedTensor(&call.attribute(isReal ? "imputed_value_floats" : "imputed_value_int64s")).cast(x.dtype())),
        x));
}

/// `values` and then `other`, as Lookup takes them.
Tensor withOtherValue(const Tensor& values, const Tensor& other) {
    if (!values || (values.dtype() == DType::String) != (other.dtype() == DType::String))
        throw Error("its values and its default do not fit");
    return compute(Concat{}, {values, other.cast(values.dtype())});
}

Tensor defaultFor(const CompositeCall& call, const Tensor& values) {
    return firstListOf(call, {"default_tensor", values.dtype() == DType::String ? "default_string"
                                                : isFloat(values.dtype())       ? "default_float"
                                                                                : "default_int64"});
}

void giveLookedUp(const CompositeCall& call, const Tensor& keys, const Tensor& values) {
    if (!keys || !values) throw Error("it has no keys or no values");
    Tensor other = defaultFor(call, values);
    if (values.dtype() != DType::String && other.dtype() == DType::String)
        other = Tensor::list(other.strings()[0] == "-1" ? Reals{-1} : Reals{-0.0});
    call.give(call.add(Lookup{keys, withOtherValue(values, other)}, {call["X"]}));
}

/// Maps strings to integers or back, as the input's type says.
void giveMappedEitherWay(const CompositeCall& call, const Tensor& strings, const Tensor& integers) {
    call["X"].dtype() == DType::String ? giveLookedUp(call, strings, integers) : giveLookedUp(call, integers, strings);
}

void bindClassicalEncoders(Dialect& onnx) {
    constexpr Category other = Category::Other;
    constexpr std::string_view defaults = "default_int64=-1, default_string=_Unused";
    defineClassical(
        onnx,
        fmt::format(
            "LabelEncoder(X; classes_strings, keys_strings, keys_int64s, keys_floats, keys_tensor, values_strings, "
            "values_int64s, values_floats, values_tensor, default_tensor, default_float=-0.0, {}) -> Y",
            defaults),
        other, "Replaces each element by the value that has it as its key.", [](CompositeCall& call) {
            if (const Tensor classes = firstListOf(call, {"classes_strings"}))
                return giveMappedEitherWay(call, classes, Tensor::list(firstIntegers(classes.count())));
            giveLookedUp(call, firstListOf(call, {"keys_tensor", "keys_strings", "keys_int64s", "keys_floats"}),
                         firstListOf(call, {"values_tensor", "values_strings", "values_int64s", "values_floats"}));
        });
    defineClassical(onnx, fmt::format("CategoryMapper(X; cats_strings, cats_int64s, {}) -> Y", defaults), other,
                    "Replaces strings by their integers, or integers by their strings.", [](CompositeCall& call) {
                        giveMappedEitherWay(call, firstListOf(call, {"cats_strings"}),
                                            firstListOf(call, {"cats_int64s"}));
                    });
    defineClassical(
        onnx, "OneHotEncoder(X; cats_strings, cats_int64s, zeros=1) -> Y", other,
        "Adds an axis that is 1 at each element's category and 0 elsewhere.", [](CompositeCall& call) {
            const Tensor categories = firstListOf(call, {"cats_strings", "cats_int64s"});
            if (!categories) throw Error("it has no categories");
            const Term x = call["X"].dtype() == DType::String ? call["X"] : call["X"].cast(DType::Int64);
            const Term place = call.add(
                Lookup{categories, Tensor::list(firstIntegers(categories.count() + 1)), !call.flag("zeros")}, {x});
            call.give(equal(place.unsqueeze({-1}), call.list(firstIntegers(categories.count()))).cast(DType::Float32));
        });
}

void bindClassicalPreprocessing(Dialect& onnx) {
    constexpr Category normalization = Category::Normalization;
    defineClassical(onnx, "Scaler(X; offset, scale) -> Y", normalization,
                    "Subtracts an offset from each feature, and then scales it.", [](CompositeCall& call) {
                        const DType real = call["X"].dtype() == DType::Float64 ? DType::Float64 : DType::Float32;
                        call.give(((call["X"].cast(real) - floatList(call, "offset").cast(real)) *
                                   floatList(call, "scale").cast(real))
                                      .cast(DType::Float32));
                    });
    defineClassical(
        onnx,
        "Imputer(X; imputed_value_floats, imputed_value_int64s, replaced_value_float=0, replaced_value_int64=0) -> Y",
        Category::Arithmetic, "Replaces missing values by a number for each feature.", lowerImputer);
    defineClassical(onnx, "Binarizer(X; threshold=0) -> Y", Category::Arithmetic,
                    "Gives 1 above a threshold, and otherwise 0.", [](CompositeCall& call) {
                        call.give((call["X"].number(call.real("threshold")) < call["X"]).cast(call["X"].dtype()));
                    });
    defineClassical(
        onnx, "Normalizer(X; norm=MAX) -> Y", normalization, "Divides each row by its max, its L1 norm or its L2 norm.",
        [](CompositeCall& call) {
            using enum kernels::Reduction;
            const Term x = call["X"].cast(DType::Float32);
            const Term norm = x.reduce(
                names<kernels::Reduction>({{"MAX", Max}, {"L1", L1}, {"L2", L2}}).decode(call.attribute("norm")), {-1},
                true);
            call.give(x / where(equal(norm, x.number(0)), x.number(1), norm));
        });
    defineClassical(onnx, "ArrayFeatureExtractor(X, Y) -> Z", Category::Shape, "Picks features along the last axis.",
                    [](CompositeCall& call) {
                        const Term picked = call["X"].gather(-1, call["Y"].flat());
                        call.give(picked.rank() == 1 ? picked.unsqueeze({0}) : picked);
                    });
    defineClassical(
        onnx, "FeatureVectorizer(X*; inputdimensions) -> Y", Category::Shape,
        "Joins features side by side, each cut or padded to a stated width.", [](CompositeCall& call) {
            Terms parts = call.group();
            const Ints widths = call.integers("inputdimensions", parts.size());
            for (std::size_t index = 0; index < parts.size(); ++index) {
                const Term rows = (parts[index].rank() == 1 ? parts[index].unsqueeze({0}) : parts[index].merge(1, -1))
                                      .cast(DType::Float32);
                parts[index] =
                    rows.dim(1) == Dim(widths[index])
                        ? rows
                        : call.add(Pad{Operand(Ints{0, 0, 0, widths[index]})}, {rows}).slice(1, 0, widths[index]);
            }
            call.give(concat(parts, 1));
        });
}

}  // namespace

void bindOnnxClassical(Dialect& onnx) {
    for (const auto bind : {bindClassicalModels, bindClassicalEncoders, bindClassicalPreprocessing}) bind(onnx);
}

}  // namespace graphstep
