//===- Tuning.cpp - What the CPU back end knows of processors -------------===//
//
// A processor family without a table gets 128-bit vectors and no dispatch. The
// features of a level must be ones that the runtime checks for it.
//
//===----------------------------------------------------------------------===//

#include "Tuning.h"

#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Triple.h"

using namespace ferry::cpu;

static llvm::SmallVector<InstructionSet, 2>
getExtensions(const llvm::Triple &triple) {
  if (triple.getArch() == llvm::Triple::x86_64)
    return {{FerryCpuAvx2, "avx2", 32, "+avx2,+fma", 32},
            {FerryCpuAvx512, "avx512", 64,
             "+avx2,+fma,+avx512vl,+avx512bw,+avx512dq", 64}};
  return {};
}

/// glibc's libmvec, which libm's linker script brings in when it is needed.
std::optional<std::string> ferry::cpu::getVectorFunction(llvm::StringRef name,
                                                         unsigned arity,
                                                         unsigned lanes,
                                                         unsigned vectorBytes) {
  static constexpr llvm::StringLiteral functions[] = {
      "acos",  "acosh", "asin", "asinh", "atan", "atan2", "atanh",
      "cos",   "cosh",  "erf",  "erfc",  "exp",  "hypot", "log",
      "log10", "pow",   "sin",  "sinh",  "tan",  "tanh"};
  bool isSingle = vectorBytes / lanes == 4;
  if (vectorBytes < 16 ||
      !llvm::is_contained(functions, name.drop_back(isSingle)))
    return std::nullopt;
  const char *isa = vectorBytes == 16 ? "b" : vectorBytes == 32 ? "d" : "e";
  return (llvm::Twine("_ZGV") + isa + "N" + llvm::Twine(lanes) +
          std::string(arity, 'v') + "_" + name)
      .str();
}

Tuning ferry::cpu::getTuning(const HostTarget &target) {
  llvm::InitializeAllTargetInfos();
  llvm::InitializeAllTargetMCs();
  llvm::Triple triple(target.triple);
  std::string error;
  std::unique_ptr<llvm::MCSubtargetInfo> processor;
  if (const auto *family = llvm::TargetRegistry::lookupTarget(triple, error))
    processor.reset(
        family->createMCSubtargetInfo(triple, target.cpu, target.features));

  bool hasLibmvec =
      triple.getArch() == llvm::Triple::x86_64 && triple.isOSGlibc();
  Tuning tuning{{FerryCpuBaseline, "baseline", 16, "", hasLibmvec ? 16U : 0U},
                getExtensions(triple)};
  for (InstructionSet &set : tuning.tasks) {
    if (!hasLibmvec)
      set.mathBytes = 0;
    if (processor && processor->checkFeatures(set.features))
      tuning.host = {set.level, set.name, set.vectorBytes, "", set.mathBytes};
    if (!target.features.empty())
      set.features = target.features + "," + set.features;
  }

  unsigned preferred = target.preferredVectorBits / 8;
  if (preferred >= 16 && preferred <= 64 && llvm::isPowerOf2_32(preferred)) {
    tuning.host.vectorBytes = preferred;
    for (InstructionSet &set : tuning.tasks)
      set.vectorBytes = std::min(set.vectorBytes, preferred);
  }
  if (tuning.tasks.empty() || tuning.host.level != FerryCpuBaseline)
    tuning.tasks = {tuning.host};
  return tuning;
}
