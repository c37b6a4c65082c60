#include "core/ops/signal/mel_weight_matrix.h"

#include "core/ops/layers.h"
#include "core/ops/movement.h"

#include <cmath>

namespace graphstep {

void MelWeightMatrix::infer(Inference& facts) const {
    for (const Port& port : facts.inputs()) facts.equate(port.count(), 1, "each setting is one number");
    facts.setType(facts.output(), dtype, "the type is given");
    facts.setShape(facts.output(),
                   {floorDiv(soleInteger(facts.input(1), "the DFT length"), 2) + 1,
                    soleInteger(facts.input(0), "the number of mel bins")},
                   "each filter weights each point of the half spectrum");
}

void MelWeightMatrix::run(Execution& io) const {
    Tensor weights = Tensor::zeros(DType::Float64, io.outputExtents());
    const std::int64_t points = weights.extents()[0];
    const std::int64_t filters = weights.extents()[1];
    const auto setting = [&](int index) { return io.input(index).reals()[0]; };
    const auto melOf = [](double hertz) { return 2595 * std::log10(1 + hertz / 700); };
    const double lowest = melOf(setting(3));
    const double spacing = (melOf(setting(4)) - lowest) / static_cast<double>(filters + 2);
    const auto corner = [&](std::int64_t index) {
        const double hertz = 700 * (std::pow(10, (lowest + spacing * static_cast<double>(index)) / 2595) - 1);
        const double point = std::floor((setting(1) + 1) * hertz / setting(2));
        if (std::isnan(point) || point < 0 || point >= static_cast<double>(points))
            throw Error("the frequencies must lie between 0 and half the sample rate");
        return static_cast<std::int64_t>(point);
    };
    for (std::int64_t filter = 0; filter < filters; ++filter) {
        const std::int64_t left = corner(filter);
        const std::int64_t peak = corner(filter + 1);
        const std::int64_t right = corner(filter + 2);
        for (std::int64_t point = left; point <= right; ++point) {
            const std::int64_t foot = point < peak ? left : right;
            weights.writable<double>()[point * filters + filter] =
                point == peak
                    ? 1
                    : static_cast<double>(std::abs(point - foot)) / static_cast<double>(std::abs(peak - foot));
        }
    }
    deliver(io, weights);
}

}  // namespace graphstep
