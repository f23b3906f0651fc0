// Free-form source lines of a limited length, continued as statements, directives and comments each require.
#pragma once

#include <string>
#include <string_view>

#include "emit/emit.hpp"

namespace loft::emit::fortran {

class Lines {
 public:
  explicit Lines(const Style& style, int depth = 0) : style_(&style), depth_(depth) {}

  void statement(std::string_view text);
  /// Several statements, written with two spaces a level.
  void statements(std::string_view text);
  /// An OpenMP directive, without its sentinel. Nothing if OpenMP is off.
  void directive(std::string_view text);
  void comment(std::string_view text);
  /// A short line that cannot be continued.
  void verbatim(std::string_view text);
  void gap();
  void open(std::string_view text);
  void close(std::string_view text);
  /// A line such as `else`, which closes one level and opens another.
  void reopen(std::string_view text);
  void append(const Lines& other) { text_ += other.text_; }
  /// Empty lines at this depth, or deeper.
  Lines sibling(int deeper = 0) const { return Lines(*style_, depth_ + deeper); }
  /// The characters that surely fit on a continuation line here.
  std::size_t room() const;
  bool fits(std::string_view text) const { return margin() + text.size() <= length(); }
  const std::string& text() const { return text_; }

 private:
  std::size_t length() const { return style_->fortran_line_length; }
  std::size_t margin() const;
  /// Breaks at spaces, ending a line with `end` and starting the next with `start`. Failing that, it breaks
  /// anywhere, with `cut` and `resume`.
  struct Marks {
    std::string_view first, end, start, cut, resume;
  };
  void wrap(std::string_view text, const Marks& marks);

  const Style* style_;
  int depth_;
  std::string text_;
};

}  // namespace loft::emit::fortran
