#pragma once

#include "core/formats/io/wire.h"
#include "core/ir/weight.h"

#include <filesystem>
#include <map>

namespace graphstep::onnx {

/// Makes weights of one model's tensors. Only their headers are read, and each file of external data is mapped once.
class TensorReader {
public:
    struct Named {
        std::string_view name;
        WeightPtr weight;
    };

    /// `replacement`, unless empty, stands for the model's one file of external data.
    TensorReader(std::filesystem::path model, std::filesystem::path replacement);

    Named dense(const SharedBytes& record);
    Named sparse(const SharedBytes& record);
    /// One for each file of external data that is missing or too short.
    std::vector<std::string> warnings() const;

private:
    struct DataFile {
        SharedBytes bytes;
        std::string problem;
        int missingTensors = 0;
    };

    void attachExternalData(Weight& weight);
    DataFile& dataFile(std::string_view location);

    std::filesystem::path m_model;
    std::filesystem::path m_replacement;
    std::map<std::string, DataFile, std::less<>> m_files;
};

}  // namespace graphstep::onnx
