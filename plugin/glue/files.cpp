#include "glue/files.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/Lexer.h>
#include <llvm/Support/Path.h>

namespace loft::glue {

using namespace clang;

class Files::Callbacks : public PPCallbacks {
 public:
  explicit Callbacks(Files& files) : files_(files) {}

  void InclusionDirective(SourceLocation hash, const Token& directive, StringRef name, bool angled,
                          CharSourceRange written, OptionalFileEntryRef file, StringRef, StringRef, const Module*, bool,
                          SrcMgr::CharacteristicKind) override {
    awaited_ = file && !directive.getIdentifierInfo()->isStr("__include_macros");
    if (!awaited_) return;
    const bool computed = written.getBegin().isMacroID();
    SourceLocation end = written.getEnd();
    if (computed) {
      const SourceManager& sources = files_.preprocessor_.getSourceManager();
      end = files_.preprocessor_.getLocForEndOfToken(sources.getExpansionRange(written.getBegin()).getEnd());
    }
    files_.inclusions_.push_back({hash, end, *file, angled ? "" : name.str(), computed, {}});
  }

  void LexedFileChanged(FileID file, LexedFileChangeReason reason, SrcMgr::CharacteristicKind, FileID,
                        SourceLocation) override {
    if (awaited_ && reason == LexedFileChangeReason::EnterFile) files_.inclusions_.back().entered = file;
    awaited_ = false;
  }

 private:
  Files& files_;
  bool awaited_ = false;
};

namespace {

using Inclusion = Files::Inclusion;

class Assembler {
 public:
  Assembler(Preprocessor& preprocessor, const std::vector<Inclusion>& inclusions, const std::vector<Splice>& splices,
            bool relocated)
      : preprocessor_(preprocessor),
        sources_(preprocessor.getSourceManager()),
        inclusions_(inclusions),
        relocated_(relocated) {
    for (const Splice& splice : splices) splices_[sources_.getFileID(splice.at)].push_back(splice);
    for (const auto& entry : splices_) inline_with_includers(entry.first);
    // The compiler no longer knows that it has read an inlined `#pragma once` header, so later includes of it must
    // go, which changes the headers that they are in.
    for (std::size_t before = 0; before != inlined_.size();) {
      before = inlined_.size();
      for (const Inclusion& inclusion : inclusions) {
        if (is_repeat(inclusion)) inline_with_includers(sources_.getFileID(inclusion.hash));
      }
    }
  }

  std::string text() {
    std::string result;
    for (const Inclusion& inclusion : inclusions_) {
      if (sources_.getFileID(inclusion.hash) != preprocessor_.getPredefinesFileID() || is_repeat(inclusion)) continue;
      result += inlined_.contains(inclusion.entered) ? text_of(inclusion.entered) : include_by_path(inclusion) + "\n";
    }
    return result + text_of(sources_.getMainFileID());
  }

 private:
  void inline_with_includers(FileID file) {
    while (file.isValid() && inlined_.insert(file).second) {
      const OptionalFileEntryRef entry = sources_.getFileEntryRefForID(file);
      if (entry && preprocessor_.getHeaderSearchInfo().getFileInfo(*entry).isPragmaOnce) once_.insert(*entry);
      file = sources_.getFileID(sources_.getIncludeLoc(file));
    }
  }

  bool is_repeat(const Inclusion& inclusion) const {
    return inclusion.entered.isInvalid() && once_.contains(inclusion.file);
  }

  std::string header_name(StringRef path) const {
    SmallString<256> absolute(path);
    sources_.getFileManager().makeAbsolutePath(absolute);
    llvm::sys::path::remove_dots(absolute);
    return absolute.str().contains('"') ? ("<" + absolute + ">").str() : ("\"" + absolute + "\"").str();
  }

  std::string include_by_path(const Inclusion& inclusion) const {
    return "#include " + header_name(inclusion.file.getName());
  }

