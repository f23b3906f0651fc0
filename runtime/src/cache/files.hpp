// Files and folders that only this user can change.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace loft::cache {

/// An open file descriptor, or a negative one.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  ~Descriptor();

  int number() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  /// It belongs to this user or to root, and no one else may write to it.
  bool is_private() const;

 private:
  int number_;
};

/// The contents of a regular file.
std::optional<std::string> read_all(const Descriptor& file);
std::optional<std::string> read_file(const std::string& path);

/// Makes a new file that only this user can read. If it fails, it leaves none, and `errno` says why.
bool write_new_file(const std::string& path, std::string_view contents);

/// A new private folder inside `parent`, removed with its contents unless LOFT_KEEP_TEMPORARIES is set.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::string& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  /// Empty if the folder could not be made.
  const std::string& path() const { return path_; }

 private:
  bool keep_;
  std::string path_;
};

}  // namespace loft::cache
