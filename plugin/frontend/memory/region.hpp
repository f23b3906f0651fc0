// Something that a pointer can point into. Each kind turns loads and stores into IR in its own way.
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "frontend/context.hpp"
#include "frontend/memory/value.hpp"

namespace loft::frontend {

class Region {
 public:
  Region(Context& context, std::string name) : context_(context), name_(std::move(name)) {}
  virtual ~Region() = default;
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;

  // Each of these refuses, unless the kind of region supports it.
  virtual ir::Expr load(const Target& at, ir::Scalar type);
  virtual void store(const Target& at, const ir::Expr& value);
  /// `type` is the pointer's or the reference's.
  virtual Pointer load_pointer(const Target& at, clang::QualType type);
  virtual void store_pointer(const Target& at, clang::QualType type, const Pointer& value);

  /// As an i64. For host memory it is the address that the serial program would see.
  virtual ir::Expr address(const Target& at);

  /// The pointer to the first element of the array at `at`.
  virtual Target decay(const Target& at, clang::QualType /*array*/) { return at; }
  virtual bool is_on_host() const { return false; }
  /// Identifies the region across attempts.
  virtual const void* origin() const { return this; }

 protected:
  /// A name for what lies at `at`, such as `body_pos_x`.
  std::string name_at(const Target& at) const;

  Context& context_;
  std::string name_;

 private:
  std::int64_t made_up_address_ = 0;
};

/// What a pointer to a function points to.
class FunctionRegion : public Region {
 public:
  FunctionRegion(Context& context, const clang::FunctionDecl& declaration)
      : Region(context, declaration.getNameAsString()), function(declaration) {}
  const clang::FunctionDecl& function;
};

/// The value of `of` for the alternative that holds. `of` must emit nothing that may not always run.
ir::Expr choose(const Pointer& pointer, const std::function<ir::Expr(const Target&)>& of);
ir::Expr address_of(const Pointer& pointer);

}  // namespace loft::frontend
