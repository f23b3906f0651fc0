// The state of a host statement that is being run symbolically.
//
// Objects that no kernel can reach (temporaries, the variables of called functions, private scalars) are followed
// here, scalar by scalar. Every access to other memory becomes a step. There is one state for all paths: a store
// under a condition leaves a `Select`.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "residency/terms.hpp"
#include "residency/types.hpp"

namespace loft::residency {

struct Step {
  Node node;
  Term private_variable = none;  // the step concerns only this one, which is never on the device
  std::string reason;            // of a Synchronise
};

class Trace {
 public:
  struct Cell {
    Term value;
    Scalar type;
    bool operator==(const Cell&) const = default;
  };
  using Place = std::pair<Term, Word>;  // an object and an offset
  using Cells = std::map<Place, Cell>;

  Terms terms;
  Term guard = Terms::yes;  // control gets here
  bool may_have_thrown = false;
  bool other_effects = false;  // the statement does something that its steps do not show
  std::vector<Step> steps;
  std::vector<std::string> arguments;  // C++ expressions

  Term value_argument(const std::string& text);
  /// The address of a live object. If it is private, only loads need to know of accesses to it.
  Term address_argument(const std::string& text, bool is_private);

  /// An object that the statement makes.
  Term new_object();
  /// A variable from outside the statement, with these contents at its start.
  Term outer_object(const std::map<Word, Cell>& contents);
  /// Whether the pointer may lead into an object that the statement has made.
  bool is_inner(Term pointer) const;
  bool is_followed(Term pointer) const;
  std::vector<Term> contents(Term object) const;

  /// The value, without recording a read.
  Term peek(Term address, Scalar type, unsigned flags = 0);
  /// Tells later loads the value, without recording a write.
  void poke(Term address, Scalar type, Term value);
  Term load(Term address, Scalar type);
  void store(Term address, Scalar type, Term value);

  void read(Term address, Term bytes) { access({.op = Op::Read, .a = address, .b = bytes}); }
  /// The statement may read or change any of the bytes.
  void modify(Term address, Term bytes) { access({.op = Op::Write, .a = address, .b = bytes}); }
  void overwrite(Term address, Term bytes) {
    access({.op = Op::Write, .a = address, .b = bytes, .flags = Node::Certain});
  }
  void discard(Term address, Term bytes) {
    access({.op = Op::Discard, .a = address, .b = bytes, .flags = Node::Certain});
  }
  void copy(Term to, Term from, Term bytes, unsigned flags = Node::Certain);
  /// Any step that has an address.
  void access(Node step);
  void add(Node step);
  void synchronise(std::string reason);
  void forget_steps_from(std::size_t index);

  /// Runs `code` for the paths on which `condition` holds, and which it does not leave.
  void under(Term condition, llvm::function_ref<void()> code);
  /// The same, for code that may or may not run.
  void perhaps(llvm::function_ref<void()> code) { under(terms.unknown(), code); }

  void enter_loop();
  void leave_loop();
  bool in_loop() const { return loop_depth_ > 0; }
  /// With the contents that outer objects started with, where `cells` is older than they are.
  Cells completed(Cells cells) const;
  Cells& cells() { return cells_; }
  bool is_outer(Term object) const { return outer_.contains(object); }

 private:
  Term argument(const std::string& text, unsigned flags);
  /// Runs `code` on each alternative of a `Select`. Returns false if the address is none.
  bool distribute(Term address, llvm::function_ref<void(Term)> code);
  Term private_variable(Term address) const;
  void clobber(Term address, Term bytes);

  Cells cells_, initial_;
  std::map<Term, Term> born_under_;  // each inner object's guard
  std::set<Term> outer_, private_;
  int writes_ = 0, after_last_write_ = 0;
  int loop_depth_ = 0, loop_ = 0, loop_start_ = 0;
};

}  // namespace loft::residency
