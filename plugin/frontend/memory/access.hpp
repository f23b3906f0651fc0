// Loads, stores and copies of any C++ type, through pointers with any number of alternatives.
#pragma once

#include <functional>
#include <vector>

#include "frontend/memory/host.hpp"
#include "frontend/memory/pieces.hpp"

namespace loft::frontend {

class Memory {
 public:
  Memory(Context& context, Host& host) : context_(context), host_(host) {}

  /// For a member of reference type, the place of the reference itself.
  Place member(const Place& record, const clang::FieldDecl& field);
  Place base(const Place& derived, const clang::CXXBaseSpecifier& base) const;
  /// Of an array, a vector or a `_Complex`.
  Place element(const Place& whole, const ir::Expr& index) const;
  Place element(const Place& whole, std::int64_t index) const;
  Pointer decay(const Place& array) const;

  /// Not for arrays and classes.
  Value load(const Place& place);
  void store(const Place& place, const Value& value);
  /// Stores what `+=`, `++` or the like has computed.
  void update(const Place& place, const Value& value);
  /// What a place of reference type refers to; any other place itself.
  Place referent(const Place& place);

  void copy(const Place& to, const Place& from);
  void zero(const Place& place);
  /// Stores the bytes of `from` in `to`, whatever their types.
  void copy_bytes(const Place& to, const Place& from);
  /// Calls `visit` for each element from `first` on: in a loop of the kernel if there are many.
  void for_each_element(const Place& array, std::int64_t first, const std::function<void(const ir::Expr&)>& visit);
  void repeat(const ir::Expr& begin, const ir::Expr& end, const std::function<void(const ir::Expr&)>& visit);

  /// Runs `visit` for the alternative that holds, unless that is the null pointer.
  Value dispatch(const Pointer& pointer, const std::function<Value(const Target&)>& visit);
  Value zero_of(clang::QualType type) const;

 private:
  using Visitor = std::function<void(const std::vector<Place>&, std::int64_t offset)>;
  /// Walks places of one type side by side, down to scalars, pointers and the words of bit-fields.
  void for_each_scalar(const std::vector<Place>& places, std::int64_t offset, const Visitor& visit, bool may_loop);
  void for_each_member(const std::vector<Place>& places, std::int64_t offset, const Visitor& visit, bool may_loop);

  Context& context_;
  Host& host_;
};

/// `record` is where the record that has the bit-field lies.
ir::Expr load_bit_field(Context& context, const Target& record, const clang::FieldDecl& field);
void store_bit_field(Context& context, const Target& record, const clang::FieldDecl& field, const ir::Expr& value);

/// `a - b` in elements of size `unit`, as the pair of numbers whose difference it is.
std::pair<ir::Expr, ir::Expr> positions(const Pointer& a, const Pointer& b, std::int64_t unit);

}  // namespace loft::frontend
