// The CUDA C++ programs that sycl-rs is timed against. docs/performance.md has the method.
//
//     nvcc -O3 -std=c++17 -arch=native --extended-lambda --expt-relaxed-constexpr yardstick.cu -lcublas -o yardstick
//     ./yardstick [WORKLOAD...]    # with no arguments, all that are named in `main`
#include <chrono>
#include <memory>
#include <string>
#include <cub/cub.cuh>
#include <cublas_v2.h>
#include "harness.cuh"
#include "solvers.cuh"
#include "variety.cuh"

constexpr unsigned FULL = 0xffffffffu;
cublasHandle_t blas;

__global__ void triad(double* __restrict__ a, const double* __restrict__ b, const double* __restrict__ c, double s, size_t n) {
    if (size_t i = global_id(); i < n) a[i] = b[i] + s * c[i];
}
__global__ void triad_wide(double2* __restrict__ a, const double2* __restrict__ b, const double2* __restrict__ c, double s, size_t n) {
    if (size_t i = global_id(); i < n) { double2 x = b[i], y = c[i]; a[i] = {x.x + s * y.x, x.y + s * y.y}; }
}
__global__ void dot(const double* __restrict__ b, const double* __restrict__ c, double* out, size_t n) {
    __shared__ double part[32];
    double sum = 0;
    for (size_t i = global_id(); i < n; i += size_t(gridDim.x) * blockDim.x) sum += b[i] * c[i];
    for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(FULL, sum, d);
    if (threadIdx.x % 32 == 0) part[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x >= 32) return;
    sum = threadIdx.x < blockDim.x / 32 ? part[threadIdx.x] : 0;
    for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(FULL, sum, d);
    if (threadIdx.x == 0) atomicAdd(out, sum);
}
void streams() {
    const size_t n = 1 << 27;
    Array<double> a(n), out(1), b(n, [] __device__(size_t i) { return unit(i, 1); }), c(n, [] __device__(size_t i) { return unit(i, 2); });
    auto triad_row = [&](const char* variant, auto run) {
        measure("triad", variant, 24.0 * n, "GB/s", run, [&] {
            a.poison(); run();
            auto h = a.host();
            for (size_t i = 0; i < n; i++) if (!near(h[i], unit(i, 1) + 0.4 * unit(i, 2), 1e-15)) return false;
            return true;
        });
    };
    triad_row("plain", [&] { triad<<<n / 256, 256>>>(a.p, b.p, c.p, 0.4, n); });
    triad_row("16-byte accesses", [&] { triad_wide<<<n / 2048, 1024>>>((double2*)a.p, (double2*)b.p, (double2*)c.p, 0.4, n / 2); });
    long double want = 0;
    for (size_t i = 0; i < n; i++) want += unit(i, 1) * unit(i, 2);
    auto dot_row = [&](const char* variant, auto run) {
        measure("dot", variant, 16.0 * n, "GB/s", run, [&] { out.zero(); run(); return near(out.host()[0], want, 1e-12); });
    };
    dot_row("shuffles + atomic", [&] { dot<<<132 * 8, 1024>>>(b.p, c.p, out.p, n); });
    dot_row("cuBLAS", [&] { OK(cublasDdot(blas, n, b.p, 1, c.p, 1, out.p)); });
}

