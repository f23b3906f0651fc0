#include "cache/cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <thread>
#include <vector>

#include "cache/files.hpp"
#include "device/environment.hpp"

namespace loft::cache {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::size_t default_limit = std::size_t(256) << 20;
constexpr std::size_t digest_length = 32;
constexpr std::string_view format = "loft kernel 1";

std::string digest(std::initializer_list<std::string_view> parts) {
  std::string joined(format);
  for (const std::string_view part : parts) (joined += ' ' + std::to_string(part.size()) + ' ') += part;
  const XXH128_hash_t hash = XXH3_128bits(joined.data(), joined.size());
  std::string text(digest_length, '\0');
  std::snprintf(text.data(), text.size() + 1, "%016llx%016llx", static_cast<unsigned long long>(hash.high64),
                static_cast<unsigned long long>(hash.low64));
  return text;
}

void make_folders(const fs::path& path) {
  if (mkdir(path.c_str(), 0700) == 0 || errno != ENOENT || !path.has_relative_path()) return;
  make_folders(path.parent_path());
  mkdir(path.c_str(), 0700);
}

/// Makes the folder if need be, and checks that no one else can put code in it.
bool prepare(const fs::path& path) {
  make_folders(path);
  const Descriptor opened(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!opened || opened.is_private()) return bool(opened);
  if (static std::atomic_flag warned; !warned.test_and_set())
    environment::warn("not using the cache in " + path.string() +
                      ", because other users can write to it; run `chmod go-w` on it, or set LOFT_CACHE_DIR to a "
                      "folder of your own");
  return false;
}

/// An entry is the digest of its name and its contents, then the contents.
std::optional<std::string> load(const fs::path& entry) {
  const Descriptor file(open(entry.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  const std::optional<std::string> stored = file.is_private() ? read_all(file) : std::nullopt;
  if (!stored || stored->size() < digest_length) return std::nullopt;
  std::string contents = stored->substr(digest_length);
  if (!stored->starts_with(digest({entry.filename().native(), contents}))) return std::nullopt;
  futimens(file.number(), nullptr);  // the entries unused for longest are the first to go
  return contents;
}

/// Removes the oldest entries until the rest fit, and what killed processes left behind.
void trim(const fs::path& kernels, std::size_t limit) {
  struct File {
    fs::file_time_type used;
    std::uintmax_t size;
    fs::path path;
  };
  std::vector<File> files;
  std::error_code failure, ignored;
  for (fs::directory_iterator item(kernels, failure), end; !failure && item != end; item.increment(failure)) {
    const std::string stem = item->path().filename().string().substr(0, digest_length + 1);
    if (stem.find_first_not_of("0123456789abcdef") != digest_length || !stem.ends_with('.')) continue;
    std::error_code vanished;
    const File file = {item->last_write_time(ignored), item->file_size(vanished), item->path()};
    if (vanished) continue;
    if (file.path.extension() == ".kernel")
      files.push_back(file);
    else if (fs::file_time_type::clock::now() - file.used > 1h)
      fs::remove(file.path, ignored);
  }
  std::ranges::sort(files, std::greater(), &File::used);
  std::uintmax_t total = 0;
  for (const File& file : files) {
    total += file.size;
    if (total > limit) fs::remove(file.path, ignored);
  }
}

void store(const fs::path& entry, const std::string& contents, std::size_t limit) {
  write_atomically(entry, digest({entry.filename().native(), contents}) + contents);
  trim(entry.parent_path(), limit);
}

/// Lets one process build an entry while others wait for it. It saves time only: the lock dies with its holder, and a
/// process that cannot get it builds the entry too.
class BuildLock {
 public:
  explicit BuildLock(fs::path entry)
      : path_(std::move(entry.replace_extension(".lock"))),
        file_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600)) {
    const auto deadline = std::chrono::steady_clock::now() + 30s;
    while (flock(file_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
           std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(5ms);
  }
  ~BuildLock() { unlink(path_.c_str()); }

 private:
  fs::path path_;
  Descriptor file_;
};

}  // namespace

std::string folder() {
  fs::path path = environment::text("LOFT_CACHE_DIR");
  if (const fs::path caches = environment::text("XDG_CACHE_HOME"); path.empty() && caches.is_absolute())
    path = caches / "loft";
  if (const fs::path home = environment::text("HOME"); path.empty() && !home.empty()) path = home / ".cache/loft";
  return !path.empty() && prepare(path) ? path.string() : "";
}

std::string fetch(std::initializer_list<std::string_view> key, const std::function<std::string()>& build,
                  const std::function<bool(const std::string&)>& accept) {
  const std::size_t limit = environment::bytes("LOFT_CACHE_SIZE").value_or(default_limit);
  const fs::path root = folder();
  if (root.empty() || !prepare(root / "kernels")) return build();
  const fs::path entry = root / "kernels" / (digest(key) + ".kernel");
  const auto usable = [&](const std::optional<std::string>& stored) { return stored && (!accept || accept(*stored)); };

  if (auto stored = load(entry); usable(stored)) return std::move(*stored);
  const BuildLock lock(entry);
  if (auto stored = load(entry); usable(stored)) return std::move(*stored);
  std::string contents = build();
  if (!contents.empty()) store(entry, contents, limit);
  return contents;
}

}  // namespace loft::cache
