//! OpenBLAS, which is opened at run time.

use libloading::Library;
use sycl_rs::Number;

use super::rows::{Launch, Row, element};
use crate::Result;

const LIBRARY: &str = "libopenblas.so.0";
const ROW_MAJOR: i32 = 101;
const NO_TRANSPOSE: i32 = 111;
const TRANSPOSE: i32 = 112;

type Gemm<T> = unsafe extern "C" fn(i32, i32, i32, i32, i32, i32, T, *const T, i32, *const T, i32, T, *mut T, i32);

pub(super) fn prepare(row: &Row) -> Result<Launch<'static>> {
    if row.ty == "f32" { gemm::<f32>(row, "cblas_sgemm") } else { gemm::<f64>(row, "cblas_dgemm") }
}

fn gemm<T: Number>(row: &Row, name: &str) -> Result<Launch<'static>> {
    // SAFETY: this runs the initialisers of the system's OpenBLAS.
    let library = unsafe { Library::new(LIBRARY) };
    let library = library.map_err(|why| format!("cannot open {LIBRARY}: {why}. Install OpenBLAS"))?;
    // SAFETY: the function has this type in CBLAS. The library is never closed, since it has threads of its own.
    let gemm = *unsafe { Box::leak(Box::new(library)).get::<Gemm<T>>(name) }?;

    let [_, m, n, k] = row.sizes;
    let [a, b] = [(m * k, 0), (k * n, 1)].map(|(len, side)| Vec::from_iter((0..len).map(|i| element::<T>(i, side))));
    let (mut c, [m, n, k]) = (vec![T::ZERO; m * n], [m, n, k].map(|len| len as i32));
    let [(op_a, lda), (op_b, ldb)] = [(0, m, k), (1, k, n)]
        .map(|(side, rows, columns)| if row.is_transposed(side) { (TRANSPOSE, rows) } else { (NO_TRANSPOSE, columns) });
    Ok(Box::new(move || {
        // SAFETY: each vector has the elements of its matrix.
        unsafe {
            gemm(ROW_MAJOR, op_a, op_b, m, n, k, T::ONE, a.as_ptr(), lda, b.as_ptr(), ldb, T::ZERO, c.as_mut_ptr(), n)
        };
        Ok(())
    }))
}
