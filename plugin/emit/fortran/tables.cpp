#include "emit/fortran/tables.hpp"

#include "emit/fortran/expressions.hpp"
#include "emit/fortran/forms.hpp"
#include "emit/text.hpp"

namespace loft::emit::fortran {
namespace {

struct Part {
  std::string values;
  std::size_t count = 0;
};

std::vector<Part> parts_of(const ir::Array& table, std::size_t room) {
  constexpr std::size_t lines_a_part = 80;  // a line may end up a third full
  std::vector<Part> parts(1);
  for (const std::uint64_t bits : table.values) {
    if (parts.back().values.size() > lines_a_part * room) parts.emplace_back();
    Part& part = parts.back();
    part.values += (part.count++ == 0 ? "" : ", ") + literal_text(table.element, bits, false);
  }
  return parts;
}

}  // namespace

void print_table(Unit& unit, Lines& out, const ir::Array& table) {
  const std::string type = type_of(table.element), name = unit.names.bind(&table, table.name);
  const auto define = [&](const std::string& entity, const std::string& dimensions, const std::string& value) {
    out.statement(type + ", parameter :: " + entity + "(" + dimensions + ") = " + value);
  };
  const auto constructor = [&](const std::string& values) { return "[" + type + " :: " + values + "]"; };

  const std::vector<Part> parts = parts_of(table, out.room());
  std::vector<std::string> items;
  for (const Part& part : parts) {
    items.push_back(parts.size() == 1 ? part.values : unit.names.fresh(name + "_part"));
    if (parts.size() > 1) define(items.back(), std::to_string(part.count), constructor(part.values));
  }
  std::vector<std::string> extents, dimensions;
  for (const std::int64_t extent : extents_of(table)) {
    extents.push_back(std::to_string(extent));
    dimensions.push_back(unit.dimension(extent));
  }
  const std::string flat = constructor(join(items));
  define(name, join(dimensions), extents.size() == 1 ? flat : "reshape(" + flat + ", [" + join(extents) + "])");
}

}  // namespace loft::emit::fortran
