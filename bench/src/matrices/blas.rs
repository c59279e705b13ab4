//! The peers on a CPU. Each is a library with the interface of CBLAS, and is opened at run time.

use libloading::Library;
use sycl_rs::Number;

use super::rows::{Launch, Row, element};
use crate::{Result, peer};

const OPEN_BLAS: &str = "libopenblas.so.0";
const FAER: [(&str, &str); 3] = [
    ("Cargo.toml", include_str!("../../yardstick/faer/Cargo.toml")),
    ("Cargo.lock", include_str!("../../yardstick/faer/Cargo.lock")),
    ("gemm.rs", include_str!("../../yardstick/faer/gemm.rs")),
];

const ROW_MAJOR: i32 = 101;
const NO_TRANSPOSE: i32 = 111;
const TRANSPOSE: i32 = 112;

type Gemm<T> = unsafe extern "C" fn(i32, i32, i32, i32, i32, i32, T, *const T, i32, *const T, i32, T, *mut T, i32);

/// The peers, in the order of [`prepare`].
pub(super) const NAMES: [&str; 2] = ["OpenBLAS", "faer"];

/// Makes the inputs for each peer, and checks one result.
pub(super) fn prepare(row: &Row) -> Result<[Launch<'static>; 2]> {
    let faer = peer::build_crate("faer_gemm", &FAER)?;
    // SAFETY: this runs the initialisers of the system's OpenBLAS, and of our own library.
    let (open_blas, faer) = unsafe { (Library::new(OPEN_BLAS), Library::new(faer)?) };
    let open_blas = open_blas.map_err(|why| format!("cannot open {OPEN_BLAS}: {why}. Install OpenBLAS"))?;
    let on = |library| match row.ty {
        "f32" => gemm::<f32>(library, row, "cblas_sgemm"),
        _ => gemm::<f64>(library, row, "cblas_dgemm"),
    };
    Ok([on(open_blas)?, on(faer)?])
}

fn gemm<T: Number>(library: Library, row: &Row, name: &str) -> Result<Launch<'static>> {
    // SAFETY: the function has this type in CBLAS. The library is never closed, since it has threads of its own.
    let gemm = *unsafe { Box::leak(Box::new(library)).get::<Gemm<T>>(name) }?;

    let [_, m, n, k] = row.sizes;
    let [a, b] = [(m * k, 0), (k * n, 1)].map(|(len, side)| Vec::from_iter((0..len).map(|i| element::<T>(i, side))));
    let (mut c, [m, n, k]) = (vec![T::ZERO; m * n], [m, n, k].map(|len| len as i32));
    let [(op_a, lda), (op_b, ldb)] = [(0, m, k), (1, k, n)]
        .map(|(side, rows, columns)| if row.is_transposed(side) { (TRANSPOSE, rows) } else { (NO_TRANSPOSE, columns) });
    // SAFETY: each vector has the elements of its matrix.
    let multiply = move |c: &mut Vec<T>| unsafe {
        gemm(ROW_MAJOR, op_a, op_b, m, n, k, T::ONE, a.as_ptr(), lda, b.as_ptr(), ldb, T::ZERO, c.as_mut_ptr(), n)
    };
    multiply(&mut c);
    row.check::<T, T>(&c, |sum, _| sum)?;
    Ok(Box::new(move || {
        multiply(&mut c);
        Ok(())
    }))
}
