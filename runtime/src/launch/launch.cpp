#include "launch/launch.hpp"

#include <cstring>

#include "launch/profile/timeline.hpp"
#include "memory/residency.hpp"

namespace loft::launch {
namespace {

using Kind = plan::Parameter::Kind;
using memory::Intent;
using memory::Range;

}  // namespace

device::Argument argument_for(Evaluator& values, plan::Id id) {
  const plan::Scalar type = values.plan.values[id].type;
  return device::Argument::value(plan::to_storage(type, values.bits(id)), plan::size_of(type));
}

void compute(Evaluator& values, Assignment& assignment) {
  const plan::Result& result = values.plan.results[assignment.result];
  if (result.initial != plan::none) assignment.before = plan::to_storage(result.type, values.bits(result.initial));
  if (result.value != plan::none) assignment.after = plan::to_storage(result.type, values.bits(result.value));
}

void Dispatch::compile(Library& library, bool forced) {
  build = library.get(specialisation, forced && specialisation.fixed.empty());
  if (specialisation.fixed.empty() || (build != nullptr && is_runnable())) return;
  specialisation.fixed.clear();
  compile(library, forced);
}

bool Dispatch::is_runnable() const {
  return build->program != nullptr && std::ranges::all_of(calls, [&](const Call& call) {
           const auto& [x, y, z] = call.grid.threads;
           return std::int64_t(x) * y * z <= build->kernels[call.step]->max_threads;
         });
}

Launch::Launch(Site& own_site, Library& own_library, Evaluator& values, std::shared_ptr<Shape> shape)
    : site(own_site), library(own_library), placement(values, std::move(shape)), refusal(placement.refusal()) {}

Launch::Outcome Launch::run() {
  bind();
  enqueue(dispatch);
  return finish();
}

void Launch::bind() {
  memory::Workspace& space = memory::workspace(library.device);
  if (scratchpad == nullptr || &scratchpad->space != &space) scratchpad = &site.scratchpad(space);
  if (is_placed_) return;
  space.bind(placement.uses);
  const std::vector<plan::Buffer>& buffers = site.plan.buffers;
  arrays_.resize(buffers.size());
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    arrays_[index] = placement.uses[index].device;
    if (buffers[index].parent >= 0) {
      bind_rows(int(index));
    } else if (buffers[index].immutable) {
      const std::vector<std::uint8_t>& table = site.plan.tables[site.plan.values[buffers[index].address].bits];
      arrays_[index] = space.table(Range::of(table.data(), std::ssize(table)));
    }
  }
  is_placed_ = library.device.properties().in_place;
}

// The offsets are laid out like the parent, over all of it that the loop can read.
void Launch::bind_rows(int buffer) {
  const int parent = site.plan.buffers[buffer].parent;
  const std::span<const memory::Use> row_uses = std::span(placement.uses).subspan(arrays_.size());
  const Range top = placement.uses[parent].footprint->hull();
  Interval extent{top.begin, top.end - 1};
  for (std::size_t k = 0; k < row_uses.size(); ++k) {
    const memory::Use& use = row_uses[k];
    const Range hull = use.footprint->hull();
    if (hull.empty()) continue;
    arrays_[buffer] = {use.device.block, 0};
    if (placement.rows[k].buffer == parent) extent = extent | (Interval{hull.begin, hull.end - 1} + use.device.offset);
  }
  constexpr std::int64_t word = sizeof(std::int64_t);
  const auto first = std::int64_t(floor_divide(extent.low, word));
  std::vector<std::int64_t> offsets(extent.empty() ? 0 : std::size_t(floor_divide(extent.high, word) - first + 1));
  for (std::size_t k = 0; k < row_uses.size(); ++k) {
    const Row& row = placement.rows[k];
    if (row.buffer != buffer) continue;
    const std::int64_t place = row.slot + (row.parent < 0 ? 0 : row_uses[row.parent].device.offset);
    if (extent.covers(Interval::point(place))) offsets[(place - first * word) / word] = row_uses[k].device.offset;
  }
  row_offsets_.resize(arrays_.size());
  const device::Pointer table =
      library.device.properties().in_place
          ? device::Pointer{nullptr, memory::address_of(own_offsets_.emplace_back(std::move(offsets)).data())}
          : scratchpad->row_offsets(buffer, std::move(offsets));
  row_offsets_[buffer] = table + -first * word;
}

