#include "core/ops/classical/class_coupling.h"

#include "core/ops/layers.h"
#include "core/ops/rules.h"

#include <cmath>
#include <numeric>

namespace graphstep {
namespace {

/// Minimizes pᵀQp over probabilities p, one coordinate at a time. It stops where LIBSVM and the runtimes do.
Reals coupledProbabilities(std::span<const double> pairs, std::size_t classes) {
    constexpr int mostIterations = 100;
    std::vector<Reals> form(classes, Reals(classes));
    auto pair = pairs.begin();
    for (std::size_t first = 0; first < classes; ++first)
        for (std::size_t second = first + 1; second < classes; ++second) {
            const double wins = *pair++;
            form[first][first] += (1 - wins) * (1 - wins);
            form[second][second] += wins * wins;
            form[first][second] = form[second][first] = -wins * (1 - wins);
        }
    Reals chances(classes, 1.0 / static_cast<double>(classes));
    const auto slope = [&](std::size_t row) {
        return std::inner_product(chances.begin(), chances.end(), form[row].begin(), 0.0);
    };
    const auto objective = [&] {
        double sum = 0;
        for (std::size_t row = 0; row < classes; ++row) sum += chances[row] * slope(row);
        return sum;
    };
    for (int iteration = 0; iteration < mostIterations; ++iteration) {
        double value = objective();
        double error = 0;
        for (std::size_t row = 0; row < classes; ++row) error = std::max(error, std::abs(slope(row) - value));
        if (error < 0.005 / static_cast<double>(classes)) break;
        for (std::size_t row = 0; row < classes; ++row) {
            const double before = slope(row);
            const double step = (value - before) / form[row][row];
            chances[row] += step;
            for (double& chance : chances) chance /= 1 + step;
            value = (value + step * (step * form[row][row] + 2 * before)) / (1 + step) / (1 + step);
        }
    }
    return chances;
}

}  // namespace

void ClassCoupling::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    facts.requireAtMost(2, classes, "there must be a pair of classes");
    facts.setShape(facts.input(0), {{}, floorDiv(Size(classes) * (classes - 1), 2)},
                   "each pair of classes has a probability");
    facts.setShape(facts.output(), {facts.input(0)[0], classes}, "each class gets a probability");
}

void ClassCoupling::run(Execution& io) const {
    const Reals pairs = io.input(0).reals();
    const std::size_t width = io.input(0).extents()[1];
    Reals result;
    for (std::size_t start = 0; start < pairs.size(); start += width)
        std::ranges::copy(coupledProbabilities(std::span(pairs).subspan(start, width), classes),
                          std::back_inserter(result));
    deliver(io, Tensor::list(result));
}

}  // namespace graphstep
