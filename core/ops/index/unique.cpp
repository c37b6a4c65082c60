#include "core/ops/index/unique.h"

#include "core/kernels/sort.h"
#include "core/ops/index/compress.h"
#include "core/ops/movement.h"

#include <map>

namespace graphstep {
namespace {

std::vector<std::uint64_t> keysOfElements(const Tensor& tensor) {
    if (tensor.dtype() != DType::String) return kernels::orderKeys(widened(tensor).view());
    std::vector<std::string_view> sorted(tensor.strings().begin(), tensor.strings().end());
    std::sort(sorted.begin(), sorted.end());
    std::vector<std::uint64_t> keys;
    for (const std::string& text : tensor.strings())
        keys.push_back(std::lower_bound(sorted.begin(), sorted.end(), text) - sorted.begin());
    return keys;
}

}  // namespace

void Unique::infer(Inference& facts) const {
    for (int index = 1; index < facts.outputCount(); ++index) {
        facts.setType(facts.output(index), DType::Int64, "positions and counts are integers");
        facts.setRank(facts.output(index), 1, "positions and counts are lists");
    }
    const auto along = inferSelectedSlices(facts, axis);
    if (!along) return;
    const Size slices = axis ? facts.input(0)[*along] : facts.input(0).count();
    facts.equate(facts.output(2)[0], slices, "each slice of the input has an entry");
    const Size distinct = facts.dataDependent("unique");
    for (const Size& size : {facts.output()[*along], facts.output(1)[0], facts.output(3)[0]})
        if (!size.known()) facts.equate(size, distinct, "each distinct slice has an entry");
}

void Unique::run(Execution& io) const {
    const auto [data, along] = slicedInput(io.input(0), axis);
    const std::vector<std::uint64_t> keys = keysOfElements(data);
    const std::int64_t extent = data.extents()[along];
    const std::int64_t inner = stridesOf(data.extents())[along];
    if (extent > data.count() && extent > maxFoldedElements)
        throw Error("there are {} slices with nothing in them", extent);
    std::vector<std::vector<std::uint64_t>> slices(extent);
    for (std::int64_t i = 0; i < data.count(); ++i) slices[i / inner % extent].push_back(keys[i]);
    std::map<std::vector<std::uint64_t>, Ints> occurrences;
    for (std::int64_t i = 0; i < extent; ++i) occurrences[std::move(slices[i])].push_back(i);

    std::vector<Ints> groups;
    groups.reserve(occurrences.size());
    for (auto& entry : occurrences) groups.push_back(std::move(entry.second));
    if (!sorted) std::sort(groups.begin(), groups.end());
    Ints firsts;
    Ints counts;
    Ints groupOf(extent);
    for (const Ints& group : groups) {
        for (const std::int64_t slice : group) groupOf[slice] = std::ssize(firsts);
        firsts.push_back(group.front());
        counts.push_back(std::ssize(group));
    }
    io.setOutput(0, slicesAt(data, along, firsts));
    io.setOutput(1, Tensor::list(firsts));
    io.setOutput(2, Tensor::list(groupOf));
    io.setOutput(3, Tensor::list(counts));
}

}  // namespace graphstep
