#pragma once

#include <QString>

namespace graphstep {

enum class Appearance { System, Light, Dark };

/// The user's remembered choice.
Appearance chosenAppearance();
/// Remembers the choice and applies it.
void chooseAppearance(Appearance appearance);
/// For when the system's theme has changed. It has no effect on a choice of light or dark.
void followSystemAppearance();
/// Settings are kept under this name, so it comes before any are read.
void nameApplication();
/// Gives the application its name, font, icon, palette and style sheet. Only the first call does anything.
void dressApplication();

}  // namespace graphstep
