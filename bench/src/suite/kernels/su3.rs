//! Multiplies the 3×3 complex matrices on a lattice's links, site by site.

use std::array::from_fn;

use crate::suite::prelude::*;

#[device]
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Complex {
    re: f32,
    im: f32,
}

impl Element for Complex {
    fn numbers(self) -> impl Iterator<Item = f64> {
        [self.re, self.im].numbers()
    }
}

type Matrix = [[Complex; 3]; 3];

#[device]
fn product(a: &Matrix, b: &Matrix) -> Matrix {
    let add = |sum: Complex, (p, q): (Complex, Complex)| Complex {
        re: sum.re + p.re * q.re - p.im * q.im,
        im: sum.im + p.re * q.im + p.im * q.re,
    };
    from_fn(|i| from_fn(|j| (0..3).map(|k| (a[i][k], b[k][j])).fold(Complex::default(), &add)))
}

#[kernel(contract)]
fn multiply(item: Item, c: &mut [Matrix], a: &[Matrix], b: &[Matrix]) {
    c[item.id()] = product(&a[item.id()], &b[item.id()]);
}

pub(super) const CUDA: &str = "
struct Matrix { float2 e[3][3]; };
KERNEL plain(Matrix* restrict c, const Matrix* restrict a, const Matrix* restrict b, int n) {
    int site = id_x();
    if (site >= n) return;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            float2 sum = {};
            for (int k = 0; k < 3; k++) {
                float2 p = a[site].e[i][k], q = b[site].e[k][j];
                sum = {sum.x + p.x * q.x - p.y * q.y, sum.y + p.x * q.y + p.y * q.x};
            }
            c[site].e[i][j] = sum;
        }
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(1 << 21, 1 << 18, 10);
    let entry = |k, salt| Complex { re: unit(2 * k, salt) as f32, im: unit(2 * k + 1, salt) as f32 };
    let links = |salt| bench.input::<Matrix>(n, |site| from_fn(|i| from_fn(|j| entry(9 * site + 3 * i + j, salt))));
    let (a, b) = (links(1)?, links(2)?);
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 1e-5,
        ours: &|c| bench.queue.parallel_for(n, multiply(c, &a.device, &b.device)),
        rayon: &|c| fill(c, |site| product(&a.host[site], &b.host[site])),
        grids: &[grid([n], [128])],
        arguments: &[&a, &b, &n],
    })
}
