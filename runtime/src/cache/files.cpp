#include "cache/files.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <random>

#include "cache/cache.hpp"
#include "device/environment.hpp"

namespace loft::cache {

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

bool Descriptor::is_private() const {
  struct stat status = {};
  return fstat(number_, &status) == 0 && (status.st_uid == geteuid() || status.st_uid == 0) &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::optional<std::string> read_all(const Descriptor& file) {
  struct stat status = {};
  if (fstat(file.number(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  std::string contents(status.st_size, '\0');
  for (std::size_t done = 0; done < contents.size();) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(file.number(), contents.data() + done, contents.size() - done));
    if (count <= 0) return std::nullopt;
    done += count;
  }
  return contents;
}

std::optional<std::string> read_file(const std::string& path) {
  return read_all(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)));
}

bool write_new_file(const std::string& path, std::string_view contents) {
  // Writing past this limit would kill the process.
  if (rlimit limit = {}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && contents.size() > limit.rlim_cur) {
    errno = EFBIG;
    return false;
  }
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) return false;
  while (!contents.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(file.number(), contents.data(), contents.size()));
    if (count <= 0) {
      unlink(path.c_str());
      return false;
    }
    contents.remove_prefix(count);
  }
  return true;
}

bool write_atomically(const std::string& path, std::string_view contents) {
  const std::string partial = path + "." + std::to_string(std::random_device()()) + ".partial";
  if (!write_new_file(partial, contents)) return false;
  if (rename(partial.c_str(), path.c_str()) == 0) return true;
  unlink(partial.c_str());
  return false;
}

TemporaryFolder::TemporaryFolder(const std::string& parent)
    : keep_(environment::flag("LOFT_KEEP_TEMPORARIES")), path_(std::filesystem::absolute(parent) / "loft-XXXXXX") {
  if (!mkdtemp(path_.data())) path_.clear();
}

TemporaryFolder::~TemporaryFolder() {
  if (path_.empty()) return;
  if (keep_) {
    environment::warn("kept " + path_);
  } else {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
}

}  // namespace loft::cache
