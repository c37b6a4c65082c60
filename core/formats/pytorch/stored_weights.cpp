#include "core/formats/pytorch/stored_weights.h"

#include "core/base/limits.h"
#include "core/base/mapping.h"
#include "core/formats/io/packed_bits.h"

#include <cstring>

namespace graphstep::pytorch {
namespace {

/// A tensor that is not contiguous in its storage, such as a channels-last weight.
Tensor gatheredByStrides(const TensorMeta& meta, const SharedBytes& storage) {
    Tensor result = Tensor::allocate(meta.fact.dtype, meta.exampleSizes);
    const std::size_t width = byteSize(meta.fact.dtype);
    Ints index(meta.exampleSizes.size());
    std::int64_t source = 0;
    for (std::size_t at = 0; at < result.bytes().size(); at += width) {
        std::memcpy(result.writableBytes().data() + at, storage.bytes.data() + source * width, width);
        for (std::size_t axis = index.size(); axis-- > 0;) {
            source += meta.exampleStrides[axis];
            if (++index[axis] < meta.exampleSizes[axis]) break;
            source -= std::exchange(index[axis], 0) * meta.exampleStrides[axis];
        }
    }
    requireUnchanged(storage.bytes.data());
    return result;
}

/// The part of a storage from a tensor's first element to its last.
SharedBytes spanOfTensor(const TensorMeta& meta, const SharedBytes& storage) {
    if (elementCount(meta.exampleSizes) == 0) return {};
    const auto width = static_cast<double>(byteSize(meta.fact.dtype));
    double elements = 1;
    for (std::size_t axis = 0; axis < meta.exampleSizes.size(); ++axis) {
        if (meta.exampleStrides[axis] < 0) throw Error("a stride is negative");
        elements += static_cast<double>(meta.exampleSizes[axis] - 1) * static_cast<double>(meta.exampleStrides[axis]);
    }
    const auto offset = static_cast<double>(meta.offset.value_or(-1));
    if (offset < 0 || (offset + elements) * width > static_cast<double>(storage.bytes.size()))
        throw Error("a tensor of {} does not fit in its {} bytes", meta.fact.displayShape(), storage.bytes.size());
    requireModestGrowth(storage.bytes.size(), elementCount(meta.exampleSizes) * byteSize(meta.fact.dtype));
    return storage.part(static_cast<std::uint64_t>(offset * width), static_cast<std::uint64_t>(elements * width));
}

}  // namespace

StoredWeights::StoredWeights(const ZipReader& archive, const std::string& root, const std::string& program)
    : m_archive(archive) {
    if (const ZipReader::Entry* order = archive.find(root + "byteorder"); order && archive.read(*order).text() == "big")
        throw Error("it was saved on a big-endian machine");
    for (const char* kind : {"weights", "constants"}) {
        const std::string folder = fmt::format("{}data/{}/", root, kind);
        if (const ZipReader::Entry* index = archive.find(fmt::format("{}{}_{}_config.json", folder, program, kind)))
            m_indexes.emplace_back(folder, Json::parse(archive.read(*index).text()));
    }
}

WeightPtr StoredWeights::find(const std::string& name, const TensorMeta& declared) {
    const std::optional<Extents> extents = declared.fact.extents();
    if (!extents) throw Error("the weight '{}' has no fixed shape", name);
    elementCount(*extents);
    std::string missing = m_indexes.empty()
                              ? "torch before 2.9 pickles the weights, and graphstep never reads a pickle. "
                                "Save the program with torch 2.9 or later"
                              : fmt::format("the archive has no data for '{}'", name);
    for (const auto& [folder, index] : m_indexes) {
        const Json* entry = index["config"].find(name);
        if (!entry) continue;
        if ((*entry)["use_pickle"].boolean()) {
            missing = fmt::format("'{}' is pickled, as a tensor subclass is, and graphstep never reads a pickle", name);
            continue;
        }
        try {
            if (WeightPtr weight = stored(folder + (*entry)["path_name"].text(), TensorMeta((*entry)["tensor_meta"])))
                return weight;
        } catch (const Error& error) {
            throw Error("the weight '{}': {}", name, error.what());
        }
    }
    if (m_whyMissing.empty()) m_whyMissing = missing;
    return std::make_shared<const Weight>(Weight{declared.fact.dtype, *extents, nullptr, missing});
}

WeightPtr StoredWeights::stored(const std::string& path, const TensorMeta& meta) {
    const ZipReader::Entry* entry = m_archive.find(path);
    if (!entry || meta.fact.dtype == DType::Unknown || !meta.fact.extents()) return nullptr;
    WeightPtr& weight =
        m_views[fmt::format("{} {} {} {} {}", path, nameOf(meta.fact.dtype), extentsText(meta.exampleSizes),
                            extentsText(meta.exampleStrides), meta.offset.value_or(-1))];
    if (weight) return weight;
    const auto [storage, isNew] = m_storages.try_emplace(path);
    if (isNew) {
        const std::optional<SharedBytes> mapped = m_archive.inPlace(*entry);
        if (!mapped) requireModestGrowth(0, m_unpacked += entry->size);
        storage->second = mapped ? *mapped : m_archive.read(*entry);
    }
    const auto load = [meta, bytes = spanOfTensor(meta, storage->second)] {
        const Tensor tensor = meta.isContiguous() ? Tensor::over(meta.fact.dtype, meta.exampleSizes, bytes)
                                                  : gatheredByStrides(meta, bytes);
        // A boolean is any byte but 0.
        return tensor.dtype() == DType::Bool ? fromPacked(DType::Bool, tensor.extents(), packedBytes(tensor)) : tensor;
    };
    return weight = std::make_shared<const Weight>(Weight{meta.fact.dtype, meta.exampleSizes, load});
}

}  // namespace graphstep::pytorch
