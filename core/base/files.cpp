#include "core/base/files.h"

#include "core/base/mapping.h"
#include "core/base/source_file_log.h"
#include "core/ir/error.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <functional>
#include <linux/fs.h>
#include <sys/syscall.h>
#include <system_error>

namespace graphstep {
namespace {

std::string systemErrorText() {
    return std::generic_category().message(errno);
}

struct OpenedFile {
    // Without O_NONBLOCK, opening a pipe would wait for the other end.
    OpenedFile(const std::filesystem::path& path, int flags)
        : descriptor(::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK)) {}
    OpenedFile(const OpenedFile&) = delete;
    OpenedFile& operator=(const OpenedFile&) = delete;
    ~OpenedFile() {
        if (descriptor >= 0) ::close(descriptor);
    }

    int descriptor;
};

/// Gives no bytes, with errno set, if they cannot be read.
SharedBytes copyOfFile(int descriptor, std::size_t size) {
    const auto copy = std::make_shared<std::vector<std::byte>>(size);
    std::size_t done = 0;
    while (done < size) {
        const auto count = ::read(descriptor, copy->data() + done, size - done);
        if (count == 0) break;
        if (count < 0 && errno != EINTR) return {};
        done += std::max<ssize_t>(count, 0);
    }
    return {{copy->data(), done}, copy};
}

/// A writer holds a lock on its temporary file, so one that can be locked was left by a writer that was killed.
bool lockAsNamed(int descriptor, const std::filesystem::path& name) {
    struct stat opened{};
    struct stat named{};
    return ::flock(descriptor, LOCK_EX | LOCK_NB) == 0 && ::fstat(descriptor, &opened) == 0 &&
           ::lstat(name.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

void removeIfAbandoned(const std::filesystem::path& temporary) {
    const OpenedFile file(temporary, O_WRONLY | O_NOFOLLOW);
    if (file.descriptor >= 0 && lockAsNamed(file.descriptor, temporary)) ::unlink(temporary.c_str());
}

/// Runs `work` in a process with a session of its own, which outlives a kill of this one or of its group, and returns
/// the result. As after any fork, `work` may only call the system.
int runUninterrupted(const std::function<int()>& work) {
    sigset_t all;
    sigset_t usual;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, &usual);
    // The result is not the exit status, which is lost to a program that ignores SIGCHLD.
    void* const shared = ::mmap(nullptr, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int result = EINTR;
    if (shared != MAP_FAILED) *static_cast<int*>(shared) = result;
    const pid_t child = shared == MAP_FAILED ? -1 : ::fork();
    if (child == 0) {
        ::setsid();
        *static_cast<int*>(shared) = work();
        ::_exit(0);
    }
    if (child > 0) ::waitpid(child, nullptr, 0);
    result = child > 0 ? *static_cast<int*>(shared) : work();
    if (shared != MAP_FAILED) ::munmap(shared, sizeof(int));
    ::pthread_sigmask(SIG_SETMASK, &usual, nullptr);
    return result;
}

}  // namespace

SharedBytes mapFile(const std::filesystem::path& path) {
    const OpenedFile file(path, O_RDONLY);
    struct stat status{};
    if (file.descriptor < 0 && errno == ENOENT) throw Error("{}: no such file", path.string());
    if (file.descriptor < 0 || ::fstat(file.descriptor, &status) != 0)
        throw Error("{}: cannot be read: {}", path.string(), systemErrorText());
    if (S_ISDIR(status.st_mode)) throw Error("{}: is a folder, not a file", path.string());
    if (!S_ISREG(status.st_mode)) throw Error("{}: is a pipe or device, not a file", path.string());

    // A copy stays good whatever happens to the file, and small files are the ones that people edit.
    constexpr std::size_t largestCopied = 1 << 20;
    const auto size = static_cast<std::size_t>(status.st_size);
    SharedBytes bytes =
        size <= largestCopied ? copyOfFile(file.descriptor, size) : mapDescriptor(file.descriptor, size, path.string());
    if (!bytes.owner) throw Error("{}: cannot be read: {}", path.string(), systemErrorText());
    SourceFileLog::note(path, bytes);
    return bytes;
}

bool staysInFolder(std::string_view relativePath) {
    const auto path = std::filesystem::path(relativePath).lexically_normal();
    return !path.empty() && path.is_relative() && *path.begin() != ".." && relativePath.find('\0') == relativePath.npos;
}

void requireLinksStayInFolder(const std::filesystem::path& model, const std::filesystem::path& file) {
    std::error_code ignored;
    const auto real = canonical(file, ignored);
    if (real.empty()) return;  // Opening it fails too, and says why.
    const auto holdsIt = [&](const std::filesystem::path& folder) {
        return !folder.empty() && std::ranges::mismatch(folder, real).in1 == folder.end();
    };
    if (!holdsIt(canonical(model.parent_path() / ".", ignored)) && !holdsIt(canonical(model, ignored).parent_path()))
        throw Error("{}: is a link to {}, outside the model's folder, and is not read; if you trust it, name it with "
                    "--weights",
                    file.string(), real.string());
}

std::string lowercaseExtension(const std::filesystem::path& path) {
    std::string extension = path.extension().string();
    std::ranges::transform(extension, extension.begin(), [](unsigned char letter) { return std::tolower(letter); });
    return extension;
}

AtomicFile::AtomicFile(std::filesystem::path path) : m_path(std::move(path)), m_destination(m_path) {
    std::error_code ignored;
    if (const auto status = std::filesystem::status(m_path, ignored); exists(status)) {
        if (!is_regular_file(status))
            throw Error("{}: cannot be written: it is a {}", m_path.string(),
                        is_directory(status) ? "folder" : "pipe or device");
        if (::access(m_path.c_str(), W_OK) != 0) throwSystemError();
        if (auto resolved = std::filesystem::canonical(m_path, ignored); !resolved.empty())
            m_destination = std::move(resolved);
    }
    if (::access("/proc/self/fd", X_OK) == 0)
        m_descriptor = ::open((m_destination.parent_path() / ".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    // NFS and FAT have no files without a name.
    m_descriptor < 0 ? claimTemporaryName() : void(::flock(m_descriptor, LOCK_EX));
}

AtomicFile::~AtomicFile() {
    if (!m_temporary.empty()) ::unlink(m_temporary.c_str());
    if (m_descriptor >= 0) ::close(m_descriptor);
}

void AtomicFile::claimTemporaryName() {
    const auto link = [&](const std::filesystem::path& name) {
        const std::string unnamed = fmt::format("/proc/self/fd/{}", m_descriptor);
        return ::linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
    };
    const auto create = [&](const std::filesystem::path& name) {
        m_descriptor = ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (m_descriptor < 0) return false;
        if (::flock(m_descriptor, LOCK_EX) != 0 || lockAsNamed(m_descriptor, name)) return true;
        ::close(std::exchange(m_descriptor, -1));  // Another writer took it for abandoned before it was locked.
        errno = EEXIST;
        return false;
    };
    // The same few names serve every time, so what a kill leaves behind is cleared by the next write in the folder.
    for (int serial = 1;; ++serial) {
        auto name = m_destination.parent_path() / fmt::format(".graphstep-{}.tmp", serial);
        removeIfAbandoned(name);
        if (m_descriptor >= 0 ? link(name) : create(name)) {
            m_temporary = std::move(name);
            return;
        }
        if (errno == ENOENT) throw Error("{}: cannot be written: its folder does not exist", m_path.string());
        if (errno != EEXIST) throwSystemError();
    }
}

void AtomicFile::write(std::span<const std::byte> bytes) {
    for (auto rest = bytes; !rest.empty();) {
        const auto written = ::write(m_descriptor, rest.data(), rest.size());
        if (written >= 0) {
            rest = rest.subspan(written);
        } else if (const int cause = errno; cause != EINTR) {
            if (cause == EFAULT) requireUnchanged(bytes.data());
            errno = cause;
            throwSystemError();
        }
    }
    requireUnchanged(bytes.data());
}

std::int64_t AtomicFile::seek(std::int64_t offset, int whence) {
    const std::int64_t position = ::lseek(m_descriptor, offset, whence);
    if (position < 0) throwSystemError();
    return position;
}

bool AtomicFile::prepare() {
    // A network file system reports a full disk only when a descriptor is closed.
    if (const int copy = ::fcntl(m_descriptor, F_DUPFD_CLOEXEC, 0); copy >= 0 && ::close(copy) != 0) throwSystemError();
    struct stat old{};
    if (::stat(m_destination.c_str(), &old) != 0) return false;
    // Only a replacement is worth waiting for the disk: a power cut must not lose both versions.
    if (::fsync(m_descriptor) != 0 && errno != EINVAL) throwSystemError();
    ::fchmod(m_descriptor, old.st_mode & ACCESSPERMS);
    return true;
}

void AtomicFile::commit() {
    prepare();
    if (m_temporary.empty()) claimTemporaryName();
    if (::rename(m_temporary.c_str(), m_destination.c_str()) != 0) throwSystemError();
    m_temporary.clear();
    ::close(std::exchange(m_descriptor, -1));
}

void AtomicFile::commitWith(AtomicFile& companion) {
    const bool companionReplaces = companion.prepare();
    prepare();
    for (AtomicFile* file : {&companion, this})
        if (file->m_temporary.empty()) file->claimTemporaryName();
    // The old companion waits under the temporary name until both are in place, and must not look abandoned there.
    const OpenedFile old(companion.m_destination, O_RDONLY);
    if (old.descriptor >= 0) ::flock(old.descriptor, LOCK_SH | LOCK_NB);

    // No call of the system renames two files at once. A negative result is the companion's errno.
    const char* const from = companion.m_temporary.c_str();
    const char* const to = companion.m_destination.c_str();
    const int failure = runUninterrupted([&] {
        const bool swapped =
            companionReplaces && ::syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, RENAME_EXCHANGE) == 0;
        if (!swapped && ::rename(from, to) != 0) return -errno;
        if (::rename(m_temporary.c_str(), m_destination.c_str()) == 0) {
            if (swapped) ::unlink(from);
            return 0;
        }
        const int cause = errno;
        if (swapped) ::rename(from, to);
        if (!companionReplaces) ::unlink(to);
        return cause;
    });
    errno = std::abs(failure);
    if (failure < 0) companion.throwSystemError();
    companion.m_temporary.clear();
    if (failure > 0) throwSystemError();
    m_temporary.clear();
    for (AtomicFile* file : {&companion, this}) ::close(std::exchange(file->m_descriptor, -1));
}

void AtomicFile::throwSystemError() const {
    const std::string cause = systemErrorText();
    throw Error("{}: cannot be written: {}", m_path.string(), cause);
}

}  // namespace graphstep
