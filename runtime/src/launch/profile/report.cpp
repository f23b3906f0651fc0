#include "launch/profile/report.hpp"

#include <unistd.h>

#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <set>

#include <nlohmann/json.hpp>

#include "device/environment.hpp"
#include "launch/profile/timeline.hpp"
#include "memory/traffic.hpp"

namespace loft::launch {
namespace {

using Json = nlohmann::ordered_json;
using memory::Direction;

std::atomic<pid_t> reporter = 0;

struct Line {
  std::uint64_t launches = 0, serial_runs = 0;
  double kernel_seconds = 0;
};

/// By file and line, and then by target. A template's instantiations share an entry.
using Profile = std::map<std::pair<std::string, int>, std::map<std::string_view, Line>>;

Profile gather() {
  const std::vector<const Site*> sites = Site::all();
  Profile profile;
  for (const Site* site : sites) {
    for (std::size_t target = 0; target < target_count; ++target) {
      const std::uint64_t launches = site->tally.launches.at(target);
      if (launches == 0) continue;
      std::vector<int> numbers = site->plan.fused_lines;
      numbers.push_back(site->plan.line);
      for (const int number : numbers) {
        Line& line = profile[{site->plan.file, number}][backend_name(plan::Target(target))];
        line.launches += launches;
        line.kernel_seconds += site->tally.kernel_seconds.at(target) / double(numbers.size());
      }
    }
  }
  for (const Site* site : sites) {
    if (!site->plan.fused_lines.empty()) continue;
    auto& lines = profile[{site->plan.file, site->plan.line}];
    if (lines.empty()) lines[settings().target ? backend_name(*settings().target) : "serial"];
    auto& [backend, line] = *lines.begin();
    (backend == "serial" ? line.serial_runs : line.launches) += site->tally.empty_launches;
    line.serial_runs += site->tally.serial_runs;
  }
  return profile;
}

void print_table(const Profile& profile) {
  // One write for each line keeps the tables of several ranks legible.
  const std::string title = settings().rank.empty() ? "profile" : "profile of rank " + settings().rank;
  std::fprintf(stderr, "loft: %s\n%-8s %10s %12s %15s  %s\n", title.c_str(), "backend", "launches", "serial runs",
               "kernel seconds", "loop");
  for (const auto& [place, lines] : profile) {
    for (const auto& [backend, line] : lines) {
      std::fprintf(stderr, "%-8s %10" PRIu64 " %12" PRIu64 " %15.6f  %s:%d\n", std::string(backend).c_str(),
                   line.launches, line.serial_runs, line.kernel_seconds, place.first.c_str(), place.second);
    }
  }
  std::fprintf(stderr, "bytes to device %" PRIu64 ", bytes to host %" PRIu64 ", compilations %" PRIu64 "\n",
               memory::bytes_moved(Direction::ToDevice), memory::bytes_moved(Direction::ToHost),
               device::compilations());
}

Json profile_json(const Profile& profile) {
  Json loops = Json::array();
  for (const auto& [place, lines] : profile) {
    for (const auto& [backend, line] : lines) {
      loops.push_back({{"file", place.first},
                       {"line", place.second},
                       {"backend", backend},
                       {"launches", line.launches},
                       {"serial_runs", line.serial_runs},
                       {"kernel_seconds", line.kernel_seconds}});
    }
  }
  return {{"loops", loops},
          {"bytes_to_device", memory::bytes_moved(Direction::ToDevice)},
          {"bytes_to_host", memory::bytes_moved(Direction::ToHost)},
          {"compilations", device::compilations()}};
}

/// In Chrome's trace event format, with two tracks for each host thread.
Json trace_json(const std::vector<Episode>& episodes) {
  constexpr double microseconds = 1e6;
  const int process = getpid();
  Json events = Json::array();
  std::set<int> tracks;
  for (const Episode& episode : episodes) {
    const int track = 2 * episode.thread + (episode.is_transfer ? 2 : 1);
    if (tracks.insert(track).second) {
      const std::string name =
          (episode.is_transfer ? "transfers of thread " : "kernels of thread ") + std::to_string(episode.thread);
      events.push_back(
          {{"name", "thread_name"}, {"ph", "M"}, {"pid", process}, {"tid", track}, {"args", {{"name", name}}}});
    }
    const std::string place = episode.site == nullptr ? "host code" : episode.site->place();
    events.push_back(
        {{"name", episode.is_transfer ? episode.what + " for " + place : place},
         {"cat", episode.is_transfer ? "transfer" : "kernel"},
         {"ph", "X"},
         {"ts", episode.start * microseconds},
         {"dur", episode.seconds * microseconds},
         {"pid", process},
         {"tid", track},
         {"args", episode.is_transfer ? Json{{"bytes", episode.bytes}} : Json{{"variant", episode.what}}}});
  }
  return {{"traceEvents", std::move(events)}};
}

void write(const char* variable, const std::string& path, const Json& json, int indent) {
  std::ofstream file(path);
  file << json.dump(indent, ' ', false, Json::error_handler_t::replace) << '\n' << std::flush;
  if (!file)
    environment::warn("warning: cannot write " + path + ", which " + variable + " names: " + std::strerror(errno));
}

[[gnu::destructor]] void report() {
  if (reporter != getpid()) return;
  const Settings& wanted = settings();
  const std::vector<Episode> episodes = finish_timeline();
  if (wanted.profile_table) print_table(gather());
  if (!wanted.profile_path.empty()) write("LOFT_PROFILE", wanted.profile_path, profile_json(gather()), 2);
  if (!wanted.trace_path.empty()) write("LOFT_TRACE", wanted.trace_path, trace_json(episodes), -1);
}

}  // namespace

void report_at_exit() {
  pid_t nobody = 0;
  if (settings().is_reported()) reporter.compare_exchange_strong(nobody, getpid());
}

}  // namespace loft::launch
