// Which local variables a kernel may reach. The rest are private: they need no acquire and no guard, and since
// instrumented code does not take their address, the optimiser treats them as it did before.
//
// A variable is exposed if a parallel loop writes or subscripts it, or its address goes anywhere that is not followed.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include "residency/program.hpp"

namespace loft::residency {

class Exposure {
 public:
  explicit Exposure(const Program& program) : program_(program) {}

  /// For a local variable, static or not, a parameter or a binding. What a reference refers to is exposed.
  bool is_exposed(const clang::ValueDecl& variable);
  /// Whether it keeps the value that it was given.
  bool is_unchanged(const clang::ValueDecl& variable);

 private:
  class Scanner;
  enum Use : unsigned { Escapes = 1, Returned = 2, Written = 4 };

  unsigned uses_of_local(const clang::ValueDecl& variable);
  /// What the function does with the object behind a reference parameter, or for -1, behind `this`.
  unsigned uses_by(const clang::FunctionDecl* callee, int parameter);
  void scan(const clang::FunctionDecl& function);

  const Program& program_;
  llvm::DenseMap<const clang::Decl*, unsigned> uses_;  // a function stands for its `this`
  llvm::DenseMap<const clang::FunctionDecl*, bool> finished_;
};

}  // namespace loft::residency
