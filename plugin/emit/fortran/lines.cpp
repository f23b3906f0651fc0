#include "emit/fortran/lines.hpp"

#include <algorithm>

#include "emit/text.hpp"

namespace loft::emit::fortran {

std::size_t Lines::margin() const { return std::min<std::size_t>(style_->indent * depth_, length() / 3); }

std::size_t Lines::room() const { return length() - margin() - 6; }

void Lines::wrap(std::string_view text, const Marks& marks) {
  std::string_view start = marks.first;
  while (margin() + start.size() + text.size() > length()) {
    const std::size_t limit = std::max<std::ptrdiff_t>(length() - margin() - start.size() - marks.end.size(), 1);
    const std::size_t space = break_before(text, limit);
    const bool at_space = space != std::string_view::npos;
    const std::size_t taken = at_space ? space : limit;
    text_.append(margin(), ' ').append(start).append(text.substr(0, taken)).append(at_space ? marks.end : marks.cut);
    text_ += '\n';
    text.remove_prefix(std::min(text.size(), at_space ? taken + 1 : taken));
    start = at_space ? marks.start : marks.resume;
    if (text.empty()) break;
  }
  text_.append(margin(), ' ').append(start).append(text) += '\n';
}

void Lines::statement(std::string_view text) { wrap(text, {"", " &", "    ", "&", "&"}); }

void Lines::statements(std::string_view text) {
  const int base = depth_;
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t spaces = line.find_first_not_of(' ');
    depth_ = base + int(spaces / 2);
    statement(line.substr(spaces));
  }
  depth_ = base;
}

void Lines::directive(std::string_view text) {
  if (style_->openmp) wrap(text, {"!$omp ", " &", "!$omp& ", "&", "!$omp&"});
}

void Lines::comment(std::string_view text) { wrap(text, {"! ", "", "! ", "", "! "}); }

void Lines::verbatim(std::string_view text) { text_.append(margin(), ' ').append(text) += '\n'; }

void Lines::gap() {
  if (!text_.ends_with("\n\n")) text_ += '\n';
}

void Lines::open(std::string_view text) {
  statement(text);
  ++depth_;
}

void Lines::close(std::string_view text) {
  --depth_;
  statement(text);
}

void Lines::reopen(std::string_view text) {
  close(text);
  ++depth_;
}

}  // namespace loft::emit::fortran
