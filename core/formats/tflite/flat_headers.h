#pragma once

// Nothing here parses text, and without that FlatBuffers needs no library.
#define FLATBUFFERS_LOCALE_INDEPENDENT 0

#include <flatbuffers/flatbuffers.h>
#include <flatbuffers/flexbuffers.h>