// BabelStream's four element-wise kernels in a row, as CUDA users write them and merged by hand.
__global__ void copy(double* __restrict__ c, const double* __restrict__ a) { c[global_id()] = a[global_id()]; }
__global__ void scale(double* __restrict__ b, const double* __restrict__ c) { b[global_id()] = 0.4 * c[global_id()]; }
__global__ void add(double* __restrict__ c, const double* __restrict__ a, const double* __restrict__ b) { c[global_id()] = a[global_id()] + b[global_id()]; }
__global__ void merged(double* __restrict__ a, double* __restrict__ b, double* __restrict__ c) {
    size_t i = global_id();
    b[i] = 0.4 * a[i];
    c[i] = a[i] + b[i];
    a[i] = b[i] + 0.4 * c[i];
}
void chain() {
    const size_t n = 1 << 27;
    auto row = [&](const char* variant, auto run, Array<double>& a, Array<double>& b, Array<double>& c) {
        measure("chain", variant, 32.0 * n, "GB/s", run, [&] {
            auto before = a.host();
            b.poison(); c.poison(); run();
            auto ha = a.host(), hb = b.host(), hc = c.host();
            for (size_t i = 0; i < n; i++)
                if (!near(ha[i], 0.96 * before[i], 1e-15) || !near(hb[i], 0.4 * before[i], 1e-15) || !near(hc[i], 1.4 * before[i], 1e-15)) return false;
            return true;
        });
    };
    Array<double> a(n, [] __device__(size_t i) { return unit(i, 18); }), b(n), c(n);
    row("four kernels", [&] {
        copy<<<n / 256, 256>>>(c.p, a.p);
        scale<<<n / 256, 256>>>(b.p, c.p);
        add<<<n / 256, 256>>>(c.p, a.p, b.p);
        triad<<<n / 256, 256>>>(a.p, b.p, c.p, 0.4, n);
    }, a, b, c);
    row("merged by hand", [&] { merged<<<n / 256, 256>>>(a.p, b.p, c.p); }, a, b, c);
}

// The squared distance between two vectors: one kernel leaves their difference, and a reduction reads that.
__global__ void subtract(double* __restrict__ d, const double* __restrict__ b, const double* __restrict__ c) { d[global_id()] = b[global_id()] - c[global_id()]; }
void squared_distance() {
    const size_t n = 1 << 27;
    Array<double> d(n), out(1), b(n, [] __device__(size_t i) { return unit(i, 1); }), c(n, [] __device__(size_t i) { return unit(i, 2); });
    auto run = [&] {
        subtract<<<n / 256, 256>>>(d.p, b.p, c.p);
        OK(cublasDdot(blas, n, d.p, 1, d.p, 1, out.p));
    };
    measure("distance", "kernel + cuBLAS", 16.0 * n, "GB/s", run, [&] {
        double want = 0;
        for (size_t i = 0; i < n; i++) want += std::pow(unit(i, 1) - unit(i, 2), 2);
        run();
        return near(out.host()[0], want, 1e-9);
    });
}

void scan() {
    const size_t n = 1 << 28;
    Array<unsigned> in(n, [] __device__(size_t i) { return unsigned(bits(i, 3) % 16); }), out(n);
    size_t bytes = 0;
    OK(cub::DeviceScan::InclusiveSum(nullptr, bytes, in.p, out.p, int(n)));
    Array<char> scratch(bytes);
    auto run = [&] { OK(cub::DeviceScan::InclusiveSum(scratch.p, bytes, in.p, out.p, int(n))); };
    measure("scan", "CUB", 8.0 * n, "GB/s", run, [&] {
        run();
        auto h = out.host();
        unsigned sum = 0;
        for (size_t i = 0; i < n; i++) if (h[i] != (sum += bits(i, 3) % 16)) return false;
        return true;
    });
}

__global__ void scatter(float* bins, const unsigned* __restrict__ key, const float* __restrict__ x, size_t n) {
    if (size_t i = global_id(); i < n) atomicAdd(bins + key[i], x[i]);
}
__global__ void scatter_cas(float* bins, const unsigned* __restrict__ key, const float* __restrict__ x, size_t n) {
    size_t i = global_id();
    if (i >= n) return;
    unsigned *p = (unsigned*)bins + key[i], seen = *p, expected;
    do { expected = seen; seen = atomicCAS(p, expected, __float_as_uint(__uint_as_float(expected) + x[i])); } while (seen != expected);
}
__global__ void scatter_private(float* bins, const unsigned* __restrict__ key, const float* __restrict__ x, size_t n) {
    __shared__ float local[1024];
    local[threadIdx.x] = 0;
    __syncthreads();
    for (size_t i = global_id(); i < n; i += size_t(gridDim.x) * blockDim.x) atomicAdd(local + key[i], x[i]);
    __syncthreads();
    atomicAdd(bins + threadIdx.x, local[threadIdx.x]);
}
void scatters(const char* name, unsigned count) {
    const size_t n = 1 << 26;
    Array<unsigned> key(n, [count] __device__(size_t i) { return unsigned(bits(i, 4) % count); });
    Array<float> bins(count), x(n, [] __device__(size_t i) { return float(unit(i, 5)); });
    std::vector<double> want(count);
    for (size_t i = 0; i < n; i++) want[bits(i, 4) % count] += float(unit(i, 5));
    auto row = [&](const char* variant, auto run) {
        measure(name, variant, 8.0 * n, "GB/s", run, [&] {
            bins.zero(); run();
            auto h = bins.host();
            for (unsigned k = 0; k < count; k++) if (!near(h[k], want[k], 1e-4)) return false;
            return true;
        });
    };
    row("atomicAdd", [&] { scatter<<<n / 256, 256>>>(bins.p, key.p, x.p, n); });
    if (count == 1024) row("per-group copies", [&] { scatter_private<<<132 * 2, 1024>>>(bins.p, key.p, x.p, n); });
    else row("compare-exchange loop", [&] { scatter_cas<<<n / 256, 256>>>(bins.p, key.p, x.p, n); });
}

