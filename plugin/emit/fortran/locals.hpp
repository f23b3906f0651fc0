// The IR declares variables in blocks, and Fortran at the top of a procedure. `Locals` gathers the declarations,
// lets blocks that have ended pass their variables on, and knows which ones a parallel loop must make private.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "emit/fortran/unit.hpp"
#include "emit/usage.hpp"

namespace loft::emit::fortran {

class Locals {
 public:
  Locals(Unit& unit, const ir::Block& body) : unit_(unit), usage_(body) {}

  const std::string& declare(const ir::Var& var);
  void declare(const ir::ArrayRef& array);

  /// A point in the printing of the procedure.
  struct Mark {
    std::size_t live, history;
  };
  Mark mark() const { return {live_.size(), history_.size()}; }
  /// Ends the life of what was declared since.
  void release(Mark mark);
  /// The names of all that was declared since, each once.
  std::vector<std::string> declared_since(Mark mark) const;

  /// Whether an array is so large that a compiler would make it static, and so shared between callers.
  bool needs_stack() const { return needs_stack_; }
  void print(Lines& out) const;

 private:
  struct Slot {
    std::string key, type, name, dimensions;
  };
  const std::string& take(const void* entity, const std::string& hint, std::string type, std::string dimensions);

  Unit& unit_;
  Usage usage_;
  std::vector<Slot> slots_;
  std::vector<std::size_t> live_, history_;
  std::map<std::string, std::vector<std::size_t>> free_;
  bool needs_stack_ = false;
};

/// Prints entities, each given with its type and attributes, in as few statements as stay readable.
void print_declarations(Lines& out, const std::vector<std::pair<std::string, std::string>>& declarations);

}  // namespace loft::emit::fortran
