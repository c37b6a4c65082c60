#include "core/kernels/fourier.h"

#include "core/kernels/scratch.h"
#include "core/kernels/threads.h"

#include <unsupported/Eigen/FFT>

namespace graphstep::kernels {

void fourier(const View& input, const FourierOptions& options, const Target& output) {
    if (output.count() == 0) return;
    const std::int64_t length = options.length;
    const std::int64_t inputPoints = input.extents[options.axis];
    const std::int64_t outputPoints = output.extents[options.axis];
    const std::int64_t inputParts = input.extents.back();
    const std::int64_t outputParts = output.extents.back();
    const std::int64_t inner = View{.extents = output.extents.subspan(options.axis + 1)}.count() / outputParts;
    const std::int64_t used = std::min(inputPoints, options.mirrored ? length / 2 + 1 : length);

    parallelFor(
        output.count() / (outputPoints * outputParts), grainFor(length), [&](std::int64_t begin, std::int64_t end) {
            Eigen::FFT<double> transform;
            std::vector<std::complex<double>> points(length);
            std::vector<std::complex<double>> results(length);
            for (std::int64_t line = begin; line < end; ++line) {
                const double* from =
                    input.as<double>() + (line / inner * inputPoints * inner + line % inner) * inputParts;
                for (std::int64_t i = 0; i < used; ++i, from += inner * inputParts) {
                    points[i] = {from[0], inputParts == 2 ? from[1] : 0};
                    if (options.mirrored && i > 0 && 2 * i < length) points[length - i] = std::conj(points[i]);
                }
                if (length == 1)  // Eigen's plans need at least one factor.
                    results = points;
                else if (options.inverse)
                    transform.inv(results.data(), points.data(), length);
                else
                    transform.fwd(results.data(), points.data(), length);
                double* to = output.as<double>() + (line / inner * outputPoints * inner + line % inner) * outputParts;
                for (std::int64_t i = 0; i < outputPoints; ++i, to += inner * outputParts) {
                    to[0] = results[i].real();
                    if (outputParts == 2) to[1] = results[i].imag();
                }
            }
        });
}

}  // namespace graphstep::kernels
