// The effects of the common MPI calls.
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include "residency/interpreter.hpp"
#include "residency/library.hpp"

namespace loft::residency {

using namespace clang;

namespace {

// A word for each buffer: what happens to it, then the positions of its arguments.
//   r012, w012  read or changed: buffer, count, datatype     R012, W012  the same, with the count for each rank
//   q0, q10     requests that are completed: one, or an array and its length
//   t0, t10     requests that may be completed
// A last argument of type `MPI_Request*` makes the call non-blocking. Other pointers are to single results.
// clang-format off
const llvm::StringMap<StringRef> effects{
    {"Send", "r012"}, {"Ssend", "r012"}, {"Bsend", "r012"}, {"Rsend", "r012"}, {"Recv", "w012"},
    {"Isend", "r012"}, {"Issend", "r012"}, {"Irsend", "r012"}, {"Irecv", "w012"},
    {"Sendrecv", "r012 w567"}, {"Sendrecv_replace", "w012"}, {"Bcast", "w012"}, {"Ibcast", "w012"},
    {"Reduce", "r023 w123"}, {"Allreduce", "r023 w123"}, {"Ireduce", "r023 w123"}, {"Iallreduce", "r023 w123"},
    {"Scan", "r023 w123"}, {"Exscan", "r023 w123"},
    {"Gather", "r012 W345"}, {"Allgather", "r012 W345"}, {"Scatter", "R012 w345"}, {"Alltoall", "R012 W345"},
    {"Wait", "q0"}, {"Waitall", "q10"}, {"Waitany", "t10"}, {"Test", "t0"}, {"Testall", "t10"}, {"Testany", "t10"},
    {"Barrier", ""}, {"Comm_rank", ""}, {"Comm_size", ""}, {"Cart_shift", ""}, {"Get_count", ""}, {"Probe", ""},
    {"Iprobe", ""}, {"Wtick", ""}, {"Wtime", ""}, {"Abort", ""},
};

const llvm::StringMap<int> datatype_bytes{
    {"BYTE", 1}, {"CHAR", 1}, {"SIGNED_CHAR", 1}, {"UNSIGNED_CHAR", 1}, {"INT8_T", 1}, {"UINT8_T", 1},
    {"C_BOOL", 1}, {"CXX_BOOL", 1}, {"SHORT", 2}, {"UNSIGNED_SHORT", 2}, {"INT16_T", 2}, {"UINT16_T", 2},
    {"INT", 4}, {"UNSIGNED", 4}, {"INT32_T", 4}, {"UINT32_T", 4}, {"FLOAT", 4},
    {"LONG", 8}, {"UNSIGNED_LONG", 8}, {"LONG_LONG", 8}, {"LONG_LONG_INT", 8}, {"UNSIGNED_LONG_LONG", 8},
    {"INT64_T", 8}, {"UINT64_T", 8}, {"DOUBLE", 8}, {"FLOAT_INT", 8}, {"2INT", 8},
    {"C_FLOAT_COMPLEX", 8}, {"CXX_FLOAT_COMPLEX", 8}, {"C_DOUBLE_COMPLEX", 16}, {"CXX_DOUBLE_COMPLEX", 16},
    {"DOUBLE_COMPLEX", 16}, {"DOUBLE_INT", 16}, {"LONG_INT", 16}, {"LONG_DOUBLE", 16},
};
// clang-format on

std::optional<StringRef> effects_of(const FunctionDecl& function) {
  StringRef name = function.getIdentifier() && function.isExternC() ? function.getName() : "";
  const auto found = name.consume_front("MPI_") ? effects.find(name) : effects.end();
  return found == effects.end() ? std::nullopt : std::optional(found->second);
}

/// Implementations spell predefined datatypes differently, but all as macros.
std::optional<int> bytes_of_datatype(const ASTContext& context, const Expr& datatype) {
  const SourceManager& sources = context.getSourceManager();
  if (isa<AbstractConditionalOperator>(datatype.IgnoreParenCasts())) return std::nullopt;
  for (SourceLocation at = datatype.getBeginLoc(); at.isMacroID(); at = sources.getImmediateMacroCallerLoc(at)) {
    StringRef name = Lexer::getImmediateMacroName(at, sources, context.getLangOpts());
    if (name.consume_front("MPI_") && datatype_bytes.contains(name)) return datatype_bytes.lookup(name);
  }
  return std::nullopt;
}

class Message {
 public:
  Message(Interpreter& interpreter, const Invocation& call) : interpreter_(interpreter), call_(call) {}

