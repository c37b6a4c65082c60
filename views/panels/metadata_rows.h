#pragma once

#include "core/ir/source.h"

#include <functional>
#include <set>

namespace graphstep {

class Page;

/// Lists a file's notes. Long lists and long texts are cut until the user asks for the rest.
class MetadataRows {
public:
    /// `changed` is called when the page should be made again.
    explicit MetadataRows(std::function<void()> changed) : m_changed(std::move(changed)) {}

    void add(Page& page, const Metadata& metadata);

private:
    std::function<void()> m_changed;
    std::set<std::string> m_whole;  ///< The keys whose text is shown in full.
    bool m_listsAll = false;
};

}  // namespace graphstep
