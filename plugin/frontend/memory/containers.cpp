#include "frontend/memory/containers.hpp"

#include <array>

#include <clang/AST/DeclTemplate.h>

#include "frontend/types.hpp"

namespace loft::frontend {

std::optional<ContainerSize> container_size(const Context& context, const clang::FieldDecl* pointer) {
  using enum ContainerSize::Kind;
  struct Layout {
    llvm::StringRef record, pointer, size;
    ContainerSize::Kind kind;
  };
  static constexpr std::array layouts{
      Layout{"_Vector_impl_data", "_M_start", "_M_finish", EndPointer},
      Layout{"span", "_M_ptr", "_M_extent", Count},
      Layout{"valarray", "_M_data", "_M_size", Count},
      Layout{"basic_string_view", "_M_str", "_M_len", Count},
      Layout{"vector", "__begin_", "__end_", EndPointer},
      Layout{"span", "__data_", "__size_", Count},
  };
  if (!pointer) return std::nullopt;
  const clang::RecordDecl& record = *pointer->getParent();
  for (const Layout& layout : layouts) {
    if (record.getName() != layout.record || pointer->getName() != layout.pointer) continue;
    if (const auto* span = dyn_cast<clang::ClassTemplateSpecializationDecl>(&record); span && layout.record == "span") {
      const llvm::APSInt extent = span->getTemplateArgs()[1].getAsIntegral();
      if (!extent.isAllOnes()) return {{Constant, extent.getExtValue()}};
    }
    for (const clang::FieldDecl* size : record.fields()) {
      if (size->getName() == layout.size)
        return {{layout.kind, offset_of(context, *size) - offset_of(context, *pointer)}};
    }
  }
  return std::nullopt;
}

const clang::FieldDecl* start_of_container(const Context& context, const clang::FieldDecl* end) {
  if (!end) return nullptr;
  for (const clang::FieldDecl* start : end->getParent()->fields()) {
    const std::optional<ContainerSize> size = container_size(context, start);
    if (size && size->kind == ContainerSize::Kind::EndPointer &&
        offset_of(context, *start) + size->value == offset_of(context, *end)) {
      return start;
    }
  }
  return nullptr;
}

}  // namespace loft::frontend
