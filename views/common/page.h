#pragma once

#include "core/ir/notation.h"
#include "core/ir/step.h"
#include "views/state/cursor.h"

#include <QString>

#include <functional>
#include <vector>

namespace graphstep {

enum class Tone { Plain, Strong, Muted, Good, Bad, Notice };

/// Styled text with links, for a TextPane. All that goes in is escaped, so a model's text stays plain.
class Page {
public:
    /// A link either reveals something or does something.
    struct Target {
        Selection selection;
        std::function<void()> action;
        std::optional<SubgraphPath> graph;  ///< Nothing for the one that the cursor stands in.
    };

    /// The notation, which must outlive the filling of the page, renames the sizes in all its text.
    explicit Page(const Notation* notation = nullptr) : m_notation(notation) {}

    /// The links that follow are to nodes and tensors of this graph.
    Page& within(SubgraphPath graph);

    /// Each of these ends the block before it.
    Page& heading(const QString& title);
    Page& paragraph(int indent = 0);
    /// A paragraph with no space above.
    Page& line(int indent = 0);
    /// Starts a row of a table, and its first cell.
    Page& row();
    Page& cell();
    Page& headerRow(const QStringList& titles);
    Page& table(const StepTable& table);

    Page& text(const QString& text, Tone tone = Tone::Plain);
    Page& link(const Sentence::Part& part, Tone tone = Tone::Plain);
    Page& action(const QString& text, std::function<void()> action, const QString& tip = {});
    Page& sentence(const Sentence& sentence, Tone tone = Tone::Plain);
    /// In the layout's colour, or a dash if it is undefined.
    Page& layout(const Layout& layout);

    bool empty() const { return m_markup.isEmpty(); }
    QString markup() const { return m_markup + m_closing; }
    /// A link's address is its index here.
    const std::vector<Target>& targets() const { return m_targets; }

private:
    void openBlock(int above, int below, int indent);
    void addLink(const QString& text, Target target, Tone tone, const QString& tip);
    bool inTable() const { return m_closing.endsWith("</table>"); }

    QString renamed(const QString& text) const;

    const Notation* m_notation;
    QString m_markup;
    QString m_closing;
    std::optional<SubgraphPath> m_graph;
    std::vector<Target> m_targets;
};

}  // namespace graphstep
