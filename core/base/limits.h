#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// What a file may ask of a reader. docs/limits.md lists these, with the limits of tensors, expressions and runs.
namespace graphstep {

/// Of one graph. It may have as many inputs, outputs and weights.
constexpr std::size_t maxNodes = 1'000'000;
/// The inputs of one node, and its outputs.
constexpr std::size_t maxPorts = 65'536;
constexpr std::size_t maxAttributes = 4'096;
/// In all nodes of a file together: the outputs past the first that it announces by a number and does not name.
constexpr std::size_t maxUnnamedOutputs = 500'000;

/// How deep branches, loops, functions and blocks may lie inside each other. Walks over this nesting may recurse.
constexpr int maxNesting = 64;
/// How many nodes all the uses of a file's functions or blocks may stand for.
constexpr std::size_t maxExpandedNodes = 500'000;
/// How long a file's functions or blocks may be when written out for each use, since a node can be of any length.
constexpr std::size_t maxExpandedBytes(std::size_t fileBytes) {
    return (std::size_t{256} << 20) + 4 * fileBytes;
}

/// Copying and printing JSON recurse, and a parsed value takes far more room than its text.
constexpr std::size_t maxJsonNesting = 400;
constexpr std::size_t maxJsonValues = 20'000'000;

/// How much larger than its file an archive may be once unpacked, or a sparse tensor once dense.
constexpr std::uint64_t maxGrowthOnUnpacking = std::uint64_t{4} << 30;

/// Throws Error("it has 7 nodes; the limit is 5"). Call it before any work in proportion to the count.
void requireAtMost(std::size_t count, std::string_view things, std::size_t limit);
/// Adds a node's outputs to the file's `total`, and throws Error past maxUnnamedOutputs.
void countUnnamedOutputs(std::size_t& total, std::size_t outputs, std::string_view nodeName);
/// One quick scan of text that is yet to be parsed. Throws Error with the place.
void requireJsonWithinLimits(std::string_view text, std::size_t mostKeysOfAnObject = maxNodes);
/// Throws Error past maxGrowthOnUnpacking.
void requireModestGrowth(std::uint64_t storedBytes, std::uint64_t unpackedBytes);

}  // namespace graphstep