// Sorted keys: sum each run of equal keys inside the warp, then one atomic per run.
__global__ void by_key(double* sums, const unsigned* __restrict__ key, const double* __restrict__ x) {
    size_t i = global_id();
    unsigned lane = threadIdx.x % 32, k = key[i];
    double sum = x[i];
    bool head = __shfl_up_sync(FULL, k, 1) != k || lane == 0;
    unsigned later = __ballot_sync(FULL, head) >> lane >> 1, span = later ? __ffs(later) : 32 - lane;
    for (unsigned d = 1; d < 32; d *= 2) {
        double other = __shfl_down_sync(FULL, sum, d);
        if (d < span) sum += other;
    }
    if (head) atomicAdd(sums + k, sum);
}
void keyed() {
    const size_t n = 1 << 26, count = n / 11 + 1;
    Array<unsigned> key(n, [] __device__(size_t i) { return unsigned(i / 11); });
    Array<double> sums(count), x(n, [] __device__(size_t i) { return unit(i, 6); });
    auto run = [&] { by_key<<<n / 256, 256>>>(sums.p, key.p, x.p); };
    measure("reduce-by-key", "ballot + shuffles", 12.0 * n + 16.0 * count, "GB/s", run, [&] {
        sums.zero(); run();
        std::vector<double> want(count), h = sums.host();
        for (size_t i = 0; i < n; i++) want[i / 11] += unit(i, 6);
        for (size_t k = 0; k < count; k++) if (!near(h[k], want[k], 1e-13)) return false;
        return true;
    });
}

template <class At> __host__ __device__ double smooth(At at, size_t i, size_t n) {
    return 0.4 * at(i) + 0.1 * (at(i - 1) + at(i + 1) + at(i - n) + at(i + n) + at(i - n * n) + at(i + n * n));
}
__global__ void stencil(double* __restrict__ out, const double* __restrict__ in, size_t n) {
    size_t x = global_id(), y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z * blockDim.z + threadIdx.z, i = (z * n + y) * n + x;
    bool edge = !x || !y || !z || x == n - 1 || y == n - 1 || z == n - 1;
    out[i] = edge ? in[i] : smooth([=](size_t j) { return in[j]; }, i, n);
}
void stencils() {
    const size_t n = 512, cells = n * n * n;
    Array<double> out(cells), in(cells, [] __device__(size_t i) { return unit(i, 7); });
    auto run = [&] { stencil<<<dim3(n / 64, n / 2, n / 2), dim3(64, 2, 2)>>>(out.p, in.p, n); };
    measure("stencil", "plain", 16.0 * cells, "GB/s", run, [&] {
        run();
        auto h = out.host();
        for (size_t i = 0; i < cells; i += 7) {
            size_t x = i % n, y = i / n % n, z = i / n / n;
            bool edge = !x || !y || !z || x == n - 1 || y == n - 1 || z == n - 1;
            if (!near(h[i], edge ? unit(i, 7) : smooth([](size_t j) { return unit(j, 7); }, i, n), 1e-14)) return false;
        }
        return true;
    });
}