  OptionalFileEntryRef sibling(FileID file, StringRef name) const {
    const OptionalFileEntryRef entry = sources_.getFileEntryRefForID(file);
    if (!entry || name.empty()) return std::nullopt;
    SmallString<256> path(entry->getDir().getName());
    llvm::sys::path::append(path, name);
    return sources_.getFileManager().getOptionalFileRef(path);
  }

  bool moves(FileID file) const { return relocated_ || file != sources_.getMainFileID(); }

  void splice_inclusions(FileID file, std::vector<Splice>& splices) {
    for (const Inclusion& inclusion : inclusions_) {
      if (sources_.getFileID(inclusion.hash) != file) continue;
      const unsigned length = sources_.getFileOffset(inclusion.end) - sources_.getFileOffset(inclusion.hash);
      if (inlined_.contains(inclusion.entered)) {
        splices.push_back({inclusion.hash, length, text_of(inclusion.entered) + resume_at(sources_, inclusion.end)});
      } else if (is_repeat(inclusion)) {
        splices.push_back({inclusion.hash, length, ""});
      } else if (moves(file) && sibling(inclusion.computed ? file : sources_.getMainFileID(), inclusion.quoted_name)) {
        splices.push_back({inclusion.hash, length, include_by_path(inclusion)});
      }
    }
  }

  /// Mends the directives that depend on where the file is, also in branches that only another compiler takes.
  void splice_directives(FileID file, std::vector<Splice>& splices) const {
    Lexer lexer(file, sources_.getBufferOrFake(file), sources_, preprocessor_.getLangOpts());
    const auto spelling = [&](const Token& token) {
      return StringRef(sources_.getCharacterData(token.getLocation()), token.getLength());
    };
    std::string line;  // without white space
    SourceLocation start;
    for (Token token; lexer.LexFromRawLexer(token), token.isNot(tok::eof);) {
      if (token.isAtStartOfLine()) {
        line.clear();
        start = token.getLocation();
      }
      if (token.is(tok::string_literal) && (line == "#include" || line.ends_with("__has_include("))) {
        const OptionalFileEntryRef found = sibling(file, spelling(token).trim('"'));
        if (found) splices.push_back({token.getLocation(), token.getLength(), header_name(found->getName())});
      }
      line += spelling(token);
      if (line == "#pragmaonce" || line == "#pragmaGCCsystem_header" || line == "#pragmaclangsystem_header") {
        splices.push_back({start, sources_.getFileOffset(token.getEndLoc()) - sources_.getFileOffset(start), ""});
      }
    }
  }

  std::string text_of(FileID file) {
    std::vector<Splice> splices = splices_[file];
    splice_inclusions(file, splices);
    if (moves(file)) splice_directives(file, splices);
    std::ranges::sort(splices, {}, [](const Splice& splice) { return splice.at.getRawEncoding(); });

    const StringRef original = sources_.getBufferData(file);
    std::string result = resume_at(sources_, sources_.getLocForStartOfFile(file)).substr(1);
    std::size_t done = original.starts_with("\xEF\xBB\xBF") ? 3 : 0;
    for (const Splice& splice : splices) {
      const std::size_t offset = sources_.getFileOffset(splice.at);
      if (offset < done) continue;  // the name in an `#include` that has gone
      result += original.slice(done, offset);
      result += splice.text;
      done = offset + splice.length;
    }
    return result + original.substr(done).str() + "\n";
  }

  Preprocessor& preprocessor_;
  const SourceManager& sources_;
  const std::vector<Inclusion>& inclusions_;
  bool relocated_;
  std::map<FileID, std::vector<Splice>> splices_;
  std::set<FileID> inlined_;
  std::set<const FileEntry*> once_;
};

}  // namespace

Files::Files(Preprocessor& preprocessor) : preprocessor_(preprocessor) {
  preprocessor.addPPCallbacks(std::make_unique<Callbacks>(*this));
}

std::string Files::assemble(const std::vector<Splice>& splices, bool relocated) const {
  return Assembler(preprocessor_, inclusions_, splices, relocated).text();
}

}  // namespace loft::glue
