#pragma once

#include <QColor>
#include <QFont>

#include <string_view>

class QPalette;

namespace graphstep {

enum class Category;

/// The colours of every view, in a light and a dark set. Safe to read on any thread.
struct Theme {
    bool isDark = false;

    QColor canvas;   ///< Behind the graph.
    QColor surface;  ///< Nodes, docks and fields.
    QColor chrome;   ///< Menu bar and tool bar.
    QColor border;
    QColor text;
    QColor mutedText;

    QColor accent;  ///< The current node, the selection and links.
    QColor accentFill;
    QColor onAccent;  ///< Text on `accent`.
    QColor inserted;
    QColor insertedFill;
    QColor insertedText;
    QColor problem;
    QColor problemFill;
    QColor success;
    QColor highlight;  ///< A lit path.

    QColor match;     ///< A search hit.
    QColor change;    ///< A node that differs in another model.
    QColor edge;      ///< An edge with no layout.
    QColor terminal;  ///< The fill of a graph's inputs and outputs.
    QColor groupFill;
    QColor groupBorder;

    /// The same colour for the same layout everywhere; `edge` for an empty name.
    QColor layoutColour(std::string_view layout) const;
    QColor categoryColour(Category category) const;
    /// From cool at 0 to hot at 1, pale enough to write `text` on.
    QColor heatColour(double share) const;

    static const Theme& light();
    static const Theme& dark();
    /// The set that suits a palette's window colour.
    static const Theme& of(const QPalette& palette);
    /// The set that suits the application's palette, which follows the system's. GUI thread only.
    static const Theme& current();
};

/// Inter where it is installed, otherwise the system's interface font.
QFont interfaceFont(int pixelSize = 13, QFont::Weight weight = QFont::Normal);

/// `from` at 0, `to` at 1.
QColor blend(const QColor& from, const QColor& to, double share);

}  // namespace graphstep