__host__ __device__ inline double exprelis(double x) { return 1.0 + x == 1.0 ? 1.0 : x / expm1(x); }
__host__ __device__ inline double relax(double x, double alpha, double beta, double dt) {
    double rate = alpha + beta, rest = alpha / rate;
    return rest + (x - rest) * exp(-dt * rate);
}
__host__ __device__ inline void gates(double v, double& m, double& h, double& n, double dt) {
    m = relax(m, exprelis(-0.1 * (v + 40)), 4 * exp(-(v + 65) * (1.0 / 18)), dt);
    h = relax(h, 0.07 * exp(-0.05 * (v + 65)), 1 / (exp(-0.1 * (v + 35)) + 1), dt);
    n = relax(n, 0.1 * exprelis(-0.1 * (v + 55)), 0.125 * exp(-0.0125 * (v + 65)), dt);
}
__global__ void hh(const double* __restrict__ v, double* __restrict__ m, double* __restrict__ h, double* __restrict__ n, double dt, size_t count) {
    if (size_t i = global_id(); i < count) gates(v[i], m[i], h[i], n[i], dt);
}
void hodgkin_huxley() {
    const size_t count = 1 << 24;
    Array<double> v(count, [] __device__(size_t i) { return -80 + 120 * unit(i, 8); }), m(count, [] __device__(size_t i) { return unit(i, 9); }),
        h(count, [] __device__(size_t i) { return unit(i, 10); }), n(count, [] __device__(size_t i) { return unit(i, 11); });
    auto run = [&] { hh<<<count / 256, 256>>>(v.p, m.p, h.p, n.p, 0.025, count); };
    measure("hh-gates", "plain", 56.0 * count, "GB/s", run, [&] {
        run();
        auto gm = m.host(), gh = h.host(), gn = n.host();
        for (size_t i = 0; i < count; i += 17) {
            double wm = unit(i, 9), wh = unit(i, 10), wn = unit(i, 11);
            gates(-80 + 120 * unit(i, 8), wm, wh, wn, 0.025);
            if (!near(gm[i], wm, 1e-13) || !near(gh[i], wh, 1e-13) || !near(gn[i], wn, 1e-13)) return false;
        }
        return true;
    });
}

__global__ void nbody(float4* __restrict__ acc, const float4* __restrict__ body, unsigned n) {
    __shared__ float4 tile[256];
    float4 me = body[global_id()], a = {};
    for (unsigned base = 0; base < n; base += 256) {
        tile[threadIdx.x] = body[base + threadIdx.x];
        __syncthreads();
#pragma unroll 32
        for (int j = 0; j < 256; j++) {
            float4 b = tile[j];
            float x = b.x - me.x, y = b.y - me.y, z = b.z - me.z, r = rsqrtf(x * x + 0.01f + y * y + z * z), s = b.w * r * r * r;
            a.x += x * s; a.y += y * s; a.z += z * s;
        }
        __syncthreads();
    }
    acc[global_id()] = a;
}
void bodies() {
    const unsigned n = 1 << 17;
    Array<float4> acc(n), body(n, [] __device__(size_t i) { return make_float4(unit(i, 12), unit(i, 13), unit(i, 14), unit(i, 15) / n); });
    auto run = [&] { nbody<<<n / 256, 256>>>(acc.p, body.p, n); };
    measure("n-body", "tiled, rsqrtf", 20.0 * n * n, "GFLOP/s", run, [&] {
        run();
        auto a = acc.host(), b = body.host();
        for (unsigned i = 0; i < n; i += 1021) {
            double wx = 0, wy = 0, wz = 0;
            for (auto o : b) {
                double x = o.x - b[i].x, y = o.y - b[i].y, z = o.z - b[i].z, s = o.w * std::pow(x * x + y * y + z * z + 0.01, -1.5);
                wx += x * s; wy += y * s; wz += z * s;
            }
            if (!near(a[i].x, wx, 1e-3) || !near(a[i].y, wy, 1e-3) || !near(a[i].z, wz, 1e-3)) return false;
        }
        return true;
    });
}

