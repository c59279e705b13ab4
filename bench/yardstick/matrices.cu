// Times cuBLAS and WMMA on the inputs of `src/matrices/rows.rs`. Each argument is a row, and gets a line with its
// microseconds. All matrices are in row-major order.
#include <string>
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>
#include "harness.cuh"

using namespace nvcuda;

template <class T> struct Element {
    int side;
    __host__ __device__ T operator()(size_t i) const { return T((unit(i, 30 + side) - 0.5) * (sizeof(T) == 1 ? 256 : 1)); }
};

// The twin of `src/matrices/joint.rs`. It needs only one barrier for both copies, and knows its size when it is compiled.
constexpr int TILE = 128, DEPTH = 64, PADDING = 8;
struct Stage { half a[TILE][DEPTH + PADDING], b[DEPTH][TILE + PADDING]; };

template <int N> __global__ __launch_bounds__(128) void by_wmma(const half* __restrict__ a, const half* __restrict__ b, float* c) {
    extern __shared__ __align__(32) Stage stages[];
    int warp = threadIdx.x / 32, top = warp / 2 * TILE / 2, left = warp % 2 * TILE / 2;
    a += blockIdx.y * TILE * N, b += blockIdx.x * TILE, c += blockIdx.y * TILE * N + blockIdx.x * TILE;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums[4][4];
    for (auto& row : sums) for (auto& tile : row) wmma::fill_fragment(tile, 0.0f);

    auto fill = [&](int step, Stage& to) {
#pragma unroll
        for (int round = 0; round < TILE * DEPTH / 8 / 128; round++) {
            unsigned i = (round * 128 + threadIdx.x) * 8;
            __pipeline_memcpy_async(&to.a[i / DEPTH][i % DEPTH], a + i / DEPTH * N + step * DEPTH + i % DEPTH, 16);
            __pipeline_memcpy_async(&to.b[i / TILE][i % TILE], b + (step * DEPTH + i / TILE) * N + i % TILE, 16);
        }
        __pipeline_commit();
    };
    auto wait = [] { __pipeline_wait_prior(0); __syncthreads(); };
    auto add = [&](const Stage& from) {
#pragma unroll
        for (int k = 0; k < DEPTH; k += 16) {
            wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> rows;
            wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> columns[4];
#pragma unroll
            for (int j = 0; j < 4; j++) wmma::load_matrix_sync(columns[j], &from.b[k][left + j * 16], TILE + PADDING);
#pragma unroll
            for (int i = 0; i < 4; i++) {
                wmma::load_matrix_sync(rows, &from.a[top + i * 16][k], DEPTH + PADDING);
#pragma unroll
                for (int j = 0; j < 4; j++) wmma::mma_sync(sums[i][j], rows, columns[j], sums[i][j]);
            }
        }
    };
    fill(0, stages[0]), wait();
    for (int step = 0; step < N / DEPTH; step += 2) {
        fill(step + 1, stages[1]), add(stages[0]), wait();
        fill((step + 2) % (N / DEPTH), stages[0]), add(stages[1]), wait();
    }
#pragma unroll
    for (int index = 0; index < 16; index++) {
        int i = index / 4, j = index % 4;
        wmma::store_matrix_sync(c + (top + i * 16) * N + left + j * 16, sums[i][j], N, wmma::mem_row_major);
    }
}

double time_wmma(int n) {
    constexpr int N = 4096;
    OK(n != N);
    Element<half> left{0}, right{1};
    Array<half> a(N * N, left), b(N * N, right);
    Array<float> c(N * N);
    OK(cudaFuncSetAttribute(by_wmma<N>, cudaFuncAttributeMaxDynamicSharedMemorySize, 2 * sizeof(Stage)));
    double us = time_us([&] { by_wmma<N><<<dim3(N / TILE, N / TILE), 128, 2 * sizeof(Stage)>>>(a.p, b.p, c.p); });
    auto found = c.host();
    for (size_t i = 0; i < found.size(); i += 83887) {
        double sum = 0;
        for (int k = 0; k < N; k++) sum += double(float(left(i / N * N + k))) * float(right(k * N + i % N));
        OK(!near(found[i], sum, 1e-3));
    }
    return us;
}

// Adds a bias and applies SiLU, 16 bytes at a time.
__global__ void activate(uint4* c, const float* __restrict__ bias, unsigned n) {
    unsigned i = global_id();
    uint4 piece = c[i];
    half* values = reinterpret_cast<half*>(&piece);
    const float4* own = reinterpret_cast<const float4*>(bias + i * 8 % n);
    float4 biases[2] = {own[0], own[1]};
#pragma unroll
    for (int j = 0; j < 8; j++) {
        float x = float(values[j]) + reinterpret_cast<float*>(biases)[j];
        values[j] = __fdividef(x, 1 + __expf(-x));
    }
    c[i] = piece;
}

struct Row { char name[32], type[8], transposes[3]; int batches, m, n, k; };

// T is the type of the factors, R that of the results, and S that of the sums.
template <class T, class R, class S>
double time_cublas(cublasHandle_t handle, const Row& row, cudaDataType in, cudaDataType out, cublasComputeType_t sums) {
    size_t m = row.m, n = row.n, k = row.k;
    Array<T> a(row.batches * m * k, Element<T>{0}), b(row.batches * k * n, Element<T>{1});
    Array<R> c(row.batches * m * n);
    Array<float> bias(n, Element<float>{2});
    bool ta = row.transposes[0] == 'T', tb = row.transposes[1] == 'T', is_layer = row.name == std::string("matmul_layer");
    auto op = [](bool is_transposed) { return is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
    S one = 1, zero = 0;
    // cuBLAS's order is column-major, so it is asked for the transpose of the product.
    return time_us([&] {
        OK(row.batches == 1
            ? cublasGemmEx(handle, op(tb), op(ta), n, m, k, &one, b.p, in, tb ? k : n, a.p, in, ta ? m : k,
                           &zero, c.p, out, n, sums, CUBLAS_GEMM_DEFAULT)
            : cublasGemmStridedBatchedEx(handle, op(tb), op(ta), n, m, k, &one, b.p, in, tb ? k : n, k * n, a.p, in, ta ? m : k,
                                         m * k, &zero, c.p, out, n, m * n, row.batches, sums, CUBLAS_GEMM_DEFAULT));
        if (is_layer) activate<<<m * n / 8 / 256, 256>>>(reinterpret_cast<uint4*>(c.p), bias.p, n);
    });
}

int main(int count, char** arguments) {
    cublasHandle_t handle;
    OK(cublasCreate(&handle));
    for (int i = 1; i < count; i++) {
        Row row;
        OK(sscanf(arguments[i], "%31s %7s %d %d %d %d %2s", row.name, row.type, &row.batches, &row.m, &row.n, &row.k, row.transposes) != 7);
        std::string name = row.name, type = row.type;
        printf("%.2f\n",
            name == "joint_matrix" ? time_wmma(row.n)
            : type == "f16" ? time_cublas<half, half, float>(handle, row, CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F)
            : type == "bf16" ? time_cublas<nv_bfloat16, nv_bfloat16, float>(handle, row, CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F)
            : type == "f32" ? time_cublas<float, float, float>(handle, row, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F)
            : type == "f64" ? time_cublas<double, double, double>(handle, row, CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F)
            : time_cublas<int8_t, int32_t, int32_t>(handle, row, CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I));
    }
}
