//! As much of CBLAS as the benchmark calls, on faer: `c = α a b`, in row-major order.
//! faer takes its threads from rayon, and so obeys `RAYON_NUM_THREADS`.

use std::slice;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef};

const ROW_MAJOR: i32 = 101;
const TRANSPOSE: i32 = 112;

/// # Safety
/// The matrix has all its rows, with nothing between them, and nothing writes them.
unsafe fn factor<'a, T>(start: *const T, op: i32, rows: usize, columns: usize) -> MatRef<'a, T> {
    // SAFETY: the caller has promised that.
    let elements = unsafe { slice::from_raw_parts(start, rows * columns) };
    let view = if op == TRANSPOSE { MatRef::from_column_major_slice } else { MatRef::from_row_major_slice };
    view(elements, rows, columns)
}

macro_rules! gemm {
    ($name:ident, $ty:ty) => {
        /// # Safety
        /// As in CBLAS, and no matrix has anything between its rows.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            order: i32,
            op_a: i32,
            op_b: i32,
            m: i32,
            n: i32,
            k: i32,
            alpha: $ty,
            a: *const $ty,
            _lda: i32,
            b: *const $ty,
            _ldb: i32,
            beta: $ty,
            c: *mut $ty,
            _ldc: i32,
        ) {
            assert!(order == ROW_MAJOR && beta == 0.0);
            let [m, n, k] = [m, n, k].map(|len| len as usize);
            // SAFETY: the caller has given whole factors.
            let (a, b) = unsafe { (factor(a, op_a, m, k), factor(b, op_b, k, n)) };
            // SAFETY: the caller has given room for the result, apart from the factors.
            let c = MatMut::from_row_major_slice_mut(unsafe { slice::from_raw_parts_mut(c, m * n) }, m, n);
            matmul(c, Accum::Replace, a, b, alpha, faer::get_global_parallelism());
        }
    };
}

gemm!(cblas_sgemm, f32);
gemm!(cblas_dgemm, f64);
