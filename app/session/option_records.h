#pragma once

#include "passes/convert.h"
#include "passes/simplify.h"
#include "views/state/document.h"

#include <QVariantMap>

// Options as they are stored between sessions. Reading leaves out whatever it cannot make sense of.
namespace graphstep {

QVariantMap recordOfSizes(const InferOptions& sizes);
InferOptions sizesInRecord(const QVariantMap& record);

QVariantMap recordOfConvert(const ConvertOptions& options);
ConvertOptions convertInRecord(const QVariantMap& record);
QVariantMap recordOfSimplify(const SimplifyOptions& options);
SimplifyOptions simplifyInRecord(const QVariantMap& record);

QVariantMap recordOfLayouts(const LayoutOptions& layouts);
LayoutOptions layoutsInRecord(const QVariantMap& record);

}  // namespace graphstep
