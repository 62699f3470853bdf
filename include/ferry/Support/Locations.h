//===- Locations.h - Source positions as users know them --------*- C++ -*-===//

#ifndef FERRY_SUPPORT_LOCATIONS_H
#define FERRY_SUPPORT_LOCATIONS_H

#include "mlir/IR/Location.h"

#include <string>

namespace ferry {

struct SourcePosition {
  /// Relative to the working directory, if the file is inside it.
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
};

SourcePosition getSourcePosition(mlir::Location loc);

} // namespace ferry

#endif // FERRY_SUPPORT_LOCATIONS_H
