#pragma once

class QWidget;

namespace graphstep {

/// Opens the manual that is built into the program, at its page about the window.
void showManual(QWidget* parent);

}  // namespace graphstep