// 128 x 128 x 8 tiles, 8 x 8 results per thread, the next tile loaded while this one is multiplied.
__global__ void __launch_bounds__(256, 2) sgemm(float* __restrict__ c, const float* __restrict__ a, const float* __restrict__ b, int n) {
    __shared__ __align__(16) float ta[8][132], tb[8][128];
    int t = threadIdx.x, tx = t % 16 * 4, ty = t / 16 * 4, ar = t / 2, ak = t % 2 * 4, bk = t / 32, bc = t % 32 * 4;
    a += size_t(blockIdx.y * 128 + ar) * n + ak;
    b += size_t(bk) * n + blockIdx.x * 128 + bc;
    float sum[8][8] = {};
    float4 na = *(const float4*)a, nb = *(const float4*)b;
    for (int k0 = 8; k0 <= n; k0 += 8) {
        ta[ak][ar] = na.x; ta[ak + 1][ar] = na.y; ta[ak + 2][ar] = na.z; ta[ak + 3][ar] = na.w;
        *(float4*)&tb[bk][bc] = nb;
        __syncthreads();
        if (k0 < n) { na = *(const float4*)(a + k0); nb = *(const float4*)(b + size_t(k0) * n); }
#pragma unroll
        for (int k = 0; k < 8; k++)
#pragma unroll
            for (int i = 0; i < 8; i++)
#pragma unroll
                for (int j = 0; j < 8; j++) sum[i][j] += ta[k][ty + i % 4 + i / 4 * 64] * tb[k][tx + j % 4 + j / 4 * 64];
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 8; i++)
#pragma unroll
        for (int j = 0; j < 8; j += 4)
            *(float4*)&c[size_t(blockIdx.y * 128 + ty + i % 4 + i / 4 * 64) * n + blockIdx.x * 128 + tx + j * 16] = {sum[i][j], sum[i][j + 1], sum[i][j + 2], sum[i][j + 3]};
}
void products() {
    const int n = 4096;
    Array<float> c(n * n), a(n * n, [] __device__(size_t i) { return float(unit(i, 16) - 0.5); }),
        b(n * n, [] __device__(size_t i) { return float(unit(i, 17) - 0.5); }), scale(2, [] __device__(size_t i) { return float(1 - i); });
    auto ha = a.host(), hb = b.host();
    auto row = [&](const char* variant, auto run) {
        measure("sgemm", variant, 2.0 * n * n * n, "GFLOP/s", run, [&] {
            c.poison(); run();
            auto h = c.host();
            for (size_t i = 0; i < h.size(); i += 4099) {
                double want = 0;
                for (size_t k = 0; k < n; k++) want += double(ha[i / n * n + k]) * hb[k * n + i % n];
                if (!near(h[i], want, 1e-4)) return false;
            }
            return true;
        });
    };
    row("register tiles", [&] { sgemm<<<dim3(n / 128, n / 128), 256>>>(c.p, a.p, b.p, n); });
    row("cuBLAS (fp32)", [&] { OK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, scale.p, b.p, n, a.p, n, scale.p + 1, c.p, n)); });
}

__global__ void touch(int* count, const int* a, const int* b, int scale) { *count += *a + scale * *b; }
void launches() {
    Array<int> count(1), a(1, [] __device__(size_t) { return -5; }), b(1, [] __device__(size_t) { return 2; });
    cudaStream_t s;
    OK(cudaStreamCreate(&s));
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    OK(cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < 100; i++) touch<<<1, 1, 0, s>>>(count.p, a.p, b.p, 3);
    OK(cudaStreamEndCapture(s, &graph));
    OK(cudaGraphInstantiate(&replay, graph));
    auto row = [&](const char* variant, int per_step, auto step) {
        std::vector<double> us;
        count.zero();
        for (int rep = 0; rep < 5; rep++) {
            OK(cudaDeviceSynchronize());
            auto start = std::chrono::steady_clock::now();
            for (int i = 0; i < 10000 / per_step; i++) step();
            OK(cudaStreamSynchronize(s));
            us.push_back(std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / 10000);
        }
        std::sort(us.begin(), us.end());
        bool right = count.host()[0] == 50000;
        failures += !right;
        printf("%-14s %-22s %10.2f us %18s %s\n", "launch", variant, us[2], "", right ? "ok" : "WRONG");
    };
    row("back to back", 1, [&] { touch<<<1, 1, 0, s>>>(count.p, a.p, b.p, 3); });
    row("launch and wait", 1, [&] { touch<<<1, 1, 0, s>>>(count.p, a.p, b.p, 3); OK(cudaStreamSynchronize(s)); });
    row("graph of 100", 100, [&] { OK(cudaGraphLaunch(replay, s)); });
}

