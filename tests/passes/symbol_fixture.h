#pragma once

#include "core/formats/model.h"

#include <QString>

namespace graphstep::test {

/// A bound NNVM or MXNet graph from lines such as `y = relu x; z = dense y w b units=3`. An input that no line makes is
/// a variable, `y:1` is a further output, and the last line's first output is the graph's. Values cannot hold spaces.
Model symbolModel(const QString& dialect, const QString& lines);
/// Exports the model and loads the files again.
Model reloaded(const Model& model);

}  // namespace graphstep::test
