// A copy of all the host memory that a launch may change, so that it can be run again and its results compared.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "launch/launch.hpp"

namespace loft::launch {

class Snapshot {
 public:
  /// Makes the host current first. The launch must outlive the snapshot.
  explicit Snapshot(const Launch& launch);

  /// Stores only to bytes that the loop has written: the others may be read-only, or another thread's.
  void restore() const;

  struct Difference {
    std::string where;  // "a[17]"
    std::string expected, actual;
  };
  /// The first element that differs by more than the promise allows, between two snapshots of one launch.
  std::optional<Difference> compare(const Snapshot& actual) const;

 private:
  /// Bytes of one of the launch's uses, or after those, of an assignment.
  struct Part {
    std::size_t owner;
    memory::Rectangle rectangle;
  };
  template <class Visit>
  void for_each_run(Visit visit) const;

  const Launch& launch_;
  std::vector<Part> parts_;
  std::vector<std::byte> bytes_;
};

}  // namespace loft::launch
