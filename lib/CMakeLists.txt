ferry_add_library(FerryCore
  Analysis/ArrayKernel.cpp
  Analysis/Combiner.cpp
  Dialect/FerryOps.cpp
  Support/Locations.cpp
  Transforms/FuseElementwise.cpp
  Transforms/MergeKernels.cpp)

ferry_add_library(FerryConversion
  Conversion/HLFIRToLinalg/Destination.cpp
  Conversion/HLFIRToLinalg/HLFIRToLinalg.cpp
  Conversion/HLFIRToLinalg/KernelBuilder.cpp
  Conversion/HLFIRToLinalg/Lifter.cpp
  Conversion/HLFIRToLinalg/Reductions.cpp
  Conversion/HLFIRToLinalg/ScalarOps.cpp
  Conversion/HostSupport.cpp
  Conversion/LaunchToCall.cpp
  LINK FerryCore FIRAnalysis FIRBuilder HLFIRTransforms)

ferry_add_library(FerryPipelines
  Pipelines/Pipelines.cpp
  LINK FerryBackends FerryConversion)

ferry_add_library(FerryFrontend
  Frontend/Frontend.cpp
  Frontend/Kernels.cpp
  LINK FerryPipelines flangFrontend flangFrontendTool clang-cpp)
