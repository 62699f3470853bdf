//===- Kernels.cpp - Ferry's part in compiling one file -------------------===//

#include "Kernels.h"

#include "ferry/Dialect/FerryOps.h"
#include "ferry/Pipelines/Pipelines.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Remarks.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace ferry;

namespace {

struct RemarkStreamer : remark::detail::MLIRRemarkStreamerBase {
  explicit RemarkStreamer(Kernels::RemarkHandler handler)
      : handler(std::move(handler)) {}

  void streamOptimizationRemark(const remark::detail::Remark &remark) override {
    handler(remark.getRemarkType() == llvm::remarks::Type::Passed,
            remark.getLocation(), remark.getArgs().front().val);
  }

  Kernels::RemarkHandler handler;
};

} // namespace

static LogicalResult run(ModuleOp module,
                         function_ref<void(OpPassManager &)> buildPipeline) {
  PassManager passes(module.getContext());
  buildPipeline(passes);
  // Fails only if -mmlir has not registered the options.
  (void)applyPassManagerCLOptions(passes);
  return passes.run(module);
}

LogicalResult Kernels::extract(ModuleOp host, RemarkHandler onRemark) {
  MLIRContext &context = *host.getContext();
  DialectRegistry registry;
  registerKernelDialects(registry);
  context.appendDialectRegistry(registry);

  remark::RemarkCategories categories;
  categories.passed = categories.missed = "ferry";
  if (failed(remark::enableOptimizationRemarks(
          context, std::make_unique<RemarkStreamer>(std::move(onRemark)),
          std::make_unique<remark::RemarkEmittingPolicyAll>(), categories)) ||
      failed(run(host, buildHostPipeline)))
    return failure();

  if (ModuleOp kernels = getKernelModule(host)) {
    kernels->remove();
    module = kernels;
  }
  return success();
}

LogicalResult Kernels::emit(StringRef directory, StringRef source) {
  if (!module)
    return success();
  for (auto kernel : module->getOps<func::FuncOp>()) {
    SmallString<128> path(directory);
    llvm::sys::path::append(path, llvm::sys::path::stem(source) + "." +
                                      kernel.getName() + ".mlir");
    llvm::Error error =
        llvm::errorCodeToError(llvm::sys::fs::create_directories(directory));
    if (!error)
      error = llvm::writeToOutput(path, [&](raw_ostream &os) {
        kernel.print(os, OpPrintingFlags().useLocalScope());
        os << '\n';
        return llvm::Error::success();
      });
    if (error)
      return emitError(UnknownLoc::get(kernel.getContext()))
             << "cannot write to '" << directory
             << "': " << llvm::toString(std::move(error));
  }
  return success();
}

LogicalResult Kernels::link(llvm::Module &host, const HostTarget &target) {
  if (!module)
    return success();
  if (failed(run(*module, [&](OpPassManager &passes) {
        buildKernelPipeline(passes, target);
      })))
    return failure();
  std::unique_ptr<llvm::Module> code =
      translateModuleToLLVMIR(*module, host.getContext());
  if (!code)
    return failure();
  code->setTargetTriple(host.getTargetTriple());
  code->setDataLayout(host.getDataLayout());
  code->getOrInsertModuleFlagsMetadata()->eraseFromParent();

  return failure(llvm::Linker::linkModules(
      host, std::move(code), llvm::Linker::LinkOnlyNeeded,
      [](llvm::Module &linked, const llvm::StringSet<> &added) {
        for (const auto &name : added)
          if (auto *value = linked.getNamedValue(name.getKey());
              value && !value->isDeclaration())
            value->setLinkage(llvm::GlobalValue::InternalLinkage);
      }));
}
