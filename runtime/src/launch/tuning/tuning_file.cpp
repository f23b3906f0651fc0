#include "launch/tuning/tuning_file.hpp"

#include <sys/file.h>

#include <cmath>
#include <fstream>
#include <tuple>

#include <nlohmann/json.hpp>

#include "cache/cache.hpp"
#include "device/environment.hpp"

namespace loft::launch {
namespace {

using Json = nlohmann::json;

constexpr int format_version = 1;

/// The kernels' digest, the device's name and the size class.
using Key = std::tuple<std::string, std::string, int>;

Key key_of(const Library& library, double work) {
  const int size_class = int(std::log2(std::clamp(work, 1.0, 0x1p100))) / 2;
  return {library.digest(), library.device.properties().name, size_class};
}

Key key_of(const Json& entry) { return {entry.at("kernels"), entry.at("device"), entry.at("size_class")}; }

Choice choice_of(const Json& entry) { return {entry.at("variant"), entry.at("settings")}; }

/// The entries of a file, none if it is missing, and nothing if it cannot be used.
std::optional<Json> read_entries(const std::string& path) {
  std::ifstream stream(path);
  if (!stream) return Json::array();
  try {
    const Json file = Json::parse(stream);
    if (file.at("version") != format_version) {
      throw error("it has version " + file.at("version").dump() + ", not " + std::to_string(format_version));
    }
    for (const Json& entry : file.at("entries").get_ref<const Json::array_t&>())
      std::ignore = std::pair(key_of(entry), choice_of(entry));
    return file.at("entries");
  } catch (const std::exception& failure) {
    environment::warn("warning: ignoring the tuning file " + path + ": " + failure.what() +
                      "; delete it, and tune again with LOFT_TUNE=1");
    return std::nullopt;
  }
}

class Store {
 public:
  Store() : folder_(cache::folder()) {
    const std::optional<Json> entries = folder_.empty() ? Json::array() : read_entries(path());
    damaged_ = !entries;
    for (const Json& entry : entries.value_or(Json::array())) choices_.emplace(key_of(entry), choice_of(entry));
    is_empty_ = choices_.empty();
  }

  const Choice* find(const Library& library, double work) {
    if (is_empty_) return nullptr;
    const std::scoped_lock lock(mutex_);
    const auto found = choices_.find(key_of(library, work));
    return found == choices_.end() ? nullptr : &found->second;
  }

  void add(const Json& entry) {
    const std::scoped_lock lock(mutex_);
    choices_.emplace(key_of(entry), choice_of(entry));
    is_empty_ = false;
    if (folder_.empty() || damaged_ || !merge_into_file(entry)) {
      environment::warn("warning: the result of tuning cannot be saved; check the folder that LOFT_CACHE_DIR names");
    }
  }

  void log(const std::string& line) const {
    if (!folder_.empty()) std::ofstream(folder_ + "/tuning.log", std::ios::app) << line + "\n";
  }

 private:
  std::string path() const { return folder_ + "/tuning.json"; }

  // Other processes may be tuning other loops.
  bool merge_into_file(const Json& entry) const {
    const std::unique_ptr<FILE, int (*)(FILE*)> lock(std::fopen((folder_ + "/tuning.lock").c_str(), "ae"), std::fclose);
    if (lock == nullptr || flock(fileno(lock.get()), LOCK_EX) != 0) return false;
    std::optional<Json> entries = read_entries(path());
    if (!entries) return false;
    std::erase_if(entries->get_ref<Json::array_t&>(), [&](const Json& old) { return key_of(old) == key_of(entry); });
    entries->push_back(entry);
    const Json file{{"version", format_version}, {"entries", *entries}};
    return cache::write_atomically(path(), file.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
  }

  const std::string folder_;
  bool damaged_ = false;
  std::atomic<bool> is_empty_;
  std::mutex mutex_;
  std::map<Key, Choice> choices_;  // entries are never replaced, since launches point to them
};

Store& store() {
  static auto* const instance = new Store;
  return *instance;
}

}  // namespace

const Choice* stored_choice(const Library& library, double work) { return store().find(library, work); }

void store_choice(const Site& site, const Library& library, double work, const Choice& choice) {
  const auto [kernels, device, size_class] = key_of(library, work);
  store().add({{"loop", site.place()},
               {"kernels", kernels},
               {"device", device},
               {"size_class", size_class},
               {"variant", choice.variant},
               {"settings", choice.settings}});
}

void log_trial(const std::string& line) { store().log(line); }

}  // namespace loft::launch
