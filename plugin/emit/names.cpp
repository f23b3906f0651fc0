#include "emit/names.hpp"

#include <stdexcept>

#include "emit/text.hpp"

namespace loft::emit {
namespace {

constexpr std::size_t fortran_stem_limit = 56;  // of 63 characters, which leaves room for a number

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

}  // namespace

std::string identifier(std::string_view hint) {
  std::string name;
  bool was_foreign = false, separate = false;
  for (const char c : hint) {
    const bool foreign = static_cast<unsigned char>(c) >= 128;
    if (!foreign && !is_letter(c) && !is_digit(c)) {
      separate = true;
      continue;
    }
    if (name.empty() && !is_letter(c)) name = foreign ? "u" : "v";
    if (!name.empty() && (separate || foreign != was_foreign)) name += '_';
    name += foreign ? hexadecimal(static_cast<unsigned char>(c)) : std::string(1, c);
    was_foreign = foreign;
    separate = false;
  }
  return name.empty() ? "t" : name;
}

std::string Names::key_of(std::string name) const {
  if (target_ != plan::Target::Fortran) return name;
  for (char& c : name) c = c >= 'A' && c <= 'Z' ? char(c - 'A' + 'a') : c;
  return name;
}

std::string Names::fresh(std::string_view hint) {
  std::string stem = identifier(hint);
  if (target_ == plan::Target::Fortran && stem.size() > fortran_stem_limit) stem.resize(fortran_stem_limit);
  int& uses = uses_[stem];
  const int uses_before = uses;
  while (true) {
    std::string name = ++uses == 1 ? stem : stem + "_" + std::to_string(uses);
    if (is_reserved(target_, key_of(name), depth_ == 0)) name += '_';
    if (!taken_.insert(key_of(name)).second) continue;
    log_.push_back({key_of(name), stem, uses_before});
    return name;
  }
}

bool Names::reserve(const std::string& name) { return taken_.insert(key_of(name)).second; }

const std::string& Names::of(const void* entity, std::string_view hint) const {
  const auto found = bound_.find(entity);
  if (found == bound_.end()) throw std::logic_error("emit: '" + std::string(hint) + "' is used but not declared");
  return found->second;
}

Names::Scope::~Scope() {
  for (; names_.log_.size() > first_; names_.log_.pop_back()) {
    const Claim& claim = names_.log_.back();
    names_.taken_.erase(claim.key);
    names_.uses_.find(claim.stem)->second = claim.uses_before;
  }
  --names_.depth_;
}

}  // namespace loft::emit
