// The entry points of <loft/device.hpp>.
#include "loft/device.hpp"

#include "launch/backends.hpp"
#include "memory/device_workspace.hpp"

namespace loft {
namespace {

/// Null where loops run on the host.
memory::DeviceWorkspace* offloading_workspace() {
  device::Device* device = launch::preferred_device();
  if (!device || device->properties().in_place || !device->alive()) return nullptr;
  memory::workspace(*device);
  return memory::current_workspace();
}

bool is_opencl(memory::Workspace* space) {
  return space && space->device().properties().target == device::Target::OpenCl;
}

device::Pointer lend(memory::DeviceWorkspace& space, const void* first, std::size_t bytes, bool writable) {
  // Nothing would bring the library's results back, or notice the host's later stores.
  if (memory::region_depth <= 0)
    throw error(
        "a device address was asked for where arrays do not stay on the device; translate the calling function with "
        "Loft and mark it [[loft::resident]]");
  return space.lend(memory::Range::of(first, std::int64_t(bytes)), writable);
}

}  // namespace

void* detail::device_pointer(const void* first, std::size_t bytes, bool writable) {
  memory::DeviceWorkspace* space = offloading_workspace();
  if (!space) return const_cast<void*>(first);
  if (is_opencl(space)) throw error("OpenCL has no device addresses; call loft::device_buffer instead");
  const device::Pointer at = lend(*space, first, bytes, writable);
  return reinterpret_cast<void*>(memory::address_of(at.block) + at.offset);
}

device_location detail::device_buffer(const void* first, std::size_t bytes, bool writable) {
  memory::DeviceWorkspace* space = offloading_workspace();
  if (!is_opencl(space)) throw error("only the opencl backend has buffers; call loft::device_pointer instead");
  const device::Pointer at = lend(*space, first, bytes, writable);
  return {at.block, std::size_t(at.offset)};
}

void* native_queue() {
  memory::DeviceWorkspace* space = offloading_workspace();
  if (!space) return nullptr;
  space->flush_deferred();
  return space->queue().native();
}

}  // namespace loft
