#include "launch/preparer.hpp"

#include <bit>

namespace loft::launch {
namespace {

using plan::Id;
using plan::Op;
using Purpose = Request::Purpose;

/// Chooses and fills in the variant of one launch.
class Chooser final : Oracle {
 public:
  Chooser(Preparer& preparer, Launch& launch, const Request& request)
      : values_(preparer.values),
        stability_(preparer.stability),
        launch_(launch),
        request_(request),
        plan_(values_.plan),
        device_(launch.library.device.properties()) {
    values_.oracle = this;
  }
  Chooser(const Chooser&) = delete;
  ~Chooser() { values_.oracle = nullptr; }

  void choose() {
    const Choice* choice = request_.choice;
    if (choice == nullptr && request_.purpose != Purpose::Check) choice = stored_choice(launch_.library, launch_.work);
    if (choice != nullptr && !choice->variant.empty()) {
      set_mode(choice, false);
      if (try_variants() || request_.purpose == Purpose::Trial) return finish();
    }
    for (const bool generic : {false, true}) {
      if (choice != nullptr || generic) set_mode(nullptr, generic);
      if (try_variants()) break;
    }
    finish();
  }

 private:
  std::uint64_t answer(const plan::Value& question) override {
    Shape& shape = *launch_.placement.shape;
    const auto first = [&] { return values_.bits(question.operands.front()); };
    switch (question.op) {
      case Op::Constant: return generic_ ? question.bits : first();
      case Op::Tunable: return tuned(question).value_or(first());
      case Op::Units: return device_.units;
      case Op::IsGpu: return device_.is_gpu;
      case Op::MaxThreads: return device_.max_threads;
      case Op::SharedBytes: return device_.shared_bytes;
      case Op::HasMatrixUnits: return device_.has_matrix_units;
      case Op::First: return hull(int(question.bits)).begin;
      case Op::End: return hull(int(question.bits)).end;
      case Op::Disjoint: return launch_.placement.is_disjoint();
      case Op::Narrow: return launch_.trips < 0x1p31 && shape.is_narrow(values_);
      case Op::Separate: return shape.is_separate(values_, int(question.bits), launch_.placement.aliases());
      case Op::NeverFails: return shape.never_fails(values_);
      case Op::Slice:
        if (request_.slice == Interval{}) return first();
        return std::uint64_t(question.bits == 0 ? request_.slice.low : request_.slice.high + 1);
      default: throw error("the plan asks the host for '" + std::string(plan::name_of(question.op)) + "'");
    }
  }

  std::optional<std::uint64_t> tuned(const plan::Value& tunable) {
    if (choice_ == nullptr) return std::nullopt;
    const auto setting = choice_->settings.find(tunable.name);
    if (setting == choice_->settings.end()) return std::nullopt;
    const auto is_it = [&](Id candidate) { return values_.integer(candidate) == setting->second; };
    return std::ranges::any_of(tunable.operands, is_it) ? std::optional<std::uint64_t>(setting->second) : std::nullopt;
  }

  /// Rows get their places only when they are bound, so they may lie anywhere.
  memory::Range hull(int buffer) const {
    if (plan_.buffers[buffer].parent >= 0) return {0, Address(address_space.high)};
    return (*launch_.placement.shape)[buffer].footprint.hull();
  }

  void set_mode(const Choice* choice, bool generic) {
    choice_ = choice;
    generic_ = generic;
    values_.forget();
  }

  bool is_eligible(int index, bool fused) {
    const plan::Variant& variant = plan_.variants[index];
    return launch_.library.offers(index) && (variant.repeats > 1) == fused &&
           variant.checking == (request_.purpose == Purpose::Check) &&
           (variant.sliced || request_.slice == Interval{}) &&
           (choice_ == nullptr || choice_->variant == variant.name) && values_.holds(variant.condition);
  }

  /// False if none will do, or if the loop may have no more programs.
  bool try_variants() {
    for (int index = 0; index < int(plan_.variants.size()); ++index) {
      if (!is_eligible(index, false)) continue;
      std::optional<Dispatch> dispatch = evaluate(index);
      if (!dispatch) continue;
      if (!launch_.refusal) launch_.refusal = check_scalars();
      if (!launch_.refusal && (request_.purpose != Purpose::RunIfResident || launch_.is_resident())) {
        if (!compile(*dispatch)) return false;
        if (!dispatch->is_runnable()) continue;
      }
      launch_.dispatch = std::move(*dispatch);
      return true;
    }
    return false;
  }

  bool compile(Dispatch& dispatch) {
    dispatch.compile(launch_.library, choice_ != nullptr);
    if (dispatch.build != nullptr && failure_.empty()) failure_ = dispatch.build->failure;
    return dispatch.build != nullptr;
  }

  void finish() {
    if (launch_.dispatch.variant == nullptr) {
      if (!failure_.empty() && request_.purpose != Purpose::Trial) throw Unfit(failure_);
      if (!launch_.refusal) launch_.refusal.reason = "none of its kernels suits these values";
      return;
    }
    if (!failure_.empty()) launch_.site.warn("a slower kernel runs, because " + failure_);
    if (request_.purpose == Purpose::Trial || !launch_.assignments.empty() || launch_.dispatch.reports) return;
    if (choice_ != nullptr) set_mode(nullptr, false);
    for (int index = 0; index < int(plan_.variants.size()); ++index) {
      std::optional<Dispatch> fused = is_eligible(index, true) ? evaluate(index) : std::nullopt;
      if (fused && !fused->reports) launch_.fused.push_back(std::move(*fused));
    }
    std::ranges::sort(launch_.fused, std::greater(), [](const Dispatch& each) { return each.variant->repeats; });
  }

