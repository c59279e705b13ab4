// What the suite's CUDA kernels share. Each row's source follows this text.
#include <cstdint>

#define KERNEL extern "C" __global__ void
#define restrict __restrict__

__device__ inline int id_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int id_y() { return blockIdx.y * blockDim.y + threadIdx.y; }
__device__ inline int id_z() { return blockIdx.z * blockDim.z + threadIdx.z; }

struct Vec3 { float x, y, z; };
__device__ inline Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ inline Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ inline Vec3 operator*(Vec3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
__device__ inline float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

struct Plus { template <class T> __device__ T operator()(T a, T b) const { return a + b; } };
struct Max { __device__ float operator()(float a, float b) const { return fmaxf(a, b); } };

template <class T, class Op> __device__ T warp_reduce(T x, Op op) {
    for (int d = 16; d; d /= 2) x = op(x, __shfl_xor_sync(0xffffffffu, x, d));
    return x;
}

// Every thread gets the result.
template <class T, class Op> __device__ T block_reduce(T x, T identity, Op op) {
    __shared__ T parts[32];
    int lane = threadIdx.x % 32;
    x = warp_reduce(x, op);
    __syncthreads();
    if (lane == 0) parts[threadIdx.x / 32] = x;
    __syncthreads();
    return warp_reduce(lane < blockDim.x / 32 ? parts[lane] : identity, op);
}

// Maps 16 bytes in each thread, with one load and one store.
template <class T, class F> __device__ void map_wide(T* restrict y, const T* restrict x, F f) {
    struct alignas(16) Pack { T elements[16 / sizeof(T)]; };
    Pack pack = reinterpret_cast<const Pack*>(x)[id_x()];
    for (T& element : pack.elements) element = f(element);
    reinterpret_cast<Pack*>(y)[id_x()] = pack;
}
