#pragma once

#include "core/formats/model.h"

namespace graphstep {

/// Decides which files an export may replace: the one that the user named, and the weights that it already refers to.
class Destination {
public:
    Destination(const Model& model, std::filesystem::path path) : m_model(model), m_path(std::move(path)) {}

    /// Throws Error if the name ends in another format's suffix, or is that of a file that the original needs.
    void requireSuitable() const;
    /// Whether the export may write its weights to `file`.
    bool allowsWeights(const std::filesystem::path& file) const;
    /// For a format that fixes the name of its weights file. Throws Error if that is not allowed.
    void requireAllowsWeights(const std::filesystem::path& file) const;

private:
    bool isTheOriginal() const;
    bool refersTo(const std::filesystem::path& file) const;
    void requireOwnSuffix() const;

    const Model& m_model;
    std::filesystem::path m_path;
    /// The files of the model that is at the destination now, once they are needed.
    mutable std::optional<std::vector<std::filesystem::path>> m_referred;
};

/// For results that are not models, such as tensors. Throws Error if writing `path` would replace a file of the model.
void requireNotPartOf(const Model& model, const std::filesystem::path& path);

/// True also for a symbolic link that leads nowhere.
bool isNameTaken(const std::filesystem::path& path);

}  // namespace graphstep
