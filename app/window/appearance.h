#pragma once

#include <QString>

namespace graphstep {

enum class Appearance { System, Light, Dark };

/// The user's remembered choice.
Appearance chosenAppearance();
/// Remembers the choice and applies it.
void chooseAppearance(Appearance appearance);
/// Gives the application its font, icon, palette and style sheet. Only the first call does anything.
void dressApplication();

}  // namespace graphstep
