#pragma once

#include "core/formats/binding/binding.h"

// What the rows of NNVM and MXNet share. In both, every attribute is text.

namespace graphstep {

struct Slice;
struct SlidingWindow;

/// For Dialect::normalize.
AttributeValue asAttributeText(const AttributeValue& value);
/// For Dialect::checkNew.
void checkNewSymbolNode(const Operator& op, const PortFacts& ports, const Source& source);
/// `__lr_mult__` and the like.
bool isDunder(std::string_view attribute);

/// A tuple in any of its spellings, nested ones flattened.
Codec<Ints> tupleCodec();
Codec<Operand> tupleOperandCodec();

/// For custom pieces. Errors name the attribute, and one without a fallback is required.
Ints tupleAt(NodeReader& reader, const char* name);
std::int64_t integerAt(NodeReader& reader, const char* name, std::optional<std::int64_t> fallback = {});
double realAt(NodeReader& reader, const char* name, std::optional<double> fallback = {});
bool flagAt(NodeReader& reader, const char* name, bool fallback = false);
std::string wordAt(NodeReader& reader, const char* name, const char* fallback = "");
/// For Row::when.
std::function<bool(NodeReader&)> flagIs(const char* name, bool wanted, bool fallback = false);

PortSpec weightPort(const char* name);
PortSpec hiddenPort(const char* name);
/// With or without `bias`.
PortList layerPorts(bool biased);
PortList batchNormPorts();
PortList batchNormResults();

/// Writes one amount for both ends of each axis. Throws Error if the ends differ, or the window has no size.
void writeSymmetricPads(const SlidingWindow& window, Source& source, const char* name);

/// Reads and writes bounds for every axis up to the last, with None for an open one.
void readSliceBounds(NodeReader& reader, Slice& slice, const char* stepName);
void writeSliceBounds(const Slice& slice, Spelling& spelling, const char* stepName);

/// The operators that both dialects spell alike.
void bindSharedOperators(Dialect& dialect);

}  // namespace graphstep
