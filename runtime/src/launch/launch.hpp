// A loop made ready to run: its memory, its kernels and their arguments. It can run again for as long as its
// `inputs` stay the same, and then costs little more than the driver's own call.
#pragma once

#include <optional>
#include <vector>

#include "launch/footprint/placement.hpp"
#include "launch/site.hpp"

namespace loft::launch {

/// One step of a variant.
struct Call {
  std::size_t step;
  device::Grid grid;
  std::vector<device::Argument> arguments;  // those of arrays are set as it is launched
};

/// One variant, with all its values computed.
struct Dispatch {
  const plan::Variant* variant = nullptr;
  Specialisation specialisation;
  std::vector<Call> calls;
  std::vector<std::size_t> scratch_bytes;
  bool reports = false;          // it leaves results or a status
  const Build* build = nullptr;  // null until it is compiled

  /// Sets `build`, without the fixed parameters if need be. It stays null if the loop may have no more programs.
  void compile(Library& library, bool forced = false);
  /// Whether the compiled kernels can run groups of this size.
  bool is_runnable() const;
};

/// A host scalar that the loop assigns.
struct Assignment {
  std::size_t result;
  memory::Range range;
  std::optional<std::uint64_t> before, after;  // as stored; `after` if the host computes it
};

class Launch {
 public:
  enum class Outcome : std::uint8_t { Done, Rerun };

  Launch(Site& own_site, Library& own_library, Evaluator& values, std::shared_ptr<Shape> shape);

  /// `bind`, `enqueue` and `finish`.
  Outcome run();
  /// Puts the arrays on the device. Throws `device::OutOfMemory` if they do not fit.
  void bind();
  void enqueue(Dispatch& chosen);
  /// Records the stores and fetches the results. A failed assertion is a `FailedCheck`.
  Outcome finish();

  /// Makes ready the host memory that the original loop uses.
  void yield_to_host();
  /// Whether this thread has any of the loop's arrays on the device.
  bool is_resident() const;
  /// Computes again the values that no decision depended on.
  void refresh(Evaluator& values);

  Site& site;
  Library& library;
  Placement placement;
  Refusal refusal;
  Inputs inputs;
  Dispatch dispatch;
  std::vector<Dispatch> fused;  // variants that stand for several launches, the longest first
  std::vector<Assignment> assignments;
  double trips = 0, work = 0;
  bool is_small = false;             // under `auto`, it is worth launching only while its data is on the device
  double expires = 0;                // when the loop has done this much work in all, its sizes deserve another look
  Scratchpad* scratchpad = nullptr;  // set by `bind`

 private:
  void bind_rows(int buffer);
  Outcome collect();

  std::vector<device::Pointer> arrays_, row_offsets_;   // by buffer
  bool is_placed_ = false;                              // for good, since the device works in place
  std::vector<std::vector<std::int64_t>> own_offsets_;  // of rows, for such a device
  std::vector<device::Pointer> scratch_;
  std::vector<std::uint64_t> slots_;  // the results, then the status
};

/// Its message already names the line.
struct FailedCheck : error {
  using error::error;
};

/// A kernel's argument for a plan's value.
device::Argument argument_for(Evaluator& values, plan::Id id);
/// Sets `before` and `after`.
void compute(Evaluator& values, Assignment& assignment);

}  // namespace loft::launch
