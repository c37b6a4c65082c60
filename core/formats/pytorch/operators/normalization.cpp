#include "core/ops/nn/normalization.h"
#include "core/formats/pytorch/operator_table.h"
#include "core/formats/pytorch/operators/terms.h"
#include "core/ops/nn/loss.h"

namespace graphstep::pytorch {
namespace {

using kernels::Reduction;

/// Each of these is along axis 1, and may be absent.
Term scaledByChannel(const Term& x, const Term& weight, const Term& bias) {
    const Term scaled = weight ? x * weight.cast(x.dtype()).alignedAt(0, x.rank() - 1) : x;
    return bias ? scaled + bias.cast(x.dtype()).alignedAt(0, x.rank() - 1) : scaled;
}

struct Moments {
    Moments(const Term& x, const Ints& axes, double epsilon)
        : mean(x.reduce(Reduction::Mean, axes, true)),
          variance((x - mean).apply(UnaryFunction::Square).reduce(Reduction::Mean, axes, true)),
          inverseDeviation((variance + epsilon).apply(UnaryFunction::Rsqrt)), result((x - mean) * inverseDeviation) {}

    Term mean;
    Term variance;
    Term inverseDeviation;
    Term result;
};

Term byRunningMoments(const CompositeCall& call) {
    const Term x = call["input"];
    const Term centred = scaledByChannel(x, {}, call["running_mean"].apply(UnaryFunction::Neg));
    return scaledByChannel(centred, (call["running_var"] + call.real("eps")).apply(UnaryFunction::Rsqrt), {});
}

void lowerBatchNorm(CompositeCall& call) {
    const Term x = call["input"];
    if (!call.flag("training")) {
        const Term none = call.constant(Tensor::zeros(x.dtype(), {0}));
        return call.give({scaledByChannel(byRunningMoments(call), call["weight"], call["bias"]), none, none,
                          call["running_mean"], call["running_var"]});
    }
    Ints axes = x.axesFrom(2);
    axes.insert(axes.begin(), 0);
    const Moments moments(x, axes, call.real("eps"));
    call.give({scaledByChannel(moments.result, call["weight"], call["bias"]), moments.mean.flat(),
               moments.inverseDeviation.flat()});
    if (!call.wants(3) && !call.wants(4)) return;
    const auto updated = [&](const Term& running, const Term& now) {
        return running * (1 - call.real("momentum")) + now.flat() * call.real("momentum");
    };
    const Term count = x.count(axes).cast(x.dtype());
    call.give(updated(call["running_mean"], moments.mean), 3);
    call.give(updated(call["running_var"], moments.variance * count / (count - 1)), 4);
}

void lowerGroupNorm(CompositeCall& call) {
    const Term x = call["input"];
    const std::int64_t groups = call.integer(call.has("group") ? "group" : "num_groups");
    const Moments moments(
        x.unmerge(1, concat({call.list({groups}), x.size(1) / static_cast<double>(groups)})).merge(2, -1), {2},
        call.real("eps"));
    call.give({scaledByChannel(moments.result.reshape(x.sizes()), call["weight"], call["bias"]),
               moments.mean.squeeze({2}), moments.inverseDeviation.squeeze({2})});
}

bool hasAllInputs(NodeReader& node, std::initializer_list<const char*> ports) {
    return node.node().outputs.size() == 1 &&
           std::ranges::all_of(ports, [&](const char* port) { return node.position(port) >= 0; });
}

bool isSet(NodeReader& node, const char* flag) {
    return node.attribute(flag) && toBool(*node.attribute(flag));
}

void addChannelNorms(OperatorTable& table) {
    constexpr Category normalization = Category::Normalization;
    constexpr std::string_view statistics = "(input, weight?, bias?, running_mean?, running_var?; ";
    const std::string batchNorm = fmt::format("batch_norm|native_batch_norm|_native_batch_norm_legit|_native_batch_"
                                              "norm_legit_no_training|_native_batch_norm_legit_functional{}",
                                              statistics);
    constexpr std::string_view results = " -> result, mean?, inverse_deviation?, new_running_mean?, new_running_var?";
    table.bind<BatchNormalization>(fmt::format("{}momentum){}", batchNorm, results))
        .when([](NodeReader& node) {
            return !isSet(node, "training") && hasAllInputs(node, {"weight", "bias", "running_mean", "running_var"});
        })
        .field(&BatchNormalization::epsilon, attribute("eps"));
    table.define(fmt::format("{}training=False, momentum, eps){}", batchNorm, results), normalization,
                 "Normalizes each channel by stored statistics, or in training by the batch's own.", lowerBatchNorm);
    table.bind<GroupNormalization>(fmt::format("instance_norm{}momentum)", statistics))
        .when([](NodeReader& node) { return isSet(node, "use_input_stats") && hasAllInputs(node, {"weight", "bias"}); })
        .dataOrder({"input", "weight", "bias"})
        .field(&GroupNormalization::epsilon, attribute("eps"));
    table.define(fmt::format("instance_norm{}use_input_stats, momentum, eps)", statistics), normalization,
                 "Normalizes each channel of each sample.", [](CompositeCall& call) {
                     const Term x = call["input"];
                     call.give(scaledByChannel(call.flag("use_input_stats")
                                                   ? Moments(x, x.axesFrom(2), call.real("eps")).result
                                                   : byRunningMoments(call),
                                               call["weight"], call["bias"]));
                 });
    for (const auto& [ports, groups] : {std::pair("group_norm(input, weight?, bias?", "num_groups"),
                                        {"native_group_norm(input, weight?, bias?, N?, C?, HxW?", "group"}}) {
        table.bind<GroupNormalization>(fmt::format("{}) -> result, mean?, inverse_deviation?", ports))
            .when([](NodeReader& node) { return hasAllInputs(node, {"weight", "bias"}); })
            .dataOrder({"input", "weight", "bias"})
            .field(&GroupNormalization::groups, attribute(groups))
            .field(&GroupNormalization::epsilon, attribute("eps").optional());
        table.define(fmt::format("{}; {}, eps=1e-05) -> result, mean?, inverse_deviation?", ports, groups),
                     normalization, "Normalizes each group of channels in each sample.", lowerGroupNorm);
    }
}

void addLayerNorms(OperatorTable& table) {
    table
        .bind("layer_norm|native_layer_norm(input, normalized_shape?, weight?, bias?) -> result, mean?, "
              "inverse_deviation?",
              LayerNormalization{{.throughLast = true}})
        .dataOrder({"input", "weight", "bias"})
        .field(&LayerNormalization::epsilon, attribute("eps").optional())
        .custom(
            [](NodeReader& node, LayerNormalization& op) {
                op.axis = Axis(-toInteger(detail::spellingAt(node, attribute("axes"))));
            },
            [](const LayerNormalization& op, Spelling& spelling) { spelling.source.set("axes", -op.axis.value()); });
    table.schema().lengths["normalized_shape"] = "axes";
    table.define(
        "rms_norm|_fused_rms_norm(input, normalized_shape, weight?; eps) -> result, inverse_deviation?",
        Category::Normalization, "Divides by the root mean square over the last axes.", [](CompositeCall& call) {
            const Term x = call["input"];
            LayerNormalization op{{Axis(-call["normalized_shape"].extent(0)), true}};
            op.epsilon = call.has("eps") ? call.real("eps") : x.dtype() == DType::Float64 ? 0x1p-52 : 0x1p-23;
            op.centers = false;
            call.give(call.addAll(makeOperator(op), {x, call["weight"] ? call["weight"].cast(x.dtype()) : Term()}, {},
                                  std::vector(call.wants(1) ? 2 : 1, true)));
        });
}

void addSoftmaxes(OperatorTable& table) {
    table.bind<Softmax>("softmax|_softmax|special_softmax(self^; dtype, half_to_float)")
        .field(&Softmax::axis, attribute("dim"));
    table.bind("log_softmax|_log_softmax(self^; dtype, half_to_float)", Softmax{.kind = kernels::SoftmaxKind::Log})
        .field(&Softmax::axis, attribute("dim"));
    table.define("_safe_softmax(self^; dim, dtype)", Category::Activation,
                 "Takes a softmax that gives 0 where a whole row is masked.", [](CompositeCall& call) {
                     const Term x = call["self"];
                     call.give(where(isFullyMasked(x, call.integer("dim")), x.number(0),
                                     call.add(Softmax{{Axis(call.integer("dim"))}}, {x})));
                 });
    const auto reductions =
        names<LossReduction>({{"0", LossReduction::None}, {"1", LossReduction::Mean}, {"2", LossReduction::Sum}});
    for (const bool normalizes : {true, false})
        table
            .bind(normalizes ? "cross_entropy_loss(self, target, weight?)"
                             : "nll_loss|nll_loss_nd(self, target, weight?)",
                  ClassLoss{normalizes})
            .field(&ClassLoss::reduction, attribute("reduction").optional(), reductions)
            .field(&ClassLoss::ignoredClass, attribute("ignore_index").orDefault(-100));
    table.define("mse_loss(self^, target^; reduction=1)", Category::Other,
                 "Gives the squared differences, or their mean or sum.", [](CompositeCall& call) {
                     const Term errors = call["self"].apply(BinaryFunction::SquaredDifference, call["target"]);
                     call.give(call.integer("reduction") == 0
                                   ? errors
                                   : errors.reduce(call.integer("reduction") == 1 ? Reduction::Mean : Reduction::Sum,
                                                   errors.axesFrom(0)));
                 });
}

}  // namespace

void addNormalizationOperators(OperatorTable& table) {
    for (const auto add : {addChannelNorms, addLayerNorms, addSoftmaxes}) add(table);
}

}  // namespace graphstep::pytorch
