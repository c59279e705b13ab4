//! Device code for the tests to use from another crate.

use std::ops::{Add, AddAssign, Mul, Neg};

use sycl_rs::prelude::*;

/// `x * x`
#[device]
pub fn square<T: Mul<Output = T> + Copy>(x: T) -> T {
    x * x
}

/// The element at `index`, with a panic that is in this file.
#[device]
pub fn pick(values: &[u32], index: usize) -> u32 {
    values[index]
}

/// A vector in the plane.
#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Vector<T> {
    /// Across.
    pub x: T,
    /// Up.
    pub y: T,
}

#[device]
impl<T: Real> Vector<T> {
    /// The unit vector across.
    pub const ACROSS: Self = Self { x: T::ONE, y: T::ZERO };

    /// From its parts.
    pub fn new(x: T, y: T) -> Self {
        Self { x, y }
    }

    /// Its length.
    pub fn length(&self) -> T {
        (square(self.x) + square(self.y)).sqrt()
    }
}

#[device]
impl<T: Add<Output = T>> Add for Vector<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

#[device]
impl<T: AddAssign> AddAssign for Vector<T> {
    fn add_assign(&mut self, other: Self) {
        self.x += other.x;
        self.y += other.y;
    }
}

#[device]
impl<T: Real> Neg for Vector<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(-self.x, -self.y)
    }
}

#[device]
impl Mul<Vector<f32>> for f32 {
    type Output = Vector<f32>;

    fn mul(self, vector: Vector<f32>) -> Vector<f32> {
        Vector::new(self * vector.x, self * vector.y)
    }
}

/// Something with an area.
#[device]
pub trait Shape {
    /// How many corners it has.
    const CORNERS: u32;

    /// Its area.
    fn area(&self) -> f32;

    /// The area for each corner.
    fn share(&self) -> f32 {
        self.area() / Self::CORNERS as f32
    }
}

#[device]
impl Shape for Vector<f32> {
    const CORNERS: u32 = 4;

    fn area(&self) -> f32 {
        self.x * self.y
    }
}
