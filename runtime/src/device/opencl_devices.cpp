// Loads OpenCL and lists its devices.
#include "device/opencl_api.hpp"
#include "loft/bitfield.hpp"

namespace loft::device {
namespace opencl {
namespace {

enum class DeviceType : cl_device_type {
  cpu = CL_DEVICE_TYPE_CPU,
  gpu = CL_DEVICE_TYPE_GPU,
  accelerator = CL_DEVICE_TYPE_ACCELERATOR,
  custom = CL_DEVICE_TYPE_CUSTOM,
  default_device = CL_DEVICE_TYPE_DEFAULT,
};

enum class FloatFeature : cl_device_fp_config {
  denorm = CL_FP_DENORM,
  inf_nan = CL_FP_INF_NAN,
  round_to_nearest = CL_FP_ROUND_TO_NEAREST,
  round_to_zero = CL_FP_ROUND_TO_ZERO,
  round_to_inf = CL_FP_ROUND_TO_INF,
  fma = CL_FP_FMA,
  soft_float = CL_FP_SOFT_FLOAT,
  correctly_rounded_divide_sqrt = CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
};

enum class QueueProperty : cl_command_queue_properties {
  out_of_order = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
  profiling = CL_QUEUE_PROFILING_ENABLE,
};

enum class Execution : cl_device_exec_capabilities { kernel = CL_EXEC_KERNEL, native_kernel = CL_EXEC_NATIVE_KERNEL };

/// Zero where the device does not answer.
template <class T>
T query(cl_device_id device, cl_device_info name) {
  T value = {};
  cl().GetDeviceInfo(device, name, sizeof value, &value, nullptr);
  return value;
}

template <class Enum>
bitfield<Enum> query_flags(cl_device_id device, cl_device_info name) {
  bitfield<Enum> flags;
  flags.set_flags(query<cl_bitfield>(device, name));
  return flags;
}

Candidate examine(cl_device_id id) {
  const auto type = query_flags<DeviceType>(id, CL_DEVICE_TYPE);
  const auto floats = query_flags<FloatFeature>(id, CL_DEVICE_SINGLE_FP_CONFIG);
  const auto doubles = query_flags<FloatFeature>(id, CL_DEVICE_DOUBLE_FP_CONFIG);
  return {{.target = Target::OpenCl,
           .name = device_text(id, CL_DEVICE_NAME),
           .is_gpu = type.includes(DeviceType::gpu),
           .has_double = doubles.flags() != 0,
           .exact_floats =
               floats.includes(FloatFeature::denorm) && floats.includes(FloatFeature::correctly_rounded_divide_sqrt),
           .units = int(query<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS)),
           .max_threads = int(query<std::size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE)),
           .shared_bytes = int(query<cl_ulong>(id, CL_DEVICE_LOCAL_MEM_SIZE)),
           .memory_bytes = query<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE),
           .max_allocation = query<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE)},
          {"version: " + device_text(id, CL_DEVICE_VERSION), "type: " + to_string(type), "float: " + to_string(floats),
           "double: " + to_string(doubles),
           "queues: " + to_string(query_flags<QueueProperty>(id, CL_DEVICE_QUEUE_PROPERTIES)),
           "execution: " + to_string(query_flags<Execution>(id, CL_DEVICE_EXECUTION_CAPABILITIES)),
           "buffers: " + to_string(bitfield<MemoryFlag>(MemoryFlag::read_write))},
          [id](const Properties& properties) { return open_device(id, properties); }};
}

Api load_api() {
  // Tools such as oclgrind put their own OpenCL into the program.
  Library loader(std::vector<std::string>{""});
  if (!loader.has("clGetPlatformIDs")) loader = Library(std::vector<std::string>{"libOpenCL.so.1", "libOpenCL.so"});
  if (!loader)
    throw error("OpenCL is not installed (" + loader.failure() +
                "); install an ICD loader and a driver, such as ocl-icd-libopencl1 and pocl-opencl-icd");
  Api api = {};
#define LOFT_BIND(name) loader.bind(api.name, "cl" #name);
  LOFT_OPENCL_ENTRY_POINTS(LOFT_BIND)
#undef LOFT_BIND
  return api;
}

}  // namespace

const Api& cl() {
  static const Api api = load_api();
  return api;
}

bool is_out_of_memory(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
         status == CL_OUT_OF_RESOURCES || status == CL_INVALID_BUFFER_SIZE;
}

void check(cl_int status, const char* doing) {
  if (status != CL_SUCCESS) throw error("OpenCL error " + std::to_string(status) + " while " + doing);
}

std::string device_text(cl_device_id device, cl_device_info name) {
  std::size_t size = 0;
  cl().GetDeviceInfo(device, name, 0, nullptr, &size);
  std::string text(size, '\0');
  cl().GetDeviceInfo(device, name, size, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

}  // namespace opencl

std::vector<Candidate> opencl_devices() {
  using opencl::cl;
  cl_uint count = 0;
  cl().GetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  cl().GetPlatformIDs(count, platforms.data(), nullptr);
  std::vector<Candidate> candidates;
  int gpus = 0;
  for (cl_platform_id platform : platforms) {
    if (cl().GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    std::vector<cl_device_id> devices(count);
    cl().GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
    for (cl_device_id device : devices) {
      if (!opencl::query<cl_bool>(device, CL_DEVICE_AVAILABLE)) continue;
      Candidate found = opencl::examine(device);
      const auto place = found.properties.is_gpu ? candidates.begin() + gpus++ : candidates.end();
      candidates.insert(place, std::move(found));
    }
  }
  if (candidates.empty())
    throw error("OpenCL has no device; install your GPU's OpenCL driver, or pocl-opencl-icd for the CPU");
  return candidates;
}

}  // namespace loft::device
