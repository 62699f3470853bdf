//===- Locations.cpp - Source positions as users know them ----------------===//

#include "ferry/Support/Locations.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;

ferry::SourcePosition ferry::getSourcePosition(Location loc) {
  auto position = loc->findInstanceOf<FileLineColLoc>();
  if (!position)
    return {"<unknown>"};
  SmallString<256> file(position.getFilename().getValue());
  SmallString<256> directory;
  if (!llvm::sys::fs::current_path(directory)) {
    directory += llvm::sys::path::get_separator();
    llvm::sys::path::replace_path_prefix(file, directory, "");
  }
  return {file.str().str(), position.getLine(), position.getColumn()};
}
