#include "core/formats/onnx/dialect.h"
#include "core/formats/onnx/type_codes.h"
#include "core/ops/generate/random.h"
#include "core/ops/nn/loss.h"

#include <bit>

namespace graphstep {
namespace {

/// Nodes without a seed must not all draw the same numbers, so each takes one from its name and place.
template <class Family>
void readOnnxSeed(NodeReader& reader, Family& family) {
    const Node& node = reader.node();
    if (const AttributeValue* seed = reader.attribute("seed"))
        family.seed = std::bit_cast<std::int64_t>(toReal(*seed));
    else if (node.name.empty() && !node.outputs.empty())
        family.seed = static_cast<std::int64_t>(node.outputs[0].index());
    else
        family.seed = static_cast<std::int64_t>(std::hash<std::string>()(node.name));
}

}  // namespace

void bindOnnxProbability(Dialect& onnx) {
    const auto bindRandom = [&](const std::string& type, const Random& preset) {
        return onnx.bind(type, preset)
            .inputs({"input"})
            .outputs({"output"})
            .field(&Random::dtype, attribute("dtype").optional(), onnxTypeCodec())
            .custom(readOnnxSeed<Random>);
    };
    for (const bool normal : {false, true}) {
        for (const bool like : {false, true}) {
            auto row = bindRandom(std::string(normal ? "RandomNormal" : "RandomUniform") + (like ? "Like" : ""),
                                  {.distribution = normal ? Distribution::Normal : Distribution::Uniform,
                                   .dtype = like ? DType::Unknown : DType::Float32});
            row.field(&Random::first, attribute(normal ? "mean" : "low").optional());
            row.field(&Random::second, attribute(normal ? "scale" : "high").optional());
            if (!like) row.inputs({}).field(&Random::shape, attribute("shape"));
        }
    }
    bindRandom("Bernoulli", {Distribution::Bernoulli});
    onnx.bind<Multinomial>("Multinomial")
        .inputs({"input"})
        .outputs({"output"})
        .field(&Multinomial::samples, attribute("sample_size").optional())
        .field(&Multinomial::dtype, attribute("dtype").optional(), onnxTypeCodec())
        .custom(readOnnxSeed<Multinomial>);

    using enum LossReduction;
    const auto bindLoss = [&](const char* type, bool normalizes) {
        return onnx.bind(type, ClassLoss{normalizes})
            .field(&ClassLoss::ignoredClass, attribute("ignore_index").optional())
            .field(&ClassLoss::reduction, attribute("reduction").optional(),
                   names<LossReduction>({{"none", None}, {"sum", Sum}, {"mean", Mean}}));
    };
    bindLoss("NegativeLogLikelihoodLoss", false).inputs({"input", "target", "weight?"}).outputs({"loss"});
    bindLoss("SoftmaxCrossEntropyLoss", true).inputs({"scores", "labels", "weights?"}).outputs({"output", "log_prob?"});
}

}  // namespace graphstep
