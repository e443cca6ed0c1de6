#pragma once

#include "core/agent/python/objects.h"
#include "core/agent/recorder/recorder.h"

namespace tidemark::agent {

/// PyTorch's classes, which live as long as the interpreter.
struct TorchClasses {
  /// Empty while PyTorch is still being imported.
  static std::optional<TorchClasses> find();

  PyObject* tensor = nullptr;
  PyObject* parameter = nullptr;
  PyObject* module = nullptr;
  PyObject* optimizer = nullptr;
  /// Whether the tensors behind their objects can be read.
  bool readsTensors = false;

  /// The tensor that has the memory: of a DTensor, this rank's shard. Empty if it is no tensor.
  std::optional<Tensor> localTensorOf(const Object& object) const;
};

/// Tells the recorder that a tensor is alive, and what for.
void adopt(const Tensor& tensor, live::Purpose purpose);

/// Tells the recorder the names of a module's own parameters and buffers.
void nameTensorsOf(const TorchClasses& classes, const Object& module);
/// Adopts all that the program holds. It runs beside the trainer, which may be inside PyTorch with the GIL
/// let go. So it reads no gradient: while one is being reset, it points at a tensor that is being destroyed.
void adoptAllTensors(const TorchClasses& classes);

}  // namespace tidemark::agent
