#include "emit/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

namespace loft::emit {
namespace {

template <class... Arguments>
std::string characters(Arguments... arguments) {
  std::array<char, 32> buffer{};
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), arguments...).ptr};
}

std::string escaped(std::string_view text) {
  std::string result;
  for (const unsigned char c : text) {
    if (c >= ' ' && c <= '~' && c != '\\' && c != '?' && c != '%') {
      result += char(c);
    } else {
      result += (c < 16 ? "%0" : "%") + hexadecimal(c);
    }
  }
  return result;
}

}  // namespace

void Writer::line(std::string_view text) {
  if (!text.empty() && (text[0] != '#' || text.starts_with("#pragma"))) text_.append(margin(), ' ');
  text_ += text;
  text_ += '\n';
}

void Writer::code(std::string_view text, std::string_view tail) {
  const std::size_t room = std::max(line_limit - std::min<std::size_t>(margin() + 4, line_limit), line_limit / 2);
  std::string start;
  while (text.size() > room) {
    const std::size_t space = break_before(text, room);
    if (space == std::string_view::npos) break;
    line(start.append(text.substr(0, space)));
    text.remove_prefix(space + 1);
    start = "    ";
  }
  line(start.append(text).append(tail));
}

void Writer::lines(std::string_view text) {
  const int base = depth_;
  for (const std::string_view one : split(text, '\n')) {
    const std::size_t spaces = one.find_first_not_of(' ');
    depth_ = base + int(spaces / 2);
    line(one.substr(spaces));
  }
  depth_ = base;
}

void Writer::gap() {
  if (!text_.empty() && !text_.ends_with("\n\n")) text_ += '\n';
}

void Writer::open(std::string_view text) {
  line(text);
  indent();
}

void Writer::close(std::string_view text) {
  outdent();
  line(text);
}

Writer Writer::sibling() const {
  Writer other(step_);
  other.depth_ = depth_;
  return other;
}

std::string fill(std::string_view pattern, std::initializer_list<std::pair<char, std::string>> values) {
  std::string result;
  for (std::size_t k = 0; k < pattern.size(); ++k) {
    const char key = pattern[k] == '$' && k + 1 < pattern.size() ? pattern[k + 1] : '\0';
    const auto* value = std::ranges::find(values, key, &std::pair<char, std::string>::first);
    if (value == values.end()) {
      result += pattern[k];
    } else {
      result += value->second;
      ++k;
    }
  }
  return result;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (const std::string& part : parts) {
    if (&part != parts.data()) result += separator;
    result += part;
  }
  return result;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(separator), text.size());
    if (end > 0) parts.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

std::size_t break_before(std::string_view text, std::size_t limit) {
  std::size_t best = std::string_view::npos;
  int depth = 0, best_cost = 0;
  for (std::size_t at = 1; at <= limit && at + 2 < text.size(); ++at) {
    const char before = text[at - 1];
    depth +=
        int(before == '(' || before == '[' || before == '{') - int(before == ')' || before == ']' || before == '}');
    if (text[at] != ' ') continue;
    const int looseness = before == ',' || before == ';'                                       ? 0
                          : std::string_view("+-|&?:.").find(before) != std::string_view::npos ? 1
                                                                                               : 2;
    const int cost = at < limit / 8 ? std::numeric_limits<int>::max() : 3 * depth + looseness;
    if (best != std::string_view::npos && cost > best_cost) continue;
    best = at;
    best_cost = cost;
  }
  return best;
}

bool is_among(std::string_view word, std::string_view words) {
  for (std::size_t at = words.find(word); at != std::string_view::npos; at = words.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' ')) return true;
  }
  return false;
}

std::string decimal(ir::Scalar type, double value) {
  const std::string text = type == ir::Scalar::F32 ? characters(float(value)) : characters(value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string hexadecimal(std::uint64_t value) { return characters(value, 16); }

std::string origin_of(const ir::Nest& nest, const ir::Variant& variant) {
  const std::string file = nest.file.substr(nest.file.find_last_of('/') + 1);
  const std::string how = variant.description.empty() ? variant.name : variant.description;
  return escaped(file + ":" + std::to_string(nest.loop.at.line) + (variant.condition ? ", if the launch allows" : "") +
                 (how.empty() ? "" : ": " + how));
}

std::string note_on(const ir::For& loop) {
  static constexpr auto runs = std::to_array({"serial", "unrolled", "threads", "SIMD", "threads and SIMD"});
  if (loop.at.line == 0) return "";
  return "line " + std::to_string(loop.at.line) + ", " + runs.at(std::size_t(loop.run));
}

}  // namespace loft::emit
