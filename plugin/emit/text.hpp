// What every printer needs to put source text together: indented lines, templates, exact numbers, safe comments.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/nest.hpp"

namespace loft::emit {

constexpr std::size_t line_limit = 120;

class Writer {
 public:
  explicit Writer(int indent) : step_(indent) {}

  /// A line that begins with `#` stays at the margin, unless it is a pragma.
  void line(std::string_view text);
  /// Code without strings or comments, continued on further lines if it is long. `tail` is added as it is.
  void code(std::string_view text, std::string_view tail = "");
  /// Several lines, written with two spaces a level.
  void lines(std::string_view text);
  /// An empty line, unless one was just written or nothing was.
  void gap();
  void indent() { ++depth_; }
  void outdent() { --depth_; }
  /// A line that opens a level, and one that closes it.
  void open(std::string_view text);
  void close(std::string_view text);
  void append(const Writer& other) { text_ += other.text_; }
  /// An empty writer at the same depth.
  Writer sibling() const;
  int margin() const { return step_ * depth_; }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  int step_, depth_ = 0;
};

/// Replaces each `$x` in `pattern` by the text given for the character x.
std::string fill(std::string_view pattern, std::initializer_list<std::pair<char, std::string>> values);
std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");
std::vector<std::string_view> split(std::string_view text, char separator);
/// The best space at which to break a line that must end by `limit`: late, and within few brackets. Or `npos`.
std::size_t break_before(std::string_view text, std::size_t limit);
/// Whether `word` is among the space-separated `words`.
bool is_among(std::string_view word, std::string_view words);
/// The shortest decimal that reads back as this finite value, with a point or an exponent.
std::string decimal(ir::Scalar type, double value);
std::string hexadecimal(std::uint64_t value);

/// Where a variant comes from and how it runs, in printable ASCII that can neither end nor continue a comment.
std::string origin_of(const ir::Nest& nest, const ir::Variant& variant);
/// A loop's source line and how it runs; empty for a plain loop that a schedule made.
std::string note_on(const ir::For& loop);

}  // namespace loft::emit
