#include "views/panels/metadata_rows.h"

#include "views/common/format.h"
#include "views/common/page.h"

#include <QObject>

namespace graphstep {

void MetadataRows::add(Page& page, const Metadata& metadata) {
    constexpr qsizetype longestAtFirst = 120;
    constexpr qsizetype longest = 20'000;
    const std::size_t listed = std::min<std::size_t>(metadata.size(), m_listsAll ? 500 : 16);
    if (!metadata.empty()) page.heading(QObject::tr("Metadata"));
    for (const auto& [key, text] : std::span(metadata).first(listed)) {
        const bool isWhole = m_whole.contains(key);
        // A long key beside its text would leave that text a column of single words.
        page.paragraph().text(shortened(key, 80), Tone::Muted).text(key.size() + text.size() > 36 ? "\n" : "  ");
        page.text(shortened(text, isWhole ? longest : longestAtFirst));
        if (shortened(text, longestAtFirst + 1).size() <= longestAtFirst) continue;
        page.text(" ").action(isWhole ? QObject::tr("less") : QObject::tr("more"), [this, name = key] {
            if (m_whole.erase(name) == 0) m_whole.insert(name);
            m_changed();
        });
    }
    if (listed == metadata.size()) return;
    const QString rest = QObject::tr("%1 more…").arg(metadata.size() - listed);
    if (m_listsAll)
        page.paragraph().text(rest, Tone::Muted);
    else
        page.paragraph().action(rest, [this] {
            m_listsAll = true;
            m_changed();
        });
}

}  // namespace graphstep
