#include "views/placement/dot_process.h"

#include "core/ir/error.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <system_error>
#include <utility>

namespace graphstep::placement {
namespace {

constexpr int deadlinesInAll = 3;
constexpr int millisecondsBetweenCheckpoints = 20;
constexpr std::size_t longestAnswer = std::size_t{1} << 20;

std::filesystem::path helperBesideProgram() {
    std::error_code ignored;
    return std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path() / "graphstep-place";
}

bool shouldRetry() {
    return errno == EAGAIN || errno == EINTR;
}

}  // namespace

DotProcess::DotProcess(Options options)
    : m_options(std::move(options)), m_timeLeft(deadlinesInAll * m_options.deadline) {
    if (m_options.helper.empty()) m_options.helper = helperBesideProgram();
}

void DotProcess::start() {
    // A socket, unlike a pipe, can be written to without SIGPIPE once the helper has died.
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw Error("cannot connect to Graphviz: {}", std::generic_category().message(errno));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    std::string path = m_options.helper;
    const std::array<char*, 2> arguments{path.data(), nullptr};
    const int failure = posix_spawn(&m_process, path.c_str(), &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (failure != 0) {
        close(ends[0]);
        throw Error("cannot start {}: {}", path, std::generic_category().message(failure));
    }
    m_socket = ends[0];
}

void DotProcess::stop() {
    if (m_socket < 0) return;
    close(std::exchange(m_socket, -1));
    kill(m_process, SIGKILL);
    while (waitpid(m_process, nullptr, 0) < 0 && errno == EINTR) continue;
}

std::string DotProcess::exchange(std::string_view request, const Progress& progress) {
    const Clock::time_point start = Clock::now();
    const Clock::duration timeBefore = m_timeLeft;
    const auto countTime = [&] { m_timeLeft = timeBefore - (Clock::now() - start); };
    std::string answer;
    while (!answer.ends_with('\n')) {
        progress.checkpoint();
        countTime();
        if (isOutOfTime())
            throw Error("Graphviz took more than {} ms in all", deadlinesInAll * m_options.deadline.count());
        if (timeBefore - m_timeLeft > m_options.deadline)
            throw Error("Graphviz took more than {} ms", m_options.deadline.count());
        pollfd wanted{.fd = m_socket, .events = static_cast<short>(request.empty() ? POLLIN : POLLOUT)};
        if (poll(&wanted, 1, millisecondsBetweenCheckpoints) <= 0) continue;

        std::array<char, 4096> buffer{};
        const ssize_t count = request.empty()
                                  ? recv(m_socket, buffer.data(), buffer.size(), MSG_DONTWAIT)
                                  : send(m_socket, request.data(), request.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count < 0 && shouldRetry()) continue;
        if (count <= 0) throw Error("Graphviz stopped without an answer");
        if (request.empty())
            answer.append(buffer.data(), count);
        else
            request.remove_prefix(count);
        if (answer.size() > longestAnswer) throw Error("Graphviz's answer has no end");
    }
    countTime();
    return answer;
}

std::vector<int> DotProcess::ask(const std::string& request, const Progress& progress) {
    if (m_socket < 0) start();
    try {
        const std::string answer = exchange(request, progress);
        std::vector<int> numbers;
        const char* end = answer.data() + answer.size() - 1;
        for (const char* next = answer.data(); next < end;) {
            const auto [after, failure] = std::from_chars(next, end, numbers.emplace_back());
            if (failure != std::errc()) throw Error("Graphviz's answer is not a list of coordinates");
            next = after + 1;
        }
        return numbers;
    } catch (...) {
        stop();  // It may be in the middle of an answer.
        throw;
    }
}

}  // namespace graphstep::placement
