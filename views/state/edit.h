#pragma once

#include "views/state/document.h"

#include <QStringList>

namespace graphstep {

/// The node's name or, if that does not tell it from the others, its first output's.
QString lastingName(const Graph& graph, NodeId node);
/// None if the graph no longer has it.
NodeId nodeWithLastingName(const Graph& graph, const QString& name);

/// A change to the model. It is plain data and names what it touches, so that it can be stored against a crash and
/// made again on a file that has changed.
struct Edit {
    /// Stored by number, so new kinds go last.
    enum class Kind {
        Attribute,          ///< Of `node`. The words are its name and its value.
        Constant,           ///< The word has the elements of `tensor`, for `node` only if there is one.
        Name,               ///< The word is the new name of `node`, or else of `tensor`.
        Output,             ///< Makes `tensor` an output, of the type that it has at `sizes`.
        Feed,               ///< The words are another model's path and the output that is to replace `tensor`.
        ControlDependency,  ///< The word is the lastingName() of what `node` is to wait for.
        Rules,              ///< The word is their JSON.
        FreeSymbol,         ///< The word is a symbol of `sizes`, which become the chosen ones.
        Quantization,       ///< The words are the scale and the zero point of `tensor`. An empty one stays.
        FixInput,           ///< The word has the elements of the constant that takes the place of the input `tensor`.
        Bypass,             ///< Of `node`. A tensor that becomes an output has the type that it has at `sizes`.
        Delete,             ///< Likewise.
    };

    /// A node or a tensor. Names need not be unique, so the index decides for as long as it has that name.
    struct Subject {
        Subject() = default;
        Subject(const Graph& graph, NodeId node);
        Subject(const Graph& graph, ValueId tensor);

        QString name;
        int index = -1;  ///< Negative for no subject.
        QString type;    ///< A node's operator, which a namesake must have too.
    };

    Kind kind = Kind::Attribute;
    QString title;  ///< Follows "Undo": "rename conv1".
    Subject node;
    Subject tensor;
    QStringList words;
    InferOptions sizes;

    /// Adjusts the options to suit the new model. Not for the GUI thread. Throws Error to refuse.
    Model apply(const Model& model, PassOptions& options, const Progress& progress) const;
};

}  // namespace graphstep
