#include "emit/fortran/locals.hpp"

#include <algorithm>
#include <set>

#include "emit/fortran/forms.hpp"
#include "emit/text.hpp"

namespace loft::emit::fortran {

const std::string& Locals::take(const void* entity, const std::string& hint, std::string type, std::string dimensions) {
  std::string key = type + hint + dimensions;
  std::vector<std::size_t>& unused = free_[key];
  if (unused.empty()) {
    unused.push_back(slots_.size());
    slots_.push_back({std::move(key), std::move(type), unit_.names.fresh(hint), std::move(dimensions)});
  }
  const std::size_t slot = unused.back();
  unused.pop_back();
  live_.push_back(slot);
  history_.push_back(slot);
  unit_.names.alias(entity, slots_[slot].name);
  return unit_.names.of(entity, hint);
}

const std::string& Locals::declare(const ir::Var& var) {
  const int lanes = var->type.lanes;
  return take(var.get(), usage_.hint_for(*var), type_of(var->type),
              lanes > 1 ? "(" + unit_.dimension(lanes) + ")" : "");
}

void Locals::declare(const ir::ArrayRef& array) {
  std::vector<std::string> dimensions;
  std::int64_t bytes = size_of(array->element);
  for (const std::int64_t extent : extents_of(*array)) {
    dimensions.push_back(unit_.dimension(extent));
    bytes *= extent;
  }
  needs_stack_ |= bytes >= 32768;
  take(array.get(), array->name, type_of(array->element), "(" + join(dimensions) + ")");
}

void Locals::release(Mark mark) {
  for (; live_.size() > mark.live; live_.pop_back()) free_[slots_[live_.back()].key].push_back(live_.back());
}

std::vector<std::string> Locals::declared_since(Mark mark) const {
  const std::set<std::size_t> slots(history_.begin() + std::ptrdiff_t(mark.history), history_.end());
  std::vector<std::string> names;
  names.reserve(slots.size());
  for (const std::size_t slot : slots) names.push_back(slots_[slot].name);
  return names;
}

void Locals::print(Lines& out) const {
  std::vector<std::pair<std::string, std::string>> declarations;
  declarations.reserve(slots_.size());
  for (const Slot& slot : slots_) declarations.emplace_back(slot.type, slot.name + slot.dimensions);
  print_declarations(out, declarations);
}

void print_declarations(Lines& out, const std::vector<std::pair<std::string, std::string>>& declarations) {
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  for (const auto& [type, entity] : declarations) {
    auto group = std::ranges::find_if(groups, [&, &wanted = type](const auto& one) { return one.first == wanted; });
    if (group == groups.end()) group = groups.insert(group, {type, {}});
    group->second.push_back(entity);
  }
  for (const auto& [type, entities] : groups) {
    std::string line;
    for (const std::string& entity : entities) {
      if (!line.empty() && !out.fits(line + ", " + entity)) out.statement(std::exchange(line, ""));
      line += (line.empty() ? type + " :: " : ", ") + entity;
    }
    out.statement(line);
  }
}

}  // namespace loft::emit::fortran
