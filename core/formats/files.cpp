#include "core/formats/files.h"

#include "core/ir/error.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <system_error>

namespace graphstep {
namespace {

std::string systemErrorText() {
    return std::generic_category().message(errno);
}

struct ReadDescriptor {
    // Without O_NONBLOCK, opening a pipe would wait for a writer.
    explicit ReadDescriptor(const std::filesystem::path& path)
        : number(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {}
    ReadDescriptor(const ReadDescriptor&) = delete;
    ReadDescriptor& operator=(const ReadDescriptor&) = delete;
    ~ReadDescriptor() {
        if (number >= 0) ::close(number);
    }

    int number;
};

}  // namespace

SharedBytes mapFile(const std::filesystem::path& path) {
    const ReadDescriptor file(path);
    struct stat status{};
    if (file.number < 0 && errno == ENOENT) throw Error("{}: no such file", path.string());
    if (file.number < 0 || ::fstat(file.number, &status) != 0)
        throw Error("{}: cannot be read: {}", path.string(), systemErrorText());
    if (S_ISDIR(status.st_mode)) throw Error("{}: is a folder, not a file", path.string());
    if (!S_ISREG(status.st_mode)) throw Error("{}: is a pipe or device, not a file", path.string());

    const auto size = static_cast<std::size_t>(status.st_size);
    if (size == 0) return SharedBytes::holding({});
    void* memory = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number, 0);
    if (memory == MAP_FAILED) throw Error("{}: cannot be read: {}", path.string(), systemErrorText());
    return {{static_cast<const std::byte*>(memory), size},
            std::shared_ptr<void>(memory, [size](void* mapped) { ::munmap(mapped, size); })};
}

bool staysInFolder(std::string_view relativePath) {
    const auto path = std::filesystem::path(relativePath).lexically_normal();
    return !path.empty() && path.is_relative() && *path.begin() != ".." && relativePath.find('\0') == relativePath.npos;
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
    static std::atomic<unsigned> serial;
    do {
        m_temporary = m_destination.parent_path() / fmt::format(".graphstep-{}-{}.tmp", ::getpid(), serial++);
        m_descriptor = ::open(m_temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (m_descriptor < 0 && errno == EEXIST);
    if (m_descriptor < 0 && errno == ENOENT)
        throw Error("{}: cannot be written: its folder does not exist", m_path.string());
    if (m_descriptor < 0) throwSystemError();
}

AtomicFile::~AtomicFile() {
    if (m_descriptor >= 0) ::close(m_descriptor);
    if (!m_temporary.empty()) ::unlink(m_temporary.c_str());
}

void AtomicFile::write(std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const auto written = ::write(m_descriptor, bytes.data(), bytes.size());
        if (written >= 0)
            bytes = bytes.subspan(written);
        else if (errno != EINTR)
            throwSystemError();
    }
}

void AtomicFile::commit() {
    if (::close(std::exchange(m_descriptor, -1)) != 0) throwSystemError();
    if (struct stat old{}; ::stat(m_destination.c_str(), &old) == 0) {
        // Only a replacement is worth waiting for the disk: a power cut must not lose both versions.
        if (::fsync(ReadDescriptor(m_temporary).number) != 0 && errno != EINVAL) throwSystemError();
        ::chmod(m_temporary.c_str(), old.st_mode & ACCESSPERMS);
    }
    if (::rename(m_temporary.c_str(), m_destination.c_str()) != 0) throwSystemError();
    m_temporary.clear();
}

void AtomicFile::throwSystemError() const {
    const std::string cause = systemErrorText();
    throw Error("{}: cannot be written: {}", m_path.string(), cause);
}

}  // namespace graphstep
