// The Clang plugin. It takes over the compilation, translates the file if it has a Loft attribute, and then lets
// Clang do what it was asked to do, with the glue in place of the source.
#include <memory>

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/FrontendTool/Utils.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/ADT/SmallVectorExtras.h>

#include "outputs.hpp"
#include "translate.hpp"

namespace loft {
namespace {

using namespace clang;
namespace action = clang::frontend;

bool report(DiagnosticsEngine& engine, llvm::Error error) {
  if (!error) return true;
  engine.Report(engine.getCustomDiagID(DiagnosticsEngine::Error, "loft: %0")) << llvm::toString(std::move(error));
  return false;
}

/// The translator has shown the warnings about the user's text. Only those of code generation are new.
void silence_parser_warnings(DiagnosticsEngine& engine) {
  std::vector<diag::kind> all;
  DiagnosticIDs::getAllDiagnostics(diag::Flavor::WarningOrError, all);
  for (const diag::kind id : all) {
    const bool from_back_end = id >= diag::DIAG_START_FRONTEND && id < diag::DIAG_START_SERIALIZATION;
    if (!from_back_end && engine.getDiagnosticIDs()->isWarningOrExtension(id)) {
      engine.setSeverity(id, diag::Severity::Ignored, {});
    }
  }
}

/// Loading a plugin that replaces the action overwrites the one that was asked for.
llvm::Error restore_action(CompilerInstance& compiler) {
  const std::vector<std::string>& words = compiler.getCodeGenOpts().CommandLineArgs;
  if (words.empty()) return llvm::createStringError("the plugin cannot work with -gno-codeview-command-line");
  const auto arguments = llvm::map_to_vector(words, [](const std::string& word) { return word.c_str(); });
  DiagnosticOptions quiet;
  DiagnosticsEngine engine(DiagnosticIDs::create(), quiet, new IgnoringDiagConsumer);
  CompilerInvocation original;
  CompilerInvocation::CreateFromArgs(original, arguments, engine);
  compiler.getFrontendOpts().ProgramAction = original.getFrontendOpts().ProgramAction;
  compiler.getFrontendOpts().ActionName = original.getFrontendOpts().ActionName;
  return llvm::Error::success();
}

bool may_translate(const CompilerInstance& compiler) {
  const FrontendOptions& options = compiler.getFrontendOpts();
  if (options.Inputs.size() != 1) return false;
  const InputKind kind = options.Inputs.front().getKind();
  if (kind.getLanguage() != Language::CXX || kind.getFormat() != InputKind::Source) return false;
  if (options.ProgramAction == action::PrintPreprocessedInput) {
    return compiler.getPreprocessorOutputOpts().ShowCPP && !kind.isHeader();
  }
  return llvm::is_contained({action::EmitObj, action::EmitAssembly, action::EmitBC, action::EmitLLVM,
                             action::EmitLLVMOnly, action::EmitCodeGenOnly, action::ParseSyntaxOnly},
                            options.ProgramAction);
}

class Plugin : public PluginASTAction {
  ActionType getActionType() override { return ReplaceAction; }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance&, StringRef) override { return nullptr; }

  bool ParseArgs(const CompilerInstance& compiler, const std::vector<std::string>& arguments) override {
    return llvm::all_of(arguments, [&](StringRef argument) {
      return report(compiler.getDiagnostics(), set_option(options_, argument));
    });
  }

  /// Does all the work, and leaves Clang no input for this action itself.
  bool PrepareToExecuteAction(CompilerInstance& compiler) override {
    if (!report(compiler.getDiagnostics(), restore_action(compiler))) return false;
    configure_for_loft(compiler.getInvocation());
    bool succeeded = true;
    if (!may_translate(compiler) || substitute_glue(compiler)) {
      const std::unique_ptr<FrontendAction> requested = CreateFrontendAction(compiler);
      succeeded = requested && compiler.ExecuteAction(*requested);
      compiler.getDiagnosticOpts().ShowCarets = false;  // it has printed the count of messages
    }
    compiler.getHeaderSearchOpts().Verbose = false;
    compiler.getFrontendOpts().Inputs.clear();
    return succeeded;
  }

  /// False after an error.
  bool substitute_glue(CompilerInstance& compiler) {
    if (!keep_standard_input(compiler)) return false;
    const Input input{compiler.getInvocation(), compiler.getVirtualFileSystemPtr(), compiler.getDiagnosticClient()};
    if (!has_attributes(input)) return true;
    const bool preprocessing = compiler.getFrontendOpts().ProgramAction == action::PrintPreprocessedInput;
    const std::optional<Translation> translation =
        preprocessing ? translate_quietly(input) : translate(input, options_, false);
    if (!translation) return preprocessing;
    const StringRef source = compiler.getFrontendOpts().Inputs.front().getFile();
    if (!report(compiler.getDiagnostics(), keep_temporaries(*translation, source, options_))) return false;
    glue_ = llvm::MemoryBuffer::getMemBufferCopy(translation->glue);
    substitute_source(compiler.getInvocation(), *glue_);
    if (!preprocessing) silence_parser_warnings(compiler.getDiagnostics());
    return true;
  }

  /// For `-E`, which must accept text that does not compile. Such text keeps its attributes, so its errors show
  /// when it is compiled, as do the warnings of any text. Only remarks are shown now.
  std::optional<Translation> translate_quietly(const Input& input) const {
    CompilerInvocation invocation(input.invocation);
    invocation.getDiagnosticOpts().IgnoreWarnings = true;
    std::string messages;
    llvm::raw_string_ostream out(messages);
    DiagnosticOptions format = invocation.getDiagnosticOpts();
    TextDiagnosticPrinter printer(out, format);
    std::optional<Translation> translation = translate({invocation, input.files, printer}, options_, false);
    if (translation) llvm::errs() << messages;
    return translation;
  }

  /// The source is read up to three times.
  bool keep_standard_input(CompilerInstance& compiler) {
    FrontendInputFile& source = compiler.getFrontendOpts().Inputs.front();
    if (source.getFile() != "-") return true;
    auto text = llvm::MemoryBuffer::getSTDIN();
    if (!text) return report(compiler.getDiagnostics(), llvm::createFileError("<stdin>", text.getError()));
    standard_input_ = std::move(*text);
    source = FrontendInputFile("<stdin>", source.getKind());
    compiler.getPreprocessorOpts().addRemappedFile("<stdin>", standard_input_.get());
    compiler.getPreprocessorOpts().RetainRemappedFileBuffers = true;
    return true;
  }

  Options options_;
  std::unique_ptr<llvm::MemoryBuffer> standard_input_, glue_;
};

const FrontendPluginRegistry::Add<Plugin> plugin("loft", "Run annotated loops on GPUs and CPU threads");

}  // namespace
}  // namespace loft
