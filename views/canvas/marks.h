#pragma once

#include "views/common/theme.h"
#include "views/state/cursor.h"

namespace graphstep::canvas {

/// How one kind of highlight looks. The kinds differ in shape as well as in colour.
struct Mark {
    QColor colour;
    QString symbol;  ///< For the legend.
    bool fadesRest = true;
    bool isDashed = false;
    bool hasHalo = false;
    bool hasBadge = false;  ///< The symbol also stands on each box.
};

inline Mark markOf(Highlight::Kind kind, const Theme& theme) {
    switch (kind) {
    case Highlight::Kind::Path: break;
    case Highlight::Kind::Conflict: return {theme.problem, "━"};
    case Highlight::Kind::Match: return {.colour = theme.match, .symbol = "■", .fadesRest = false, .hasHalo = true};
    case Highlight::Kind::Cut: return {.colour = theme.success, .symbol = "╍", .isDashed = true};
    case Highlight::Kind::Change: return {.colour = theme.change, .symbol = "≠", .fadesRest = false, .hasBadge = true};
    }
    return {theme.highlight, "━"};
}

}  // namespace graphstep::canvas
