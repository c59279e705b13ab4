// Time loops on a square: one that never waits, and two solvers whose reductions the host reads in every iteration.
#pragma once
#include <string>
#include <cub/cub.cuh>
#include <cublas_v2.h>
#include "harness.cuh"

__host__ __device__ inline float relaxed(const float* old, int n, int i) {
    int y = i / n, x = i % n;
    return x > 0 && y > 0 && x < n - 1 && y < n - 1 ? 0.25f * (old[i - 1] + old[i + 1] + old[i - n] + old[i + n]) : old[i];
}
__global__ void jacobi_step(float* __restrict__ next, const float* __restrict__ old, int n) {
    if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n * n) next[i] = relaxed(old, n, i);
}
inline void jacobi(int n) {
    const int steps = 200;
    Array<float> a(n * n, [] __device__(size_t i) { return float(unit(i, 2)); }), b(n * n);
    auto run = [&] {
        for (int step = 0; step < steps; step++, std::swap(a.p, b.p)) jacobi_step<<<(n * n + 255) / 256, 256>>>(b.p, a.p, n);
    };
    measure("jacobi", ("200 steps on " + std::to_string(n) + "²").c_str(), 8.0 * steps * n * n, "GB/s", run, [&] {
        auto old = a.host(), next = old;
        for (int step = 0; step < steps; step++, std::swap(old, next))
            for (int i = 0; i < n * n; i++) next[i] = relaxed(old.data(), n, i);
        run();
        return std::equal(old.begin(), old.end(), a.host().begin(), [](float want, float got) { return near(got, want, 1e-6); });
    });
}

constexpr int ITERATIONS = 10;

__global__ void relax(float* __restrict__ next, const float* __restrict__ old, float* change, int n) {
    float square = 0;
    if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n * n) {
        float value = relaxed(old, n, i), step = value - old[i];
        next[i] = value, square = step * step;
    }
    float sum = cub::BlockReduce<float, 256>().Sum(square);
    if (threadIdx.x == 0) atomicAdd(change, sum);
}
inline void relaxation(int n) {
    Array<float> first(n * n, [] __device__(size_t i) { return float(unit(i, 2)); }), a(n * n), b(n * n), change(1);
    float last;
    auto run = [&] {
        OK(cudaMemcpyAsync(a.p, first.p, 4 * a.n, cudaMemcpyDeviceToDevice));
        for (int step = 0; step < ITERATIONS; step++) {
            OK(cudaMemsetAsync(change.p, 0, 4));
            relax<<<(n * n + 255) / 256, 256>>>(b.p, a.p, change.p, n);
            OK(cudaMemcpy(&last, change.p, 4, cudaMemcpyDeviceToHost));
            std::swap(a.p, b.p);
            if (last == 0) break;
        }
    };
    measure("solver", ("relaxation on " + std::to_string(n) + "²").c_str(), ITERATIONS, "G/s", run, [&] {
        auto old = first.host(), next = old;
        for (int step = 0; step < ITERATIONS; step++, std::swap(old, next))
            for (int i = 0; i < n * n; i++) next[i] = relaxed(old.data(), n, i);
        double want = 0;
        for (int i = 0; i < n * n; i++) want += (old[i] - next[i]) * (old[i] - next[i]);
        run();
        return near(last, want, 1e-3);
    });
}

__host__ __device__ inline double laplacian(const double* p, int n, int i) {
    int y = i / n, x = i % n;
    return 4 * p[i] - (x > 0 ? p[i - 1] : 0) - (x < n - 1 ? p[i + 1] : 0) - (y > 0 ? p[i - n] : 0) - (y < n - 1 ? p[i + n] : 0);
}
__global__ void cg_start(double* __restrict__ x, double* __restrict__ r, double* __restrict__ p, const double* __restrict__ b, int cells) {
    if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < cells) x[i] = 0, r[i] = p[i] = b[i];
}
__global__ void cg_apply(double* __restrict__ q, const double* __restrict__ p, int n) {
    if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n * n) q[i] = laplacian(p, n, i);
}
__global__ void axpby(double* __restrict__ y, double a, const double* __restrict__ x, double b, int cells) {
    if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < cells) y[i] = a * x[i] + b * y[i];
}
inline void conjugate_gradients(cublasHandle_t blas, int n) {
    const int cells = n * n, blocks = (cells + 255) / 256;
    Array<double> b(cells, [] __device__(size_t i) { return unit(i, 2) - 0.5; }), x(cells), r(cells), p(cells), q(cells);
    OK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST));
    auto dot = [&](const double* u, const double* v) {
        double result;
        OK(cublasDdot(blas, cells, u, 1, v, 1, &result));
        return result;
    };
    double residual;
    auto run = [&] {
        cg_start<<<blocks, 256>>>(x.p, r.p, p.p, b.p, cells);
        residual = dot(r.p, r.p);
        for (int step = 0; step < ITERATIONS && residual > 0; step++) {
            cg_apply<<<blocks, 256>>>(q.p, p.p, n);
            double alpha = residual / dot(p.p, q.p), before = residual;
            axpby<<<blocks, 256>>>(x.p, alpha, p.p, 1, cells);
            axpby<<<blocks, 256>>>(r.p, -alpha, q.p, 1, cells);
            residual = dot(r.p, r.p);
            axpby<<<blocks, 256>>>(p.p, 1, r.p, residual / before, cells);
        }
    };
    measure("solver", ("CG on " + std::to_string(n) + "²").c_str(), ITERATIONS, "G/s", run, [&] {
        run();
        auto solution = x.host();
        double want = 0;
        for (int i = 0; i < cells; i++) want += std::pow(unit(i, 2) - 0.5 - laplacian(solution.data(), n, i), 2);
        return near(residual, want, 1e-9);
    });
    OK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
}
