#include "core/ops/signal/cosine_window.h"

#include "core/ops/layers.h"
#include "core/ops/movement.h"

#include <cmath>
#include <numbers>

namespace graphstep {

void CosineWindow::infer(Inference& facts) const {
    facts.setType(facts.output(), dtype, "the type is given");
    facts.setShape(facts.output(), {soleInteger(facts.operand(size), "the size")}, "the window has the given size");
}

void CosineWindow::run(Execution& io) const {
    Tensor window = Tensor::zeros(DType::Float64, io.outputExtents());
    const auto period = static_cast<double>(periodic ? window.count() : window.count() - 1);
    double position = 0;
    for (double& value : window.writable<double>()) {
        const double angle = 2 * std::numbers::pi * position++ / period;
        for (int k = 0; k < coefficients.size(); ++k) value += coefficients[k] * std::cos(k * angle);
    }
    deliver(io, window);
}

}  // namespace graphstep
