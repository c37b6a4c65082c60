#pragma once

#include "core/ir/history.h"

#include <QString>

#include <map>

namespace graphstep {

/// A usual size for each symbol that the inputs leave open, since a cost as an expression is too long to read.
class SampleSizes {
public:
    explicit SampleSizes(const Revision& end);

    Dim operator()(const Dim& figure) const;
    /// "at batch = 1, height = 224", to be shown with the figures. Empty if no symbol is open.
    QString note() const;

private:
    std::map<std::string, std::int64_t> m_sizes;
};

}  // namespace graphstep
