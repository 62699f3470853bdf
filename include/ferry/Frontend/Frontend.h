//===- Frontend.h - Flang's front end, with kernels -------------*- C++ -*-===//

#ifndef FERRY_FRONTEND_FRONTEND_H
#define FERRY_FRONTEND_FRONTEND_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <string>

namespace ferry {

/// The options that Ferry adds to Flang's.
struct Options {
  bool liftKernels = true;
  /// Where to write each kernel's IR; empty for nowhere.
  std::string emitDirectory;

  /// Takes in `argument` if it is one of ours.
  bool parse(llvm::StringRef argument);
};

/// Does what `flang -fc1 <arguments>` does, and returns its exit status.
/// Ferry's options come first.
int runFrontend(const char *argv0, llvm::ArrayRef<const char *> arguments);

} // namespace ferry

#endif // FERRY_FRONTEND_FRONTEND_H
