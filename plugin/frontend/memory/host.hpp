// Memory that exists before the loop starts, reached along a path of loads from a variable that the glue passes.
//
// A scalar at a fixed address is read by the host and becomes a kernel argument, or a carried variable if the loop
// assigns it. A pointer at a fixed address starts a new region. Everything else is an access to a buffer.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "frontend/memory/region.hpp"
#include "ir/nest.hpp"

namespace loft::frontend {

class HostRegion;

/// Lasts through all attempts at one loop.
class Host {
 public:
  explicit Host(Context& shared) : context(shared) {}
  ~Host();

  /// The object that a variable names, or `*this` for null.
  HostRegion& root(const clang::ValueDecl* variable);
  HostRegion& add(std::unique_ptr<HostRegion> region);
  const std::vector<std::unique_ptr<HostRegion>>& regions() const { return regions_; }

  Context& context;
  std::vector<const clang::ValueDecl*> roots;
  std::vector<const clang::CXXRecordDecl*> closures;
  std::vector<ir::Carried> carried;  // in this attempt

 private:
  std::vector<std::unique_ptr<HostRegion>> regions_;
  std::map<const clang::ValueDecl*, HostRegion*> root_regions_;
};

class HostRegion : public Region {
 public:
  enum class Kind {
    Object,   // a variable, or what a reference refers to: certain to exist
    Array,    // a C array within another region
    Pointee,  // what a pointer points to
    Rows,     // what the pointers in an array point to
  };
  HostRegion(Host& host, Kind kind, std::string name, ir::Expr address, HostRegion* parent = nullptr);

  ir::Expr load(const Target& at, ir::Scalar type) override;
  void store(const Target& at, const ir::Expr& value) override;
  Pointer load_pointer(const Target& at, clang::QualType type) override;
  void store_pointer(const Target& at, clang::QualType type, const Pointer& value) override;
  ir::Expr address(const Target& at) override;
  Target decay(const Target& at, clang::QualType array) override;
  bool is_on_host() const override { return true; }

  /// Completes and emits an atomic operation on the scalar at `at`.
  void update_atomically(const Target& at, ir::Scalar type, ir::Atomic operation);
  /// The number of elements of size `unit` from `other`'s start to this region's, if the host can tell.
  ir::Expr distance_from(const HostRegion& other, std::int64_t unit);

  const ir::BufferRef& buffer() const { return buffer_; }
  /// Whether the host may have read a scalar here that the loop assigns.
  bool is_assigned() const { return !assigned_.empty(); }

  /// The size of a record that the loop writes bit-fields of, through words of this type.
  std::map<ir::Scalar, std::int64_t> bit_field_words;
  bool bit_fields_in_bytes = false;  // iterations may share those words

 private:
  /// A scalar or pointer at an address that the host can compute.
  struct Fixed {
    ir::Expr offset;
    ir::Scalar type;
    ir::Var value;
    int attempt = 0;  // the last one that read it
    HostRegion* pointee = nullptr;
    bool repointed = false;
  };

  bool is_fixed(const Target& at);
  Fixed& fixed(const Target& at, ir::Scalar type);
  ir::Expr read(const Target& at, ir::Scalar type);
  bool is_carried(const Target& at) const { return !at.subscripted || !varies_; }
  ir::Var carried_variable(const Target& at, ir::Scalar type);
  ir::Expr size_of_container(const Target& at, clang::QualType pointee);
  Pointer load_end(const Target& at, const clang::FieldDecl& start);
  Pointer load_row(const Target& at);
  HostRegion& add_child(Kind kind, const Target& at, ir::Expr address);

  ir::ArrayRef view(ir::Scalar type);
  ir::Expr subscript(const Target& at, int size);
  int piece_for(const Target& at, ir::Scalar type) const;

  Host& host_;
  Kind kind_;
  HostRegion* parent_;
  ir::BufferRef buffer_;
  std::map<ir::Scalar, ir::ArrayRef> views_;
  std::vector<std::int64_t> shape_;
  std::int64_t element_size_ = 0;
  std::deque<Fixed> fixed_;
  std::set<const Fixed*> assigned_;
  std::vector<std::pair<ir::Expr, HostRegion*>> arrays_;  // by offset
  std::map<const clang::FieldDecl*, HostRegion*> rows_;
  ir::ArrayRef row_offsets_;
  int readable_in_ = 0;  // the attempt in which every iteration is known to read this region
  bool varies_ = false, stored_ = false, has_rows_ = false, pointers_stored_ = false;
};

}  // namespace loft::frontend
