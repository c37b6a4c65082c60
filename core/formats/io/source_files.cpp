#include "core/formats/io/source_files.h"

#include "core/base/mapping.h"

namespace graphstep {

std::vector<std::filesystem::path> filesOf(const Model& model) {
    std::vector<std::filesystem::path> paths;
    for (const auto& file : model.files)
        if (std::ranges::find(paths, file->path) == paths.end()) paths.push_back(file->path);
    return paths;
}

bool differsFromDisk(const Model& model) {
    return std::ranges::any_of(model.files, [](const auto& file) {
        std::error_code ignored;  // A failure gives a size that no file has.
        return file_size(file->path, ignored) != file->size || last_write_time(file->path, ignored) != file->modified;
    });
}

void requireUnchanged(const Model& model) {
    for (const auto& file : model.files)
        if (const auto bytes = file->bytes.lock()) requireUnchanged(bytes.get());
}

void commitExport(const Model& model, AtomicFile& file, AtomicFile* weights) {
    requireUnchanged(model);
    weights ? file.commitWith(*weights) : file.commit();
}

}  // namespace graphstep
