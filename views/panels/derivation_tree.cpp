#include "views/panels/derivation_tree.h"

#include "passes/inputs/example_sizes.h"
#include "views/common/format.h"
#include "views/common/page.h"

#include <QObject>

#include <ranges>

namespace graphstep {
namespace {

constexpr int linksUnfoldedAtATime = 3;
constexpr int deepestTreeIndent = 4;
constexpr std::size_t mostLinksShown = 400;

}  // namespace

DerivationTree::DerivationTree(Derivation derivation)
    : m_derivation(std::move(derivation)), m_isUnfolded(m_derivation.links.size()) {
    if (!m_derivation.links.empty()) unfold(0);
}

std::vector<std::size_t> DerivationTree::childrenOf(std::size_t link) const {
    const std::vector<DerivationLink>& links = m_derivation.links;
    std::vector<std::size_t> children;
    for (std::size_t next = link + 1; next < links.size() && links[next].depth > links[link].depth; ++next)
        if (links[next].depth == links[link].depth + 1) children.push_back(next);
    return children;
}

void DerivationTree::unfold(std::size_t link) {
    for (int count = 0; count < linksUnfoldedAtATime; ++count) {
        m_isUnfolded[link] = true;
        const std::vector<std::size_t> children = childrenOf(link);
        if (children.size() != 1) return;
        link = children.front();
    }
}

void DerivationTree::addTo(Page& page, const ExampleSizes& sizes, const std::function<void()>& changed) {
    std::vector<std::pair<std::size_t, int>> pending;
    if (!m_derivation.links.empty()) pending.emplace_back(0, 0);
    std::size_t shown = 0;
    for (; !pending.empty() && shown < mostLinksShown; ++shown) {
        const auto [link, indent] = pending.back();
        pending.pop_back();
        addLink(page, link, std::min(indent, deepestTreeIndent), sizes, changed);
        if (!m_isUnfolded[link]) continue;
        // A chain stays in one column, and only a fork is indented.
        const std::vector<std::size_t> children = childrenOf(link);
        for (const std::size_t child : std::views::reverse(children))
            pending.emplace_back(child, indent + (children.size() > 1 ? 1 : 0));
    }
    if (!pending.empty())
        page.paragraph().text(QObject::tr("`graphstep why` lists the rest."), Tone::Muted);
    else if (shown < m_derivation.links.size())
        page.paragraph().action(QObject::tr("Unfold all %1 lines").arg(m_derivation.links.size()), [this, changed] {
            m_isUnfolded.assign(m_isUnfolded.size(), true);
            changed();
        });
}

void DerivationTree::addLink(Page& page, std::size_t index, int indent, const ExampleSizes& sizes,
                             const std::function<void()>& changed) {
    const std::vector<DerivationLink>& links = m_derivation.links;
    const DerivationLink& link = links[index];
    page.paragraph(indent);
    if (index + 1 < links.size() && links[index + 1].depth > link.depth)
        page.action(m_isUnfolded[index] ? "▾ " : "▸ ", [this, index, changed] {
            m_isUnfolded[index] ? void(m_isUnfolded[index] = false) : unfold(index);
            changed();
        });
    else
        page.text("• ", Tone::Muted);
    const std::string example = link.example(sizes);
    if (example.empty() || !link.size.isCompound())
        page.text(shortened(link.equation, 300));
    else
        page.sentence(Sentence() << link.size);
    page.text("  ").sentence(link.origin, Tone::Muted);
    QStringList notes;
    if (!example.empty()) notes << QObject::tr("e.g. %1").arg(shortened(example, 200));
    if (!link.reason.empty() && (index == 0 || link.reason != links[index - 1].reason))
        notes << shortened(link.reason, 300);
    if (!notes.isEmpty()) page.line(indent + 1).text(notes.join(": "), Tone::Muted);
}

}  // namespace graphstep
