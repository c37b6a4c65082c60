#include "core/kernels/attention.h"

#include "core/kernels/gemm.h"
#include "core/kernels/normalization.h"
#include "core/kernels/scratch.h"
#include "core/kernels/threads.h"

#include <cmath>
#include <vector>

namespace graphstep::kernels {
namespace {

template <class T>
void attendOneHead(const LinearAttentionInputs& inputs, T scale, std::int64_t head, T* state, const Target& output,
                   const Target& history) {
    const std::int64_t steps = inputs.key.extents[2];
    const std::int64_t keys = inputs.key.extents[3];
    const std::int64_t values = inputs.value.extents[3];
    const std::int64_t sharing = inputs.query.extents[1] / inputs.key.extents[1];
    const auto read = [&](const T* probe, T factor, bool accumulate, T* result) {
        multiply<T>(
            {1, values, keys},
            {.left = {probe}, .right = {state, values}, .result = result, .scale = factor, .accumulate = accumulate});
    };
    std::vector<T> update(values);
    for (std::int64_t step = 0; step < steps; ++step) {
        const std::int64_t row = head * steps + step;
        const T* key = inputs.key.as<T>() + row * keys;
        for (std::int64_t k = 0; inputs.decay.present() && k < keys; ++k) {
            const T kept = std::exp(inputs.decay.as<T>()[inputs.decay.extents[3] == 1 ? row : row * keys + k]);
            for (std::int64_t v = 0; v < values; ++v) state[k * values + v] *= kept;
        }
        std::copy_n(inputs.value.as<T>() + row * values, values, update.begin());
        if (inputs.rate.present()) {
            read(key, -1, true, update.data());
            for (T& value : update) value *= inputs.rate.as<T>()[row];
        }
        for (std::int64_t k = 0; k < keys; ++k)
            for (std::int64_t v = 0; v < values; ++v) state[k * values + v] += key[k] * update[v];
        if (history.present()) {
            const std::int64_t heads = inputs.key.extents[1];
            const std::int64_t slot = (head / heads * steps + step) * heads + head % heads;
            std::copy_n(state, keys * values, history.as<T>() + slot * keys * values);
        }
        for (std::int64_t query = head * sharing; query < (head + 1) * sharing; ++query)
            read(inputs.query.as<T>() + (query * steps + step) * keys, scale, false,
                 output.as<T>() + (query * steps + step) * values);
    }
}

}  // namespace

void hideScores(std::span<const KeyRange> visible, const Target& scores) {
    if (scores.count() == 0) return;
    const std::int64_t queries = scores.extents[2];
    const std::int64_t keys = scores.extents[3];
    withReal(scores, [&]<class T>(T) {
        for (std::int64_t row = 0, rows = scores.count() / keys; row < rows; ++row) {
            const KeyRange& range = visible[row / queries / scores.extents[1] * queries + row % queries];
            T* line = scores.as<T>() + row * keys;
            std::fill(line, line + std::clamp<std::int64_t>(range.first, 0, keys), -HUGE_VALF);
            std::fill(line + std::clamp<std::int64_t>(range.end, 0, keys), line + keys, -HUGE_VALF);
        }
    });
}

void softmaxOfVisible(const Target& scores) {
    if (scores.count() == 0) return;
    const std::int64_t keys = scores.extents[3];
    const std::int64_t extents[] = {scores.count() / keys, keys, 1};
    Target lines = scores;
    lines.extents = extents;
    withReal(scores, [&]<class T>(T) {
        std::vector<T*> hidden;
        for (T *line = scores.as<T>(), *end = line + scores.count(); line != end; line += keys)
            if (std::all_of(line, line + keys, [](T score) { return score == -std::numeric_limits<T>::infinity(); }))
                hidden.push_back(line);
        softmax(lines, SoftmaxKind::Plain, lines);
        for (T* line : hidden) std::fill_n(line, keys, T{});
    });
}

void rotatePairs(const View& input, const View& cosines, const View& sines, std::span<const std::int64_t> rows,
                 bool interleaved, const Target& output) {
    if (input.count() == 0) return;
    const std::int64_t steps = input.extents[2];
    const std::int64_t features = input.extents[3];
    const std::int64_t pairs = cosines.extents[1];
    withReal(input, [&]<class T>(T) {
        for (std::int64_t line = 0, lines = input.count() / features; line < lines; ++line) {
            const std::int64_t angles = rows[line / steps / input.extents[1] * steps + line % steps] * pairs;
            const T* from = input.as<T>() + line * features;
            T* to = output.as<T>() + line * features;
            std::copy(from + 2 * pairs, from + features, to + 2 * pairs);
            for (std::int64_t pair = 0; pair < pairs; ++pair) {
                const std::int64_t x = interleaved ? 2 * pair : pair;
                const std::int64_t y = interleaved ? x + 1 : x + pairs;
                const T cosine = cosines.as<T>()[angles + pair];
                const T sine = sines.as<T>()[angles + pair];
                to[x] = cosine * from[x] - sine * from[y];
                to[y] = sine * from[x] + cosine * from[y];
            }
        }
    });
}

void attendLinearly(const LinearAttentionInputs& inputs, double scale, const Target& state, const Target& output,
                    const Target& history) {
    if (inputs.value.count() == 0) return;
    const std::int64_t size = state.extents[2] * state.extents[3];
    withReal(output, [&]<class T>(T) {
        parallelFor(state.extents[0] * state.extents[1], grainFor(size * output.extents[2]),
                    [&](std::int64_t begin, std::int64_t end) {
                        for (std::int64_t head = begin; head < end; ++head)
                            attendOneHead(inputs, T(scale), head, state.as<T>() + head * size, output, history);
                    });
    });
}

}  // namespace graphstep::kernels
