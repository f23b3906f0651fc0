#include "translate.hpp"

#include <memory>

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Serialization/ASTReader.h>

#include "frontend/parameter_names.hpp"
#include "installation.hpp"

namespace loft {
namespace {

using namespace clang;

class ScanAction : public PreprocessorFrontendAction {
 public:
  bool found = false;

 private:
  void ExecuteAction() override {
    const SourceManager& sources = getCompilerInstance().getSourceManager();
    found = sources.getBufferData(sources.getMainFileID()).contains("[[loft::");
    if (found) return;
    Preprocessor& preprocessor = getCompilerInstance().getPreprocessor();
    preprocessor.getDiagnostics().setFatalsAsError(true);  // go on past a header that only another compiler has
    preprocessor.getDiagnostics().setErrorLimit(0);
    preprocessor.IgnorePragmas();
    preprocessor.EnterMainSourceFile();
    glue::AttributeBrackets brackets;
    for (Token token; !found && (preprocessor.Lex(token), token.isNot(tok::eof));) {
      found = brackets.contains(token) && token.is(tok::identifier) && token.getIdentifierInfo()->isStr("loft");
    }
  }
};

class TranslateAction : public ASTFrontendAction {
 public:
  TranslateAction(const Options& options, bool relocated) : options_(options), relocated_(relocated) {}
  Translation result;

 private:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance&, StringRef) override {
    return std::make_unique<ASTConsumer>();
  }

  void ExecuteAction() override {
    CompilerInstance& compiler = getCompilerInstance();
    const glue::Tokens tokens(compiler.getPreprocessor());
    const glue::Files files(compiler.getPreprocessor());
    compiler.createSema(getTranslationUnitKind(), nullptr);
    frontend::allow_parameters_in_attributes(compiler.getSema(),
                                             [&](SourceLocation at) { return tokens.is_in_touches(at); });
    ASTFrontendAction::ExecuteAction();
    result = run_pipeline({compiler.getASTContext(), tokens, files, relocated_}, options_);
  }

  const Options& options_;
  bool relocated_;
};

/// A precompiled header has no tokens to edit, so the header itself is read.
void replace_precompiled_header(CompilerInstance& compiler) {
  PreprocessorOptions& options = compiler.getPreprocessorOpts();
  if (options.ImplicitPCHInclude.empty()) return;
  const std::string header =
      ASTReader::getOriginalSourceFile(options.ImplicitPCHInclude, compiler.getFileManager(),
                                       compiler.getPCHContainerReader(), compiler.getDiagnostics());
  const auto same = [&](const std::string& other) {
    return compiler.getFileManager().getOptionalFileRef(other) == compiler.getFileManager().getOptionalFileRef(header);
  };
  if (!header.empty() && llvm::none_of(options.Includes, same))
    options.Includes.insert(options.Includes.begin(), header);
  options.ImplicitPCHInclude.clear();
}

/// Runs an action that produces none of the invocation's own output.
bool execute(FrontendAction& action, std::shared_ptr<CompilerInvocation> invocation, const Input& input,
             DiagnosticConsumer& messages) {
  FrontendOptions& frontend = invocation->getFrontendOpts();
  frontend.ProgramAction = clang::frontend::ParseSyntaxOnly;
  frontend.AddPluginActions.clear();
  frontend.OutputFile.clear();
  frontend.StatsFile.clear();
  invocation->getHeaderSearchOpts().Verbose = false;
  DiagnosticOptions& diagnostics = invocation->getDiagnosticOpts();
  diagnostics.ShowCarets = false;  // only silences the count of messages: the printer has its own options
  diagnostics.VerifyDiagnostics = false;
  diagnostics.DiagnosticLogFile.clear();
  diagnostics.DiagnosticSerializationFile.clear();

  CompilerInstance compiler(std::move(invocation));
  compiler.setVirtualFileSystem(input.files);
  compiler.createDiagnostics(&messages, /*ShouldOwnClient=*/false);
  compiler.createFileManager();
  replace_precompiled_header(compiler);
  compiler.ExecuteAction(action);
  return !compiler.getDiagnostics().hasErrorOccurred();
}

}  // namespace

void configure_for_loft(CompilerInvocation& invocation) {
  invocation.getPreprocessorOpts().addMacroDef("__LOFT__=1");
  invocation.getHeaderSearchOpts().AddPath(installed_path("include"), clang::frontend::After, false, true);
  invocation.getDependencyOutputOpts().ExtraDeps.emplace_back(translator_path(), EDK_DepFileEntry);
}

bool has_attributes(const Input& input) {
  auto invocation = std::make_shared<CompilerInvocation>(input.invocation);
  invocation->getDependencyOutputOpts() = {};
  invocation->getDiagnosticOpts().IgnoreWarnings = true;
  IgnoringDiagConsumer silence;
  ScanAction scan;
  execute(scan, std::move(invocation), input, silence);
  return scan.found;
}

std::optional<Translation> translate(const Input& input, const Options& options, bool relocated) {
  auto invocation = std::make_shared<CompilerInvocation>(input.invocation);
  std::unique_ptr<llvm::MemoryBuffer> text;
  for (;;) {
    TranslateAction action(options, relocated);
    if (!execute(action, invocation, input, input.messages)) return std::nullopt;
    if (!action.result.again) return std::move(action.result);
    text = llvm::MemoryBuffer::getMemBufferCopy(action.result.glue);
    invocation = std::make_shared<CompilerInvocation>(input.invocation);
    substitute_source(*invocation, *text);
    invocation->getDiagnosticOpts().IgnoreWarnings = true;
  }
}

void substitute_source(CompilerInvocation& invocation, const llvm::MemoryBuffer& text) {
  PreprocessorOptions& options = invocation.getPreprocessorOpts();
  options.addRemappedFile(invocation.getFrontendOpts().Inputs.front().getFile(),
                          const_cast<llvm::MemoryBuffer*>(&text));
  options.RetainRemappedFileBuffers = true;
  options.Includes.clear();
  options.ImplicitPCHInclude.clear();
  invocation.getDependencyOutputOpts() = {};
}

}  // namespace loft
