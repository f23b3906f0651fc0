// The readable files of a translation: `app.loft.cpp`, `app.cu`, `app.cl`, `app.f90` and `app.c`.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <llvm/Support/Error.h>

#include "options.hpp"
#include "pipeline.hpp"

namespace loft {

struct OutputFile {
  std::string path;
  std::string text;
};

/// `stem` is the path of each file, without its ending. The glue comes first.
std::vector<OutputFile> output_files(const Translation& translation, const std::string& stem, const Options& options);

/// Writes all of the files or none. It refuses to replace one that Loft did not write.
llvm::Error write_files(std::span<const OutputFile> files);

/// Writes the files for `source` into the folder of `keep-temps`, if that option is set.
llvm::Error keep_temporaries(const Translation& translation, llvm::StringRef source, const Options& options);

}  // namespace loft
