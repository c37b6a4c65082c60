#pragma once

#include "core/base/shared_bytes.h"

namespace graphstep {

/// Reading a mapped file that was cut short raises SIGBUS. This installs a handler after which what is gone reads as
/// zeros, and requireUnchanged() tells. Other faults go to the handler from before. It is for a program's main().
void surviveTruncatedFiles();

/// Maps `size` bytes of an open file. Gives no bytes, with errno set, if the system refuses.
SharedBytes mapDescriptor(int descriptor, std::size_t size, const std::string& path);

/// Throws Error, naming the file, if `address` lies in a mapped file that has been written to since it was mapped.
/// Call it after reading, so that a change in the meantime is noticed. A file that was replaced or deleted is not
/// changed in this sense, as the mapping keeps the old one.
void requireUnchanged(const void* address);

/// While one lives, requireUnchanged() on this thread does not ask the system again about the file that it last found
/// unchanged. For a brief burst of reads: a transformer has ten thousand constants of a few bytes.
class BurstOfReads {
public:
    BurstOfReads();
    ~BurstOfReads();
    BurstOfReads(const BurstOfReads&) = delete;
    BurstOfReads& operator=(const BurstOfReads&) = delete;
};

}  // namespace graphstep