void transfers() {
    const size_t n = 1 << 25, size = n * sizeof(double);
    Array<double> x(n, [] __device__(size_t i) { return unit(i, 1); });
    double* pinned;
    OK(cudaMallocHost(&pinned, size));
    auto is_stream = [&](const double* p) {
        for (size_t i = 0; i < n; i++) if (p[i] != unit(i, 1)) return false;
        return true;
    };
    auto down = [&] { OK(cudaMemcpyAsync(pinned, x.p, size, cudaMemcpyDeviceToHost)); };
    auto up = [&] { OK(cudaMemcpyAsync(x.p, pinned, size, cudaMemcpyHostToDevice)); };
    measure("transfer", "pinned, to the host", size, "GB/s", down, [&] { down(); OK(cudaDeviceSynchronize()); return is_stream(pinned); });
    measure("transfer", "pinned, to the GPU", size, "GB/s", up, [&] { x.poison(); up(); return is_stream(x.host().data()); });
    OK(cudaFreeHost(pinned));
}

// Pageable memory. The new vector is not zeroed first, as a std::vector would be.
void vector_transfers(const char* name, std::string size, size_t n) {
    Array<double> x(n, [] __device__(size_t i) { return unit(i, 1); });
    std::vector<double> vector = x.host();
    std::unique_ptr<double[]> fresh;
    auto fetch = [&] { fresh.reset(new double[n]); OK(cudaMemcpy(fresh.get(), x.p, 8 * n, cudaMemcpyDeviceToHost)); };
    auto send = [&] { OK(cudaMemcpy(x.p, vector.data(), 8 * n, cudaMemcpyHostToDevice)); OK(cudaStreamSynchronize(0)); };
    measure(name, (size + " to a vector").c_str(), 8 * n, "GB/s", fetch, [&] { fetch(); return std::equal(vector.begin(), vector.end(), fresh.get()); });
    measure(name, (size + " from a vector").c_str(), 8 * n, "GB/s", send, [&] { x.poison(); send(); return x.host() == vector; });
}

int main(int argc, char** argv) {
    cudaDeviceProp device;
    OK(cudaGetDeviceProperties(&device, 0));
    printf("%s\n", device.name);
    // The card's peaks, in GB/s and in f32 GFLOP/s. Its clocks are in kHz.
    int memory_clock, clock, lanes = device.major * 10 + device.minor > 80 ? 128 : 64;
    OK(cudaDeviceGetAttribute(&memory_clock, cudaDevAttrMemoryClockRate, 0));
    OK(cudaDeviceGetAttribute(&clock, cudaDevAttrClockRate, 0));
    printf("%.0f %.0f\n", 2e-6 * memory_clock * device.memoryBusWidth / 8, 2e-6 * clock * lanes * device.multiProcessorCount);
    OK(cublasCreate(&blas));
    OK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
    auto wanted = [&](std::string set) { return argc == 1 || std::count(argv + 1, argv + argc, set); };
    if (wanted("triad") || wanted("dot")) streams();
    if (wanted("chain")) chain();
    if (wanted("distance")) squared_distance();
    if (wanted("scan")) scan();
    if (wanted("scatter-1k")) scatters("scatter-1k", 1 << 10);
    if (wanted("scatter-1m")) scatters("scatter-1m", 1 << 20);
    if (wanted("reduce-by-key")) keyed();
    if (wanted("stencil")) stencils();
    if (wanted("hh-gates")) hodgkin_huxley();
    if (wanted("n-body")) bodies();
    if (wanted("sgemm")) products();
    if (wanted("spmv")) sparse();
    if (wanted("collatz")) hailstones();
    if (wanted("philox")) random_numbers();
    if (wanted("black-scholes")) options();
    if (wanted("bitonic")) tile_sorts();
    if (wanted("transfer")) transfers(), vector_transfers("transfer", "256 MiB", 1 << 25);
    if (wanted("small-transfer")) vector_transfers("small-transfer", "4 KiB", 512);
    if (wanted("jacobi")) for (int n : {128, 512, 1024, 2048}) jacobi(n);
    if (wanted("solver")) for (int n : {128, 2048}) conjugate_gradients(blas, n), relaxation(n);
    if (wanted("launch")) launches();
    return failures != 0;
}
