#pragma once

// All that the source of an operator family needs.
#include "core/ops/execution.h"
#include "core/ops/inference.h"
#include "core/ops/layout_question.h"
