// Plans as JSON. A record is an array of its fields, in the order that `fields` lists them, without the trailing
// ones that have their default values. The whole is `[version, plan]`.
#include <stdexcept>
#include <tuple>
#include <type_traits>

#include <nlohmann/json.hpp>

#include "plan/plan.hpp"

namespace loft::plan {
namespace {

using Json = nlohmann::json;

constexpr int format_version = 1;

template <class Record>
auto fields(Record& r) {
  using Kind = std::remove_const_t<Record>;
  if constexpr (std::is_same_v<Kind, Value>) {
    return std::tie(r.op, r.type, r.operands, r.bits, r.name);
  } else if constexpr (std::is_same_v<Kind, Buffer>) {
    return std::tie(r.name, r.address, r.size, r.parent, r.row_end, r.immutable);
  } else if constexpr (std::is_same_v<Kind, Access>) {
    return std::tie(r.buffer, r.mode, r.offset, r.size, r.element, r.counters, r.guard, r.slot, r.parent_access,
                    r.scanned, r.accumulates, r.revised);
  } else if constexpr (std::is_same_v<Kind, Separation>) {
    return std::tie(r.accesses, r.same, r.differing);
  } else if constexpr (std::is_same_v<Kind, Check>) {
    return std::tie(r.guard, r.counters);
  } else if constexpr (std::is_same_v<Kind, Result>) {
    return std::tie(r.name, r.type, r.address, r.initial, r.value, r.reassociated);
  } else if constexpr (std::is_same_v<Kind, Failure>) {
    return std::tie(r.message, r.rerun);
  } else if constexpr (std::is_same_v<Kind, Scratch>) {
    return std::tie(r.bytes, r.fill);
  } else if constexpr (std::is_same_v<Kind, Parameter>) {
    return std::tie(r.kind, r.index, r.fixed, r.bounds_loop);
  } else if constexpr (std::is_same_v<Kind, Step>) {
    return std::tie(r.kernel, r.parameters, r.groups, r.threads);
  } else if constexpr (std::is_same_v<Kind, Variant>) {
    return std::tie(r.name, r.targets, r.steps, r.constants, r.condition, r.scratch, r.uses_double, r.checking,
                    r.repeats, r.source, r.destination, r.sliced);
  } else {
    return std::tie(r.file, r.line, r.values, r.trips, r.work, r.buffers, r.accesses, r.variants, r.results,
                    r.separations, r.checks, r.failures, r.tables, r.approximate, r.unordered, r.fused_lines);
  }
}

template <class T>
constexpr bool is_leaf = std::is_scalar_v<T> || std::is_same_v<T, std::string>;
template <class T>
constexpr bool is_list = !is_leaf<T> && !std::is_aggregate_v<T>;

template <class T>
bool equals_default(const T& field, const T& blank) {
  if constexpr (is_list<T>) {
    return field.empty();
  } else {
    return field == blank;
  }
}

template <class T>
Json write(const T& item) {
  if constexpr (is_leaf<T>) {
    return item;
  } else if constexpr (is_list<T>) {
    Json list = Json::array();
    for (const auto& element : item) list.push_back(write(element));
    return list;
  } else {
    const T blank;
    Json list = Json::array();
    std::size_t needed = 0;
    const auto add = [&](const auto& field, const auto& blank_field) {
      list.push_back(write(field));
      if (!equals_default(field, blank_field)) needed = list.size();
    };
    std::apply(
        [&](const auto&... given) {
          std::apply([&](const auto&... usual) { (add(given, usual), ...); }, fields(blank));
        },
        fields(item));
    list.get_ref<Json::array_t&>().resize(needed);
    return list;
  }
}

template <class T>
void read(const Json& json, T& item) {
  if constexpr (is_leaf<T>) {
    json.get_to(item);
  } else if constexpr (is_list<T>) {
    item.resize(json.size());
    for (std::size_t k = 0; k < item.size(); ++k) read(json[k], item[k]);
  } else {
    std::size_t k = 0;
    std::apply([&](auto&... field) { ((k < json.size() ? read(json[k++], field) : void()), ...); }, fields(item));
  }
}

}  // namespace

std::string to_json(const Plan& plan) {
  return Json::array({format_version, write(plan)}).dump(-1, ' ', true, Json::error_handler_t::replace);
}

Plan from_json(std::string_view text) {
  const Json json = Json::parse(text);
  if (json.at(0) != format_version) {
    throw std::runtime_error("a loop was translated by another version of Loft than this libloft; rebuild the program");
  }
  Plan plan;
  read(json.at(1), plan);
  return plan;
}

}  // namespace loft::plan
