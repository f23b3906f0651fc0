#include "launch/library.hpp"

#include <algorithm>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "launch/settings.hpp"

namespace loft::launch {
namespace {

std::string spelling(plan::Scalar type, std::uint64_t bits) {
  const auto value = std::int64_t(bits);
  return plan::is_signed(type) && value < 0 ? std::string("(").append(std::to_string(value)).append(")")
                                            : std::to_string(bits);
}

std::vector<device::Macro> macros_of(const plan::Plan& plan, const Specialisation& wanted) {
  std::map<std::string, std::string> macros;
  for (const auto& [id, bits] : wanted.constants) macros[plan.values[id].name] = spelling(plan.values[id].type, bits);
  for (const plan::Step& step : plan.variants[wanted.variant].steps) {
    for (const plan::Parameter& parameter : step.parameters) {
      const auto setting = std::ranges::find(wanted.fixed, parameter.index, &Specialisation::Setting::first);
      if (parameter.fixed.empty() || setting == wanted.fixed.end()) continue;
      macros[parameter.fixed] = spelling(plan.values[parameter.index].type, setting->second);
    }
  }
  std::vector<device::Macro> list;
  list.reserve(macros.size());
  for (const auto& [name, value] : macros) list.push_back({name, value});
  return list;
}

std::string digest_of(const std::vector<const glue::Source*>& sources) {
  XXH64_hash_t hash = 0;
  for (const glue::Source* source : sources) {
    const std::string_view text = source == nullptr ? "" : source->text;
    hash = XXH64(text.data(), text.size(), hash);
  }
  return std::to_string(hash);
}

}  // namespace

Library::Library(const plan::Plan& plan, const glue::Loop& loop, device::Device& own_device)
    : device(own_device), plan_(plan), sources_(plan.variants.size()) {
  const device::Properties& properties = device.properties();
  const auto has_image = [&](const glue::Source& source) {
    return source.target == int(properties.target) && source.image != nullptr;
  };
  prebuilt_ =
      std::ranges::any_of(std::span(loop.sources, loop.source_count), has_image) && !device.missing_compiler().empty();
  bool lacks_double = false;
  for (const glue::Source& source : std::span(loop.sources, loop.source_count)) {
    if (source.target != int(properties.target) || (prebuilt_ && source.image == nullptr)) continue;
    const bool usable = properties.has_double || !plan.variants[source.variant].uses_double;
    if (usable) sources_[source.variant] = &source;
    lacks_double |= !usable;
  }
  obstacle_ = find_obstacle(lacks_double);
  digest_ = digest_of(sources_);
}

std::string Library::find_obstacle(bool lacks_double) const {
  if (std::ranges::any_of(sources_, [](const glue::Source* source) { return source != nullptr; })) {
    return prebuilt_ ? "" : device.missing_compiler();
  }
  if (lacks_double) {
    return "the loop computes in double, and " + device.properties().name +
           " has no double precision (fp64); use float, or another device or backend";
  }
  const std::string target(backend_name(device.properties().target));
  return "the loop has no " + target + " kernels; translate it with " + target + " among --targets";
}

Build Library::build(const Specialisation& wanted) const {
  Build result;
  try {
    const glue::Source& source = *sources_[wanted.variant];
    result.program = prebuilt_ ? device.load(std::as_bytes(std::span(source.image, source.image_size)))
                               : device.compile(source.text, macros_of(plan_, wanted));
    for (const plan::Step& step : plan_.variants[wanted.variant].steps) {
      result.kernels.push_back(&result.program->kernel(step.kernel));
    }
  } catch (const error& failure) {
    return {.failure = failure.what()};
  }
  return result;
}

const Build* Library::get(const Specialisation& wanted, bool forced) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = builds_.find(wanted); known != builds_.end()) return &known->second;
  const bool specialised = !wanted.constants.empty() || !wanted.fixed.empty();
  if (specialised && prebuilt_) return nullptr;
  if (specialised && !forced) {
    int& left = wanted.fixed.empty() ? specialised_left_ : fixed_left_;
    if (left == 0) return nullptr;
    --left;
  }
  return &builds_.emplace(wanted, build(wanted)).first->second;
}

}  // namespace loft::launch
