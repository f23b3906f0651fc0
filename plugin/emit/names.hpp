// Turns the IR's name hints into identifiers. The user's `local` and `größe` become `local_` and `gr_c3b6c39f_e`,
// and a second `i` in the scope of the first becomes `i_2`. Nothing is ever shadowed.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "plan/plan.hpp"

namespace loft::emit {

/// The hint in ASCII letters, digits and single inner underscores, beginning with a letter.
std::string identifier(std::string_view hint);

/// Whether a name belongs to the target or to Loft's helpers. At file scope, every built-in function's does.
bool is_reserved(plan::Target target, const std::string& name, bool file_scope);

class Names {
 public:
  explicit Names(plan::Target target) : target_(target) {}

  /// Takes a free name like `hint` until the current scope ends.
  std::string fresh(std::string_view hint);
  /// Takes exactly this name, and says whether it was free.
  bool reserve(const std::string& name);
  /// Gives `entity`, any object of the IR, a fresh name.
  const std::string& bind(const void* entity, std::string_view hint) { return bound_[entity] = fresh(hint); }
  void alias(const void* entity, std::string name) { bound_[entity] = std::move(name); }
  bool knows(const void* entity) const { return bound_.contains(entity); }
  /// Throws `std::logic_error` if it has no name. `hint` is for that message.
  const std::string& of(const void* entity, std::string_view hint) const;

  /// The names taken during its life are free again afterwards.
  class Scope {
   public:
    explicit Scope(Names& names) : names_(names), first_(names.log_.size()) { ++names_.depth_; }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Names& names_;
    std::size_t first_;
  };

 private:
  struct Claim {
    std::string key, stem;
    int uses_before;
  };
  std::string key_of(std::string name) const;

  plan::Target target_;
  int depth_ = 0;
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, int> uses_;  // of each stem, so that a thousand `t` cost linear time
  std::vector<Claim> log_;
  std::unordered_map<const void*, std::string> bound_;
};

}  // namespace loft::emit
