#include "schedule/fuse_rows.hpp"

#include <algorithm>
#include <utility>

#include "schedule/host.hpp"
#include "schedule/support.hpp"

namespace loft::schedule {
using namespace ir;
namespace {

/// Takes the loops along the row out of a block. All that stands around them is then repeated for each element.
class Fuser {
 public:
  bool dissolve(Block& block) {
    Block result;
    for (Stmt& stmt : block) {
      auto* loop = stmt.as<For>();
      if (loop && has_long_loop(stmt) && !has_long_loop(loop->body)) {
        if (!join(*loop)) return false;
        append(result, clone(loop->body, {{loop->counter, ref(row->counter)}}));
        continue;
      }
      if (loop && has_long_loop(stmt) ? !dissolve(loop->body) : !can_repeat(stmt)) return false;
      result.push_back(std::move(stmt));
    }
    block = std::move(result);
    return true;
  }

  std::optional<For> row;  // the first of them
  int count = 0;

 private:
  bool join(const For& loop) {
    if (count++ == 0) row = loop;
    return is_host(loop.begin) && is_host(loop.end) && same(loop.begin, row->begin) && same(loop.end, row->end) &&
           !breaks(loop.body) && assigned_outside(loop.body).empty();
  }

  static bool can_repeat(const Stmt& stmt) { return stmt.as<Declare>() != nullptr; }
};

/// Whether each array that is written has one subscript, which moves along the row and with no loop inside it.
bool keeps_to_element(const Domain& domain) {
  const Survey survey(domain);
  return std::ranges::all_of(survey.accesses, [&](const analysis::Access& access) {
    if (!access.writes()) return true;
    const auto agrees = [&](const analysis::Access& other) {
      return other.array->buffer != access.array->buffer ||
             (other.array == access.array && other.lanes == 1 &&
              survey.facts.polynomial(other.index) == survey.facts.polynomial(access.index));
    };
    const auto moves = [&](const For* loop) { return survey.facts.varies(access.index, loop->counter); };
    return access.mode == plan::Mode::Write &&
           std::none_of(access.loops.begin() + domain.axes.size(), access.loops.end(), moves) &&
           survey.facts.literal_stride(access.index, domain.axes.back().counter).value_or(0) != 0 &&
           std::ranges::all_of(survey.accesses, agrees);
  });
}

}  // namespace

std::optional<Domain> fuse_rows(const Domain& domain) {
  Domain fused = domain;
  Fuser fuser;
  if (!domain.patterns.empty() || !fuser.dissolve(fused.body) || fuser.count < 2) return std::nullopt;
  const For& row = *fuser.row;
  fused.axes.push_back(make_axis(row.counter, row.begin, row.end, row.hints));
  if (!keeps_to_element(fused)) return std::nullopt;
  fused.condition = both(fused.condition, both(less(wide(0), fused.axes.back().trips), disjoint()));
  fused.sliced = false;
  return fused;
}

}  // namespace loft::schedule