  std::optional<Dispatch> evaluate(int index) {
    const plan::Variant& variant = plan_.variants[index];
    Dispatch dispatch{.variant = &variant, .specialisation = {.variant = index}};
    for (const Id id : variant.constants) {
      if (values_.bits(id) != plan_.values[id].bits)
        dispatch.specialisation.constants.emplace_back(id, values_.bits(id));
    }
    for (const plan::Scratch& scratch : variant.scratch) {
      dispatch.scratch_bytes.push_back(std::max<std::int64_t>(values_.integer(scratch.bytes), 0));
    }
    for (std::size_t number = 0; number < variant.steps.size(); ++number) {
      const plan::Step& step = variant.steps[number];
      Call call{.step = number};
      if (!evaluate(step.groups, call.grid.groups) || !evaluate(step.threads, call.grid.threads)) return std::nullopt;
      call.arguments.reserve(step.parameters.size());
      for (const plan::Parameter& parameter : step.parameters) add_argument(dispatch, call, parameter);
      dispatch.calls.push_back(std::move(call));
    }
    return dispatch;
  }

  bool evaluate(const std::vector<Id>& axes, std::array<std::uint32_t, 3>& counts) {
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const std::int64_t count = std::max<std::int64_t>(values_.integer(axes[axis]), 0);
      if (count > std::numeric_limits<std::int32_t>::max()) return false;
      counts.at(axis) = std::uint32_t(count);
    }
    return true;
  }

  void add_argument(Dispatch& dispatch, Call& call, const plan::Parameter& parameter) {
    using Kind = plan::Parameter::Kind;
    const Id id = parameter.index;
    call.arguments.push_back(parameter.kind == Kind::Value ? argument_for(values_, id) : device::Argument{});
    dispatch.reports |= parameter.kind == Kind::Results || parameter.kind == Kind::Status;
    if (parameter.fixed.empty() || generic_ || request_.slice != Interval{}) return;
    const double due = stability_.observe(parameter, values_.bits(id), launch_.work, device_);
    if (due <= stability_.total_work) {
      dispatch.specialisation.fixed.emplace_back(id, values_.bits(id));
    } else {
      launch_.expires = std::min(launch_.expires, due);
    }
  }

  Refusal check_scalars() const {
    std::vector<ScalarUse> scalars;
    scalars.reserve(launch_.assignments.size() + values_.inputs.reads().size());
    for (const Assignment& assignment : launch_.assignments) {
      if (assignment.range.begin >= lowest_address)
        scalars.push_back({assignment.range, &plan_.results[assignment.result]});
    }
    for (const Input& input : values_.inputs.reads()) {
      if (std::ranges::count(plan_.results, input.id, &plan::Result::initial) != 0 && input.id != plan::none) continue;
      scalars.push_back({{input.address, input.address + input.size}});
    }
    return launch_.placement.check_scalars(scalars);
  }

  /// Below it lie only the members of null pointers.
  static constexpr Address lowest_address = 4096;

  Evaluator& values_;
  Stability& stability_;
  Launch& launch_;
  const Request& request_;
  const plan::Plan& plan_;
  const device::Properties& device_;
  const Choice* choice_ = nullptr;
  bool generic_ = false;  // every constant has its default
  std::string failure_;   // of the first build that failed
};

}  // namespace

double Preparer::work() {
  return site.plan.work == plan::none ? Stability::never : std::bit_cast<double>(values.bits(site.plan.work));
}

std::shared_ptr<Shape> Preparer::find_shape(Interval slice) {
  if (slice != Interval{}) return std::make_shared<Shape>(values, slice);
  auto found = std::ranges::find_if(shapes_, [&](const auto& shape) { return shape->fits(values); });
  if (found == shapes_.end()) {
    constexpr std::size_t capacity = 16;
    if (shapes_.size() == capacity) shapes_.pop_back();
    found = shapes_.insert(shapes_.end(), std::make_shared<Shape>(values));
    if (found != shapes_.begin()) (*found)->inherit_footprints(*shapes_.front());
  }
  std::rotate(shapes_.begin(), found, found + 1);
  return shapes_.front();
}

std::shared_ptr<Launch> Preparer::prepare(Library& library, const Request& request) {
  auto launch = std::make_shared<Launch>(site, library, values, find_shape(request.slice));
  launch->trips = double(values.number(site.plan.trips));
  launch->work = work();
  launch->is_small = request.purpose == Purpose::RunIfResident;
  launch->expires = Stability::never;
  for (std::size_t index = 0; index < site.plan.results.size(); ++index) {
    const plan::Result& result = site.plan.results[index];
    const Address address = values.integer(result.address);
    launch->assignments.push_back({index, {address, address + plan::size_of(result.type)}});
    compute(values, launch->assignments.back());
  }
  Chooser(*this, *launch, request).choose();
  launch->inputs = values.inputs;
  return launch;
}

}  // namespace loft::launch
