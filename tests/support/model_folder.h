#pragma once

#include "core/base/files.h"
#include "core/formats/model.h"
#include "core/runtime/executor.h"
#include "tests/support/refusal.h"

#include <QTemporaryDir>

namespace graphstep::test {

/// A scratch folder for model files.
class ModelFolder {
public:
    std::filesystem::path operator/(const std::string& name) const {
        return m_folder.path().toStdString() + "/" + name;
    }

    std::filesystem::path write(const std::string& name, std::string_view bytes) const {
        AtomicFile file(*this / name);
        file.write(bytes);
        file.commit();
        return *this / name;
    }
    /// `members` is a .graph.json without its braces and version.
    Model describe(const std::string& members) const {
        return loadModel(write("described.graph.json", "{\"graphstep\": 1,\n" + members + "}"));
    }
    Model reopened(const Model& model, const std::string& name) const {
        exportModel(model, *this / name);
        return loadModel(*this / name);
    }

private:
    QTemporaryDir m_folder;
};

inline Tensor outputOf(const Model& model, std::vector<NamedTensor> inputs, int index = 0) {
    return Executor(model.graph, std::move(inputs)).tensor(model.graph->outputs.at(index));
}

}  // namespace graphstep::test