  void run(StringRef words) {
    const bool posts = call_.name().starts_with("MPI_I") && !words.empty();
    // MPI reads device memory outside the queue.
    if (call_.name() == "MPI_Wtime" || is_given_device_memory(terms_, call_)) trace_.add({.op = Op::Wait});
    for (const StringRef word : llvm::split(words, ' ')) {
      if (word.empty()) continue;
      described_.insert(word[1] - '0');
      word[0] == 'q' || word[0] == 't' ? complete(word) : transfer(word, posts);
    }
    for (std::size_t index = 0; index < call_.arguments.size(); ++index) {
      const QualType result = call_.type(index)->getPointeeType();
      if (described_.contains(index) || result.isNull() || result->isIncompleteType()) continue;
      const bool for_each_request = call_.name().ends_with("all") && result->isRecordType();
      trace_.modify(call_.arguments[index],
                    terms_.multiply(interpreter_.size(result), for_each_request ? call_.arguments[0] : Terms::yes));
    }
    trace_.other_effects = true;
  }

 private:
  Term argument(char digit) const { return call_.arguments[digit - '0']; }

  void transfer(StringRef word, bool posts) {
    const auto element = bytes_of_datatype(interpreter_.context(), *arguments_of(*call_.site)[word[3] - '0']);
    const bool known = element && llvm::isLower(word[0]);
    const Term buffer = argument(word[1]);
    const Term bytes = known ? terms_.multiply(argument(word[2]), terms_.constant(*element)) : terms_.unknown();
    const bool writes = llvm::toLower(word[0]) == 'w';
    if (terms_.value(buffer)) return;  // MPI_IN_PLACE or null
    writes ? trace_.modify(buffer, bytes) : trace_.read(buffer, bytes);
    if (!posts) return;
    const Term request = call_.arguments.back();
    interpreter_.posts_own_requests |= trace_.is_followed(request);
    if (trace_.is_followed(request)) return;
    const bool elsewhere = trace_.is_followed(buffer);
    trace_.add({.op = Op::Post,
                .a = elsewhere ? request : buffer,
                .b = elsewhere ? Terms::no : bytes,
                .c = request,
                .n = writes});
  }

  void complete(StringRef word) {
    const Term requests = argument(word[1]);
    const Term each = interpreter_.size(call_.type(word[1] - '0')->getPointeeType());
    const Term bytes = word.size() > 2 ? terms_.multiply(each, argument(word[2])) : each;
    if (trace_.is_followed(requests) && !interpreter_.posts_own_requests)
      trace_.synchronise("a request is completed through a copy");
    trace_.access({.op = Op::Complete,
                   .a = requests,
                   .b = bytes,
                   .n = *terms_.value(each),
                   .flags = word[0] == 'q' ? Node::Certain : 0U});
    trace_.modify(requests, bytes);
  }

  Interpreter& interpreter_;
  const Invocation& call_;
  Trace& trace_ = interpreter_.trace();
  Terms& terms_ = trace_.terms;
  std::set<std::size_t> described_;
};

}  // namespace

bool is_communication(const FunctionDecl& function) { return !effects_of(function).value_or("").empty(); }

std::optional<Term> call_mpi(Interpreter& interpreter, const Invocation& call) {
  const auto words = effects_of(*call.callee);
  if (!words) return std::nullopt;
  Message(interpreter, call).run(*words);
  return interpreter.unknown_result(call);
}

}  // namespace loft::residency
