#pragma once

#include "views/search/search_box.h"

namespace graphstep {

/// Lists the commands that have a shortcut, by menu, and the canvas's keys.
void showShortcuts(QWidget* parent, Cursor& cursor, const SearchBox::Commands& commands);

}  // namespace graphstep
