#include "translate_files.hpp"

#include <set>

#include <clang/Options/Options.h>
#include <clang/Tooling/CompilationDatabase.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "command.hpp"
#include "outputs.hpp"

namespace loft::tool {
namespace {

namespace flag = clang::options;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;
using clang::tooling::CompilationDatabase;
using clang::tooling::CompileCommand;

std::string absolute(const std::string& file) {
  llvm::SmallString<256> result(file);
  if (fs::make_absolute(result)) return file;
  path::remove_dots(result, /*remove_dot_dot=*/true);
  return result.str().str();
}

/// The last `parts` parts of the path, without its ending.
std::string tail(const std::string& file, int parts) {
  std::string result = path::stem(file).str();
  for (auto part = ++path::rbegin(file); --parts > 0 && part != path::rend(file) && *part != "/"; ++part) {
    result = (*part + "/" + result).str();
  }
  return result;
}

/// `app` for `src/app.cpp`. Inputs of one name keep as many of their folders as tell them apart, or else their ending.
std::string output_stem(const std::string& file, const std::set<std::string>& all) {
  const auto clashes = [&](int parts) {
    return llvm::any_of(
        all, [&](const std::string& other) { return other != file && tail(other, parts) == tail(file, parts); });
  };
  for (int parts = 1; parts <= llvm::count(file, '/'); ++parts) {
    if (!clashes(parts)) return tail(file, parts);
  }
  return tail(file, 1) + "_" + path::extension(file).drop_front().str();
}

/// The flags for `source`, with its name, and the folder that they are relative to.
llvm::Expected<CompileCommand> command_for(const std::string& source, const CompilationDatabase* database,
                                           const std::vector<std::string>& extra) {
  if (const std::error_code error = fs::access(source, fs::AccessMode::Exist))
    return llvm::createFileError(source, error);
  CompileCommand command(".", source, {}, "");
  if (database) {
    const std::vector<CompileCommand> found = database->getCompileCommands(absolute(source));
    if (found.empty()) return llvm::createStringError("the compile database has no command for '" + source + "'");
    command = found.front();
    // The build's own outputs are left alone.
    command.CommandLine = Flags(command.CommandLine, command.Directory)
                              .without({flag::OPT_INPUT, flag::OPT_M_Group, flag::OPT_o, flag::OPT__DASH_DASH});
  }
  llvm::append_range(command.CommandLine, extra);
  llvm::append_values(command.CommandLine, "-xc++", command.Filename);
  return command;
}

}  // namespace

int translate_files(const Request& request) {
  std::unique_ptr<CompilationDatabase> database;
  if (!request.build_folder.empty()) {
    std::string failure;
    database = CompilationDatabase::loadFromDirectory(request.build_folder, failure);
    if (!database) {
      return report(llvm::createStringError("cannot read compile_commands.json in '" + request.build_folder +
                                            "'; configure with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"));
    }
  }
  std::set<std::string> all, done;
  for (const std::string& source : request.sources) all.insert(absolute(source));

  std::vector<OutputFile> files;
  for (const std::string& source : request.sources) {
    if (!done.insert(absolute(source)).second) continue;
    llvm::Expected<CompileCommand> words = command_for(source, database.get(), request.flags);
    if (!words) return report(words.takeError());
    Command command(words->CommandLine, words->Directory);
    const auto translation = command ? translate(command.input(), request.options, /*relocated=*/true) : std::nullopt;
    if (!translation || report(keep_temporaries(*translation, source, request.options)) != 0) return 1;
    const std::string stem = request.output + "/" + output_stem(absolute(source), all);
    llvm::append_range(files, output_files(*translation, stem, request.options));
  }
  for (const OutputFile& file : files) {
    if (llvm::any_of(all, [&](const std::string& source) { return fs::equivalent(source, file.path); })) {
      return report(llvm::createStringError("will not replace the input '" + file.path + "'; choose another folder"));
    }
    if (request.options.verbose) llvm::errs() << "loft: writing " << file.path << "\n";
  }
  return report(write_files(files));
}

}  // namespace loft::tool
