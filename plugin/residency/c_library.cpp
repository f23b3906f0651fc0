// The effects of C functions and compiler builtins.
#include <clang/Basic/Builtins.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Path.h>

#include "residency/interpreter.hpp"
#include "residency/library.hpp"

namespace loft::residency {

using namespace clang;

namespace {

// A word for each argument; the last stands for any that follow.
//   .  not touched          s  text that is read            ?  written, to an unknown length
//   r  one object is read   w  one object is changed        R12, W12  as many bytes as arguments 1 and 2 multiply to
//   p  printed: text is read, and a `%n` written             g  scanned: one object is changed, or text written
//   v  a `va_list`, whose arguments were printed when their function was entered
// clang-format off
const llvm::StringMap<StringRef> effects{
    {"printf", "p"},        {"fprintf", ". p"},       {"dprintf", ". p"},      {"snprintf", "W1 . p"},
    {"sprintf", "? p"},     {"puts", "s"},            {"fputs", "s ."},        {"putchar", "."},
    {"putc", "."},          {"fputc", "."},           {"fflush", "."},         {"perror", "s"},
    {"fopen", "s"},         {"fclose", "."},          {"fseek", "."},          {"ftell", "."},
    {"rewind", "."},        {"feof", "."},            {"ferror", "."},         {"fgetc", "."},
    {"getchar", "."},       {"fgets", "W1 ."},        {"fwrite", "R12 ."},     {"fread", "W12 ."},
    {"scanf", "s g"},       {"fscanf", ". s g"},      {"sscanf", "s s g"},     {"strlen", "s"},
    {"strcmp", "s"},        {"strncmp", "s s ."},     {"strchr", "s ."},       {"strstr", "s"},
    {"strcpy", "? s"},      {"strncpy", "W2 s ."},    {"strcat", "? s"},       {"strerror", "."},
    {"memcmp", "R2 R2 ."},  {"memchr", "R2 ."},       {"getenv", "s"},         {"atoi", "s"},
    {"atol", "s"},          {"atoll", "s"},           {"atof", "s"},           {"strtol", "s w ."},
    {"strtoul", "s w ."},   {"strtoll", "s w ."},     {"strtoull", "s w ."},   {"strtod", "s w"},
    {"strtof", "s w"},      {"rand", "."},            {"srand", "."},          {"random", "."},
    {"srandom", "."},       {"rand_r", "w"},          {"drand48", "."},        {"lrand48", "."},
    {"srand48", "."},       {"abs", "."},             {"labs", "."},           {"llabs", "."},
    {"div", "."},           {"toupper", "."},         {"tolower", "."},        {"isdigit", "."},
    {"isalpha", "."},       {"isspace", "."},         {"sysconf", "."},        {"getpid", "."},
    {"sleep", "."},         {"usleep", "."},          {"difftime", "."},       {"posix_memalign", "w ."},
    {"vprintf", "s v"},     {"vfprintf", ". s v"},    {"vsnprintf", "W1 . s v"}, {"va_start", "."},
    {"c23_va_start", "."},  {"va_end", "."},          {"isatty", "."},         {"strftime", "W1 . s r"},
    {"localtime", "r"},     {"gmtime", "r"},          {"ctime", "r"},          {"localtime_r", "r w"},
    {"omp_get_thread_num", "."}, {"omp_get_num_threads", "."}, {"omp_get_max_threads", "."},
};

const llvm::StringMap<StringRef> clocks{
    {"time", "w"},          {"clock", "."},           {"clock_gettime", ". w"}, {"gettimeofday", "w ."},
    {"timespec_get", "w ."}, {"getrusage", ". w"},    {"omp_get_wtime", "."},   {"ia32_rdtsc", "."},
    {"readcyclecounter", "."},
};

// clang-format on

void touch(Interpreter& interpreter, const Invocation& call, std::size_t index, StringRef how) {
  Trace& trace = interpreter.trace();
  const Term address = call.arguments[index];
  const QualType pointee = call.type(index)->getPointeeType();
  if (pointee.isNull()) return;
  char kind = how.front();
  if (kind == 'v' && !trace.is_inner(address)) trace.synchronise("a va_list comes from outside the statement");
  if (kind == 'p')
    kind = pointee->isAnyCharacterType() ? 's' : pointee->isIntegerType() && !pointee.isConstQualified() ? 'w' : '.';
  if (kind == 'g') kind = pointee->isAnyCharacterType() ? '?' : 'w';
  if (kind == 's' && !pointee->isCharType()) kind = '?';
  Term bytes = kind == '?' ? trace.terms.unknown() : how.size() == 1 ? interpreter.size(pointee) : Terms::yes;
  for (const char digit : how.drop_front()) bytes = trace.terms.multiply(bytes, call.arguments[digit - '0']);
  if (kind == 's') trace.access({.op = Op::ReadText, .a = address});
  if (kind == 'r' || kind == 'R') trace.read(address, bytes);
  if (kind == 'w' || kind == 'W' || kind == '?') trace.modify(address, bytes);
}

Term apply(Interpreter& interpreter, const Invocation& call, StringRef words) {
  for (std::size_t index = 0; index < call.arguments.size(); ++index) {
    const auto [word, rest] = words.split(' ');
    touch(interpreter, call, index, word);
    if (!rest.empty()) words = rest;
  }
  interpreter.trace().other_effects = true;
  return interpreter.unknown_result(call);
}

bool is_pure(const ASTContext& context, const FunctionDecl& function) {
  const unsigned id = function.getBuiltinID();
  const Builtin::Context& builtins = context.BuiltinInfo;
  return id != 0 && (builtins.isConst(id) || builtins.isConstWithoutErrnoAndExceptions(id) ||
                     builtins.isConstWithoutExceptions(id));
}

bool is_mathematical(const ASTContext& context, const FunctionDecl& function, StringRef name) {
  const SourceManager& sources = context.getSourceManager();
  const StringRef header =
      llvm::sys::path::filename(sources.getFilename(sources.getExpansionLoc(function.getLocation())));
  return header.contains("mathcalls") || name.starts_with("frexp") || name.starts_with("modf") ||
         name.starts_with("lgamma") || name.starts_with("remquo") || name.starts_with("nan");
}

bool stops_quietly(StringRef name) {
  return name.starts_with("__throw_") || name.contains("assert_fail") ||
         llvm::is_contained({"abort", "terminate", "trap", "unreachable", "_Exit", "_exit"}, name);
}

std::optional<Term> manage_memory(Interpreter& interpreter, const Invocation& call, StringRef name) {
  Trace& trace = interpreter.trace();
  const std::vector<Term>& arguments = call.arguments;
  if (name == "memcpy" || name == "memmove") {
    trace.copy(arguments[0], arguments[1], arguments[2]);
    return arguments[0];
  }
  if (name == "memset") {
    trace.access(
        {.op = Op::Fill, .a = arguments[0], .b = arguments[2], .c = arguments[1], .n = 1, .flags = Node::Certain});
    return arguments[0];
  }
  const OverloadedOperatorKind op = call.callee->getOverloadedOperator();
  const bool deletes = op == OO_Delete || op == OO_Array_Delete || name == "operator_delete";
  const bool throws = op == OO_New || op == OO_Array_New || name == "operator_new";
  if (name == "free" || name == "realloc" || deletes) {
    trace.access({.op = Op::Free, .a = arguments[0], .n = deletes, .flags = name == "realloc" ? 0U : Node::Certain});
  } else if (!throws && !llvm::is_contained({"malloc", "calloc", "aligned_alloc"}, name)) {
    return std::nullopt;
  }
  trace.may_have_thrown |= throws;
  trace.other_effects = true;
  return trace.terms.fresh();
}

}  // namespace

void print_variadic_arguments(Interpreter& interpreter, const Invocation& call) {
  for (std::size_t index = call.callee->getNumParams(); index < call.arguments.size(); ++index)
    touch(interpreter, call, index, "p");
}

std::optional<Term> call_c_library(Interpreter& interpreter, const Invocation& call) {
  const FunctionDecl& callee = *call.callee;
  const ASTContext& context = interpreter.context();
  const bool in_library = callee.getBuiltinID() != 0 || callee.isImplicit() ||
                          context.getSourceManager().isInSystemHeader(callee.getLocation());
  if (!in_library || isa<CXXMethodDecl>(callee)) return std::nullopt;
  StringRef name = call.name();
  const bool builtin = name.consume_front("__builtin_");
  if (name.ends_with("is_constant_evaluated") || (builtin && name == "constant_p")) return Terms::no;
  if (callee.isNoReturn() && (stops_quietly(name) || name == "exit")) {
    if (name == "exit") interpreter.trace().add({.op = Op::Exit});
    interpreter.leave();
    return interpreter.trace().terms.unknown();
  }
  if (is_pure(context, callee)) return interpreter.unknown_result(call);
  if (!builtin && !callee.isExternC() && !(callee.isReplaceableGlobalAllocationFunction() && !callee.hasBody()))
    return std::nullopt;
  if (const auto result = manage_memory(interpreter, call, name)) return result;
  if (const auto found = effects.find(name); found != effects.end()) return apply(interpreter, call, found->second);
  if (is_mathematical(context, callee, name)) return apply(interpreter, call, name.starts_with("nan") ? "s" : "w");
  if (name.ends_with("_overflow") && builtin) return apply(interpreter, call, "w");
  const auto clock = clocks.find(name);
  if (clock == clocks.end()) return std::nullopt;
  interpreter.trace().add({.op = Op::Wait});
  return apply(interpreter, call, clock->second);
}

}  // namespace loft::residency