void Launch::enqueue(Dispatch& chosen) {
  const plan::Variant& variant = *chosen.variant;
  const std::size_t results = site.plan.results.size();
  const device::Pointer slots = chosen.reports ? scratchpad->slots(results + 1) : device::Pointer{};
  scratch_.clear();
  for (std::size_t k = 0; k < variant.scratch.size(); ++k) {
    scratch_.push_back(
        scratchpad->scratch(chosen.specialisation.variant, k, chosen.scratch_bytes[k], variant.scratch[k].fill));
  }
  const auto array = [&](const plan::Parameter& parameter) {
    switch (parameter.kind) {
      case Kind::Buffer: return arrays_[parameter.index];
      case Kind::RowOffsets: return row_offsets_[parameter.index];
      case Kind::Scratch: return scratch_[parameter.index];
      case Kind::Results: return slots;
      default: return slots + std::int64_t(8 * results);
    }
  };
  device::Queue& queue = scratchpad->space.queue();
  KernelTimer timer(site, library.device, queue);
  for (Call& call : chosen.calls) {
    const std::vector<plan::Parameter>& parameters = variant.steps[call.step].parameters;
    for (std::size_t k = 0; k < parameters.size(); ++k) {
      if (parameters[k].kind != Kind::Value) call.arguments[k] = device::Argument::array(array(parameters[k]));
    }
    queue.launch(*chosen.build->kernels[call.step], call.grid, call.arguments);
  }
  timer.stop(variant);
  scratchpad->shed();
}

Launch::Outcome Launch::collect() {
  const plan::Plan& plan = site.plan;
  slots_.assign(plan.results.size() + 1, 0);
  if (dispatch.reports) scratchpad->space.read(slots_.data(), scratchpad->slots(slots_.size()), 8 * slots_.size());
  if (const auto status = std::uint32_t(slots_.back())) {
    scratchpad->clear_slots();
    const plan::Failure& failure = plan.failures.at(status - 1);
    if (failure.rerun) return Outcome::Rerun;
    memory::synchronise();
    throw FailedCheck(failure.message);
  }
  for (const Assignment& assignment : assignments) {
    const Range range = assignment.range;
    const std::uint64_t stored = assignment.after.value_or(slots_[assignment.result]);
    // Under a guard that never held, the address may be null or read-only.
    if (assignment.before && std::memcmp(&stored, &*assignment.before, range.size()) == 0) continue;
    if (memory::holding) memory::acquire(range, Intent::Overwrite);
    std::memcpy(reinterpret_cast<void*>(range.begin), &stored, range.size());
  }
  return Outcome::Done;
}

Launch::Outcome Launch::finish() {
  scratchpad->space.wrote(placement.uses);
  const Outcome outcome = dispatch.reports || !assignments.empty() ? collect() : Outcome::Done;
  scratchpad->space.end_launch();
  return outcome;
}

void Launch::yield_to_host() {
  if (!memory::holding) return;
  if (!placement.is_complete() || dispatch.variant == nullptr) return memory::synchronise();
  for (std::size_t index = 0; index < placement.uses.size(); ++index) {
    const memory::Use& use = placement.uses[index];
    if (!memory::on_device(placement.hull_of(index))) continue;
    memory::acquire(use.footprint->needed().shifted(use.address), Intent::Read);
    memory::acquire((use.footprint->written() | use.footprint->maybe_written()).shifted(use.address), Intent::Write);
  }
  for (const Assignment& assignment : assignments) memory::acquire(assignment.range, Intent::Write);
}

bool Launch::is_resident() const {
  for (std::size_t use = 0; memory::holding && use < placement.uses.size(); ++use) {
    if (memory::on_device(placement.hull_of(use))) return true;
  }
  return false;
}

void Launch::refresh(Evaluator& values) {
  const auto refresh_calls = [&](Dispatch& each) {
    for (Call& call : each.calls) {
      const std::vector<plan::Parameter>& parameters = each.variant->steps[call.step].parameters;
      for (std::size_t k = 0; k < parameters.size(); ++k) {
        const plan::Id id = parameters[k].index;
        if (parameters[k].kind == Kind::Value && site.roles[id].has_passive)
          call.arguments[k] = argument_for(values, id);
      }
    }
  };
  refresh_calls(dispatch);
  for (Dispatch& each : fused) refresh_calls(each);
  for (Assignment& assignment : assignments) compute(values, assignment);
}

}  // namespace loft::launch
