#include "device/host_compiler.hpp"

#include <fcntl.h>
#include <gnu/libc-version.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iterator>
#include <optional>
#include <sstream>

#include "cache/cache.hpp"
#include "cache/files.hpp"
#include "device/environment.hpp"

namespace loft::device {
namespace {

using Words = std::vector<std::string>;

#ifdef __x86_64__
const char* const processor_flag = "-march=";
#define LOFT_VECTOR_FLAGS " -mprefer-vector-width=512"
#define LOFT_LLVM_MATHS_FLAGS " -fveclib=libmvec"
#else
const char* const processor_flag = "-mcpu=";
#define LOFT_VECTOR_FLAGS ""
#define LOFT_LLVM_MATHS_FLAGS ""
#endif

// Nothing here may change a result: no contraction, no reassociation, no flushing of denormals.
const char* const common_flags = "-O3 -funroll-loops -fopenmp -ffp-contract=off -fPIC -shared -w" LOFT_VECTOR_FLAGS;
// glibc declares its vector maths only where it sees __FAST_MATH__; the macro alone relaxes no arithmetic. GCC would
// join a sine and a built-in cosine into one call, which it cannot vectorise. Nor can it vectorise a reduction
// inside a loop that it has split.
const char* const gcc_flags =
    "-std=gnu11 -fno-split-loops -fno-strict-aliasing -fno-math-errno -fno-trapping-math -D__FAST_MATH__ "
    "-fno-builtin-cos "
    "-fno-builtin-cosf";
const char* const clang_flags = "-std=gnu11 -fno-strict-aliasing -fno-math-errno" LOFT_LLVM_MATHS_FLAGS;
// gfortran's optimisers mistake punned pointers and reorder expressions.
const char* const gfortran_flags =
    "-ffree-line-length-none -fno-split-loops -frecursive -fno-strict-aliasing -fno-frontend-optimize "
    "-fno-trapping-math";
const char* const flang_flags = "-fstack-arrays" LOFT_LLVM_MATHS_FLAGS;

Words split(const std::string& text) {
  std::istringstream words(text);
  return {std::istream_iterator<std::string>(words), {}};
}

bool is_program(const std::string& path) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0;
}

/// The file that running `name` would start, or empty.
std::string locate(const std::string& name) {
  if (name.find('/') != std::string::npos) return is_program(name) ? name : "";
  std::istringstream folders(environment::text("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');)
    if (!folder.empty() && is_program(folder + "/" + name)) return folder + "/" + name;
  return "";
}

/// Changes when any program of the command is replaced. Asking for its version would slow each warm start.
std::string identity(const Words& command) {
  std::string text;
  for (const std::string& word : command) {
    struct stat status = {};
    stat(locate(word).c_str(), &status);
    text += word + " " + std::to_string(status.st_size) + " " + std::to_string(status.st_mtime) + "\n";
  }
  return text;
}

/// As `exec` takes them.
std::vector<char*> pointers_to(const Words& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

/// Runs a command with its temporary files in `folder` and its output in `log`, and says whether it succeeded.
bool run(const Words& command, const std::string& folder, const std::string& log) {
  Words variables = {"TMPDIR=" + folder};
  for (char** variable = environ; variable && *variable; ++variable)
    if (!std::string_view(*variable).starts_with("TMPDIR=")) variables.emplace_back(*variable);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  // A compiler waits for its own children, which it cannot do if it inherits an ignored SIGCHLD.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int failure = posix_spawn(&child, command[0].c_str(), &files, &attributes, pointers_to(command).data(),
                                  pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (failure != 0) fail_build(command[0], std::string("cannot start it: ") + std::strerror(failure));
  // If the program reaps children itself, the status is lost and stays zero; the caller checks the output as well.
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return status == 0;
}

/// Calls `use` with the path of a new file, in one temporary place after another until it returns true.
void with_temporary_file(const std::string& name, std::string_view contents,
                         const std::function<bool(const std::string& folder, const std::string& file)>& use) {
  for (const std::string& parent : Words{environment::text("TMPDIR"), "/tmp", "/dev/shm", cache::folder()}) {
    if (parent.empty()) continue;
    const cache::TemporaryFolder folder(parent);
    const std::string file = folder.path() + "/" + name;
    if (!folder.path().empty() && cache::write_new_file(file, contents) && use(folder.path(), file)) return;
  }
}

/// Loads from a private copy, so that nothing can change the file between its check and its use. A temporary folder
/// may forbid executable files; then the next one serves.
std::optional<Library> load(const std::string& image, std::string& failure) {
  std::optional<Library> loaded;
  with_temporary_file("kernel.so", image, [&](const std::string&, const std::string& file) {
    const Library library({&file, 1});
    if (library) loaded = library;
    failure = library.failure();
    return bool(library);
  });
  return loaded;
}

const char* const no_room = "there is no room for temporary files; set TMPDIR to a folder that can be written";

}  // namespace

std::string processor_field(std::string_view field) {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line) && !line.empty();)
    if (const std::size_t colon = line.find(": "); line.starts_with(field) && colon != std::string::npos)
      return line.substr(colon + 2);
  return "";
}

HostCompiler::HostCompiler(Target target) : fortran_(target == Target::Fortran) {
  const std::string variable = fortran_ ? "FC" : "CC", language = fortran_ ? "Fortran" : "C";
  const std::string chosen = environment::text(variable.c_str());
  if (!split(chosen).empty()) {
    command_ = locate(chosen).empty() ? split(chosen) : Words{chosen};
    command_[0] = locate(command_[0]);
    if (command_[0].empty())
      missing_ = variable + " is '" + chosen + "', which is not a program; set it to a " + language + " compiler";
    return;
  }
  for (const std::string& name : split(fortran_ ? "gfortran flang flang-22 flang-new" : "gcc cc clang clang-22")) {
    command_ = {locate(name)};
    if (!command_[0].empty()) return;
  }
  missing_ = "no " + language + " compiler is on PATH; install " + (fortran_ ? "gfortran" : "gcc") + ", set " +
             variable + ", or build with AHEAD_OF_TIME";
}

std::string HostCompiler::build(std::string_view source, std::span<const Macro> macros,
                                const std::string& processor) const {
  std::optional<std::string> image;
  with_temporary_file(fortran_ ? "kernel.f90" : "kernel.c", source, [&](const auto& folder, const auto& file) {
    const std::string log = folder + "/log", output = folder + "/kernel.so";
    Words command = command_;
    command.emplace_back("--version");
    run(command, folder, log);
    const bool gnu = cache::read_file(log).value_or("").find("Free Software Foundation") != std::string::npos;
    command.pop_back();
    const std::string flags = fortran_ ? (gnu ? gfortran_flags : flang_flags) : (gnu ? gcc_flags : clang_flags);
    std::ranges::copy(with_definitions(split(flags + " " + common_flags), macros), std::back_inserter(command));
    if (!processor.empty()) command.push_back(processor_flag + processor);
    if (fortran_) command.push_back("-J" + folder);
    command.insert(command.end(), {file, "-o", output, "-lm"});
    note_compilation(command);
    if (run(command, folder, log)) image = cache::read_file(output);
    if (!image) fail_build(name(), cache::read_file(log).value_or(""));
    return true;
  });
  if (!image) fail_build(name(), no_room);
  return std::move(*image);
}

Library HostCompiler::load_image(const std::string& image) {
  std::string failure = no_room;
  const std::optional<Library> library = load(image, failure);
  if (!library) throw error("a kernel that was built ahead of time cannot be loaded: " + failure);
  return *library;
}

Library HostCompiler::compile(std::string_view source, std::span<const Macro> macros) const {
  if (!missing_.empty()) throw error(missing_);
  if (fortran_) macros = {};  // its kernels are standard Fortran, with no preprocessor
  static const std::string& machine =
      *new std::string(processor_field("model name") + processor_field("flags") + processor_field("CPU part") +
                       processor_field("Features") + gnu_get_libc_version());
  std::optional<Library> library;
  std::string failure = no_room;
  const auto accept = [&](const std::string& image) { return (library = load(image, failure)).has_value(); };
  const std::string image = cache::fetch(
      {identity(command_), machine, common_flags, fortran_ ? gfortran_flags : gcc_flags,
       fortran_ ? flang_flags : clang_flags, join(with_definitions({}, macros)), source},
      [&] { return build(source, macros, "native"); }, accept);
  if (!library && !accept(image)) fail_build(name(), "its output cannot be loaded: " + failure);
  return *library;
}

}  // namespace loft::device
